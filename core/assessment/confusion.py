"""The confusion matrix, and what follows from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..labels import Legend

Z_95 = 1.959964
RESAMPLES = 2000
NODATA = -1
UNCLASSIFIED = -2


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix of counts or shares. Rows are the map and columns the reference.

    A figure that is undefined is NaN.
    """

    matrix: Array

    @classmethod
    def count(
        cls, mapped: Array, reference: Array, classes: int, weights: Array | None = None
    ) -> Confusion:
        """The matrix of each sample's class on the map and in the reference."""
        cells = np.bincount(mapped.astype(np.int64) * classes + reference, weights, classes**2)
        return cls(cells.reshape(classes, classes))

    @property
    def overall(self) -> float:
        """The share that is right."""
        # Summed apart, so that rounding cannot take a faultless matrix of shares off 1.
        right, wrong = self.matrix.trace(), (self.matrix - np.diag(self.matrix.diagonal())).sum()
        return float(ratio(right, right + wrong))

    @property
    def users(self) -> Array:
        """The share of each mapped class that really is that class."""
        return ratio(self.matrix.diagonal(), self.matrix.sum(axis=1))

    @property
    def producers(self) -> Array:
        """The share of each reference class that the map finds."""
        return ratio(self.matrix.diagonal(), self.matrix.sum(axis=0))

    @property
    def f1(self) -> Array:
        """Each class's harmonic mean of the user's and the producer's accuracy."""
        return ratio(2 * self.matrix.diagonal(), self.matrix.sum(axis=0) + self.matrix.sum(axis=1))

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that have one."""
        return float(ratio(np.nansum(self.f1), np.isfinite(self.f1).sum()))

    @property
    def kappa(self) -> float:
        """Cohen's agreement beyond chance."""
        shares = ratio(self.matrix, self.matrix.sum())
        chance = shares.sum(axis=0) @ shares.sum(axis=1)
        return float(ratio(self.overall - chance, 1 - chance))

    @property
    def quantity_disagreement(self) -> float:
        """The error that lies in the classes' totals (Pontius and Millones, 2011)."""
        surplus = np.abs(self.matrix.sum(axis=0) - self.matrix.sum(axis=1)).sum()
        return float(ratio(surplus / 2, self.matrix.sum()))

    @property
    def allocation_disagreement(self) -> float:
        """The rest of the error, which lies in the places."""
        return max(1 - self.overall - self.quantity_disagreement, 0.0)


@dataclass(frozen=True)
class Accuracy:
    """A confusion matrix with its legend, and the 95% interval of its overall accuracy.

    `polygons` counts each class's independent polygons or points among those scored.
    """

    legend: Legend
    confusion: Confusion
    interval: tuple[float, float]
    polygons: Array
    nodata: int
    unclassified: int

    @classmethod
    def measure(cls, legend: Legend, mapped: Array, reference: Array, groups: Array) -> Accuracy:
        """The accuracy of samples. `mapped` holds class indices, NODATA or UNCLASSIFIED."""
        nodata, unclassified = (int((mapped == kind).sum()) for kind in (NODATA, UNCLASSIFIED))
        mapped, reference, groups = (each[mapped >= 0] for each in (mapped, reference, groups))
        first = np.unique(groups, return_index=True)[1]
        confusion = Confusion.count(mapped, reference, len(legend))
        interval = (np.nan, np.nan)
        if len(first):
            low, high = resampled_interval(mapped == reference, groups)
            floor, ceiling = wilson_interval(confusion.overall, len(first))
            interval = (min(low, floor), max(high, ceiling))
        polygons = np.bincount(reference[first], minlength=len(legend))
        return cls(legend, confusion, interval, polygons, nodata, unclassified)

    @property
    def scored(self) -> int:
        """The number of samples in the matrix."""
        return int(self.confusion.matrix.sum())


def resampled_interval(values: Array, groups: Array) -> tuple[float, float]:
    """The 95% interval of the values' mean, from a bootstrap of whole groups."""
    totals = np.column_stack([np.bincount(groups, values), np.bincount(groups)])
    # Groups that are alike are drawn together, which keeps 100,000 points quick.
    kinds, counts = np.unique(totals[totals[:, 1] > 0], axis=0, return_counts=True)
    draws = np.random.default_rng(0).multinomial(counts.sum(), counts / counts.sum(), RESAMPLES)
    sums, sizes = (draws @ kinds).T
    low, high = np.quantile(sums / sizes, [0.025, 0.975])
    return float(low), float(high)


def wilson_interval(share: float, trials: int) -> tuple[float, float]:
    """The 95% interval of a share of independent trials."""
    pull = Z_95**2 / trials
    half = Z_95 * np.sqrt((share * (1 - share) + pull / 4) / trials)
    low, high = np.clip((share + pull / 2 + np.array([-half, half])) / (1 + pull), 0, 1)
    return float(low), float(high)


def ratio(top: Array | float, bottom: Array | float) -> Array:
    """The quotient, and NaN where the divisor is 0."""
    return np.asarray(top) / np.where(np.equal(bottom, 0), np.nan, bottom)
