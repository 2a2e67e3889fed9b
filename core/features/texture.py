"""Texture over a square around each pixel: the context of models of format 1."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array, Layout, product
from ..errors import require
from ..grid import Window
from ..scene import Scene, SceneReader
from .patch import Patch
from .squares import box_sum, box_weights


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
        weight = box_weights(bands.valid, self.side)
        for layer, mean, spread in zip(layers, *np.split(out, 2)):
            box_sum(layer, width, self.side, mean)
            mean *= weight
            box_sum(np.square(layer), width, self.side, spread)
            spread *= weight
            spread -= np.square(mean)
            np.abs(spread, out=spread)  # rounding can leave it just below 0
            spread += self.floor
            np.log(spread, out=spread)
