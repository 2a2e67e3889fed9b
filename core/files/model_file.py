"""A model as JSON: numbers and text only, each checked on loading. See docs/model-format.md."""

import json
import os
import re
from pathlib import Path
from typing import Any, Optional

import numpy as np

from ..arrays import softmax
from ..errors import UserError, require
from ..features import Categories, FeatureSpec, Texture
from ..labels import LARGEST_CODE, MOST_CLASSES, Legend
from ..methods import METHODS
from ..model import Calibration, ExpectedInputs, Model, Predictor, Priors, Smoothing, TrainingRange
from ..scene import MOST_BANDS
from .json_form import from_json, read_array, to_json, typed
from .migration import from_format_1
from .staging import PathLike, Staging

FORMAT = "neural-landcover-model"
VERSION = 2
MOST_BYTES = 100 * 2**20


def model_json(model: Model) -> str:
    """The text of a model's file."""
    predictor = model.predictor
    document = {
        "format": FORMAT,
        "version": VERSION,
        "method": model.method,
        "legend": model.legend,
        "inputs": model.inputs,
        "features": model.spec,
        "weights": predictor.classifier,
        "context_weights": predictor.context_classifier,
        "smoothing": predictor.smoothing,
        "priors": model.priors.name.lower(),
        "label_shares": predictor.label_shares,
        "calibration": predictor.calibration,
        "training_range": model.training_range,
        "scene_shares": model.scene_shares,
    }
    return json.dumps(document, default=to_json, allow_nan=False) + "\n"


def save_model(model: Model, path: PathLike) -> None:
    """Write a model's file, whole or not at all.

    Args:
        model: As `train` or `load_model` gave it.
        path: The JSON file to write or replace.
    """
    with Staging([path]) as staging:
        staging.path(path).write_text(model_json(model), encoding="utf-8")


def load_model(path: PathLike) -> Model:
    """The model in a file. Raises UserError if it is not whole and sound.

    Args:
        path: A JSON file of any released format.
    """
    name = os.path.basename(path)
    try:
        if os.path.getsize(path) > MOST_BYTES:
            raise UserError(f"'{name}' is over the limit of 100 MB for a model. Check the file.")
        document = json.loads(Path(path).read_bytes())
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise UserError(f"'{name}' is not a Neural Land Cover model. Make one with 'Train'.")
        if typed(document["version"], int) > VERSION:
            raise UserError(
                f"Model '{name}' has format {document['version']}, from a newer Neural Land "
                f"Cover. This one reads up to {VERSION}: update the plugin."
            )
        require(document["version"] > 0, "its version is unknown")
        return _model(from_format_1(document) if document["version"] == 1 else document)
    except OSError as error:
        raise UserError(f"Model '{name}' cannot be read: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise UserError(
            f"Model '{name}' is truncated, damaged or not a model ({cause}). Train it again."
        ) from None


def _model(document: dict[str, Any]) -> Model:
    legend = _checked(from_json(Legend, document["legend"], {}))
    inputs = from_json(ExpectedInputs, document["inputs"], {})
    used = [len(layer.used) for layer in inputs.layers]
    spectral = sum(used[: len(used) - inputs.has_dem])
    require(0 < spectral <= MOST_BANDS and sum(used) <= spectral + 1, "its bands do not fit")
    sizes = {"classes": len(legend), "bands": sum(used), "spectral": spectral, "2": 2, "3": 3}
    spec = from_json(FeatureSpec, document["features"], sizes)
    coded = [stage.layer for stage in spec.stages if isinstance(stage, Categories)]
    require(coded == list(range(len(inputs.categorical))), "its categories do not fit")
    textures = [stage.bands for stage in spec.stages if isinstance(stage, Texture)]
    require(textures in ([], [spectral]), "its texture does not fit")
    kind, for_context = METHODS[document["method"]].classifier, None
    classifier = from_json(kind, document["weights"], sizes | {"inputs": spec.depth})
    if spec.context:
        for_context = from_json(
            kind, document["context_weights"], sizes | {"inputs": spec.cell_depth}
        )
    smoothing = from_json(Optional[Smoothing], document["smoothing"], sizes)
    require(bool(smoothing) == bool(spec.context or textures), "its smoothing does not fit")
    shares = read_array(document, "label_shares", ("classes",), sizes)
    require(((shares > 1e-12) & (shares <= 1)).all(), "a class's share is out of range")
    calibration = from_json(Calibration, document["calibration"], sizes)
    predictor = Predictor(classifier, for_context, smoothing, shares, shares, calibration)
    for network, inputs_taken in ((classifier, spec.depth), (for_context, spec.cell_depth)):
        with np.errstate(all="ignore"):
            trial = (
                softmax(network.scores(np.ones((inputs_taken, 1), np.float32))) if network else 0
            )
        require(np.isfinite(trial).all(), "its weights overflow")
    priors = Priors[typed(document["priors"], str).upper()]
    training_range = from_json(TrainingRange, document["training_range"], sizes)
    require(len(training_range.categories) in (0, len(coded)), "its codes do not fit")
    scene_shares = from_json(tuple[float, ...], document.get("scene_shares", []), sizes)
    require(len(scene_shares) in (0, len(legend)), "its scene's shares do not fit")
    parts = (legend, inputs, spec, predictor, priors, training_range, scene_shares)
    return Model(document["method"], *parts)


def _checked(legend: Legend) -> Legend:
    codes, names, colours = vars(legend).values()
    require(2 <= len(set(codes)) == len(codes) <= MOST_CLASSES, "its class codes are not distinct")
    require(len(codes) == len(names) == len(colours), "its legend is incomplete")
    require(max(map(abs, codes)) <= LARGEST_CODE, "a class code is too large")
    require(all(re.fullmatch("#[0-9a-fA-F]{6}", each) for each in colours), "a colour is unknown")
    return legend
