"""Context: what surrounds each cell at several scales, up to the image's edges but not across."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array, Layout, principal_axes, product
from ..errors import require
from ..scene import Scene
from .cells import Cells, are_strides, cell_means, cell_sums, diffuse, square_means
from .patch import Patch

MOST_COMPONENTS = 16
VARIED_COMPONENTS = 3
# As a share of the component's variance. It keeps the logarithm finite, and deaf to quantisation.
VARIANCE_FLOOR = 0.01
# In standard deviations, so that cloud or a stray value does not take a component for itself.
OUTLIER = 6
# Times the typical squared difference between neighbouring cells.
EDGE_CONTRAST = 35.0
AERIAL_PIXEL_METRES = 3.0
# The filter reaches 12 pixels, or 52.
STRIDES, AERIAL_STRIDES = (1, 2), (1, 3, 9)


def is_aerial(scene: Scene) -> bool:
    """Whether a scene's pixels are so fine that even a house spans many of them."""
    return bool(scene.grid.crs) and scene.pixel_size.pixel_metres < AERIAL_PIXEL_METRES


@dataclass(frozen=True)
class Context:
    """How the features of cells of `side` pixels are made.

    In order they are the mean of the pixels' features, then each scale, and last a 1. The first
    scale is 3 x 3 cells, and each of the filter's `strides` adds one. A scale has the means of the
    bands' `components`, and the log variances of as many of them as have `floors`. Cells are linked
    by exp(-d² / `contrast`), where d is their distance in the first `guides` components.
    A pixel's salience is its d² from the first scale's means, in the first `salient` components.
    Its unit is `unit_salience` times the contrast.
    """

    components: Array
    floors: Array
    contrast: float
    strides: tuple[int, ...]
    guides: int = 4
    side: int = 4
    salient: int = 2
    unit_salience: float = 0.12

    layout: ClassVar[Layout] = {"components": ("components", "spectral"), "floors": ("floors",)}

    def __post_init__(self) -> None:
        sizes = self.side == Context.side and 0 < len(self.floors) <= len(self.components) <= 64
        scales = self.guides > 0 and min(self.contrast, self.floors.min()) > 1e-12
        salience = self.salient > 0 and 1e-3 < self.unit_salience < 1e3
        sound = sizes and scales and salience and are_strides(self.strides)
        require(sound, "its context is out of range")

    @classmethod
    def fit(cls, pairs: Array, valid: Array, aerial: bool) -> Context:
        """The context for a scene, from the scaled bands of pairs of neighbouring cells.

        Those are (bands, pairs, 2, side, side), and 0 where not `valid`.
        """
        pixels = pairs[:, valid].clip(-OUTLIER, OUTLIER).astype(float)
        pixels = pixels if pixels.size else np.zeros((len(pairs), 1))
        variances, axes = principal_axes(pixels - pixels.mean(axis=1, keepdims=True))
        deviations = np.sqrt(np.maximum(variances, 1e-4))
        # Halfway to whitening: brightness leads, but does not drown the differences in colour.
        components = (axes / np.sqrt(deviations)[:, None])[:MOST_COMPONENTS].astype(np.float32)
        means = pairs[:, valid.all(axis=(1, 2, 3))].mean(axis=(3, 4))
        squares = ((components[: cls.guides] @ (means[..., 0] - means[..., 1])) ** 2).sum(axis=0)
        typical = max(float(np.median(squares)), 1e-6) if len(squares) else 1.0
        floors = (VARIANCE_FLOOR * deviations[:VARIED_COMPONENTS]).astype(np.float32)
        strides = AERIAL_STRIDES if aerial else STRIDES
        return cls(components, floors, EDGE_CONTRAST * typical, strides)

    @property
    def margin(self) -> int:
        """How many pixels the filter reaches beyond a cell."""
        return self.side * sum(self.strides)

    @property
    def depth(self) -> int:
        """The number of features that the scales add."""
        return (len(self.strides) + 1) * (len(self.components) + len(self.floors))

    def compute(self, patch: Patch) -> Cells:
        """The cells of a patch that is whole cells. Those within `margin` of its edge are junk."""
        counts = cell_sums(patch.valid.view(np.uint8), self.side).astype(np.float32)
        own, spectral = len(patch.features) - 1, self.components.shape[1]
        features = np.empty((own + self.depth + 1, *counts.shape), np.float32)
        cell_means(patch.layers[:own], patch.valid, counts, features[:own])
        features[-1] = 1

        # The means of the components, and then of the first few's squares.
        flat, count = features.reshape(len(features), -1), len(self.components)
        moments = np.empty((count + len(self.floors), counts.size), np.float32)
        product(self.components, flat[:spectral], moments[:count])
        leading = product(self.components[: len(self.floors)], patch.features[:spectral])
        leading, layers = (
            leading.reshape(-1, *patch.valid.shape),
            moments.reshape(-1, *counts.shape),
        )
        cell_means(np.square(leading), patch.valid, counts, layers[count:])
        guide = layers[: len(self.floors)] * np.float32(self.contrast**-0.5)

        nearest, *wider = np.split(flat[own:-1], len(self.strides) + 1)
        square_means(moments, counts, 3, nearest)
        self._describe(nearest, nearest)
        for stride, scale in zip(self.strides, wider):
            diffuse(layers, counts, stride, min(self.guides, count), self.contrast)
            self._describe(moments, scale)
        means = nearest.reshape(-1, *counts.shape)
        return Cells(
            self.side, counts, features, guide, self._salience(leading, means, patch.valid)
        )

    def blend(self, own: Array, other: Array, share: Array) -> Array:
        """The features of cells that have a `share` of their `own` surroundings, and else those of
        `other`. The share falls again with each scale.
        """
        blended, count, rows = own.copy(), len(self.components), slice(-1 - self.depth, -1)
        scales = (np.split(each[rows], len(self.strides) + 1) for each in (blended, other))
        for power, (mine, theirs) in enumerate(zip(*scales), 1):
            kept, gap = share**power, theirs[:count] - mine[:count]
            variances = kept * np.exp(mine[count:]) + (1 - kept) * np.exp(theirs[count:])
            mine[count:] = np.log(variances + kept * (1 - kept) * gap[: len(self.floors)] ** 2)
            mine[:count] += (1 - kept) * gap
        return blended

    def _salience(self, leading: Array, means: Array, valid: Array) -> Array:
        """Each pixel's salience: high on a line, but not in the mixed pixels of an edge.

        It overwrites `leading`.
        """
        gaps = leading[: self.salient].reshape(-1, means.shape[1], self.side, valid.shape[1])
        gaps -= means[: len(gaps), :, None].repeat(self.side, axis=-1)
        total = np.einsum("ijkl,ijkl->jkl", gaps, gaps).reshape(valid.shape)
        total *= np.float32(1 / (self.contrast * self.unit_salience))
        return total if valid.all() else total * valid

    def _describe(self, moments: Array, out: Array) -> None:
        """Fill in one scale's means and log variances."""
        count = len(self.components)
        out[:count] = moments[:count]
        spread = np.subtract(
            moments[count:], np.square(moments[: len(self.floors)]), out=out[count:]
        )
        np.abs(spread, out=spread)  # rounding can leave it just below 0
        spread += self.floors[:, None]
        np.log(spread, out=spread)
