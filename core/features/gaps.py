"""Fills in the bands that a pixel lacks, with what its other bands lead one to expect.

The scaled bands are taken as one Gaussian, and a gap gets its conditional mean. That needs no
dates, so it serves cloud in a series and one band with a smaller footprint alike.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar, cast

import numpy as np

from ..arrays import Array, Layout, principal_axes, product
from ..errors import require

MOST_FACTORS = 32
# In variances of each band. It keeps an estimate from leaning on noise.
RIDGE = 0.05
ROUNDS = 4
SAMPLES = 8000
PATTERNS_AT_ONCE = 512


@dataclass(frozen=True)
class Gaps:
    """The Gaussian of the scaled bands, whose covariance is `factors`' `factors` plus `noise`.

    `axes` are the directions in which the classes differ. A pixel's certainty is the share of the
    variance along them that its own bands explain, to the power `caution`.
    """

    mean: Array
    factors: Array
    noise: Array
    axes: Array
    caution: float = 0.75

    layout: ClassVar[Layout] = {
        **dict.fromkeys(("mean", "noise"), ("bands",)),
        "factors": ("factors", "bands"),
        "axes": ("axes", "bands"),
    }

    def __post_init__(self) -> None:
        sound = (self.noise > 1e-12).all() and np.abs(self.factors).max() < 1e6
        small = max(len(self.factors), len(self.axes)) <= 255
        require(sound and small and 0 <= self.caution <= 10, "its filling of gaps is out of range")

    @classmethod
    def fit(cls, bands: Array) -> Gaps:
        """The Gaussian of some (bands, pixels) that are NaN in their gaps. All axes count alike."""
        bands = bands[:, :: bands.shape[1] // SAMPLES + 1]
        missing = np.isnan(bands)
        present = np.maximum((~missing).sum(axis=1), 1)
        filled = np.where(missing, (np.nansum(bands, axis=1) / present)[:, None], bands)
        # A band that is seen nowhere is as variable as the scaling makes it under the labels.
        deviations = filled.std(axis=1) * np.sqrt(bands.shape[1] / present)
        deviations = np.where(deviations > 1e-3, deviations, 1)
        for _ in range(ROUNDS if missing.any() else 1):
            mean = filled.mean(axis=1)
            variances, axes = principal_axes((filled - mean[:, None]) / deviations[:, None])
            loadings = axes * np.sqrt(variances)[:, None]
            factors, rest = loadings[:MOST_FACTORS], (loadings[MOST_FACTORS:] ** 2).sum(axis=0)
            arrays = (
                mean,
                factors * deviations,
                (rest + RIDGE) * deviations**2,
                axes[:MOST_FACTORS] / deviations,
            )
            gaps = cls(*cast(Any, [each.astype(np.float32) for each in arrays]))
            gaps.fill(filled, missing)
        return gaps

    def for_classes(self, bands: Array, classes: Array) -> Gaps:
        """The same, with the axes that part the classes of some (bands, pixels) with no gaps."""
        means = np.array([bands[:, classes == at].mean(axis=1) for at in np.unique(classes)])
        spread = self.factors.T @ self.factors + np.diag(self.noise)
        axes = np.linalg.solve(spread, (means - means.mean(axis=0)).T).T
        return replace(self, axes=axes.astype(np.float32))

    def fill(self, bands: Array, missing: Array) -> Array:
        """Fill the `missing` among (bands, pixels) in place, and return each pixel's certainty."""
        certainty, partial = (
            np.ones(bands.shape[1], np.float32),
            np.flatnonzero(missing.any(axis=0)),
        )
        if not len(partial):
            return certainty
        order, starts = _by_pattern(missing, partial)
        ends, weighed = [*starts[1:], len(order)], self.factors / self.noise
        for first in range(0, len(starts), PATTERNS_AT_ONCE):
            patterns = missing[:, order[starts[first : first + PATTERNS_AT_ONCE]]].T
            # The covariance of the factors, given the bands that are there.
            known = (weighed * ~patterns[:, None]).astype(float) @ self.factors.T
            spreads = np.linalg.inv(known + np.eye(len(weighed)))
            shares = self._explained(patterns, spreads) ** self.caution
            for at, (lacking, spread, share) in enumerate(zip(patterns, spreads, shares), first):
                own, there = order[starts[at] : ends[at]], np.flatnonzero(~lacking)
                weights = self.factors[:, lacking].T @ spread @ weighed[:, there]
                offsets = self.mean[lacking] - weights @ self.mean[there]
                given = bands.take(own, axis=1)[there].astype(np.float32, copy=False)
                expected = product(weights.astype(np.float32), given)
                for band, values, offset in zip(
                    np.flatnonzero(lacking), expected, offsets.tolist()
                ):
                    bands[band][own] = values + offset
                certainty[own] = share
        return certainty

    def _explained(self, patterns: Array, spreads: Array) -> Array:
        hidden, noise = (
            (self.axes * patterns[:, None]) @ self.factors.T,
            self.noise * (self.axes**2).sum(axis=0),
        )
        left = (hidden @ spreads * hidden).sum(axis=(1, 2)) + patterns @ noise
        whole = ((self.axes @ self.factors.T) ** 2).sum() + noise.sum()
        return (1 - left / max(whole, 1e-30)).clip(0.01, 1)


def _by_pattern(missing: Array, pixels: Array) -> tuple[Array, Array]:
    """The pixels in order of which bands they lack, and where each pattern starts."""
    # The bands of one date are alike, so most add nothing to the key.
    distinct = missing[np.r_[True, (missing[1:] != missing[:-1]).any(axis=1)]]
    keys = np.zeros((-(-len(distinct) // 16), missing.shape[1]), np.uint16)
    for place, row in enumerate(distinct):
        keys[place // 16] |= row.astype(np.uint16) << (place % 16)
    keys = keys.take(pixels, axis=1)
    order = np.lexsort(keys)
    keys = keys.take(order, axis=1)
    return pixels[order], np.flatnonzero(np.r_[True, (keys[:, 1:] != keys[:, :-1]).any(axis=0)])
