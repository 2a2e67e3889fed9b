from typing import Any, ClassVar

from qgis.core import QgsProcessingParameterFile

from ..core.files import load_model
from ..core.mapping import Unfamiliar
from ..core.report import prediction_report
from .shared import map_outputs, parameters
from .shared.base import Algorithm
from .shared.outputs import staged
from .shared.parameter_types import (
    JSON,
    Made,
    Parameter,
    advanced,
    choice,
    define,
    omissible,
    report_output,
)
from .shared.provenance import provenance_of
from .shared.run import AlgorithmRun

UNFAMILIAR = (Unfamiliar.AUTOMATIC, Unfamiliar.MAPPED)


class Predict(Algorithm):
    """Maps an image with a saved model.

    Use it for further scenes of the same sensor, season and processing level, also in batch mode.
    Give it the same kinds of extra layers as the model was trained with.

    It leaves out pixels that are unlike the training scene, such as cloud, when they are many. It
    refuses a scene that is mostly unlike it, as with other units or another season.
    """

    key = "predict"
    title = "Predict land cover with a model"
    keywords = ("classify", "classification", "apply", "neural network")
    numbers: ClassVar[dict[str, str]] = {
        "UNFAMILIAR_SHARE": "Share of pixels unlike the training scene"
    }

    def define(self) -> list[Parameter]:
        tip = "From 'Train a land-cover model' or 'Classify land cover'."
        unlike = (
            "Those unlike the training scene. From 5% of the pixels up, they are left unclassified."
        )
        options = [each.value for each in UNFAMILIAR]
        return [
            parameters.image(),
            define(QgsProcessingParameterFile, "MODEL", "Model", tip, fileFilter=JSON),
            *parameters.side_layers(),
            *advanced(
                parameters.smoothing(None),
                parameters.priors(None),
                omissible(choice("UNFAMILIAR", "Unfamiliar pixels", unlike, options)),
            ),
            *map_outputs.map_options(),
            map_outputs.map_output(),
            report_output("Prediction report", Made.ON_REQUEST),
            *map_outputs.certainty_outputs(),
        ]

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        path = run.get("MODEL", self.parameterAsFile)
        run.input_files.append(path)
        model, scene = load_model(path), parameters.read_scene(run)
        area, unfamiliar = map_outputs.read_area(run, scene), UNFAMILIAR[run.integer("UNFAMILIAR")]
        with staged(run) as outputs:
            mapped = map_outputs.write_map(outputs, model, scene, area, unfamiliar, run.progress)
            if run.has("REPORT"):
                report = prediction_report(model, mapped, scene.title, provenance_of(run))
                outputs.write_text("REPORT", report)
        run.warn(mapped.notes + mapped.warnings)
        return {"UNFAMILIAR_SHARE": mapped.unfamiliar_share}
