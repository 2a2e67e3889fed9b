"""Smoothing: lets each pixel's neighbours have a say in its class."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import require
from ..features import box_sum


@dataclass(frozen=True)
class Smoothing:
    """The stage that multiplies each posterior by the cube of its mean over a square of `side`.

    A pixel that is `sure` of its class counts as surrounded by it, which keeps streams and ponds.
    The neighbours count the priors again, to the cost of rare classes: `discount` offsets that.
    """

    side: int = 13
    passes: int = 2
    sure: float = 0.92
    discount: float = 0.1

    def __post_init__(self) -> None:
        sound = self.side in range(3, 33, 2) and 1 <= self.passes <= 4 and 0 <= self.discount <= 1
        require(sound, "its smoothing is out of range")

    @property
    def margin(self) -> int:
        """How far it looks."""
        return self.passes * (self.side // 2)

    def apply(self, posteriors: Array, valid: Array, priors: Array) -> Array:
        """The smoothed (classes, pixels), not normalised."""
        # Votes are whole numbers, whose sums fit 16 bits and so take half the time.
        vote_size = 2**16 // (self.side**2 + 1)
        discounts = ((priors.min() / priors) ** self.discount).astype(np.float32)
        floors = (posteriors > self.sure).view(np.uint8) * np.uint16(2**16 - 1 - vote_size // 8)
        floors += np.uint16(vote_size // 8)  # so that no class is ruled out
        weights = valid.ravel() * np.float32(vote_size)
        smoothed, scaled = np.empty_like(posteriors), np.empty_like(weights)
        votes, sums = posteriors, np.empty_like(floors[0])
        for done in range(self.passes):
            if done:
                votes = smoothed
                weights /= smoothed.sum(axis=0)
            for own, vote, floor, share, out in zip(posteriors, votes, floors, discounts, smoothed):
                np.multiply(vote, weights, out=scaled)
                scaled *= share
                box_sum(scaled.astype(np.uint16), valid.shape[1], self.side, sums)
                np.copyto(scaled, np.maximum(sums, floor, out=sums))
                np.square(scaled, out=out)
                out *= scaled
                out *= own
        return smoothed
