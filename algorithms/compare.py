from typing import Any

from ..core.methods import METHODS
from ..core.report import comparison_report, training_result
from ..core.training import compare, verdict
from .shared import method_settings, parameters
from .shared.base import Algorithm
from .shared.outputs import staged
from .shared.parameter_types import Parameter, report_output
from .shared.provenance import provenance_of
from .shared.run import AlgorithmRun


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
            *parameters.training(),
            *parameters.validation(),
            *method_settings.setting_parameters(),
            report_output("Comparison report"),
        ]

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        scene, labels = parameters.read_scene(run), parameters.read_labels(run)
        methods = [method_settings.read_method(run, key) for key in METHODS]
        with staged(run) as outputs:
            study = parameters.read_study(run, scene, labels, run.progress.part(0, 0.1))
            run.warn(study.notes)
            entries = compare(study, methods, run.progress.part(0.1, 1))
            for entry in entries:
                run.progress.say(
                    f"{entry.training.method.title}: {training_result(entry.training)}"
                )
            run.progress.say(verdict(entries))
            outputs.write_text("REPORT", comparison_report(entries, provenance_of(run)))
        return {}
