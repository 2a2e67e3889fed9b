from typing import Any

from ..core.training import train_method
from .shared import method_settings, parameters, training_results
from .shared.base import Algorithm
from .shared.outputs import staged
from .shared.parameter_types import Made, Parameter, report_output
from .shared.run import AlgorithmRun


class Train(Algorithm):
    """Trains a land-cover model and reports its accuracy, without making a map.

    Use it to train once and then map many scenes with 'Predict land cover with a model', or to
    try out labels on a very large image. The model is a JSON file of numbers and text.
    """

    key = "train"
    title = "Train a land-cover model"
    keywords = ("classify", "classification", "supervised", "neural network", "accuracy")
    numbers = training_results.NUMBERS

    def define(self) -> list[Parameter]:
        return [
            *parameters.training(method_settings.method_parameter()),
            *parameters.validation(),
            *method_settings.setting_parameters(),
            training_results.model_output(Made.ALWAYS),
            report_output("Training report"),
            *training_results.accuracy_outputs(),
        ]

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        scene, labels = parameters.read_scene(run), parameters.read_labels(run)
        with staged(run) as outputs:
            study = parameters.read_study(run, scene, labels, run.progress.part(0, 0.15))
            training = train_method(study, study.settings.method, run.progress.part(0.15, 1))
            return training_results.write_results(outputs, training, None)
