"""Lines: finds the roads and streams that smoothing would erase, and gives them back."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, at_most, batches
from ..errors import require
from ..features import run_sums
from ..grid import Slices

# Votes are summed in bytes, which is several times as fast. A whole path must fit one.
BYTE = 255


@dataclass(frozen=True)
class Lines:
    """How thin features are told from speckle: by their length.

    A pixel votes for each class by its posterior times its salience up to 1. That is a full vote
    from `full_vote` up. Priors go by area, and roads are rare but plain to see, so the priors are
    first taken out to the power `evening`.

    A path runs `reach` pixels each way. A class has a line through a pixel if the mean vote on its
    best path is over `bar`, plus `clutter` times the mean vote within that reach. The
    class then gets `gain` times the excess, times the pixel's own vote.

    A pond or a house is too short for a path. So a block of four pixels counts as one too, in which
    votes count `spot_weight` times, but only where the salience is over `spot_salience`.
    """

    bar: float = 0.32
    reach: int = 7
    full_vote: float = 0.5
    evening: float = 0.85
    clutter: float = 2.5
    gain: float = 16.0
    spot_salience: float = 4.0
    spot_weight: int = 3

    def __post_init__(self) -> None:
        shares = all(0 <= each <= 1 for each in (self.bar, self.evening))
        factors = (self.full_vote, self.gain, self.spot_salience)
        scales = all(1e-3 < each < 1e3 for each in factors)
        sizes = 3 <= self.reach <= 12 and 0 <= 2 * self.spot_weight <= self.reach
        require(
            shares and scales and sizes and 1 <= self.clutter <= 7, "its lines are out of range"
        )

    def restore(
        self, smoothed: Array, own: Array, salience: Array, priors: Array, place: Slices
    ) -> None:
        """Add the lines to the `smoothed` support of a `place`, (classes, rows, cols).

        `own` has the pixels' posteriors. It and `salience` hold at least `reach` around the place.
        """
        rows, cols = (slice(at.start - self.reach, at.stop + self.reach) for at in place)
        spotty = (salience[rows, cols] > self.spot_salience) * np.uint8(self.spot_weight)
        top = BYTE // (2 * self.reach + 1)
        votes = self._votes(own[:, rows], salience[rows], priors, top)[..., cols]
        # A path's mean is no higher than its highest vote.
        hopeful = np.flatnonzero(votes.max(axis=(1, 2)) > self.bar * top)
        for batch in batches(len(hopeful), spotty.size):
            some = votes[hopeful[batch]]
            found, excess = self._excess(some, spotty, top)
            vote = some.ravel()[found + self.reach * (some.shape[2] + 1)] / top
            layer, row, col = np.unravel_index(found, some.shape)
            inside = (row < smoothed.shape[1]) & (col < smoothed.shape[2])
            at = hopeful[batch][layer[inside]], row[inside], col[inside]
            smoothed[at] += (self.gain * excess * vote)[inside]

    def _excess(self, votes: Array, spotty: Array, top: int) -> tuple[Array, Array]:
        """Where (classes, rows, cols) of votes have a line, and how far it is over the bar there.

        Pixels are counted from the first that has room for a path. Those at the rims are junk.
        """
        width, votes, spots = votes.shape[2], votes.ravel(), (votes * spotty).ravel()
        length, rim = 2 * self.reach + 1, (self.reach - 1) * (width + 1)
        best = _best_paths(votes, width, self.reach)
        np.maximum(best, _best_blocks(spots[rim:-rim], width), out=best)
        # In whole numbers, a path's sum is brought to the scale of the square's.
        scale = round(length / self.clutter)
        paths = np.multiply(best, scale, dtype=np.uint16)
        least = run_sums(run_sums(votes, length, width).astype(np.uint16), length, 1)
        least += np.uint16(self.bar * top * length * scale)
        found = np.flatnonzero(paths > least)
        return found, (paths[found] - least[found]) / (top * length * scale)

    def _votes(self, own: Array, salience: Array, priors: Array, top: int) -> Array:
        """The (classes, rows, cols) of votes, from 0 to `top`."""
        weights = ((priors.min() / priors) ** self.evening).astype(np.float32)
        gain = np.einsum("i,ijk->jk", weights * np.float32(self.full_vote / top), own)
        np.divide(at_most(salience.copy(), 1), gain, out=gain)
        votes = np.empty(own.shape, np.uint8)
        for batch in batches(len(own), gain.size):
            scaled = own[batch] * gain
            scaled *= weights[batch, None, None]
            votes[batch] = at_most(scaled, top)
        return votes


def _best_paths(votes: Array, width: int, reach: int) -> Array:
    """The highest sum along a path through each pixel of a flattened layer that has room for it.

    Each step of a path takes one of two neighbouring directions of the eight. So it can bend, but
    cannot wander from speck to speck.
    """

    def moved(layer: Array, step: int = 0) -> Array:
        return layer[width + 1 + step : len(layer) - width - 1 + step]

    sums, own = np.zeros_like(votes), moved(votes)
    reached, (onward, total, best) = moved(sums), np.zeros((3, len(own)), np.uint8)
    for one, other in ((1, width + 1), (width, width + 1), (width, width - 1), (-1, width - 1)):
        for way, so_far in ((1, own), (-1, total)):
            np.maximum(moved(votes, way * one), moved(votes, way * other), out=onward)
            choices = moved(sums, way * one), moved(sums, way * other)
            for _ in range(reach - 1):
                np.add(onward, own, out=reached)
                np.maximum(*choices, out=onward)
            np.add(onward, so_far, out=total)
        np.maximum(best, total, out=best)
    rim = (reach - 1) * (width + 1)
    return best[rim:-rim]


def _best_blocks(votes: Array, width: int) -> Array:
    """The highest sum of a block of 2 x 2 around each pixel that has all its neighbours."""
    for join in (np.add, np.maximum):
        for shift in (1, width):
            votes = join(votes[shift:], votes[:-shift])
    return votes
