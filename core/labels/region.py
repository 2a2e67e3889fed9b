"""Grows a label from one pixel, over those around it that are like it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from osgeo import ogr
from scipy import ndimage

from ..arrays import Array
from ..errors import UserError
from ..grid import Grid, Window
from ..progress import Progress
from ..scene import Scene, SceneReader, read_survey, survey_places
from ..tiling import Workers

# In pixels.
SHORTEST_REACH, LONGEST_REACH = 2, 60
# How far off a click may be, as a share of the reach.
AIM = 0.08
MOST_VALUES = 4_000_000
# A like pixel is within TOLERANCE of the scene's spread, or GRAIN times the grain near the click.
TOLERANCE, GRAIN, MOST_TOLERANCE = 0.3, 1.6, 0.7
# Gaps in a region that are small beside its reach are its own grain, and are filled.
LARGEST_HOLE, REACH_FOR_CLOSING = 0.02, 8


@dataclass(frozen=True)
class Region:
    """Those true `pixels` of a window that are joined by their sides to the `seed` among them."""

    window: Window
    pixels: Array
    seed: tuple[int, int]

    def outline(self, grid: Grid) -> bytes:
        """Its polygon, as WKB."""
        parts = ndimage.label(self.pixels)[0]
        steps = np.diff(np.pad(parts == parts[self.seed], ((0, 0), (1, 1))).astype(np.int8))
        runs = ogr.Geometry(ogr.wkbMultiPolygon)
        for (top, left), (_, right) in zip(np.argwhere(steps > 0), np.argwhere(steps < 0)):
            corners = f"{left} {top},{right} {top},{right} {top + 1},{left} {top + 1},{left} {top}"
            runs.AddGeometry(ogr.CreateGeometryFromWkt(f"POLYGON(({corners}))"))
        # Joined in whole numbers, so that no rounding leaves a crack between two rows.
        polygon = runs.UnionCascaded().Simplify(0)
        for ring in polygon:
            for at, corner in enumerate(
                zip(*grid.part(self.window).to_map(*np.array(ring.GetPoints()).T))
            ):
                ring.SetPoint_2D(at, *corner)
        return bytes(polygon.ExportToWkb())


@dataclass(frozen=True)
class RegionGrower:
    """A scene with the `spreads` of its spectral bands, by which likeness is measured."""

    scene: Scene
    spreads: Array

    @classmethod
    def of(cls, scene: Scene, progress: Progress) -> RegionGrower:
        """The grower for a scene, from a survey of it."""
        places = survey_places(scene.grid.whole, len(scene.band_titles))
        bands = read_survey(scene, places, Workers(), progress).bands[: scene.spectral_bands]
        return cls(scene, np.array([_spread(band[~np.isnan(band)]) for band in bands]))

    def grow(self, x: float, y: float, reach: float) -> bytes:
        """The polygon, as WKB, of the like pixels within `reach` map units of a click."""
        grid = self.scene.grid
        col, row = (int(np.floor(each)) for each in grid.to_pixels(np.array(x), np.array(y)))
        if not (0 <= row < grid.height and 0 <= col < grid.width):
            raise UserError(f"That place is outside '{self.scene.title}'. Click on the image.")
        longest = min(LONGEST_REACH, (MOST_VALUES / len(self.spreads)) ** 0.5 / 2)
        radius = float(np.clip(reach / self.pixel_side, SHORTEST_REACH, longest))
        return self.around(SceneReader(self.scene), row, col, radius).outline(grid)

    def around(
        self, reader: SceneReader, row: int, col: int, radius: float, strictness: float = 1
    ) -> Region:
        """The pixels within a radius of one that are like it."""
        window = Window(row, col, 1, 1).grown(int(radius)).overlap(self.scene.grid.whole)
        bands = reader.bands(window)
        valid = reader.valid(window, bands)
        seed = (row - window.row, col - window.col)
        if not valid[seed]:
            raise UserError("That place is nodata, or under the cloud mask. Click on clear ground.")
        scaled = bands[: len(self.spreads)] / self.spreads[:, None, None]
        apart = _apart(window, seed)
        seed = _most_typical(scaled, valid & (apart <= AIM * radius))
        like = _like(scaled, valid, seed, _apart(window, seed), strictness)
        return Region(window, _solid(like & (apart <= radius + 0.5), radius) & valid, seed)

    @property
    def pixel_side(self) -> float:
        """The size of a pixel, in map units."""
        _, a, b, _, d, e = self.scene.grid.transform
        return abs(a * e - b * d) ** 0.5


def _spread(values: Array) -> float:
    """A standard deviation that a few clouds do not swell. A constant band gets an endless one."""
    if not len(values):
        return 1.0
    return float(values.clip(*np.quantile(values, [0.02, 0.98])).std() or values.std() or np.inf)


def _distance(differences: Array) -> Array:
    """The root mean square over the bands that are there."""
    known = ~np.isnan(differences)
    return np.sqrt(np.nansum(differences**2, axis=0) / np.maximum(known.sum(axis=0), 1))


def _apart(window: Window, pixel: tuple[int, int]) -> Array:
    rows, cols = np.indices(window.shape)
    return np.hypot(rows - pixel[0], cols - pixel[1])


def _most_typical(bands: Array, among: Array) -> tuple[int, int]:
    values = bands[:, among]
    unlike = _distance(values[:, :, None] - values[:, None]).sum(axis=1)
    row, col = np.argwhere(among)[unlike.argmin()]
    return int(row), int(col)


def _like(
    bands: Array, valid: Array, seed: tuple[int, int], apart: Array, strictness: float
) -> Array:
    near = (valid & (apart <= 5))[:, 1:] & valid[:, :-1]
    steps = _distance(np.diff(bands)[:, near])
    grain = np.median(steps) if len(steps) else 0
    tolerance = np.clip(GRAIN * grain, TOLERANCE, MOST_TOLERANCE) / strictness
    own = bands[:, seed[0], seed[1], None, None]
    # One pixel is noisy, so its like neighbours help to say what it stands for.
    close = valid & (apart < 3) & (_distance(bands - own) <= tolerance)
    typical = own + np.nan_to_num(bands - own)[:, close].mean(axis=1)[:, None, None]
    return close & (apart < 1.5) | valid & (_distance(bands - typical) <= tolerance)


def _solid(like: Array, radius: float) -> Array:
    """The like pixels, with those that they mostly surround."""
    if radius >= REACH_FOR_CLOSING:
        like = like | (ndimage.uniform_filter(like * 1.0, 5, mode="constant") > 0.5)
    holes = ndimage.label(ndimage.binary_fill_holes(like) & ~like)[0]
    return like | (holes > 0) & (np.bincount(holes.ravel())[holes] <= 1 + LARGEST_HOLE * radius**2)
