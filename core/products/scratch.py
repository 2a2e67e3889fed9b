"""Uncompressed copies of the products' files, from which any window is cheap to read.

JPEG 2000, and any file in an archive, is slow to enter in the middle. So each file is decoded once
from start to end, and mosaics and medians read the copies, which costs disk in place of memory.
"""

from __future__ import annotations

import math
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array

from ..arrays import Array
from ..errors import gdal_failures
from ..grid import Grid, Window
from ..progress import Progress
from .footprints import footprint

# A pixel this many times as large as the file's is an average.
AVERAGED_FROM = 1.4
PIECE_SIDE = 2048


@dataclass(frozen=True)
class Copy:
    """A scratch file. `ratio` is how many of its pixels lie along a pixel of the stack."""

    path: Path
    grid: Grid
    dtype: np.dtype
    nodata: float
    ratio: float

    @classmethod
    def new(cls, folder: Path, grid: Grid, dtype: np.dtype, nodata: float, stack: Grid) -> Copy:
        """A copy that is yet to be written."""
        side = 1000  # in so many pixels, rounding does not matter
        middle = footprint(grid, stack)
        probe = Window(middle.row + middle.height // 2, middle.col + middle.width // 2, side, side)
        ratio = math.sqrt(footprint(stack.part(probe), grid).size) / side
        return cls(folder / f"{uuid.uuid4().hex[:8]}.tif", grid, dtype, nodata, ratio)

    @property
    def is_averaged(self) -> bool:
        """Whether several of its pixels make one of the stack."""
        return self.ratio > AVERAGED_FROM

    def write(self, bands: int, pieces: Iterable[tuple[Window, Array]], progress: Progress) -> None:
        """Fill the file from windows and their (bands, rows, cols)."""
        data_type = gdal_array.NumericTypeCodeToGDALTypeCode(self.dtype)
        options = ["INTERLEAVE=BAND", "BIGTIFF=IF_SAFER", "SPARSE_OK=YES"]
        dataset = None
        try:
            for window, values in pieces:
                progress.check()
                with gdal_failures("A working file cannot be written.", "Free some disk space."):
                    if dataset is None:
                        size = (self.grid.width, self.grid.height, bands, data_type)
                        layout = _layout(window, self.grid)
                        driver = gdal.GetDriverByName("GTiff")
                        dataset = driver.Create(str(self.path), *size, options + layout)
                    dataset.WriteArray(values, window.col, window.row)
                    dataset.FlushCache()
        finally:
            dataset = None  # or a traceback would keep it open, and Windows would not delete it

    def read(self, window: Window, number: int = 1) -> Array:
        """A band's values in a window of the copy."""
        with gdal_failures("A working file cannot be read.", "Free some disk space."):
            dataset = gdal.Open(str(self.path))
            place = (window.col, window.row, window.width, window.height)
            return dataset.GetRasterBand(number).ReadAsArray(*place)

    def warped(self, number: int, stack: Grid, window: Window, reduction: str) -> Array:
        """A band on a window of the stack: the nearest value, or GDAL's `reduction` of several.

        Interpolating would make up values, and blur a tile from another zone but not its neighbour.
        """
        result = np.full(window.shape, self.nodata, self.dtype)
        side = max(1, int(PIECE_SIDE / self.ratio)) if self.is_averaged else max(window.shape)
        for piece in window.split(side, side):
            target = stack.part(piece)
            covered = footprint(target, self.grid)
            under = covered.grown(1).overlap(self.grid.whole)
            if covered == covered.overlap(self.grid.whole) and target.matches(
                self.grid.part(covered)
            ):
                result[piece.slices_in(window)] = self.read(covered, number)
            elif under.size:
                method = reduction if self.is_averaged else "near"
                source = self.read(under, number), self.grid.part(under)
                result[piece.slices_in(window)] = self._warp(*source, target, method)
        return result

    def _warp(self, values: Array, grid: Grid, target: Grid, method: str) -> Array:
        result = np.full(target.whole.shape, self.nodata, self.dtype)
        with gdal_failures("A product cannot be brought onto the grid.", "Check its CRS."):
            datasets = gdal_array.OpenArray(result), gdal_array.OpenArray(values)
            for dataset, own in zip(datasets, (target, grid)):
                if not grid.shares_crs(target):
                    own.place(dataset)
                dataset.SetGeoTransform(own.transform)
            # The nearest value may be nodata like any other, and GDAL is quicker without it.
            nodata = self.nodata if method == "average" else None
            gdal.Warp(*datasets, resampleAlg=method, srcNodata=nodata, errorThreshold=0.01)
            datasets[0].FlushCache()
        return result


def _layout(first: Window, grid: Grid) -> list[str]:
    """Blocks that the pieces fill whole: strips of the file become low tiles."""
    height = 256 if first.width < grid.width or first.height >= 256 else 16
    return ["TILED=YES", "BLOCKXSIZE=256", f"BLOCKYSIZE={height}"]
