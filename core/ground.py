"""The true size of pixels on the ground, also in degrees or Web Mercator."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from osgeo import osr

from .arrays import Array
from .errors import UserError, gdal_failures
from .grid import Grid, Window

LATTICE = (129, 17)
# Within this, as in UTM and national grids, a pixel counts at the size that its CRS gives it.
TOLERATED_DISTORTION = 0.01
SQUARE_METRES_PER_HECTARE = 10_000


@dataclass(frozen=True)
class Ground:
    """`lattice` is (2, 2, rows, cols): metres east and north of a step by a column and by a row.

    It spans the grid, and has a single node where all pixels are alike.
    """

    whole: Window
    lattice: Array

    @classmethod
    def of(cls, grid: Grid) -> Ground:
        """A grid with no CRS is taken to be in metres."""
        steps = np.array(grid.transform).reshape(2, 3)[:, 1:, None, None]
        reference = grid.reference
        if reference.IsProjected():
            steps = steps * reference.GetLinearUnits()
        elif not reference.IsGeographic():
            return cls(grid.whole, steps)
        with suppress(UserError), gdal_failures("The grid lies outside its CRS."):
            true = _true_steps(grid)
            distortion = np.abs(_hectares(true) / _hectares(steps) - 1).max()
            if distortion > TOLERATED_DISTORTION:
                steps = true
        return cls(grid.whole, steps)

    @property
    def pixel_metres(self) -> float:
        return float(np.sqrt(np.median(_hectares(self.lattice)) * SQUARE_METRES_PER_HECTARE))

    def steps(self, window: Window) -> Array:
        return self._spread(self.lattice, window)

    def hectares(self, window: Window) -> Array:
        """Each pixel's area, as an array that broadcasts over the window."""
        return self._spread(_hectares(self.lattice), window)

    def _spread(self, values: Array, window: Window) -> Array:
        for axis, first, count, length in (
            (-1, window.col, window.width, self.whole.width),
            (-2, window.row, window.height, self.whole.height),
        ):
            if np.allclose(values, values.take([0], axis), rtol=1e-6, atol=1e-12):
                values = values.take([0], axis)
                continue
            last = values.shape[axis] - 1
            places = (first + np.arange(count) + 0.5) * last / length
            before = places.astype(int).clip(0, last - 1)
            share = (places - before).reshape(-1, *[1] * (-1 - axis))
            values = values.take(before, axis) * (1 - share) + values.take(before + 1, axis) * share
        return values


def tally(indices: Array, classes: int, hectares: Array) -> tuple[Array, Array]:
    """The pixels and the hectares of each class in a window. Higher indices are not counted."""
    if classes > 32:
        pixels = np.bincount(indices.ravel(), minlength=classes)[:classes]
    else:  # far quicker than bincount, which widens every index
        pixels = np.array([np.count_nonzero(indices == index) for index in range(classes)], int)
    if hectares.size == 1:
        return pixels, pixels * hectares.item()
    weights = np.broadcast_to(hectares, indices.shape).ravel()
    return pixels, np.bincount(indices.ravel(), weights, classes)[:classes]


def _hectares(steps: Array) -> Array:
    return np.abs(steps[0, 0] * steps[1, 1] - steps[0, 1] * steps[1, 0]) / SQUARE_METRES_PER_HECTARE


def _true_steps(grid: Grid) -> Array:
    reference = grid.reference
    globe = reference.CloneGeogCS()
    globe.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    to_globe = osr.CoordinateTransformation(reference, globe)
    rows, cols = np.meshgrid(
        np.linspace(0, grid.height, LATTICE[0]),
        np.linspace(0, grid.width, LATTICE[1]),
        indexing="ij",
    )

    def radians(cols: Array, rows: Array) -> Array:
        points = np.column_stack(grid.to_map(cols.ravel(), rows.ravel()))
        if reference.IsProjected():
            points = np.array(to_globe.TransformPoints(points.tolist()))[:, :2]
        if not np.isfinite(points).all():
            raise UserError("The grid lies outside its CRS.")
        return points.T.reshape(2, *LATTICE) * globe.GetAngularUnits()

    here, nudge = radians(cols, rows), 0.01
    turns = np.stack([radians(cols + nudge, rows) - here, radians(cols, rows + nudge) - here], 1)
    turns = ((turns + np.pi) % (2 * np.pi) - np.pi) / nudge
    major, minor, latitude = globe.GetSemiMajor(), globe.GetSemiMinor(), here[1]
    root = np.hypot(major * np.cos(latitude), minor * np.sin(latitude))
    radii = np.array([major**2 * np.cos(latitude) / root, (major * minor) ** 2 / root**3])
    return turns * radii[:, None]
