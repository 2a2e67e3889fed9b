"""A model as JSON: numbers and text only, each checked on loading. See docs/model-format.md."""

from __future__ import annotations

import json
import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..arrays import Array
from ..drift import Familiar
from ..errors import UserError
from ..features import Recipe
from ..inputs import Inputs, Layer
from ..legend import LARGEST_CODE, MOST_CLASSES, Legend, clean_name
from ..methods import METHODS
from ..model import Model, Predictor
from ..priors import Priors
from .raster import MOST_BANDS
from .staging import Staging

Kind = TypeVar("Kind")

FORMAT = "neural-landcover-model"
VERSION = 1
MOST_BYTES = 100 * 2**20
LONGEST_AXIS = 10_000


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    predictor = model.predictor
    document = {
        "format": FORMAT,
        "version": VERSION,
        "method": model.method,
        "legend": asdict(model.legend),
        "inputs": asdict(model.inputs),
        "recipe": asdict(model.recipe),
        "weights": vars(predictor.classifier),
        "priors": model.priors.name.lower(),
        "label_shares": predictor.label_shares,
        "sharpness": predictor.sharpness,
        "final_sharpness": predictor.final_sharpness,
        "familiar": asdict(model.familiar),
    }
    with Staging([path]) as staging:
        text = json.dumps(document, default=np.ndarray.tolist, allow_nan=False)
        staging.path(path).write_text(text + "\n", encoding="utf-8")


def load_model(path: str | os.PathLike[str]) -> Model:
    name = os.path.basename(path)
    try:
        if os.path.getsize(path) > MOST_BYTES:
            raise UserError(f"'{name}' is over the limit of 100 MB for a model. Check the file.")
        document = json.loads(Path(path).read_bytes())
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise UserError(f"'{name}' is not a Neural Land Cover model. Make one with 'Train'.")
        if _typed(document["version"], int) > VERSION:
            raise UserError(
                f"Model '{name}' has format {document['version']}, from a newer Neural Land "
                f"Cover. This one reads format {VERSION}: update the plugin."
            )
        _require(document["version"] == VERSION, "its version is unknown")
        return _model(document)
    except OSError as error:
        raise UserError(f"Model '{name}' cannot be read: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise UserError(
            f"Model '{name}' is truncated, damaged or not a model ({cause}). Train it again."
        ) from None


def _model(document: dict[str, Any]) -> Model:
    legend, inputs = _legend(document["legend"]), _inputs(document["inputs"])
    arrays = _Arrays(classes=len(legend), bands=sum(len(layer.used) for layer in inputs.layers))
    recipe = _recipe(document["recipe"], inputs, arrays)
    arrays.sizes.update({"inputs": recipe.rows, "2": 2, "3": 3})
    kind: Any = METHODS[document["method"]].classifier
    weights = {
        key: arrays.read(document["weights"], key, axes) for key, axes in kind.layout.items()
    }
    _require(arrays.sizes.get("dimensions", 0) <= recipe.rows, "it has too many dimensions")
    shares = arrays.read(document, "label_shares", ("classes",), np.float64)
    sharpness = [
        float(arrays.read(document, key, (), float)) for key in ("sharpness", "final_sharpness")
    ]
    _require(
        all(1e-12 < value < 1e3 for value in (*shares, *sharpness)), "a factor is out of range"
    )
    predictor = Predictor(kind(**weights), recipe.context, shares, shares, *sharpness)
    with np.errstate(all="ignore"):
        trial = predictor.posteriors(np.ones((recipe.rows, 1), np.float32))
    _require(np.isfinite(trial).all(), "its weights overflow")
    statistics = document["familiar"]
    familiar = Familiar(
        arrays.read(statistics, "low", ("bands",)),
        arrays.read(statistics, "high", ("bands",)),
        arrays.read(statistics, "mean", ("bands",)),
        arrays.read(statistics, "axes", ("axes", "bands")),
    )
    _require(len(familiar.axes) <= recipe.bands, "it has too many axes")
    priors = Priors[_typed(document["priors"], str).upper()]
    return Model(document["method"], legend, inputs, recipe, predictor, priors, familiar)


