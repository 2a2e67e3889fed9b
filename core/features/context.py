"""Context: what surrounds each cell at several scales, up to the image's edges but not across them.

The filter is an edge-avoiding à-trous one (Dammertz et al., 2010), written as an exchange between
pairs of cells, which needs no normalising.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array, Layout, at_least, at_most, principal_axes, product
from ..errors import require
from ..scene import Scene
from .cells import OPEN_LINK, Cells, cell_means, cell_sums, exchange, square_means
from .patch import Patch
from .squares import box_sum, box_weights

MOST_COMPONENTS = 16
VARIED_COMPONENTS = 3
# As a share of the component's variance. It keeps the logarithm finite, and deaf to quantisation.
VARIANCE_FLOOR = 0.01
# In standard deviations, so that cloud or a stray value does not take a component for itself.
OUTLIER = 6
# Times the typical squared difference between neighbouring cells.
EDGE_CONTRAST = 7.0
FINE_PIXEL_METRES = 1.5
# For each side of cell: the filter reaches 8 pixels, or 52 in fine imagery.
STRIDES = {2: (1, 3), 4: (1, 3, 9)}


@dataclass(frozen=True)
class Context:
    """How the features of cells of `side` pixels are made.

    In order they are the mean of the pixels' features, then each scale, and last a 1. The first
    scale is 3 x 3 cells, and each of the filter's `strides` adds one. A scale has the means of the
    bands' `components`, and the log variances of as many of them as have `floors`. Cells are linked
    by exp(-d² / `contrast`), where d is their distance in the first `guides` components.
    A pixel's salience is d² / `contrast` from the mean of a square of `salience_side`.
    """

    side: int
    components: Array
    floors: Array
    contrast: float
    strides: tuple[int, ...]
    guides: int = 4
    salience_side: int = 5

    layout: ClassVar[Layout] = {"components": ("components", "spectral"), "floors": ("floors",)}

    def __post_init__(self) -> None:
        sizes = self.side in (2, 4, 8) and 0 < len(self.floors) <= len(self.components) <= 64
        strides = min(self.strides) > 0 and len(self.strides) <= 6 and sum(self.strides) <= 40
        scales = self.guides > 0 and min(self.contrast, self.floors.min()) > 1e-12
        square = self.salience_side in range(3, 2 * self.margin + 2, 2)
        require(sizes and strides and scales and square, "its context is out of range")

    @staticmethod
    def side_for(scene: Scene) -> int:
        """The side of a scene's cells. In aerial imagery, objects span many more pixels."""
        return 4 if scene.grid.crs and scene.pixel_size.pixel_metres < FINE_PIXEL_METRES else 2

    @classmethod
    def fit(cls, pairs: Array, valid: Array) -> Context:
        """From the scaled bands of neighbouring cells, (bands, pairs, 2, side, side), which are 0
        where not `valid`.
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
        side = pairs.shape[-1]
        return cls(side, components, floors, EDGE_CONTRAST * typical, STRIDES[side])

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
        salience = self._salience(leading, patch.valid)
        squares = np.square(leading, out=leading).reshape(-1, *patch.valid.shape)
        cell_means(squares, patch.valid, counts, moments[count:].reshape(-1, *counts.shape))

        nearest, *wider = np.split(flat[own:-1], len(self.strides) + 1)
        square_means(moments, counts, 3, nearest)
        self._describe(nearest, nearest)
        links = np.zeros((len(self.strides), 2, *counts.shape), np.float32)
        cells = Cells(self.side, counts, features, self.strides, links, salience)
        present = None if counts.all() else counts.ravel() > 0
        for step, (shift, link) in enumerate(cells.steps()):
            self._link(moments[: min(self.guides, count)], shift, present, link[:-shift])
            exchange(moments, shift, link)
            if step % 2:
                self._describe(moments, wider[step // 2])
        return cells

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

    def _salience(self, leading: Array, valid: Array) -> Array:
        """It is high on a line or a spot, but not among the mixed pixels of an edge."""
        side, width = self.salience_side, valid.shape[1]
        total, gap = np.zeros_like(leading[0]), np.empty_like(leading[0])
        weight = box_weights(valid, side)
        for layer in leading:
            box_sum(layer, width, side, gap)
            gap *= weight
            gap -= layer
            total += np.square(gap, out=gap)
        total *= 1 / self.contrast
        return at_most(total.reshape(valid.shape), 1)

    def _link(self, guide: Array, shift: int, present: Array | None, out: Array) -> None:
        gaps = guide[:, shift:] - guide[:, :-shift]
        np.einsum("ij,ij->j", gaps, gaps, out=out)
        out *= -1 / self.contrast
        np.exp(at_least(out, -20), out=out)  # subnormal numbers are slow
        out *= OPEN_LINK
        if present is not None:
            out *= present[shift:] & present[:-shift]

    def _describe(self, moments: Array, out: Array) -> None:
        """Fill in one scale's means and log variances."""
        count = len(self.components)
        out[:count] = moments[:count]
        for mean, square, floor, spread in zip(moments, moments[count:], self.floors, out[count:]):
            np.subtract(square, np.square(mean), out=spread)
            np.abs(spread, out=spread)  # rounding can leave it just below 0
            spread += floor
            np.log(spread, out=spread)
