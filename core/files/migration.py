"""Brings a model file of an earlier released format up to the present one."""

from typing import Any

from .json_form import typed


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
    if typed(recipe["context"], bool):
        texture = {"bands": len(gain) - terrain, "components": recipe["components"]}
        stages.append({"kind": "texture", "side": 5, "floor": 0.01, **texture})
        smoothing = {"side": 13, "passes": 2, "sure": 0.92, "discount": 0.1}
    return document | {
        "features": {"centre": recipe["centre"], "gain": gain, "stages": stages},
        "smoothing": smoothing,
        "calibration": {key: document[key] for key in ("sharpness", "final_sharpness")},
        "training_range": document["familiar"],
    }