def _legend(entry: dict[str, Any]) -> Legend:
    codes, names = _list(entry["codes"], int), _texts(entry["names"])
    colours = _list(entry["colours"], str)
    _require(2 <= len(set(codes)) == len(codes) <= MOST_CLASSES, "its class codes are not distinct")
    _require(len(codes) == len(names) == len(colours), "its legend is incomplete")
    _require(max(map(abs, codes)) <= LARGEST_CODE, "a class code is too large")
    _require(all(re.fullmatch("#[0-9a-fA-F]{6}", each) for each in colours), "a colour is unknown")
    return Legend(codes, names, colours)


def _inputs(entry: dict[str, Any]) -> Inputs:
    layers = tuple(
        Layer(_texts([layer["name"]])[0], _texts(layer["bands"]), _list(layer["used"], int))
        for layer in _list(entry["layers"], dict)
    )
    has_dem = _typed(entry["has_dem"], bool)
    _require(any(layer.used for layer in layers[: len(layers) - has_dem]), "it uses no band")
    _require(sum(len(layer.used) for layer in layers) <= MOST_BANDS + 1, "it has too many bands")
    for layer in layers:
        _require(all(0 <= at < len(layer.bands) for at in layer.used), "it uses an unknown band")
        _require(len(set(layer.used)) == len(layer.used), "it uses a band twice")
    metres = float(_Arrays().read(entry, "pixel_metres", (), float))
    return Inputs(
        layers, has_dem, _texts(entry["categorical"]), _typed(entry["fill_is_data"], bool), metres
    )


def _recipe(entry: dict[str, Any], inputs: Inputs, arrays: _Arrays) -> Recipe:
    terrain = _typed(entry["terrain"], bool)
    _require(terrain == (inputs.has_dem and bool(inputs.layers[-1].used)), "its DEM does not fit")
    centre, gain = (arrays.read(entry, key, ("bands",), np.float64) for key in ("centre", "gain"))
    _require(np.abs(gain).min() > 1e-30, "a band has no scale")
    arrays.sizes["spectral"] = len(centre) - terrain
    components = np.empty((0, len(centre) - terrain), np.float32)
    if entry["components"] != []:
        components = arrays.read(entry, "components", ("components", "spectral"))
    tables = []
    for key in ("categories", "category_shares"):
        rows = _list(entry[key], list)
        _require(len(rows) == len(inputs.categorical), "its categories do not fit")
        tables.append(
            tuple(
                arrays.read({key: row}, key, (f"codes {at}",), float) for at, row in enumerate(rows)
            )
        )
    context = _typed(entry["context"], bool)
    return Recipe(centre, gain, terrain, tables[0], tables[1], context, components)


class _Arrays:
    """Reads arrays, and checks that axes of one name have one length."""

    def __init__(self, **sizes: int) -> None:
        self.sizes = sizes

    def read(
        self, entry: dict[str, Any], key: str, axes: tuple[str, ...], dtype: type = np.float32
    ) -> Array:
        # As objects first, since numpy would widen every cell to hold one long text.
        cells = np.array(entry[key], object)
        _require(cells.ndim == len(axes), f"'{key}' has the wrong shape")
        for axis, length in zip(axes, cells.shape):
            fits = self.sizes.setdefault(axis, length) == length <= LONGEST_AXIS
            _require(fits, f"'{key}' has the wrong shape")
        _require({*map(type, cells.flat)} <= {int, float}, f"'{key}' is not all numbers")
        array = cells.astype(np.float64)
        _require((np.abs(array) < 1e38).all(), f"'{key}' is not finite")
        return array.astype(dtype)


def _typed(value: Any, kind: type[Kind]) -> Kind:
    _require(type(value) is kind, f"an entry is not of type {kind.__name__}")
    return value


def _list(values: Any, kind: type[Kind]) -> tuple[Kind, ...]:
    return tuple(_typed(value, kind) for value in _typed(values, list))


def _texts(values: Any) -> tuple[str, ...]:
    return tuple(clean_name(text) for text in _list(values, str))


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
