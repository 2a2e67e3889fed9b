"""Pixel grids, and windows on them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from osgeo import gdal, osr

from .arrays import Array

Slices = tuple[slice, slice]


@dataclass(frozen=True)
class Window:
    """A rectangle of pixels. It may reach past the grid's edge."""

    row: int
    col: int
    height: int
    width: int

    @classmethod
    def around(cls, rows: Array, cols: Array) -> Window:
        """The smallest window that holds some pixels."""
        top, left = int(rows.min()), int(cols.min())
        return cls(top, left, int(rows.max()) + 1 - top, int(cols.max()) + 1 - left)

    @classmethod
    def bounding(cls, windows: Collection[Window]) -> Window:
        """The smallest window that holds some others."""
        top, left = min(each.row for each in windows), min(each.col for each in windows)
        bottom, right = max(each.bottom for each in windows), max(each.right for each in windows)
        return cls(top, left, bottom - top, right - left)

    @property
    def shape(self) -> tuple[int, int]:
        """The height and the width."""
        return self.height, self.width

    @property
    def size(self) -> int:
        """The number of pixels."""
        return self.height * self.width

    @property
    def bottom(self) -> int:
        """The row after the last."""
        return self.row + self.height

    @property
    def right(self) -> int:
        """The column after the last."""
        return self.col + self.width

    def grown(self, halo: int) -> Window:
        """The window with a halo on every side."""
        height, width = self.height + 2 * halo, self.width + 2 * halo
        return Window(self.row - halo, self.col - halo, height, width)

    def aligned(self, step: int) -> Window:
        """The smallest window around this one whose edges lie on multiples of `step`."""
        top, left = self.row - self.row % step, self.col - self.col % step
        bottom, right = self.bottom + -self.bottom % step, self.right + -self.right % step
        return Window(top, left, bottom - top, right - left)

    def overlap(self, other: Window) -> Window:
        """The part that is also in another window, which may be empty."""
        top, left = max(self.row, other.row), max(self.col, other.col)
        bottom, right = min(self.bottom, other.bottom), min(self.right, other.right)
        return Window(top, left, max(bottom - top, 0), max(right - left, 0))

    def within(self, outer: Window) -> Window:
        """This window, counted from the corner of a larger one."""
        return Window(self.row - outer.row, self.col - outer.col, *self.shape)

    def slices_in(self, outer: Window) -> Slices:
        """The place of this window in an array of a larger one."""
        top, left = self.row - outer.row, self.col - outer.col
        return slice(top, top + self.height), slice(left, left + self.width)

    def split(self, height: int, width: int) -> list[Window]:
        """The window in pieces of at most this size, row by row."""
        return [
            Window(row, col, height, width).overlap(self)
            for row in range(self.row, self.bottom, height)
            for col in range(self.col, self.right, width)
        ]

    def thinned(self, step: int) -> tuple[Window, Slices]:
        """Every `step`-th pixel of the grid: their window on that coarse grid, and their places."""
        top, left = -(-self.row // step), -(-self.col // step)
        coarse = Window(top, left, -(-self.bottom // step) - top, -(-self.right // step) - left)
        return coarse, (slice(-self.row % step, None, step), slice(-self.col % step, None, step))

    def chips(self, across: int, side: int) -> list[Window]:
        """At most `across` x `across` small windows, spread evenly. They tile a small window."""

        def starts(first: int, length: int) -> list[int]:
            if length <= across * side:
                return list(range(first, first + length, side))
            return [first + int((at + 0.5) * length / across - side / 2) for at in range(across)]

        return [
            Window(row, col, side, side).overlap(self)
            for row in starts(self.row, self.height)
            for col in starts(self.col, self.width)
        ]


@dataclass(frozen=True)
class Grid:
    """A raster's size and place. `transform` is GDAL's geotransform. `crs` is WKT, or empty."""

    width: int
    height: int
    transform: tuple[float, ...]
    crs: str

    @property
    def whole(self) -> Window:
        """The window of all its pixels."""
        return Window(0, 0, self.height, self.width)

    @property
    def reference(self) -> osr.SpatialReference:
        """The CRS, with x as the first axis."""
        reference = osr.SpatialReference(self.crs)
        reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
        return reference

    @property
    def in_degrees(self) -> bool:
        """Whether x and y are longitude and latitude."""
        return bool(self.reference.IsGeographic())

    def to_map(self, cols: Array, rows: Array) -> tuple[Array, Array]:
        """The x and y of places in pixels."""
        return _apply(self.transform, cols, rows)

    def to_pixels(self, x: Array, y: Array) -> tuple[Array, Array]:
        """The columns and rows, with fractions, of places on the map."""
        return _apply(gdal.InvGeoTransform(self.transform), x, y)

    def window_within(self, west: float, east: float, south: float, north: float) -> Window:
        """The pixels that some bounds reach into."""
        x, y = np.array([west, east, west, east]), np.array([south, south, north, north])
        # Rounded, or bounds on the pixels' edges would take in one more.
        corners = np.clip(self.to_pixels(x, y)[::-1], 0, np.c_[list(self.whole.shape)]).round(4)
        (top, left), (bottom, right) = np.floor(corners.min(axis=1)), np.ceil(corners.max(axis=1))
        return Window(*map(int, (top, left, bottom - top, right - left)))

    def part(self, window: Window, step: int = 1) -> Grid:
        """The grid of a window, in pixels `step` times as large."""
        x, y = gdal.ApplyGeoTransform(self.transform, window.col, window.row)
        _, a, b, _, d, e = (step * term for term in self.transform)
        width, height = -(-window.width // step), -(-window.height // step)
        return Grid(width, height, (x, a, b, y, d, e), self.crs)

    def place(self, dataset: gdal.Dataset) -> gdal.Dataset:
        """The dataset, georeferenced as this grid."""
        dataset.SetGeoTransform(self.transform)
        if self.crs:
            dataset.SetProjection(self.crs)
        return dataset

    def shares_crs(self, other: Grid) -> bool:
        """Whether coordinates mean the same in both, as they are taken to where one has no CRS."""
        if not self.crs or not other.crs or self.crs == other.crs:
            return True
        return bool(self.reference.IsSame(other.reference))

    def matches(self, other: Grid) -> bool:
        """Whether the pixels of both coincide."""
        corners = self._corners()
        return (
            self.whole == other.whole
            and np.allclose(other.to_pixels(*self.to_map(*corners)), corners, rtol=0, atol=1e-3)
            and self.shares_crs(other)
        )

    def describe(self) -> str:
        """The extent and the CRS, for a message."""
        x, y = self.to_map(*self._corners())
        crs = self.reference.GetName() if self.crs else ""
        return describe_extent(x.min(), x.max(), y.min(), y.max(), crs)

    def _corners(self) -> tuple[Array, Array]:
        return np.array([0, 1, 0, 1]) * self.width, np.array([0, 0, 1, 1]) * self.height


def describe_extent(west: float, east: float, south: float, north: float, crs: str) -> str:
    """An extent and its CRS, for a message."""
    return f"x {west:.8g} to {east:.8g}, y {south:.8g} to {north:.8g} ({crs or 'no CRS'})"


def _apply(transform: tuple[float, ...], x: Array, y: Array) -> tuple[Array, Array]:
    x0, a, b, y0, d, e = transform
    return x0 + a * x + b * y, y0 + d * x + e * y
