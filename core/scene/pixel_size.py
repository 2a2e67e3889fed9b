"""The true size of pixels on the ground, also in degrees or Web Mercator."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from osgeo import osr

from ..arrays import Array
from ..errors import UserError, gdal_failures
from ..grid import Grid, Window

LATTICE = (129, 17)
# Within this, as in UTM and national grids, a pixel counts at the size that its CRS gives it.
TOLERATED_DISTORTION = 0.01
NEGLIGIBLE_CHANGE = 0.001
FEW_CLASSES = 32
SQUARE_METRES_PER_HECTARE = 10_000


@dataclass(frozen=True)
class PixelSize:
    """The size of a grid's pixels on the ground.

    `lattice` is (2, 2, rows, cols): metres east and north of a step by a column and by a row. It
    spans the grid, and has a single node where all pixels are alike.
    """

    whole: Window
    lattice: Array

    @classmethod
    def of(cls, grid: Grid) -> PixelSize:
        """The size of a grid's pixels. A grid with no CRS is taken to be in metres."""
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
                # In degrees and in Mercator, nothing changes along a row.
                steps = true[..., :1] if np.allclose(true, true[..., :1], 1e-5, 1e-6) else true
        return cls(grid.whole, steps)

    @property
    def pixel_metres(self) -> float:
        """The side of a square as large as a typical pixel."""
        return float(np.sqrt(np.median(_hectares(self.lattice)) * SQUARE_METRES_PER_HECTARE))

    @property
    def sides(self) -> Array:
        """The width and height in metres of the pixel at the grid's centre."""
        rows, cols = self.lattice.shape[2:]
        return np.hypot(*self.lattice[:, :, rows // 2, cols // 2])

    def steps(self, window: Window) -> Array:
        """The lattice's steps at each pixel of a window, in an array that broadcasts over it."""
        rows, cols = np.arange(window.row, window.bottom), np.arange(window.col, window.right)
        return self._at(self.lattice, rows, cols)

    def hectares(self, window: Window) -> Array:
        """Each pixel's area, as an array that broadcasts over the window."""
        areas = _hectares(self.lattice)
        if areas.size == 1:
            return areas
        places: list[Array] = [
            np.arange(window.row, window.bottom),
            np.arange(window.col, window.right),
        ]
        probes = self._at(areas, *(each[[0, len(each) // 2, -1]] for each in places))
        for axis in (0, 1):  # one value for an axis is far quicker to count with
            if np.ptp(probes, axis=axis).max() < NEGLIGIBLE_CHANGE * probes.min():
                places[axis] = places[axis].mean(keepdims=True)
        return self._at(areas, *places)

    def _at(self, values: Array, rows: Array, cols: Array) -> Array:
        for axis, pixels, length in ((-1, cols, self.whole.width), (-2, rows, self.whole.height)):
            if last := values.shape[axis] - 1:
                places = (pixels + 0.5) * last / length
                before = places.astype(int).clip(0, last - 1)
                share = (places - before).reshape(-1, *[1] * (-1 - axis))
                low, high = values.take(before, axis), values.take(before + 1, axis)
                values = low + (high - low) * share
        return values


def tally(indices: Array, classes: int, hectares: Array) -> tuple[Array, Array]:
    """The pixels and the hectares of each class in a window. Higher indices are not counted."""
    if classes > FEW_CLASSES or hectares.shape[1] > 1:
        weights = np.broadcast_to(hectares, indices.shape).ravel()
        pixels, areas = (np.bincount(indices.ravel(), each, classes) for each in (None, weights))
        return pixels[:classes], areas[:classes]
    # Far quicker than bincount, which widens every index.
    if hectares.size == 1:
        counts = np.array([[np.count_nonzero(indices == index)] for index in range(classes)])
    else:
        counts = np.array(
            [(indices == index).sum(axis=1, dtype=np.int32) for index in range(classes)]
        )
    return counts.sum(axis=1), counts @ hectares[:, 0]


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
