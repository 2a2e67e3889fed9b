from __future__ import annotations

from typing import Any, ClassVar

from qgis.core import QgsProcessingParameterFile

from ..core.files.model_file import load_model
from ..core.mapping import map_scene
from . import parameters
from .base import Algorithm
from .call import Call
from .outputs import staged
from .widgets import JSON, Parameter, advanced, define


class Predict(Algorithm):
    """Maps an image with a saved model.

    Use it for further scenes of the same sensor, season and processing level, also in batch mode.
    Give it the same kinds of extra layers as the model was trained with.

    It warns when many pixels are unlike the training scene, as with cloud or another scale of
    values. Do not trust the map then.
    """

    key = "predict"
    title = "Predict land cover with a model"
    keywords = ("classify", "classification", "apply", "neural network")
    numbers: ClassVar[dict[str, str]] = {
        "UNFAMILIAR_SHARE": "Share of pixels unlike the training scene"
    }

    def define(self) -> list[Parameter]:
        tip = "From 'Train a land-cover model' or 'Classify land cover'."
        return [
            parameters.image(),
            define(QgsProcessingParameterFile, "MODEL", "Model", tip, fileFilter=JSON),
            *parameters.side_layers(),
            *advanced(parameters.priors(None)),
            *parameters.map_options(),
            parameters.map_output(),
            *parameters.certainty_outputs(),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        path = call.get("MODEL", self.parameterAsFile)
        call.input_files.append(path)
        model, scene = load_model(path), parameters.read_scene(call)
        options = parameters.read_map_options(call, scene)
        with staged(call) as outputs:
            mapped = map_scene(
                model,
                scene,
                outputs.paths["OUTPUT"],
                confidence=outputs.paths.get("CONFIDENCE"),
                probabilities=outputs.paths.get("PROBABILITIES"),
                priors=parameters.read_priors(call),
                progress=call.progress,
                **options,
            )
        call.warn(mapped.notes + mapped.warnings)
        return {"UNFAMILIAR_SHARE": mapped.unfamiliar_share}
