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
from .quality import QualityCode
from .raster import Raster

# A raster with more pixels than this in each of the grid's is pooled, and else interpolated.
FINER = 1.4
VALUES_AT_ONCE = 2**22


@dataclass(frozen=True)
class AlignedRaster:
    """A raster seen on `grid`. `density` is the number of its pixels in one of the grid's.

    It holds measurements, or else it is `coded`: categories, or a mask with its `quality` code.
    """

    raster: Raster
    grid: Grid
    coded: bool
    same_grid: bool
    reprojected: bool
    density: float = 1.0
    fill: Fill | None = None
    quality: QualityCode | None = None

    @classmethod
    def of(cls, raster: Raster, grid: Grid, coded: bool = False) -> AlignedRaster:
        """The view of a raster on a grid."""
        if raster.grid.matches(grid):
            return cls(raster, grid, coded, True, False)
        layer = cls(raster, grid, coded, False, not raster.grid.shares_crs(grid))
        steps = np.add([[0, 1, 0], [0, 0, 1]], [[grid.width / 2], [grid.height / 2]])
        places = AlignedReader(layer).places(*steps)
        density = abs(np.linalg.det(np.diff(places))) if places.shape[1] == 3 else 1.0
        return replace(layer, density=float(density))

    @property
    def resampling(self) -> str:
        """GDAL's name for the way that values come onto the grid."""
        if self.density > FINER:
            return "mode" if self.coded and not self.quality else "average"
        return "near" if self.coded else "bilinear"

    def pixels_under(self) -> int:
        """About how many of the raster's pixels lie on the grid."""
        parts = AlignedReader(self).footprints(self.grid.whole, inset=0.5)
        return sum(part.size for part, _ in parts)


