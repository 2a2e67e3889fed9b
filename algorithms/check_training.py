import re
from typing import Any

from qgis.core import QgsField, QgsFields, QgsWkbTypes

from ..core.files import verdict_style
from ..core.report import check_result, label_report
from ..core.training import LabelCheck, check_labels
from .shared import layers, method_settings, parameters
from .shared.base import Algorithm
from .shared.fields import make_fields
from .shared.open_layers import keep_active
from .shared.outputs import Outputs, staged
from .shared.parameter_types import Parameter, layer_output, report_output
from .shared.provenance import provenance_of
from .shared.run import AlgorithmRun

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
        return [
            *parameters.training(method_settings.method_parameter()),
            *method_settings.setting_parameters(),
            layer_output("OUTPUT", "Checked labels", tip),
            report_output("Label check report"),
        ]

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        scene, labels = parameters.read_scene(run), parameters.read_labels(run)
        with staged(run) as outputs:
            study = parameters.read_study(run, scene, labels, run.progress.part(0, 0.1))
            run.warn(study.notes)
            check = check_labels(study, run.progress.part(0.1, 1))
            run.progress.say(check_result(check))
            _write_verdicts(outputs, check)
            provenance = provenance_of(run, method_settings.other_settings(study.settings.method))
            outputs.write_text("REPORT", label_report(check, provenance))
        keep_active(run.context, run.outputs["OUTPUT"], run.plain("TRAINING"))
        return {}


def _write_verdicts(outputs: Outputs, check: LabelCheck) -> None:
    source = layers.feature_source(outputs.run, "TRAINING")
    kept = _without_verdicts(source.fields())
    rows, features = [], layers.all_features(outputs.run, source)
    for feature, shown in zip(features, layers.shown_ids(source, features)):
        verdict = check.verdicts.get(shown)
        added = (
            (round(verdict.accuracy, 3), verdict.resembles, int(verdict.suspect))
            if verdict
            else (None, None, 0)
        )
        rows.append(([*(feature[field.name()] for field in kept), *added], feature.geometry()))
    points = QgsWkbTypes.geometryType(source.wkbType()) == QgsWkbTypes.GeometryType.PointGeometry
    fields = make_fields(COLUMNS.items(), kept)
    style = verdict_style(points, fields.names()[-1])
    outputs.write_layer("OUTPUT", fields, rows, source.wkbType(), source.sourceCrs(), style)


def _without_verdicts(fields: QgsFields) -> list[QgsField]:
    """The user's own fields. The three that an earlier check left side by side are not."""
    kept, names = list(fields), [re.sub(r"[ _]\d*$", "", name) for name in fields.names()]
    for start in reversed(range(len(names))):
        if names[start : start + len(COLUMNS)] == list(COLUMNS):
            return kept[:start] + kept[start + len(COLUMNS) :]
    return kept
