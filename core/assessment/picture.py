"""A small copy of a class map, for a report to show."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..grid import Grid, Window
from ..labels import MOST_CLASSES, Legend

LONGEST_SIDE = 900
NO_CLASS = MOST_CLASSES


@dataclass(frozen=True)
class MapPicture:
    """Every few pixels of a map on `grid`, as indices in the legend, or NO_CLASS."""

    grid: Grid
    legend: Legend
    classes: Array

    @classmethod
    def blank(cls, grid: Grid, legend: Legend) -> MapPicture:
        """A picture with no class anywhere."""
        return cls(grid, legend, np.full(thinned(grid, grid.whole)[0].shape, NO_CLASS, np.uint8))

    def paste(self, window: Window, classes: Array) -> None:
        """Put in the pixels that `thinned` takes from a window."""
        coarse = thinned(self.grid, window)[0]
        self.classes[coarse.row : coarse.bottom, coarse.col : coarse.right] = classes


def thinned(grid: Grid, window: Window) -> tuple[Window, tuple[slice, slice]]:
    """The part of a grid's picture that a window fills, and the pixels that go there."""
    return window.thinned(-(-max(grid.whole.shape) // LONGEST_SIDE))
