"""Where grids lie on each other, and the one grid that holds all products."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from osgeo import osr

from ..errors import UserError, gdal_failures
from ..grid import Grid, Window
from ..scene import PixelSize

NOWHERE = Window(0, 0, 0, 0)
SAME_PLACE = 0.9
FINE = 2**20
# In pixels. Edges that are this close to a pixel's edge are on it.
ROUNDING = 1e-3


@dataclass(frozen=True)
class Extent:
    """A rectangle on the map. With no `crs` it is in the imagery's."""

    west: float
    east: float
    south: float
    north: float
    crs: str = ""

    @property
    def grid(self) -> Grid:
        """The rectangle as a very fine grid."""
        across, down = (self.east - self.west) / FINE, (self.south - self.north) / FINE
        return Grid(FINE, FINE, (self.west, across, 0.0, self.north, 0.0, down), self.crs)

    def window_on(self, grid: Grid) -> Window:
        """The pixels of a grid that are inside it."""
        # Cut to the grid first, since a CRS may make no sense of places that are far from it.
        near = footprint(grid, self.grid).grown(FINE // 1000).overlap(self.grid.whole)
        return footprint(self.grid.part(near), grid).overlap(grid.whole) if near.size else NOWHERE


def footprint(grid: Grid, on: Grid) -> Window:
    """The pixels of `on`, also beyond its edges, that a grid covers."""
    rows, cols = np.meshgrid(np.linspace(0, grid.height, 17), np.linspace(0, grid.width, 17))
    points = np.column_stack(grid.to_map(cols.ravel(), rows.ravel()))
    if not grid.shares_crs(on):
        given, points = points, points[:0]
        with suppress(UserError), gdal_failures("It lies outside the other's CRS."):
            transformation = osr.CoordinateTransformation(grid.reference, on.reference)
            points = np.array(transformation.TransformPoints(given.tolist()))[:, :2]
    cols, rows = on.to_pixels(*points[np.isfinite(points).all(axis=1)].T)
    if not len(rows):
        return NOWHERE
    top, left = (math.floor(each.min() + ROUNDING) for each in (rows, cols))
    bottom, right = (math.ceil(each.max() - ROUNDING) for each in (rows, cols))
    return Window(top, left, max(bottom - top, 1), max(right - left, 1))


def shared_part(one: Grid, other: Grid) -> float:
    """The ground that two grids share, as a share of the larger."""
    if one.crs == other.crs and _are_apart(_bounds(one), _bounds(other)):
        return 0.0  # quickly, for the pairs among thousands of tiles
    fine, coarse = sorted((one, other), key=lambda grid: grid.whole.size, reverse=True)
    covered = footprint(coarse, fine)
    return covered.overlap(fine.whole).size / max(covered.size, fine.whole.size)


def same_place(one: Grid, other: Grid) -> bool:
    """Whether two grids show the same ground, as bands do and tiles do not."""
    return one == other or (
        _is_same_crs(one.crs, other.crs) and shared_part(one, other) > SAME_PLACE
    )


def leading_grid(grids: Sequence[Grid]) -> Grid:
    """The grid that the others are brought onto: the finest, and of those the commonest CRS."""
    metres = {grid: PixelSize.of(grid).pixel_metres for grid in dict.fromkeys(grids)}
    finest = [grid for grid in grids if metres[grid] < 1.01 * min(metres.values())]
    votes = Counter(grid.crs for grid in finest)
    return max(finest, key=lambda grid: (bool(grid.crs), votes[grid.crs]))


def with_pixel_size(grid: Grid, metres: float) -> Grid:
    """A grid with the same corner and other pixels. In degrees, their area is as asked."""
    x, a, b, y, d, e = grid.transform
    if grid.in_degrees:
        across = down = metres / PixelSize.of(grid).pixel_metres
    else:
        side = metres / (grid.reference.GetLinearUnits() if grid.crs else 1)
        across, down = side / math.hypot(a, d), side / math.hypot(b, e)
    return replace(grid, transform=(x, a * across, b * down, y, d * across, e * down))


@lru_cache(maxsize=2**14)
def _bounds(grid: Grid) -> tuple[float, ...]:
    x, y = grid.to_map(np.array([0, 1, 0, 1]) * grid.width, np.array([0, 0, 1, 1]) * grid.height)
    return tuple(map(float, (x.min(), y.min(), x.max(), y.max())))


def _are_apart(one: tuple[float, ...], other: tuple[float, ...]) -> bool:
    return one[2] <= other[0] or other[2] <= one[0] or one[3] <= other[1] or other[3] <= one[1]


@lru_cache(maxsize=256)
def _is_same_crs(one: str, other: str) -> bool:
    return Grid(0, 0, (), one).shares_crs(Grid(0, 0, (), other))
