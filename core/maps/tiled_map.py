"""A map that is being worked on, held in memory as compressed tiles."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..arrays import Array
from ..assessment import NO_CLASS, MapPicture, thinned
from ..files import RasterContent, RasterWriter
from ..grid import Grid, Window
from ..labels import Legend
from ..progress import Progress
from ..scene import SQUARE_METRES_PER_HECTARE, PixelSize
from ..tiling import Workers

Result = TypeVar("Result")

SIDE = 1024
# Tables by value have this many entries, and the last stands for no class.
VALUES = 2**16
EMPTY = VALUES - 1
# A tile of pure noise takes 150 MB to work on.
MOST_THREADS = 4
TILES_ACROSS_A_STRIP = 16


@dataclass(frozen=True)
class TiledMap:
    """A map of uint16 values, with EMPTY on nodata. Tiles are in order, row by row."""

    grid: Grid
    tiles: dict[Window, bytes]
    workers: Workers

    @classmethod
    def gather(
        cls,
        grid: Grid,
        open_reader: Callable[[], Callable[[Window], Array]],
        striped: bool,
        workers: Workers,
        progress: Progress,
    ) -> TiledMap:
        """The map that readers give. Each is dropped soon, and GDAL's cache of its files too."""
        workers = replace(workers, count=min(workers.count, MOST_THREADS))

        def read_block(block: Window) -> dict[Window, bytes]:
            read, tiles = open_reader(), {}
            for window in block.split(SIDE, SIDE):
                progress.check()
                tiles[window] = _packed(read(window))
            return tiles

        blocks = grid.whole.split(SIDE, SIDE * (TILES_ACROSS_A_STRIP if striped else 2))
        found = workers.run(read_block, blocks, progress)
        return cls(grid, dict(tile for block in found for tile in block.items()), workers)

    @cached_property
    def pixel_size(self) -> PixelSize:
        """The size of its pixels on the ground."""
        return PixelSize.of(self.grid)

    def pixel_hectares(self, window: Window) -> Array:
        """Each pixel's own area, never a window's mean, in an array that broadcasts."""
        (a, b), (c, d) = self.pixel_size.steps(window)
        return np.abs(a * d - b * c) / SQUARE_METRES_PER_HECTARE

    def each(self, job: Callable[[Window, Array], Result], progress: Progress) -> Iterator[Result]:
        """The job's result for each tile's window and values, in order."""

        def on_tile(window: Window) -> Result:
            values = np.frombuffer(zlib.decompress(self.tiles[window]), np.uint16)
            return job(window, values.reshape(window.shape))

        return self.workers.run(on_tile, list(self.tiles), progress)

    def changed(self, job: Callable[[Window, Array], Array], progress: Progress) -> TiledMap:
        """The map with the job's result in place of each tile."""
        tiles = self.each(lambda window, values: _packed(job(window, values)), progress)
        return replace(self, tiles=dict(zip(self.tiles, list(tiles))))

    def hectares(self, progress: Progress) -> Array:
        """The area of each value."""

        def count(window: Window, values: Array) -> Array:
            areas = np.broadcast_to(self.pixel_hectares(window), window.shape)
            return np.bincount(values.ravel(), areas.ravel(), VALUES)

        return sum(self.each(count, progress), np.zeros(VALUES))

    def write(self, path: Path, legend: Legend, shown: Array, progress: Progress) -> MapPicture:
        """Write a styled map, and return its picture. `shown` has each value's legend index."""
        content, picture = RasterContent.of_classes(legend), MapPicture.blank(self.grid, legend)
        classes = np.pad(shown, (0, VALUES - len(shown)), constant_values=NO_CLASS)
        codes = np.full(NO_CLASS + 1, content.nodata, content.dtype)
        codes[: len(legend)] = legend.codes
        with RasterWriter(path, self.grid, content) as writer:
            for window, values in self.each(lambda *tile: tile, progress):
                writer.write(window, codes[classes].take(values)[None])
                picture.paste(window, classes[values[thinned(self.grid, window)[1]]])
        return picture


def _packed(values: Array) -> bytes:
    return zlib.compress(values.astype(np.uint16, copy=False).tobytes(), 1)
