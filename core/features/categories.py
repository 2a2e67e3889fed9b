"""Indicators of the codes of a categorical raster."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array, Layout
from ..errors import UserError
from ..grid import Window
from ..scene import Scene, SceneReader
from .patch import Patch

MOST_CATEGORIES = 200


@dataclass(frozen=True)
class Categories:
    """The stage that adds an indicator for each of the `codes` of one categorical raster.

    `layer` is its place among them. Where its code is unknown, the indicators are the `shares`.
    """

    layer: int
    codes: Array
    shares: Array

    key: ClassVar[str] = "categories"
    margin: ClassVar[int] = 0
    layout: ClassVar[Layout] = {"codes": ("codes",), "shares": ("codes",)}
    precise: ClassVar[tuple[str, ...]] = ("codes", "shares")

    @classmethod
    def fit(cls, scene: Scene, layer: int, codes: Array) -> Categories:
        """The stage for the codes under the labels."""
        seen, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
        if len(seen) > MOST_CATEGORIES:
            raise UserError(
                f"Categorical raster '{scene.categorical[layer].raster.title}' has {len(seen):,} "
                f"different values under the labels, and the limit is {MOST_CATEGORIES}. If it "
                "holds measurements, give it as an extra raster."
            )
        return cls(layer, seen, counts / counts.sum())

    @property
    def depth(self) -> int:
        """The number of features."""
        return len(self.codes)

    def names(self, scene: Scene) -> list[str]:
        """The input that each feature comes from."""
        return [scene.categorical[self.layer].raster.title] * self.depth

    def compute(self, reader: SceneReader, window: Window, bands: Patch, out: Array) -> None:
        """Fill in the indicators."""
        np.equal(reader.categories(window, self.layer).ravel(), self.codes[:, None], out=out)
        np.copyto(out, self.shares[:, None], "same_kind", ~out.any(axis=0))
