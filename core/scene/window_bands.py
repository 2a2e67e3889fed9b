"""A window's bands as they are, for work that has no model to scale them."""

import numpy as np

from ..arrays import Array
from ..grid import Window
from .reader import SceneReader


def read_bands(reader: SceneReader, window: Window) -> tuple[Array, Array]:
    """The (bands, rows, cols) of a window within the grid, NaN where they are missing, and which
    pixels can be classified.
    """
    count = len(reader.scene.band_titles)
    bands = np.empty((count, *window.shape))
    missing = reader.measurements(window, np.zeros(count), np.ones(count), bands)
    if missing is not None:
        bands[missing] = np.nan
    return bands, reader.scene.has_data(np.isnan(bands)) & ~reader.excluded(window)
