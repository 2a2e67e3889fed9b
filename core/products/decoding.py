"""Reads a file from start to end, so that each of its compressed blocks is decoded once."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from osgeo import gdal

from ..arrays import Array
from ..grid import Window
from ..scene import Raster

# One of Sentinel-2's JPEG 2000 tiles. Asked for several, GDAL opens the file again for each.
PIECE_VALUES = 2**20


def decode(raster: Raster, within: Window) -> Iterator[tuple[Window, Array, Array | None]]:
    """Pieces of a window that follow the file's blocks, each with what `Raster.read` gives."""
    dataset, whole = raster.source.open(), raster.grid.whole
    width, height = dataset.GetRasterBand(raster.bands[0].number).GetBlockSize()
    blocks = max(1, PIECE_VALUES // (width * height * len(raster.bands)))
    across = min(blocks, -(-whole.width // width))
    width, height = width * across, height * (blocks // across)
    top, left = within.row // height * height, within.col // width * width
    for piece in Window(top, left, within.bottom - top, within.right - left).split(height, width):
        window = piece.overlap(within)
        values, missing = raster.read(dataset, window)
        with raster.source.reading():
            dataset.FlushCache()
        yield window, values, missing


@contextmanager
def decoder_threads(count: int) -> Iterator[None]:
    """A context in which GDAL decodes with so many threads. Other threads are not affected."""
    if not hasattr(gdal, "SetThreadLocalConfigOption"):  # GDAL 3.3 and 3.4
        yield
        return
    before = gdal.GetThreadLocalConfigOption("GDAL_NUM_THREADS", None)
    gdal.SetThreadLocalConfigOption("GDAL_NUM_THREADS", str(count))
    try:
        yield
    finally:
        gdal.SetThreadLocalConfigOption("GDAL_NUM_THREADS", before)
