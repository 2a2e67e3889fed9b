"""Smoothing: gives each pixel the class of its patch, unless it is on a line."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, at_least, batches, normalise
from ..errors import require
from ..features import (
    Cells,
    Context,
    are_strides,
    cell_means,
    cell_sums,
    diffuse,
    halved_cells,
    is_aerial,
)
from ..grid import Slices
from ..scene import Scene
from .lines import Lines

STRONGEST = 3
# The side of the cells that are averaged. Single pixels cost four times as much, and gain nothing.
SIDE = Context.side // 2
# Between these sizes of pixel, objects shrink, and so the smoothing becomes gentler.
AERIAL_METRES = (0.15, 0.6)
AERIAL_SHARES, AERIAL_CONTRASTS, AERIAL_BARS = (0.7, 0.55), (0.5, 0.25), (0.7, 0.5)


@dataclass(frozen=True)
class Smoothing:
    """The stage that joins the two networks' posteriors, and averages them within patches.

    It works on cells of half the context's side, in which the network for context has a
    `context_share`. They go through the edge-avoiding filter at each of `strides`. Two cells are
    linked by exp(-d² / `contrast`), where d is the distance between their posteriors. So a boundary
    between classes stays sharp, and a shadow or a furrow within a class does not stop the filter.
    The image's own edges add to d², times `image_weight`.

    A boundary may run through a cell. So a pixel adds its own posterior of each class that has
    over half of a cell beside it, times up to `edge_say`. Last, the `lines` are put back.

    `strength` is the number of passes. Above 1 it also multiplies the contrast and the lines' bar.
    Below 1, each pixel gets some of its own posteriors back.
    """

    strength: float = 1.0
    context_share: float = 0.3
    contrast: float = 0.25
    image_weight: float = 0.0
    strides: tuple[int, ...] = (1, 3)
    lines: Lines = Lines()
    edge_say: float = 2.0

    def __post_init__(self) -> None:
        parts = (self.strength / STRONGEST, self.context_share, self.image_weight)
        shares = all(0 <= each <= 1 for each in parts)
        scales = 1e-3 < self.contrast < 1e3 and 0 <= self.edge_say < 1e3
        require(shares and scales and are_strides(self.strides), "its smoothing is out of range")

    @classmethod
    def usual(cls, scene: Scene, strength: float = 1.0) -> Smoothing:
        """The smoothing for a scene's size of pixel.

        In an aerial image one pixel says little of its object, and a thin line is a kerb or a twig.
        The filter reaches far there, so the image has to stop it at cars and dykes.
        """
        if not is_aerial(scene):
            return cls(strength)
        size = np.log(scene.pixel_size.pixel_metres)
        share, contrast, bar = (
            round(float(np.interp(size, np.log(AERIAL_METRES), ends)), 3)
            for ends in (AERIAL_SHARES, AERIAL_CONTRASTS, AERIAL_BARS)
        )
        return cls(strength, share, contrast, 0.6, (1, 3, 9, 18, 2), Lines(bar))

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
        """The support, (classes, rows, cols), at a `place` that is `margin` from the edge.

        `own` has the pixels' posteriors, and `context` any of the `cells`.
        """
        counts = cell_sums(valid.view(np.uint8), SIDE).astype(np.float32)
        share, boost = 0.0 if context is None else self.context_share, max(self.strength, 1)
        layers = self._mixed(own, context, valid, counts, cells)
        for done in range(math.ceil(self.strength)):
            opening = min(self.strength - done, 1)
            for stride in self.strides:
                diffuse(layers, counts, stride, len(layers), self.contrast * boost, opening)

        smoothed = self._at_pixels(layers[: len(own)], counts, own, place)
        if self.strength < 1:
            back = np.float32((1 - self.strength) * (1 - share))
            smoothed = (1 - back) * normalise(smoothed) + back * own[:, place[0], place[1]]
        lines = replace(self.lines, bar=min(self.lines.bar * boost, 1))
        lines.restore(smoothed, own, cells.salience, priors, place)
        return smoothed

    def _at_pixels(self, layers: Array, counts: Array, own: Array, place: Slices) -> Array:
        """The cells' posteriors interpolated, with the pixels' own say at sharp boundaries."""
        rows, cols = (slice((at.start - 1) // SIDE, at.stop // SIDE + 1) for at in place)
        layers, counts = layers[:, rows, cols], counts[rows, cols]
        smoothed, top, left = (
            _interpolated(layers, counts),
            rows.start * SIDE + 1,
            cols.start * SIDE + 1,
        )
        # Each square of pixels lies between four cells.
        leads = layers - np.float32(0.5)
        if not counts.all():
            leads *= counts > 0
        leads = np.maximum(leads[:, 1:], leads[:, :-1])
        says = np.square(at_least(np.maximum(leads[..., 1:], leads[..., :-1]), 0))
        says *= np.float32(4 * self.edge_say)
        _, height, width = smoothed.shape
        pairs = own[:, top : top + height, left : left + width].reshape(len(own), -1, SIDE, width)
        for batch in batches(len(own), height * width):
            said = pairs[batch] * says[batch].repeat(SIDE, axis=2)[:, :, None]
            smoothed[batch] += said.reshape(-1, height, width)
        rows, cols = (slice(at.start - by, at.stop - by) for at, by in zip(place, (top, left)))
        return smoothed[:, rows, cols]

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
