"""Accuracy and areas from a stratified sample (Olofsson et al., 2014; Stehman, 2014)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Array
from .confusion import Z_95, Confusion, ratio


@dataclass(frozen=True)
class Estimates:
    """The accuracies and areas of a whole map.

    Each estimate ends in an axis of four: its value, the half-width of Olofsson's 95% interval,
    and the low and high ends of the 95% interval that allows for errors that no point met.
    """

    shares: Confusion
    overall: Array
    users: Array
    producers: Array
    hectares: Array

    def with_unseen(self, share: float) -> Estimates:
        """The estimates with intervals that hold whatever lies in a share that was not sampled."""
        keep, rise = np.array([1, 1, 1 - share, 1 - share]), np.array([0, 0, 0, share])
        accuracies = (self.overall, self.users, self.producers)
        overall, users, producers = (each * keep + rise for each in accuracies)
        hectares = self.hectares * keep + rise * self.hectares[:, 0].sum()
        return Estimates(self.shares, overall, users, producers, hectares)


@dataclass(frozen=True)
class WeightedPoints:
    """Points with their classes, strata and weights, as `estimate` takes them.

    They stand for `hectares`. A further `unmeasured` hectares, and a share `unseen` of those that
    they stand for, could be of any class.
    """

    mapped: Array
    reference: Array
    strata: Array
    weights: Array
    hectares: float
    unmeasured: float = 0
    unseen: float = 0

    def estimates(self, classes: int) -> Estimates:
        """The accuracies and areas of so many classes."""
        table = (self.mapped, self.reference, self.strata, self.weights)
        found = estimate(*table, classes, self.hectares).with_unseen(self.unseen)
        return replace(found, hectares=found.hectares + np.array([0, 0, 0, self.unmeasured]))

    def area_of(self, chosen: Array) -> Array:
        """The area of some classes together, as one estimate."""
        mapped = np.where(self.mapped < 0, self.mapped, chosen[self.mapped.clip(0)])
        joined = replace(self, mapped=mapped, reference=chosen[self.reference].astype(np.int64))
        return joined.estimates(2).hectares[1]


def estimate(
    mapped: Array, reference: Array, strata: Array, weights: Array, classes: int, hectares: float
) -> Estimates:
    """The estimates from each point's classes, its stratum from 0, and the area that it stands for.

    A point whose `mapped` is negative is outside the `hectares`, yet counts in its stratum's size.
    Every figure is a ratio of two totals, so the strata need not be this map's classes.
    """
    shares = weights[mapped >= 0] / weights[mapped >= 0].sum()
    matrix = Confusion.count(mapped[mapped >= 0], reference[mapped >= 0], classes, shares)
    # Points that are alike are summed first, which keeps a million of them quick.
    keys = (strata.astype(np.int64) * (classes + 1) + mapped.clip(-1) + 1) * classes + reference
    _, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
    moments = np.array([np.bincount(kinds, weights**power) for power in range(3)])
    mapped, reference = mapped[first], reference[first]
    share = partial(_share, strata[first], moments)

    inside, users, producers, areas = mapped >= 0, [], [], []
    for index in range(classes):
        shown, true = mapped == index, inside & (reference == index)
        users.append(share(shown & true, shown, shown, shown))
        producers.append(share(shown & true, true, shown, inside & ~shown))
        areas.append(share(true, inside, inside, inside))
    return Estimates(
        matrix,
        share(mapped == reference, inside, inside, inside),
        np.array(users),
        np.array(producers),
        hectares * np.array(areas),
    )


def _share(
    strata: Array, moments: Array, hits: Array, among: Array, could_hit: Array, could_miss: Array
) -> Array:
    """The share of hits among some points, as one estimate. `moments` is (3, kinds of point): their
    number, and the sums of their weights and of their squared weights.

    Olofsson's interval takes a stratum in which no error was met to have none. So, as Clopper and
    Pearson's does, each end here is that of a sample with one more point that tells against it.
    That point goes in the stratum where it tells most, of those that could hold it:
    `could_hit` and `could_miss` mark the kinds of point whose stratum could.
    """
    sizes = np.bincount(strata, moments[0]).clip(1)
    sums = np.array([np.bincount(strata, moments[p] * x) for p in (1, 2) for x in (hits, among)])
    terms = _terms(sums, sizes)
    totals = terms.sum(axis=1, keepdims=True)
    [value], [margin] = _value_and_margin(totals)
    if np.isnan(value):
        return np.full(4, np.nan)
    ends = [value - margin, value + margin]
    weight, shrink = np.bincount(strata, moments[1]) / sizes, sizes / (sizes + 1)
    for hit, could in ((0, could_miss), (1, could_hit)):
        point = np.array([hit * weight, weight, hit * weight**2, weight**2])
        with_point = _terms((sums + point) * shrink ** np.array([[1], [1], [2], [2]]), sizes + 1)
        values, margins = _value_and_margin(totals - terms + with_point)
        ends += list((values + (margins if hit else -margins))[np.bincount(strata, could) > 0])
    return np.array([value, margin, max(min(ends), 0), min(max(ends), 1)])


def _terms(sums: Array, sizes: Array) -> Array:
    """(5, strata): the totals of a ratio's top and bottom, and their variances and covariance."""
    top, bottom, top_squares, bottom_squares = sums
    squares = sizes * np.array([top_squares, bottom_squares, top_squares])
    spreads = (squares - [top**2, bottom**2, top * bottom]) / np.maximum(sizes - 1, 1)
    return np.vstack([top, bottom, spreads])


def _value_and_margin(terms: Array) -> tuple[Array, Array]:
    top, bottom, top_variance, bottom_variance, covariance = terms
    value = ratio(top, bottom)
    variance = top_variance + value**2 * bottom_variance - 2 * value * covariance
    # Rounding leaves a trace of variance where there is none.
    return value, Z_95 * np.sqrt(ratio(variance, bottom**2).round(15).clip(0))
