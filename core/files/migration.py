"""Brings a model file of an earlier released format up to the present one."""

from typing import Any

import numpy as np

from ..errors import require
from ..model import Calibration, Smoothing
from .json_form import read_array, to_json, typed


def from_format_1(document: dict[str, Any]) -> dict[str, Any]:
    """The document in format 2, with the constants that format 1 left to the code."""
    recipe = document["recipe"]
    gain, terrain = typed(recipe["gain"], list), typed(recipe["terrain"], bool)
    stages = [{"kind": "terrain", "gain": each} for each in gain[-1:] if terrain]
    stages += [
        {"kind": "categories", "layer": layer, "codes": codes, "shares": shares}
        for layer, (codes, shares) in enumerate(
            zip(recipe["categories"], recipe["category_shares"])
        )
    ]
    smoothing = None
    calibration = {key: document[key] for key in ("sharpness", "final_sharpness")} | {
        "responses": None
    }
    if typed(recipe["context"], bool):
        texture = {"bands": len(gain) - terrain, "components": recipe["components"]}
        stages.append({"kind": "texture", "side": 5, "floor": 0.01, **texture})
        # A stand-in, until the scene that is mapped shows which smoothing suits it.
        smoothing = to_json(Smoothing())
        calibration["final_sharpness"] = Calibration.usual(smoothed=True).final_sharpness
    scaling = {"centre": recipe["centre"], "gain": gain, "knees": [0] * len(gain)}
    inputs = document["inputs"]
    layers = [layer | {"fill_is_data": inputs["fill_is_data"]} for layer in inputs["layers"]]
    return document | {
        "weights": document["weights"]
        | ({"kind": "committee"} if document["method"] == "dnn" else {}),
        "inputs": inputs | {"layers": layers},
        "features": {"scaling": scaling, "gaps": None, "stages": stages, "context": None},
        "context_weights": None,
        "smoothing": smoothing,
        "calibration": calibration,
        "training_range": _one_cluster(document["familiar"], len(gain)),
    }


def _one_cluster(familiar: dict[str, Any], bands: int) -> dict[str, Any]:
    """Format 1 has one ellipsoid, whose axes put its edge at distance 1."""
    sizes = {"bands": bands}
    axes = read_array(familiar, "axes", ("axes", "bands"), sizes)
    lengths = np.linalg.norm(axes, axis=1)
    require(len(axes) <= bands and lengths.all(), "its range is unsound")
    projection = axes / lengths[:, None]
    return {
        "projection": projection.tolist(),
        "centres": [(projection @ read_array(familiar, "mean", ("bands",), sizes)).tolist()],
        "axes": [np.diag(lengths).tolist()],
        "reaches": [1],
        "shares": [1],
        "categories": [],
    }
