from __future__ import annotations

from typing import Any

from ..core.training import train
from . import method_settings, parameters, training_results
from .base import Algorithm
from .call import Call
from .outputs import staged
from .widgets import Made, Parameter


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
            *parameters.labelled_image(),
            method_settings.method_parameter(),
            *parameters.training_options(),
            *parameters.validation(),
            *method_settings.setting_parameters(),
            training_results.model_output(Made.ALWAYS),
            parameters.report_output(),
            *training_results.accuracy_outputs(),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        scene = parameters.read_scene(call)
        labels, validation = parameters.read_training(call), parameters.read_validation(call)
        settings = parameters.read_settings(call, method_settings.read_method(call))
        with staged(call) as outputs:
            training = train(scene, labels, settings, validation, call.progress)
            return training_results.write_results(outputs, training, None)
