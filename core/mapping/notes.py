"""What a finished map tells the user: which pixels were left off it, and why."""

from __future__ import annotations

from ..model import Model
from ..scene import Scene
from ..wording import counted, listed
from .blocks import PixelCounts

PIXEL_SIZE_TOLERANCE = 1.2
MOST_LOSSES_TOLD = 6


def losses(total: PixelCounts, scene: Scene) -> list[str]:
    """The pixels that each band or layer cost. Bands that cost the same are told together."""

    def amount(pixels: int) -> str:
        return f"{counted(pixels, 'pixel')} ({pixels / max(total.visited, 1):.1%})"

    # Pixels with no band at all are not gaps, and are told apart.
    blank, costs = total.blank if total.partial else 0, total.lost.copy()
    costs[: scene.spectral_bands] -= blank
    notes, lost = [], iter(costs)
    kind = "Gaps" if total.partial else "Nodata on the map"
    for layer in scene.layers:
        by_cost: dict[int, set[int]] = {}
        for band, pixels in zip(layer.raster.bands, lost):
            by_cost.setdefault(int(pixels), set()).add(band.number)  # a palette gives it thrice
        notes += [
            f"{kind}: {amount(pixels)} missing in '{layer.raster.title}', "
            f"band{'s' * (len(numbers) > 1)} {listed(sorted(numbers))}."
            for pixels, numbers in sorted(by_cost.items(), reverse=True)[:MOST_LOSSES_TOLD]
            if pixels
        ]
    if total.partial:
        # A long series has a count for every date.
        notes[MOST_LOSSES_TOLD:] = []
        notes.append(f"Classified from the bands that they have: {amount(total.partial)}.")
    if blank:
        notes.append(f"Nodata on the map: {amount(blank)} missing in every band.")
    if scene.exclude and total.lost[-1]:
        notes.append(
            f"Nodata on the map: {amount(total.lost[-1])} excluded by "
            f"'{scene.exclude.raster.title}'."
        )
    if total.unsure:
        notes.append(f"Left unclassified: {amount(total.unsure)} below the minimum confidence.")
    if total.unfamiliar:
        notes.append(
            f"Left unclassified: {amount(total.unfamiliar)} unlike the training scene. To map them "
            "anyway, set 'Unfamiliar pixels' (UNFAMILIAR=1)."
        )
    if not total.pixels.any():
        notes.append("No pixel was classified, so the map is empty.")
    return notes


def pixel_size_warnings(model: Model, scene: Scene) -> list[str]:
    """A warning, if a model with context was trained at another pixel size."""
    trained, given = model.inputs.pixel_metres, scene.pixel_size.pixel_metres
    if not model.spec.context or max(trained, given) < PIXEL_SIZE_TOLERANCE * min(trained, given):
        return []
    return [
        f"The pixel size is {given:.3g} m, but the model learnt its context at {trained:.3g} m. "
        "Resample the raster, or train without context."
    ]
