"""Smoothing: gives each pixel the class of its surroundings, unless it is in a thin feature."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, at_most
from ..errors import require
from ..features import Cells, Context, cell_means, exchange, square_means, to_pixels
from ..grid import Slices

STRONGEST = 3
# Dissent is summed in bytes, which is several times as fast. A path of nine must fit one.
FULL_DISSENT = 28
LONGEST_REACH = 4


@dataclass(frozen=True)
class Smoothing:
    """The stage that joins each pixel's posteriors with those of its surroundings.

    The surroundings are the cells' posteriors, averaged along the image's edges. The network for
    context has a `context_share` in them, and they have at most `most_say` in a pixel.

    A pixel dissents by the squared distance of its posteriors from their mean over a square of
    `local_side` cells. That counts for more if the pixel is salient in the image, and for less
    where the square is mixed anyway: it is multiplied by the salience plus `salience_floor`, and
    divided by the square of the disorder there. That is the mean's Gini impurity, plus
    `purity_floor`, plus `clutter` times the mean salience.

    The pixel keeps its own class if its dissent is large, and is shared along a path of
    `path_reach` pixels each way, on which `full_dissent` is the most that counts. So roads and
    ponds stay, and speckle goes. `tolerance` is the bar for that at a `strength` of 1. At 0 the
    cells are not averaged.
    """

    strength: float = 1.0
    context_share: float = 0.65
    most_say: float = 0.92
    purity_floor: float = 0.02
    salience_floor: float = 0.05
    clutter: float = 1.3
    local_side: int = 9
    full_dissent: float = 0.8
    tolerance: float = 0.1
    path_reach: int = 2

    def __post_init__(self) -> None:
        shares = (self.strength / STRONGEST, self.context_share, self.most_say)
        floors = (self.purity_floor, self.salience_floor)
        scales = (*floors, self.clutter, self.full_dissent, self.tolerance)
        sound = all(0 <= each <= 1 for each in shares) and all(1e-3 < each < 1e3 for each in scales)
        sizes = self.local_side in range(3, 33, 2) and 0 < self.path_reach <= LONGEST_REACH
        require(sound and sizes, "its smoothing is out of range")

    @classmethod
    def usual(cls, cell_side: int, strength: float = 1.0) -> Smoothing:
        """The smoothing for cells of this side.

        Larger cells mean aerial imagery, where a line of single pixels is a kerb or a twig.
        """
        return cls(strength) if cell_side == 2 else cls(strength, tolerance=1.0, path_reach=4)

    def margin(self, context: Context) -> int:
        """How many pixels it looks beyond a cell."""
        cells = max(sum(context.strides), self.local_side // 2) + self._border(context.side)
        return cells * context.side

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

        `own` has the pixels' posteriors, which it overwrites, and `context` any of the cells.
        """
        local, around, say = self._cell_posteriors(own, context, valid, cells)
        _without_priors(own, priors, cells.salience)
        side, border = cells.side, self._border(cells.side)
        coarse = tuple(
            slice(at.start // side - border, -(-at.stop // side) + border) for at in place
        )
        # What `to_pixels` makes of those cells, and the place within that.
        fine = tuple(slice((at.start + 1) * side - 1, (at.stop - 1) * side + 1) for at in coarse)
        inner = tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(place, fine))
        # Empty cells hold 0, so this gives their share of the interpolation to the others.
        filled = cells.counts[coarse] > 0
        gain = None
        if not filled.all():
            gain = 1 / np.maximum(to_pixels(filled.astype(np.float32), side), 1e-3)

        def pixels(layer: Array) -> Array:
            values = to_pixels(layer[coarse], side)
            return values if gain is None else np.multiply(values, gain, out=values)

        dissent = np.zeros(valid[fine].shape, np.float32)
        for mine, mean in zip(own, local):
            gap = pixels(mean)
            gap -= mine[fine]
            dissent += np.square(gap, out=gap)
        dissent *= pixels((cells.counts > 0) / np.square(self._disorder(local, valid, cells)))
        dissent *= cells.salience[fine] + np.float32(self.salience_floor)
        if not valid.all():
            dissent *= valid[fine]
        pull = self._pull(dissent, say)[inner]

        joined = np.empty((len(own), *pull.shape), np.float32)
        for mine, theirs, out in zip(own, around, joined):
            np.subtract(pixels(theirs)[inner], mine[place], out=out)
            out *= pull
            out += mine[place]
        return joined

    def _border(self, side: int) -> int:
        """The cells around a place that paths and interpolation need."""
        return -(-(self.path_reach + side - 1) // side)

    def _cell_posteriors(
        self, own: Array, context: Array | None, valid: Array, cells: Cells
    ) -> tuple[Array, Array, float]:
        """The local mean of the pixels' posteriors, those of the surroundings, and their say."""
        local = np.empty((len(own), *cells.counts.shape), np.float32)
        cell_means(own, valid, cells.counts, local)
        share = 0.0 if context is None else self.context_share
        unsmoothed = 0 if context is None else context * (np.float32(share) * (cells.counts > 0))
        around = local * np.float32(1 - share) + unsmoothed
        for shift, links in cells.steps():
            exchange(around.reshape(len(own), -1), shift, links)
        flat = local.reshape(len(own), -1)
        square_means(flat, cells.counts, self.local_side, flat)
        local *= cells.counts > 0
        if self.strength >= 1:
            return local, around, 1 - (1 - self.most_say) / self.strength**2
        # Weaker smoothing hands the averaged cells' say back to the two networks.
        say = self.strength + (1 - self.strength) * share
        around = (self.strength * around + (1 - self.strength) * unsmoothed) / max(say, 1e-6)
        return local, around, say * self.most_say

    def _disorder(self, local: Array, valid: Array, cells: Cells) -> Array:
        """How mixed the square around each cell is, in its classes and in the image."""
        salience = np.empty((1, *cells.counts.shape), np.float32)
        cell_means(cells.salience[None], valid, cells.counts, salience)
        flat = salience.reshape(1, -1)
        square_means(flat, cells.counts, self.local_side, flat)
        impurity = 1 - np.einsum("ijk,ijk->jk", local, local)
        return impurity + self.purity_floor + self.clutter * salience[0]

    def _pull(self, dissent: Array, say: float) -> Array:
        """How far each pixel moves towards its surroundings, from 0 to `say`."""
        votes = dissent * np.float32(FULL_DISSENT / self.full_dissent)
        votes = at_most(votes, FULL_DISSENT).astype(np.uint8)
        shared = _best_paths(votes.ravel(), votes.shape[1], self.path_reach).reshape(votes.shape)
        tolerance = self.tolerance * 4 ** (self.strength - 1)
        claim = shared * np.float32(tolerance**-0.25 / (FULL_DISSENT * (2 * self.path_reach + 1)))
        np.square(np.square(claim, out=claim), out=claim)
        claim *= dissent
        np.square(claim, out=claim)
        claim += 1
        return np.divide(np.float32(say), claim, out=claim)


def _without_priors(posteriors: Array, priors: Array, salience: Array) -> None:
    """Move each pixel's posteriors, in place, as far towards equal priors as it is salient.

    Priors go by area, so they would erase every road and stream: those are rare but plain to see.
    """
    weights = (priors.min() / priors).astype(np.float32)
    gain = salience / np.einsum("i,ijk->jk", weights, posteriors)
    kept, factor = 1 - salience, np.empty_like(salience)
    for layer, weight in zip(posteriors, weights):
        np.multiply(gain, weight, out=factor)
        factor += kept
        layer *= factor


def _best_paths(votes: Array, width: int, reach: int) -> Array:
    """The highest sum along a path through each pixel of a flattened layer.

    A path runs `reach` pixels each way, across or down, and may shift sideways by one at each step.
    """
    best, rim = np.zeros_like(votes), width + 1

    def shifted(layer: Array, by: int) -> Array:
        return layer[rim + by : len(layer) - rim + by]

    for along, sideways in ((1, width), (width, 1)):
        total = votes.copy()
        for step in (along, -along):
            ahead = np.zeros_like(votes)
            for _ in range(reach):
                sums, out = votes + ahead, shifted(ahead, 0)
                np.maximum(shifted(sums, step - sideways), shifted(sums, step + sideways), out=out)
                np.maximum(out, shifted(sums, step), out=out)
            total += ahead
        np.maximum(best, total, out=best)
    return best
