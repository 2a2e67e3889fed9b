from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

from ..core.assessment import DATE_FIELDS, Assessment, ClassMap, Transitions, assess
from ..core.errors import UserError
from ..core.labels import Labels, count_matches
from ..core.report import assessment_report, assessment_result
from .shared import layers, training_results
from .shared.base import Algorithm
from .shared.fields import hectare_places, rounded, rounded_parts
from .shared.outputs import staged
from .shared.parameter_types import (
    POLYGONS,
    Made,
    Parameter,
    advanced,
    field,
    raster,
    report_output,
    report_title,
    table_output,
    vector,
)
from .shared.provenance import provenance_of
from .shared.run import AlgorithmRun

AREAS = dict.fromkeys(("area_ha", "ci95_ha", "low_ha", "high_ha", "mapped_ha"), float)
COLUMNS = {"code": int, "name": str} | AREAS | {"zone": str, "note": str}
CHANGE = {
    "CHANGED_HA": "Estimated hectares of change, for a change map",
    "CHANGED_LOW_HA": "The low end of its 95% interval",
    "CHANGED_HIGH_HA": "The high end of its 95% interval",
}


class Assess(Algorithm):
    """Measures any class map against reference points or polygons, and estimates class areas.

    Use it for figures that you will publish. With random points, such as those from 'Create
    reference points', accuracies and areas get 95% intervals, and the areas are corrected for the
    map's errors (Olofsson et al., 2014). With zones, the same points give each district's areas.

    Reference polygons give a confusion matrix, but no area intervals.
    """

    key = "assess"
    title = "Assess map accuracy and areas"
    keywords = ("accuracy", "confusion matrix", "validation", "kappa", "area estimate", "zonal")
    numbers: ClassVar[dict[str, str]] = training_results.NUMBERS | CHANGE

    def define(self) -> list[Parameter]:
        truth = "The true classes, not used in training."
        classes = "The map's class names or codes. Points from 'Create reference points' need none."
        after = "For a change map, whose class field then has the class before."
        zones = "Districts or other polygons, each of which gets its own areas."
        names = "Polygons of one name are one zone. Without it, each feature is one."
        areas = "In hectares. The 95% interval runs from low_ha to high_ha."
        return [
            raster("INPUT", "Class map", "One band of class codes, from any classifier."),
            vector("REFERENCE", "Reference points or polygons", truth),
            field("CLASS_FIELD", "Class field", classes, "REFERENCE", optional=True),
            *advanced(field("AFTER_FIELD", "Field of the class after", after, "REFERENCE", True)),
            vector("ZONES", "Zones", zones, types=POLYGONS, optional=True),
            field("ZONE_FIELD", "Zone name field", names, "ZONES", optional=True),
            report_title(),
            report_output("Area report"),
            table_output("AREAS", "Class areas", areas, Made.UNLESS_SKIPPED),
        ]

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        zones = layers.labels(run, "ZONES", run.text("ZONE_FIELD")) if run.has("ZONES") else None
        class_map = layers.class_map(run, run.progress.part(0, 0.5))
        reference = _read_reference(run, class_map)
        with staged(run) as outputs:
            assessment = assess(class_map, reference, run.progress.part(0.5, 1), zones)
            run.warn(assessment.notes)
            run.progress.say(f"{assessment_result(assessment)} {assessment.design}")
            outputs.write_table("AREAS", COLUMNS.items(), _rows(assessment))
            report = assessment_report(assessment, provenance_of(run), run.text("TITLE"))
            outputs.write_text("REPORT", report)
        change = assessment.change.total[[0, 2, 3]].tolist() if assessment.change else [None] * 3
        return training_results.numbers(assessment.confusion) | dict(zip(CHANGE, change))


def _read_reference(run: AlgorithmRun, class_map: ClassMap) -> Labels:
    """The reference. That of a change map may have a field for each date."""
    fields = layers.feature_source(run, "REFERENCE").fields()
    first, second = run.text("CLASS_FIELD"), run.text("AFTER_FIELD")
    transitions = Transitions.of(class_map.legend)
    has_dates = all(fields.lookupField(name) >= 0 for name in DATE_FIELDS)
    if transitions and has_dates and not second and first.lower() in ("", *DATE_FIELDS):
        first, second = DATE_FIELDS
    labels = layers.labels(run, "REFERENCE", first or "reference", second)
    if first.lower() == "stratum":
        run.warn(
            ["Field 'stratum' holds the map's own classes, so the map is compared with itself."]
        )
    if not second:
        if transitions and not count_matches(labels, class_map.legend, True):
            raise UserError(
                f"'{class_map.raster.title}' is a change map, so each point needs its class before "
                "and after. Draw points on it with 'Create reference points', or give both fields."
            )
        return labels
    if not transitions:
        raise UserError(
            f"'{class_map.raster.title}' is not a map from 'Map change between two dates', so it "
            "has no class after. Leave AFTER_FIELD empty."
        )
    return transitions.labelled(replace(labels, field=f"{first}' or '{second}"))


def _rows(assessment: Assessment) -> Iterator[tuple[Any, ...]]:
    legend, places = assessment.counts.legend, hectare_places(assessment.picture.grid)
    parts = [(assessment.hectares, assessment.mapped_hectares, "", "")]
    parts += [(z.hectares, z.mapped_hectares, z.name, z.caveat) for z in assessment.zones]
    for hectares, mapped, zone, note in parts:
        intervals = (rounded(column, places) for column in hectares.T[1:])
        areas = (rounded_parts(hectares[:, 0], places), *intervals, rounded_parts(mapped, places))
        for row in zip(legend.codes, legend.names, *areas):
            yield *row, zone or None, note or None
