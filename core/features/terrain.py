"""Slope and aspect from a DEM."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array
from ..errors import require
from ..grid import Window
from ..scene import Scene, SceneReader
from .patch import Patch

# The slope and the aspect where the DEM has no value.
IN_A_VOID = (0.0, 0.5)


@dataclass(frozen=True)
class Terrain:
    """The stage that adds slope and aspect. The DEM is the last band, in metres times `gain`."""

    gain: float

    key: ClassVar[str] = "terrain"
    margin: ClassVar[int] = 1
    depth: ClassVar[int] = 2

    def __post_init__(self) -> None:
        require(abs(self.gain) > 1e-30, "its DEM has no scale")

    def names(self, scene: Scene) -> list[str]:
        """The input that each feature comes from."""
        return ["Slope", "Aspect"]

    def compute(self, reader: SceneReader, window: Window, bands: Patch, out: Array) -> None:
        """Fill in the slope and the aspect."""
        metres = bands.layers[-1] / np.float32(self.gain)
        # A height that was guessed for a void would make a cliff beside it.
        known = bands.valid if bands.missing is None else bands.valid & ~bands.missing[-1]
        out[:] = np.reshape(_horn(metres, known, reader.scene.pixel_size.steps(window)), (2, -1))
        out[:, (bands.valid & ~known).ravel()] = np.reshape(IN_A_VOID, (2, 1))


def _horn(elevation: Array, valid: Array, steps: Array) -> tuple[Array, Array]:
    """Slope in degrees, and the 1994 paper's aspect: 0 facing south, 1 north or flat.

    Horn's method, on (rows, cols) of metres. `steps` is as PixelSize.steps gives it.
    """
    by_col, by_row = _rise(elevation, valid), _rise(elevation.T, valid.T).T
    (east_col, east_row), (north_col, north_row) = steps.astype(np.float32)
    area = east_col * north_row - east_row * north_col
    east = (by_col * north_row - by_row * north_col) / area
    north = (by_row * east_col - by_col * east_row) / area
    steepness = np.sqrt(east * east + north * north)
    facing_north = np.divide(-north, steepness, out=np.ones_like(north), where=steepness > 1e-5)
    return np.degrees(np.arctan(steepness)), (1 + facing_north) / 2


def _rise(elevation: Array, valid: Array) -> Array:
    """The rise from column to column: Horn's weighted mean of those differences that exist."""

    def pooled(between: Array) -> Array:
        both = between[:, 1:] + between[:, :-1]
        return both[:-2] + 2 * both[1:-1] + both[2:]

    known = (valid[:, 1:] & valid[:, :-1]).astype(np.float32)
    rise = np.zeros_like(elevation)
    rise[1:-1, 1:-1] = pooled(np.diff(elevation) * known) / np.maximum(pooled(known), 1)
    return rise
