from typing import Any

from ..core.files import RasterContent, check_format
from ..core.mapping import Unfamiliar
from ..core.training import train_method
from .shared import map_outputs, method_settings, parameters, training_results
from .shared.base import Algorithm
from .shared.outputs import staged
from .shared.parameter_types import Made, Parameter, advanced, report_output
from .shared.run import AlgorithmRun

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
            *parameters.training(method_settings.method_parameter()),
            *parameters.validation(),
            *map_outputs.map_options(),
            *method_settings.setting_parameters(),
            map_outputs.map_output(),
            report_output("Classification report"),
            *advanced(training_results.model_output(Made.ON_REQUEST)),
            *map_outputs.certainty_outputs(),
            *training_results.accuracy_outputs(),
        ]

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        scene, labels = parameters.read_scene(run), parameters.read_labels(run)
        area, progress = map_outputs.read_area(run, scene), run.progress
        # Training's share of the progress bar.
        share = 1 / (1 + area.box.size / PIXELS_AS_SLOW_AS_TRAINING)
        with staged(run) as outputs:
            check_format(outputs.paths["OUTPUT"], RasterContent.of_classes(labels.legend).dtype)
            study = parameters.read_study(run, scene, labels, progress.part(0, 0.15 * share))
            training = train_method(
                study, study.settings.method, progress.part(0.15 * share, share)
            )
            model, part = training.model, progress.part(share, 1)
            mapped = map_outputs.write_map(
                outputs, model, study.opened, area, Unfamiliar.NOT_SOUGHT, part
            )
            return training_results.write_results(outputs, training, mapped)
