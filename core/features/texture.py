"""Texture: the mean and the variance of the bands around each pixel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array, Layout, principal_axes, product
from ..errors import require
from ..grid import Window
from ..scene import Scene, SceneReader
from .patch import Patch

MOST_LAYERS = 8


@dataclass(frozen=True)
class Texture:
    """The stage that adds local means, and then local log variances, over a square of `side`.

    They are of the first `bands` bands or, if there are any, of their `components`. The `floor`,
    in variances of the labelled pixels, keeps the logarithm finite, and deaf to quantisation.
    """

    bands: int
    components: Array
    side: int = 5
    floor: float = 0.01

    key: ClassVar[str] = "texture"
    layout: ClassVar[Layout] = {"components": ("components", "spectral")}

    def __post_init__(self) -> None:
        require(self.side in range(3, 33, 2) and self.floor > 1e-9, "its texture is out of range")

    @classmethod
    def fit(cls, spectral: Array) -> Texture:
        """The stage for the labelled pixels' scaled bands, (bands, pixels)."""
        components = np.empty((0, len(spectral)))
        if len(spectral) > MOST_LAYERS:
            variances, axes = principal_axes(spectral)
            components = (axes / np.sqrt(np.maximum(variances, 1e-4))[:, None])[:MOST_LAYERS]
        return cls(len(spectral), components.astype(np.float32))

    @property
    def margin(self) -> int:
        """How far it looks."""
        return self.side // 2

    @property
    def depth(self) -> int:
        """The number of features."""
        return 2 * (len(self.components) or self.bands)

    def names(self, scene: Scene) -> list[str]:
        """The input that each feature comes from."""
        if len(self.components):
            return ["Texture of all bands"] * self.depth
        return scene.band_titles[: self.bands] * 2

    def compute(self, reader: SceneReader, window: Window, bands: Patch, out: Array) -> None:
        """Fill in the means and the log variances, leaving missing pixels out of each square."""
        layers, width = bands.features[: self.bands], window.width
        if len(self.components):
            layers = product(self.components, layers)
        weight: Array | np.float32 = np.reciprocal(np.float32(self.side**2))
        if not bands.valid.all():
            present = bands.valid.ravel().astype(np.float32)
            weight = 1 / np.maximum(box_sum(present, width, self.side, np.empty_like(present)), 1)
        for layer, mean, spread in zip(layers, *np.split(out, 2)):
            box_sum(layer, width, self.side, mean)
            mean *= weight
            box_sum(np.square(layer), width, self.side, spread)
            spread *= weight
            spread -= np.square(mean)
            np.abs(spread, out=spread)  # rounding can leave it just below 0
            spread += self.floor
            np.log(spread, out=spread)


def blend_texture(own: Array, other: Array, share: Array) -> Array:
    """The means and log variances of windows that are `share` own and the rest other."""
    (mean_1, spread_1), (mean_2, spread_2) = np.split(own, 2), np.split(other, 2)
    rest = 1 - share
    variance = share * np.exp(spread_1) + rest * np.exp(spread_2)
    variance += share * rest * (mean_1 - mean_2) ** 2
    return np.vstack([share * mean_1 + rest * mean_2, np.log(variance)])


def box_sum(layer: Array, width: int, side: int, out: Array) -> Array:
    """The sum over an odd square, as a few shifted additions. The order is the same everywhere."""
    margin = (side // 2) * (width + 1)
    out[:margin] = out[-margin:] = 0
    _run_sum(_run_sum(layer, side, width), side, 1, out[margin:-margin])
    return out


def _run_sum(layer: Array, length: int, stride: int, out: Array | None = None) -> Array:
    """Sums of `length` values, `stride` apart. Runs double or add one, by its binary digits."""
    total, run = layer, 1
    digits = bin(length)[3:]
    for place, digit in enumerate(digits, 1):
        total = total[: -run * stride] + total[run * stride :]
        run *= 2
        if digit == "1":
            shorter = total[:-stride]
            last = out if out is not None and place == len(digits) else shorter
            total = np.add(shorter, layer[run * stride :], out=last)
            run += 1
    return total
