from typing import Any

from ..core.assessment import assess
from ..core.report import assessment_report, assessment_result, plain_number
from .shared import layers, parameters, training_results
from .shared.base import Algorithm
from .shared.outputs import staged
from .shared.parameter_types import Made, Parameter, field, raster, table_output, vector
from .shared.provenance import provenance_of
from .shared.run import AlgorithmRun

COLUMNS = {"code": int, "name": str} | dict.fromkeys(
    ("area_ha", "ci95_ha", "low_ha", "high_ha", "mapped_ha"), float
)


class Assess(Algorithm):
    """Measures any class map against reference points or polygons, and estimates class areas.

    Use it for figures that you will publish. With random points, such as those from 'Create
    reference points', accuracies and areas get 95% intervals, and the areas are corrected for the
    map's errors (Olofsson et al., 2014).

    Reference polygons give a confusion matrix, but no area intervals.
    """

    key = "assess"
    title = "Assess map accuracy and areas"
    keywords = ("accuracy", "confusion matrix", "validation", "kappa", "area estimate")
    numbers = training_results.NUMBERS

    def define(self) -> list[Parameter]:
        truth = "The true classes, not used in training."
        areas = "In hectares. The 95% interval runs from low_ha to high_ha."
        return [
            raster("INPUT", "Class map", "One band of class codes, from any classifier."),
            vector("REFERENCE", "Reference points or polygons", truth),
            field("CLASS_FIELD", "Class field", "The map's class names or codes.", "REFERENCE"),
            parameters.report_output(),
            table_output("AREAS", "Class areas", areas, Made.UNLESS_SKIPPED),
        ]

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        reference = layers.labels(run, "REFERENCE", run.text("CLASS_FIELD"))
        class_map = layers.class_map(run, run.progress.part(0, 0.6))
        with staged(run) as outputs:
            assessment = assess(class_map, reference, run.progress.part(0.6, 1))
            run.warn(assessment.notes)
            run.progress.say(f"{assessment_result(assessment)} {assessment.design}")
            legend = assessment.counts.legend
            columns = (*assessment.hectares.T, assessment.mapped_hectares)
            areas = (map(plain_number, column) for column in columns)
            outputs.write_table("AREAS", COLUMNS.items(), zip(legend.codes, legend.names, *areas))
            outputs.write_text("REPORT", assessment_report(assessment, provenance_of(run)))
        return training_results.numbers(assessment.confusion)
