"""Reads a scene's layers by window, and at chosen pixels."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from ..arrays import Array, values_at
from ..grid import Window
from ..progress import Progress
from ..tiling import Visit, Workers
from .alignment import AlignedReader
from .fill import fill_note
from .quality import is_excluded
from .scene import Scene


class SceneReader:
    """A reader that holds a scene's files open for one thread. Windows may reach past the grid's
    edge.
    """

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        datasets: dict[int, gdal.Dataset] = {}
        self._layers = [
            AlignedReader(layer, datasets) for layer in scene.layers if layer.raster.bands
        ]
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

    def bands(self, window: Window) -> Array:
        """The (bands, rows, cols) of a window within the grid, as they are, and NaN if missing."""
        count = len(self.scene.band_titles)
        bands = np.empty((count, *window.shape))
        missing = self.measurements(window, np.zeros(count), np.ones(count), bands)
        if missing is not None:
            np.copyto(bands, np.nan, where=missing)
        return bands

    def valid(self, window: Window, bands: Array) -> Array:
        """Which pixels of a window with these `bands` can be classified."""
        return self.scene.has_data(np.isnan(bands)) & ~self.excluded(window)

    def categories(self, window: Window, layer: int) -> Array:
        """The codes of one categorical raster, NaN where it has none."""
        return self._codes(self._categorical[layer], window)

    def excluded(self, window: Window) -> Array:
        """Which pixels the cloud mask excludes."""
        if not self._exclude:
            return np.zeros(window.shape, bool)
        return is_excluded(self._codes(self._exclude, window))

    def fill_notes(self) -> list[str]:
        """A note for each fill value that has been met."""
        return [fill_note(r.raster.title, each) for r in self._layers for each in sorted(r.markers)]

    def _codes(self, reader: AlignedReader, window: Window) -> Array:
        inside = window.overlap(self.scene.grid.whole)
        codes = np.full(window.shape, np.nan)
        codes[inside.slices_in(window)] = reader.values(inside)[0]
        return codes


class Readings(NamedTuple):
    """What a scene holds at some pixels: (bands, pixels) and (categorical rasters, pixels).

    Each is NaN where it is missing. `excluded` marks the pixels under the cloud mask.
    """

    bands: Array
    codes: Array
    excluded: Array

    def subset(self, chosen: Array | slice) -> Readings:
        """The readings of the chosen pixels."""
        return Readings(self.bands[:, chosen], self.codes[:, chosen], self.excluded[chosen])


def read_at(
    scene: Scene, rows: Array, cols: Array, workers: Workers, progress: Progress
) -> Readings:
    """The readings of some pixels."""
    bands = len(scene.band_titles)

    def read(reader: SceneReader, at: Visit) -> Array:
        found = values_at(reader.bands(at.window), at.rows, at.cols)
        others = [reader.categories(at.window, layer) for layer in range(len(scene.categorical))]
        others.append(reader.excluded(at.window))
        return np.vstack([found, *(layer[at.rows, at.cols] for layer in others)])

    tiling = scene.tiling(3 * bands, workers)
    table = tiling.visit(rows, cols, partial(SceneReader, scene), read, progress)
    return Readings(table[:bands], table[bands:-1], table[-1] > 0)
