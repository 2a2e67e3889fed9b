"""Reads a scene's layers by window, and at chosen pixels."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..arrays import Array
from ..grid import Window
from ..progress import Progress
from ..tiling import Visit, Workers
from .alignment import AlignedReader
from .scene import Scene


class SceneReader:
    """A reader that holds a scene's files open for one thread. Windows may reach past the grid's
    edge.
    """

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._layers = [AlignedReader(layer) for layer in scene.layers if layer.raster.bands]
        self._categorical = [AlignedReader(layer) for layer in scene.categorical]
        self._exclude = scene.exclude and AlignedReader(scene.exclude)

    def measurements(self, window: Window, centre: Array, gain: Array, out: Array) -> Array | None:
        """Fill `out`, (bands, rows, cols), as AlignedReader.read does, within the grid only."""
        inside = window.overlap(self.scene.grid.whole)
        rows, cols = inside.slices_in(window)
        missing, first = None, 0
        for reader in self._layers:
            bands = slice(first, first + len(reader.raster.bands))
            absent = reader.read(inside, centre[bands], gain[bands], out[bands, rows, cols])
            if absent is not None:
                missing = np.zeros(out.shape, bool) if missing is None else missing
                missing[bands, rows, cols] = absent
            first = bands.stop
        return missing

    def categories(self, window: Window, layer: int) -> Array:
        """The codes of one categorical raster, NaN where it has none."""
        return self._codes(self._categorical[layer], window)

    def excluded(self, window: Window) -> Array:
        """Which pixels the cloud mask excludes."""
        if not self._exclude:
            return np.zeros(window.shape, bool)
        return np.abs(self._codes(self._exclude, window)) > 0

    def _codes(self, reader: AlignedReader, window: Window) -> Array:
        inside = window.overlap(self.scene.grid.whole)
        codes = np.full(window.shape, np.nan)
        part = codes[inside.slices_in(window)][None]
        missing = reader.read(inside, np.zeros(1), np.ones(1), part)
        if missing is not None:
            part[missing] = np.nan
        return codes


def values_at(
    scene: Scene, rows: Array, cols: Array, workers: Workers, progress: Progress
) -> tuple[Array, Array, Array]:
    """Band values and categorical codes, NaN where missing, and whether each pixel is excluded."""
    bands = len(scene.band_titles)

    def read(reader: SceneReader, at: Visit) -> Array:
        values = np.empty((bands, *at.window.shape))
        missing = reader.measurements(at.window, np.zeros(bands), np.ones(bands), values)
        found = values[:, at.rows, at.cols]
        if missing is not None:
            found[missing[:, at.rows, at.cols]] = np.nan
        others = [reader.categories(at.window, layer) for layer in range(len(scene.categorical))]
        others.append(reader.excluded(at.window))
        return np.vstack([found, *(layer[at.rows, at.cols] for layer in others)])

    tiling = scene.tiling(3 * bands, workers)
    table = tiling.visit(rows, cols, partial(SceneReader, scene), read, progress)
    return table[:bands], table[bands:-1], table[-1] > 0
