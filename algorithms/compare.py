from __future__ import annotations

from typing import Any

from ..core.comparison import compare, verdict
from ..core.methods import METHODS
from ..core.report.comparison import comparison_report
from ..core.report.summary import training_result
from ..core.study import Study
from . import method_settings, parameters
from .base import Algorithm
from .call import Call
from .outputs import staged
from .record import record
from .widgets import Parameter


class Compare(Algorithm):
    """Tests the three networks and linear discriminant analysis on the same folds of your labels.

    Use it before a large job, to choose a method. The report gives each one's accuracy, size and
    speed, and says whether the differences are more than noise.
    """

    key = "compare"
    title = "Compare methods"
    keywords = ("classify", "accuracy", "benchmark", "cross-validation")

    def define(self) -> list[Parameter]:
        return [
            *parameters.labelled_image(),
            *parameters.training_options(),
            *parameters.validation(),
            *method_settings.setting_parameters(),
            parameters.report_output(),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        scene = parameters.read_scene(call)
        labels, validation = parameters.read_training(call), parameters.read_validation(call)
        methods = [method_settings.read_method(call, key) for key in METHODS]
        settings = parameters.read_settings(call, methods[0])
        with staged(call) as outputs:
            study = Study.prepare(scene, labels, validation, settings, call.progress.part(0, 0.1))
            call.warn(study.notes)
            entries = compare(study, methods, call.progress.part(0.1, 1))
            for entry in entries:
                call.progress.say(
                    f"{entry.training.method.title}: {training_result(entry.training)}"
                )
            call.progress.say(verdict(entries))
            outputs.write_text("REPORT", comparison_report(entries, record(call)))
        return {}
