"""A sample of pixels from all over a scene, at a cost that its size does not raise."""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..grid import Window
from ..progress import Progress
from ..tiling import Workers
from .reader import Readings, read_at
from .scene import Scene

CHIPS_ACROSS = 16
CHIP_SIDE = 16
MOST_VALUES = 2_000_000
MANY_TILES = 2048**2


def survey_places(extent: Window, depth: int, quick: bool = False) -> Array:
    """The (rows, cols) of pixels spread over a window. The more values each has, the fewer.

    Each chip of a large scene costs a tile of its file, so a `quick` survey takes fewer there.
    """
    across = CHIPS_ACROSS // 2 if quick and extent.size > MANY_TILES else CHIPS_ACROSS
    chips = extent.chips(across, CHIP_SIDE)
    places = np.hstack([np.mgrid[c.row : c.bottom, c.col : c.right].reshape(2, -1) for c in chips])
    return places[:, :: places.shape[1] * depth // MOST_VALUES | 1]


def read_survey(scene: Scene, places: Array, workers: Workers, progress: Progress) -> Readings:
    """The readings of those places that can be classified."""
    readings = read_at(scene, places[0], places[1], workers, progress)
    return readings.subset(scene.has_data(np.isnan(readings.bands)) & ~readings.excluded)
