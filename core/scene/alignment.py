"""Reads a raster onto another grid, one window at a time."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from osgeo import gdal, gdal_array, osr

from ..arrays import Array
from ..errors import gdal_failures
from ..grid import Grid, Window
from .fill import Fill
from .raster import Raster


@dataclass(frozen=True)
class AlignedRaster:
    """A raster seen on `grid`. `step` thins a much finer raster before it is resampled."""

    raster: Raster
    grid: Grid
    interpolated: bool
    same_grid: bool
    reprojected: bool
    step: int
    fill: Fill | None = None

    @classmethod
    def of(cls, raster: Raster, grid: Grid, interpolated: bool) -> AlignedRaster:
        """The view of a raster on a grid. Codes are not `interpolated`."""
        if raster.grid.matches(grid):
            return cls(raster, grid, interpolated, True, False, 1)
        reprojected = not raster.grid.shares_crs(grid)
        probe = AlignedReader(cls(raster, grid, interpolated, False, reprojected, 1))
        middle = Window(grid.height // 2, grid.width // 2, 64, 64)
        step = max(1, int(np.sqrt(probe.footprint(middle).size / middle.size) / 2))
        if not interpolated:  # thinning would read the overviews, which may be averages of codes
            options = [*raster.source.open_options, "OVERVIEW_LEVEL=NONE"]
            raster = replace(raster, source=replace(raster.source, open_options=options))
        return cls(raster, grid, interpolated, False, reprojected, step)

    def overlaps(self) -> bool:
        """Whether any of the raster lies on the grid."""
        footprint = AlignedReader(self).footprint(self.grid.whole)
        return footprint.overlap(self.raster.grid.whole).size > 0


class AlignedReader:
    """A reader of an aligned raster. It holds the file open, so it belongs to one thread, and
    GDAL's cache of the file goes when it does.
    """

    def __init__(self, layer: AlignedRaster) -> None:
        self.layer, self.raster = layer, layer.raster

    def read(self, window: Window, centre: Array, gain: Array, out: Array) -> Array | None:
        """Fill `out` with (value - centre) * gain. Returns which are missing, if any."""
        if self.layer.same_grid:
            values, missing = self._stored(window, 1)
            self._rescale(values, centre, gain, out)
            return missing
        out[:] = self._resampled(window, centre, gain, out.dtype)
        missing = np.isnan(out)
        return missing if missing.any() else None

    def footprint(self, window: Window) -> Window:
        """The raster's own pixels under a window of the grid."""
        rows, cols = np.meshgrid(
            np.linspace(window.row, window.bottom, 9), np.linspace(window.col, window.right, 9)
        )
        points = np.column_stack(self.layer.grid.to_map(cols.ravel(), rows.ravel()))
        if self.layer.reprojected:
            with self._aligning():
                points = np.array(self._to_raster_crs.TransformPoints(points.tolist()))[:, :2]
        cols, rows = self.raster.grid.to_pixels(*points[np.isfinite(points).all(axis=1)].T)
        return Window.around(np.floor(rows), np.floor(cols)) if len(rows) else Window(0, 0, 0, 0)

    @cached_property
    def _dataset(self) -> gdal.Dataset:
        return self.raster.source.open()

    @cached_property
    def _to_raster_crs(self) -> osr.CoordinateTransformation:
        return osr.CoordinateTransformation(self.layer.grid.reference, self.raster.grid.reference)

    def _aligning(self) -> AbstractContextManager[None]:
        problem = f"Raster '{self.raster.title}' cannot be aligned with the input raster."
        return gdal_failures(problem, "Check the CRS of both.")

    def _stored(self, window: Window, step: int) -> tuple[Array, Array | None]:
        values, missing = self.raster.read(self._dataset, window, step)
        if self.layer.fill:
            filled = self.layer.fill.covers(self.raster, values, window, step)
            if filled.any():
                missing = filled | (np.zeros(values.shape, bool) if missing is None else missing)
        return values, missing

    def _rescale(self, values: Array, centre: Array, gain: Array, out: Array) -> None:
        scale = np.array([band.scale for band in self.raster.bands])
        offset = np.array([band.offset for band in self.raster.bands])
        # Centred before it is narrowed, or a small spread about a large value would be lost.
        precise = np.result_type(values.dtype, out.dtype)
        with np.errstate(over="ignore", invalid="ignore"):
            shift = ((centre - offset) / scale).astype(precise)[:, None, None]
            np.subtract(values, shift, out=out, casting="same_kind")
            out *= (gain * scale).astype(out.dtype)[:, None, None]

    def _resampled(self, window: Window, centre: Array, gain: Array, dtype: np.dtype) -> Array:
        """Warps from memory, where every kind of missing value has become NaN and cannot stain."""
        result = np.full((len(centre), *window.shape), np.nan, dtype)
        step, whole = self.layer.step, self.raster.grid.whole
        coarse = self.footprint(window).grown(3 * step).overlap(whole).thinned(step)[0]
        under = Window(*(step * term for term in (coarse.row, coarse.col, *coarse.shape)))
        under = under.overlap(whole)
        if not under.size:
            return result
        values, missing = self._stored(under, step)
        scaled = np.empty(values.shape, dtype)
        self._rescale(values, centre, gain, scaled)
        if missing is not None:
            scaled[missing] = np.nan
        with self._aligning():
            source, target = gdal_array.OpenArray(scaled), gdal_array.OpenArray(result)
            for dataset, grid in (
                (source, self.raster.grid.part(under, step)),
                (target, self.layer.grid.part(window)),
            ):
                if self.layer.reprojected:
                    grid.place(dataset)
                dataset.SetGeoTransform(grid.transform)
            gdal.Warp(
                target,
                source,
                resampleAlg="bilinear" if self.layer.interpolated else "near",
                srcNodata=None if missing is None else "nan",
                errorThreshold=0.01,
                # A fixed kernel, since GDAL would otherwise size it window by window.
                warpOptions=["XSCALE=1", "YSCALE=1", "UNIFIED_SRC_NODATA=NO"],
            )
            target.FlushCache()
        return result