class AlignedReader:
    """A reader of an aligned raster, for one thread.

    It keeps its files in `datasets`, and GDAL's cache of them goes when that does. `markers` are
    the fill values that it has met.
    """

    def __init__(
        self, layer: AlignedRaster, datasets: dict[int, gdal.Dataset] | None = None
    ) -> None:
        self.layer, self.raster = layer, layer.raster
        self.markers: set[float] = set()
        self._datasets = {} if datasets is None else datasets

    def read(self, window: Window, centre: Array, gain: Array, out: Array) -> Array | None:
        """Fill `out` with (value - centre) * gain. Returns which are missing, if any.

        A mask's value is the share of the pixel that it excludes.
        """
        if self.layer.same_grid:
            return self._scaled(window, centre, gain, out)
        out[:] = np.nan
        size = max(1, int(VALUES_AT_ONCE / max(self.layer.density, 1) / len(centre)))
        # Whole rows where they fit, so that no strip of the file is read twice.
        for piece in window.split(max(size // window.width, 1), size):
            for under, shift in self.footprints(piece, grown=3):
                scaled = np.empty((len(centre), *under.shape), out.dtype)
                missing = self._scaled(under, centre, gain, scaled)
                if missing is not None:
                    scaled[missing] = np.nan
                part = out[(slice(None), *piece.slices_in(window))]
                part[:] = self._warped(
                    scaled, under, shift, missing is not None, part.copy(), piece
                )
            if size < window.size:
                self._dataset(self.raster).FlushCache()
        missing = np.isnan(out)
        return missing if missing.any() else None

    def values(self, window: Window) -> Array:
        """The (bands, rows, cols) of a window within the grid, as they are, and NaN if missing."""
        values, zeros = (
            np.empty((len(self.raster.bands), *window.shape)),
            np.zeros(len(self.raster.bands)),
        )
        missing = self.read(window, zeros, zeros + 1, values)
        return values if missing is None else np.where(missing, np.nan, values)

    def places(self, cols: Array, rows: Array) -> Array:
        """The raster's (columns, rows) at those of some places on the grid that it has."""
        points = np.column_stack(self.layer.grid.to_map(cols, rows))
        if self.layer.reprojected:
            with self._aligning():
                points = np.array(self._to_raster_crs.TransformPoints(points.tolist()))[:, :2]
        x, y = points[np.isfinite(points).all(axis=1)].T
        if self._in_degrees and self.layer.reprojected:
            x = (x - x[:1] + 180) % 360 - 180 + x[:1]
        return np.array(self.raster.grid.to_pixels(x, y))

    def footprints(
        self, window: Window, grown: int = 0, inset: float = 0
    ) -> list[tuple[Window, int]]:
        """The raster's pixels under a window of the grid, each with a shift in degrees.

        Across 180° they may lie in two parts, a whole turn apart.
        """
        rows = np.linspace(window.row + inset, window.bottom - inset, 9)
        cols = np.linspace(window.col + inset, window.right - inset, 9)
        cols, rows = np.floor(self.places(*(each.ravel() for each in np.meshgrid(cols, rows))))
        parts = []
        for shift in (0, -360, 360)[: (3 if self._in_degrees else 1) * bool(len(cols))]:
            turned = cols + (round(shift / self.raster.grid.transform[1]) if shift else 0)
            parts.append(
                (Window.around(rows, turned).grown(grown).overlap(self.raster.grid.whole), shift)
            )
        return [(part, shift) for part, shift in parts if part.size]

    @cached_property
    def _in_degrees(self) -> bool:
        return self.raster.grid.in_degrees

    @cached_property
    def _to_raster_crs(self) -> osr.CoordinateTransformation:
        return osr.CoordinateTransformation(self.layer.grid.reference, self.raster.grid.reference)

    def _dataset(self, raster: Raster) -> gdal.Dataset:
        if id(raster.source) not in self._datasets:
            self._datasets[id(raster.source)] = raster.source.open()
        return self._datasets[id(raster.source)]

    def _aligning(self) -> AbstractContextManager[None]:
        problem = f"Raster '{self.raster.title}' cannot be aligned with the input raster."
        return gdal_failures(problem, "Check the CRS of both.")

    def _scaled(self, window: Window, centre: Array, gain: Array, out: Array) -> Array | None:
        """As `read`, for a window of the raster's own grid."""
        values, missing = self.raster.read(self._dataset(self.raster), window)
        if self.layer.quality:
            out[:] = self.layer.quality.excluded(values, missing)
            return None
        if self.layer.fill:
            found = self.layer.fill.find(
                self.raster,
                values,
                missing,
                lambda other: other.read(self._dataset(other), window)[0],
            )
            self.markers.update(found)
            for marked in found.values():
                missing = marked | (np.zeros(values.shape, bool) if missing is None else missing)
        scale = np.array([band.scale for band in self.raster.bands])
        offset = np.array([band.offset for band in self.raster.bands])
        # Centred before it is narrowed, or a small spread about a large value would be lost.
        precise = np.result_type(values.dtype, out.dtype)
        with np.errstate(over="ignore", invalid="ignore"):
            shift = ((centre - offset) / scale).astype(precise)[:, None, None]
            np.subtract(values, shift, out=out, casting="same_kind")
            out *= (gain * scale).astype(out.dtype)[:, None, None]
        return missing

    def _warped(
        self, values: Array, under: Window, shift: int, has_gaps: bool, out: Array, window: Window
    ) -> Array:
        """Warps from memory, where every kind of missing value has become NaN and cannot stain."""
        own = self.raster.grid.part(under)
        own = replace(own, transform=(own.transform[0] - shift, *own.transform[1:]))
        with self._aligning():
            source, target = gdal_array.OpenArray(values), gdal_array.OpenArray(out)
            for dataset, grid in ((source, own), (target, self.layer.grid.part(window))):
                (grid if self.layer.reprojected else replace(grid, crs="")).place(dataset)
            gdal.Warp(
                target,
                source,
                resampleAlg=self.layer.resampling,
                srcNodata="nan" if has_gaps else None,
                errorThreshold=0.01,
                # A fixed kernel, since GDAL would otherwise size it window by window.
                warpOptions=["XSCALE=1", "YSCALE=1", "UNIFIED_SRC_NODATA=NO"],
            )
            target.FlushCache()
        return out
