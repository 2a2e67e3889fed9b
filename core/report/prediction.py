"""The report of a map that a saved model made."""

import numpy as np

from ..mapping import Mapped
from ..model import Model
from . import charts
from .classification import map_section
from .markup import caption, figures, percent, section, tag, whole
from .page import Provenance, next_steps, page

NOTABLE_SHIFT = 0.1


def prediction_report(
    model: Model, mapped: Mapped, scene_title: str, provenance: Provenance = Provenance()
) -> str:
    """The HTML page of a prediction.

    Args:
        model: The model that made the map.
        mapped: From `map_scene`, with `show_unfamiliar=True`.
        scene_title: What to call the scene.
        provenance: The inputs and the command, to end the page with.
    """
    unlike = percent(mapped.unfamiliar_share)
    marked = "Pink pixels are unlike the training scene, so the model can only guess at them."
    where = tag("p", "No pixel in the picture is unlike the training scene.")
    if mapped.quicklook.canvas.unfamiliar.any():
        where = charts.picture(mapped.quicklook.unfamiliar_colours(), marked, "png")
    content = [
        tag(
            "p",
            f"Mapped with a saved model. {unlike} of the pixels are unlike its training "
            "scene. The accuracy of this map was not measured.",
            class_="lead",
        ),
        figures(
            (whole(mapped.pixels.sum()), "Pixels classified"),
            (unlike, "Unlike the training scene"),
            (percent(mapped.empty_share), "Left empty"),
        ),
        next_steps(_advice(model, mapped), mapped.notes),
        map_section(mapped, model.scene_shares),
        caption(
            "The training scene's shares are from a sample of its map."
            if model.scene_shares
            else "The model's file does not record the training scene's shares."
        ),
        section("Where it is unfamiliar", tag("div", where, class_="together")),
    ]
    return page(f"Predicted land cover: {scene_title}", content, provenance)


def _advice(model: Model, mapped: Mapped) -> list[str]:
    shares = mapped.pixels / np.maximum(mapped.pixels.sum(), 1)
    shifts = [
        f"'{name}' is {now:.0%} of this map, and was {then:.0%} of the training scene's. Check "
        "that the land differs, and not only the image."
        for name, now, then in zip(model.legend.names, shares, model.scene_shares)
        if abs(now - then) >= NOTABLE_SHIFT
    ]
    closing = (
        "To publish the map's accuracy and areas, use 'Create reference points' and then 'Assess "
        "map accuracy and areas'."
    )
    return [*mapped.warnings, *shifts, closing]
