from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessing, QgsWkbTypes

from ..core.files.styles import verdict_style
from ..core.label_check import LabelCheck, check_labels
from ..core.report.label_check import label_report
from ..core.report.summary import check_result
from ..core.study import Study
from . import layers, method_settings, parameters
from .base import Algorithm
from .call import Call
from .fields import make_fields
from .outputs import Outputs, staged
from .record import record
from .widgets import Parameter, layer_output

COLUMNS = {"accuracy": float, "resembles": str, "suspect": int}


class CheckTraining(Algorithm):
    """Finds training polygons that are probably mislabelled, and classes that look alike.

    Use it after drawing labels, and when two classes are confused. Each feature is scored by
    models that have not seen it, and comes back with its accuracy, the class that it resembles,
    and a suspect flag.

    The report shows spectral signatures, separability, and how much each input matters.
    """

    key = "check_training"
    title = "Check training labels"
    keywords = ("classify", "accuracy", "spectral signature", "separability", "importance")

    def define(self) -> list[Parameter]:
        tip = "The training layer with the fields accuracy, resembles and suspect."
        kind = QgsProcessing.SourceType.TypeVectorAnyGeometry
        return [
            *parameters.labelled_image(),
            method_settings.method_parameter(),
            *parameters.training_options(),
            *method_settings.setting_parameters(),
            layer_output("OUTPUT", "Checked labels", tip, kind),
            parameters.report_output(),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        scene, labels = parameters.read_scene(call), parameters.read_training(call)
        settings = parameters.read_settings(call, method_settings.read_method(call))
        with staged(call) as outputs:
            study = Study.prepare(scene, labels, None, settings, call.progress.part(0, 0.1))
            call.warn(study.notes)
            check = check_labels(study, call.progress.part(0.1, 1))
            call.progress.say(check_result(check))
            _write_verdicts(outputs, check)
            run = record(call, method_settings.other_settings(settings.method))
            outputs.write_text("REPORT", label_report(check, run))
        return {}


def _write_verdicts(outputs: Outputs, check: LabelCheck) -> None:
    source = layers.feature_source(outputs.call, "TRAINING")
    # A layer that was checked before gets new verdicts in place of the old.
    kept = [field for field in source.fields() if field.name().lower() not in COLUMNS]
    rows = []
    for feature in layers.all_features(outputs.call, source):
        verdict = check.verdicts.get(feature.id())
        added = (
            (verdict.accuracy, verdict.resembles, int(verdict.suspect))
            if verdict
            else (None, None, 0)
        )
        rows.append(([*(feature[field.name()] for field in kept), *added], feature.geometry()))
    points = QgsWkbTypes.geometryType(source.wkbType()) == QgsWkbTypes.GeometryType.PointGeometry
    fields = make_fields(COLUMNS.items(), kept)
    outputs.write_layer(
        "OUTPUT", fields, rows, source.wkbType(), source.sourceCrs(), verdict_style(points)
    )
