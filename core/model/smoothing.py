"""Smoothing: gives each pixel the class of its patch, unless it is on a line."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, at_least
from ..errors import require
from ..features import Cells, Context, cell_means, cell_sums, diffuse, halved_cells
from ..grid import Slices
from .lines import Lines

STRONGEST = 3
# The side of the cells that are averaged. Single pixels cost four times as much, and gain nothing.
SIDE = Context.side // 2


@dataclass(frozen=True)
class Smoothing:
    """The stage that joins the two networks' posteriors, and averages them within patches.

    It works on cells of half the context's side, in which the network for context has a
    `context_share`. They go through the edge-avoiding filter at each of `strides`. Two cells are
    linked by exp(-d² / `contrast`), where d is the distance between their posteriors. So a boundary
    between classes stays sharp, and a shadow or a furrow within a class does not stop the filter.
    The image's own edges add to d², times `image_weight`. Last, the `lines` are put back.

    `strength` is the number of passes. Above 1 it also multiplies the contrast and the lines' bar.
    Below 1, each pixel gets some of its own posteriors back.
    """

    strength: float = 1.0
    context_share: float = 0.3
    contrast: float = 0.35
    image_weight: float = 0.0
    strides: tuple[int, ...] = (1, 3)
    lines: Lines = Lines()

    def __post_init__(self) -> None:
        parts = (self.strength / STRONGEST, self.context_share, self.image_weight)
        shares = all(0 <= each <= 1 for each in parts)
        strides = 0 < len(self.strides) <= 6 and min(self.strides) > 0 and sum(self.strides) <= 40
        require(shares and strides and 1e-3 < self.contrast < 1e3, "its smoothing is out of range")

    @classmethod
    def usual(cls, aerial: bool, strength: float = 1.0) -> Smoothing:
        """The smoothing for a kind of imagery.

        In an aerial image one pixel says little of its object, and a thin line is a kerb or a twig.
        The filter reaches far there, so the image has to stop it at cars and dykes.
        """
        if not aerial:
            return cls(strength)
        return cls(strength, 0.7, 0.5, 0.12, (1, 3, 9, 18, 2), Lines(bar=0.7))

    @property
    def margin(self) -> int:
        """How many pixels it looks beyond a cell of the context."""
        cells = math.ceil(self.strength) * sum(self.strides) + 2  # one for each interpolation
        return math.ceil(max(cells * SIDE, self.lines.reach) / Context.side) * Context.side

    def apply(
        self,
        own: Array,
        context: Array | None,
        priors: Array,
        valid: Array,
        cells: Cells,
        place: Slices,
    ) -> Array:
        """The probabilities, (classes, rows, cols), at a `place` that is `margin` from the edge.

        `own` has the pixels' posteriors, and `context` any of the `cells`.
        """
        counts = cell_sums(valid.view(np.uint8), SIDE).astype(np.float32)
        share, boost = 0.0 if context is None else self.context_share, max(self.strength, 1)
        layers = self._mixed(own, context, valid, counts, cells)
        for done in range(math.ceil(self.strength)):
            opening = min(self.strength - done, 1)
            for stride in self.strides:
                diffuse(layers, counts, stride, len(layers), self.contrast * boost, opening)

        rows, cols = (slice((at.start - 1) // SIDE, at.stop // SIDE + 1) for at in place)
        smoothed = _interpolated(layers[: len(own), rows, cols], counts[rows, cols])
        top, left = ((at.start - 1) % SIDE for at in place)
        height, width = (at.stop - at.start for at in place)
        smoothed = smoothed[:, top : top + height, left : left + width]
        if self.strength < 1:
            back = np.float32((1 - self.strength) * (1 - share))
            smoothed += back * (own[:, place[0], place[1]] - smoothed)
        lines = replace(self.lines, bar=min(self.lines.bar * boost, 1))
        lines.restore(smoothed, own, cells.salience, priors, place)
        return smoothed

    def _mixed(
        self, own: Array, context: Array | None, valid: Array, counts: Array, cells: Cells
    ) -> Array:
        """The small cells' posteriors from both networks, and below them any guide."""
        classes, guides = len(own), len(cells.guide) if self.image_weight else 0
        layers = np.zeros((classes + guides, *counts.shape), np.float32)
        cell_means(own, valid, counts, layers[:classes])
        posteriors, guide = np.split(layers[:, 1:-1, 1:-1], [classes])
        if context is not None:
            posteriors *= np.float32(1 - self.context_share)
            posteriors += _interpolated(context * np.float32(self.context_share), cells.counts)
        if guides:
            guide[:] = _interpolated(cells.guide * np.float32(self.image_weight**0.5), cells.counts)
        return layers


def _interpolated(layers: Array, counts: Array) -> Array:
    """`halved_cells`, in which empty cells give their share to the others."""
    if counts.all():
        return halved_cells(layers)
    present = (counts > 0)[None].astype(np.float32)
    # The trace keeps the probabilities amid nodata from being all 0.
    fine = halved_cells(layers * present + np.float32(1e-12))
    return np.divide(fine, at_least(halved_cells(present), 1e-3), out=fine)
