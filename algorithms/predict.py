from typing import Any, ClassVar

from qgis.core import QgsProcessingParameterFile

from ..core.files import load_model
from .shared import mapping, parameters
from .shared.base import Algorithm
from .shared.outputs import staged
from .shared.parameter_types import JSON, Parameter, advanced, define
from .shared.run import AlgorithmRun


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
            *mapping.map_options(),
            mapping.map_output(),
            *mapping.certainty_outputs(),
        ]

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        path = run.get("MODEL", self.parameterAsFile)
        run.input_files.append(path)
        model, scene = load_model(path), parameters.read_scene(run)
        mask = mapping.read_mask(run, scene)
        with staged(run) as outputs:
            mapped = mapping.write_map(outputs, model, scene, mask, run.progress)
        run.warn(mapped.notes + mapped.warnings)
        return {"UNFAMILIAR_SHARE": mapped.unfamiliar_share}
