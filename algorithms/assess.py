from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessing

from ..core.areas.assessment import assess
from ..core.report.assessment import assessment_report
from ..core.report.metrics import number
from ..core.report.summary import assessment_result
from . import layers, parameters, training_results
from .base import Algorithm
from .call import Call
from .outputs import staged
from .record import record
from .widgets import POLYGONS_OR_POINTS, Made, Parameter, field, layer_output, raster, vector

COLUMNS = {"code": int, "name": str, "area_ha": float, "ci95_ha": float}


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
        table = QgsProcessing.SourceType.TypeVector
        return [
            raster("INPUT", "Class map", "One band of class codes, from any classifier."),
            vector(
                "REFERENCE",
                "Reference points or polygons",
                "The true classes, not used in training.",
                POLYGONS_OR_POINTS,
            ),
            field("CLASS_FIELD", "Class field", "The map's class names or codes.", "REFERENCE"),
            parameters.report_output(),
            layer_output(
                "AREAS",
                "Class areas",
                "In hectares, with the half-width of the 95% interval.",
                table,
                Made.UNLESS_SKIPPED,
            ),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        reference = layers.labels(call, "REFERENCE", call.text("CLASS_FIELD"))
        class_map = layers.class_map(call, call.progress.part(0, 0.6))
        with staged(call) as outputs:
            assessment = assess(class_map, reference, call.progress.part(0.6, 1))
            call.warn(assessment.notes)
            call.progress.say(f"{assessment_result(assessment)} {assessment.design}")
            legend = assessment.counts.legend
            areas = ([number(value) for value in column] for column in assessment.hectares.T)
            outputs.write_table("AREAS", COLUMNS.items(), zip(legend.codes, legend.names, *areas))
            outputs.write_text("REPORT", assessment_report(assessment, record(call)))
        return training_results.numbers(assessment.confusion)
