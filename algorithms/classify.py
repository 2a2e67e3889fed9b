from __future__ import annotations

from typing import Any

from ..core.files.raster_writer import Content, check_format
from ..core.legend import classify_labels
from ..core.mapping import map_scene
from ..core.training import train
from . import method_settings, parameters, training_results
from .base import Algorithm
from .call import Call
from .outputs import staged
from .widgets import Made, Parameter, advanced

PIXELS_AS_SLOW_AS_TRAINING = 30e6


class Classify(Algorithm):
    """Makes a land-cover map and an accuracy report from an image and labelled polygons.

    Use it for one scene: choose the image, the polygons and their class field, and run. The
    defaults need no tuning.

    Accuracy is measured on whole polygons that were held out of training, or on a validation
    layer if you give one. The report says which classes need more or better labels.
    """

    key = "classify"
    title = "Classify land cover"
    keywords = ("classification", "supervised", "neural network", "accuracy", "confusion matrix")
    numbers = training_results.NUMBERS

    def define(self) -> list[Parameter]:
        return [
            *parameters.labelled_image(),
            method_settings.method_parameter(),
            *parameters.training_options(),
            *parameters.validation(),
            *parameters.map_options(),
            *method_settings.setting_parameters(),
            parameters.map_output(),
            parameters.report_output(),
            *advanced(training_results.model_output(Made.ON_REQUEST)),
            *parameters.certainty_outputs(),
            *training_results.accuracy_outputs(),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        scene = parameters.read_scene(call)
        labels, validation = parameters.read_training(call), parameters.read_validation(call)
        settings = parameters.read_settings(call, method_settings.read_method(call))
        options = parameters.read_map_options(call, scene)
        trained = 1 / (1 + scene.grid.whole.size / PIXELS_AS_SLOW_AS_TRAINING)
        with staged(call) as outputs:
            check_format(
                outputs.paths["OUTPUT"], Content.of_classes(classify_labels(labels).legend).dtype
            )
            training = train(scene, labels, settings, validation, call.progress.part(0, trained))
            mapped = map_scene(
                training.model,
                scene,
                outputs.paths["OUTPUT"],
                confidence=outputs.paths.get("CONFIDENCE"),
                probabilities=outputs.paths.get("PROBABILITIES"),
                progress=call.progress.part(trained, 1),
                **options,
            )
            return training_results.write_results(outputs, training, mapped)
