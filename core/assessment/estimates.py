"""Accuracy and areas from a stratified sample (Olofsson et al., 2014; Stehman, 2014)."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .confusion import Z_95, Confusion, ratio


@dataclass(frozen=True)
class Estimates:
    """The accuracies and areas of a whole map.

    Each estimate ends in an axis of two: its value, and the half-width of its 95% interval.
    """

    shares: Confusion
    overall: Array
    users: Array
    producers: Array
    hectares: Array


def estimate(
    mapped: Array, reference: Array, strata: Array, weights: Array, classes: int, hectares: float
) -> Estimates:
    """The estimates from each point's classes, its stratum from 0, and the area that it stands for.

    A point whose `mapped` is negative is off the map, yet counts in its stratum's size. Every
    figure is a ratio of two totals, so the strata need not be this map's classes.
    """
    on_map = mapped >= 0
    sizes = np.bincount(strata)

    def of_ratio(top: Array, bottom: Array) -> tuple[float, float]:
        total = weights[bottom].sum()
        value = float(ratio(weights[top].sum(), total))
        residuals = weights * (top - value * bottom)
        squares = np.bincount(strata, residuals**2) * sizes - np.bincount(strata, residuals) ** 2
        variance = (squares / np.maximum(sizes - 1, 1)).sum().clip(0)
        return value, Z_95 * float(ratio(np.sqrt(variance), total))

    right, each = mapped == reference, range(classes)
    shares = weights[on_map] / weights[on_map].sum()
    return Estimates(
        Confusion.count(mapped[on_map], reference[on_map], classes, shares),
        np.array(of_ratio(right, on_map)),
        np.array([of_ratio(right & (mapped == k), mapped == k) for k in each]),
        np.array([of_ratio(right & (mapped == k), on_map & (reference == k)) for k in each]),
        hectares * np.array([of_ratio(on_map & (reference == k), on_map) for k in each]),
    )
