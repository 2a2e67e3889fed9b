"""Fill: a value that stands for no data, though the file does not declare it."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..grid import Window
from .raster import Raster

FILL_VALUES = (0, -9999, -32768, 65535)
CORNER_SIDE = 8
MOST_WITNESSES = 8


@dataclass(frozen=True)
class Fill:
    """An image's fill value. A pixel is fill if it has it in every band of the `witnesses`."""

    value: float
    witnesses: tuple[Raster, ...]

    def covers(self, raster: Raster, values: Array, window: Window, step: int) -> Array:
        """Which pixels are fill, given the stored `values` of some of the image's bands."""
        found = (values == self.value).all(axis=0)
        for other in self.witnesses:
            if other != raster and found.any():
                found &= (other.read(other.source.open(), window, step)[0] == self.value).all(0)
        return found

    def note(self, title: str) -> str:
        """What to tell the user."""
        return (
            f"'{title}' has a border that is {self.value:g} in every band, but does not declare it "
            "as nodata. Such pixels are treated as nodata."
        )


def find_fills(rasters: list[Raster]) -> list[Fill | None]:
    """Each raster's fill. One band's zeros may be data, so a file a band is judged as one image."""
    singles = [raster for raster in rasters if len(raster.bands) == 1]
    borders = set(map(_border, singles)) if len(singles) > 1 and singles[0] is rasters[0] else set()

    def fill(raster: Raster) -> Fill | None:
        if len(raster.bands) > 1:
            value, image = _border(raster), [raster]
        else:
            value = next(iter(borders)) if len(borders) == 1 else None
            image = [each for each in singles if each.grid.matches(raster.grid)]
        return None if value is None else Fill(value, tuple(image[:MOST_WITNESSES]))

    return [fill(raster) for raster in rasters]


def fill_is_labelled(on_fill: Array, classes: Array, groups: Array) -> bool:
    """Whether fill is data after all: the polygons that lie on it are all of one class."""
    mostly = np.bincount(groups, on_fill) > np.bincount(groups) / 2
    return len(np.unique(classes[mostly[groups]])) == 1


def _border(raster: Raster) -> float | None:
    """The value of an undeclared border, such as a raw Landsat scene has in its corners."""
    dataset, whole, side = raster.source.open(), raster.grid.whole, CORNER_SIDE
    tips, solid = [], []
    for top, left in itertools.product((True, False), repeat=2):
        row, col = (0 if top else whole.height - side), (0 if left else whole.width - side)
        values, missing = raster.read(dataset, Window(row, col, side, side).overlap(whole))
        tip = (slice(None), 0 if top else -1, 0 if left else -1)
        value = values[tip][0].item()
        undeclared = missing is None or not missing[tip].any()
        if undeclared and value in FILL_VALUES and (values[tip] == value).all():
            tips.append(value)
            solid.append((values == value).all())
    # One dark pixel in one corner may well be a shadow.
    return tips[0] if len(tips) > 1 or any(solid) else None
