"""Tells whether pixels are like those of the scene that a model was trained on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array, Layout, principal_axes, product
from ..errors import require
from ..wording import quoted

AXES = 32
TAIL = 0.002
RANGE_MARGIN = 0.25
DISTANCE_MARGIN = 1.5
WARNING_SHARE = 0.05


@dataclass(frozen=True)
class TrainingRange:
    """Statistics of the training scene, in the recipe's scaled bands.

    A pixel is unfamiliar if a band is outside its range, or if the bands together lie beyond
    Mahalanobis distance 1, as `axes` measure it from `mean`.
    """

    low: Array
    high: Array
    mean: Array
    axes: Array

    layout: ClassVar[Layout] = {
        **dict.fromkeys(("low", "high", "mean"), ("bands",)),
        "axes": ("axes", "bands"),
    }

    def __post_init__(self) -> None:
        require(len(self.axes) <= len(self.mean), "it has too many axes")

    @classmethod
    def fit(cls, survey: Array, labelled: Array) -> TrainingRange:
        """The range of a survey and of the labelled pixels, each (bands, pixels). A rare class may
        be only in the labels.
        """
        samples = [sample for sample in (survey, labelled) if sample.size]
        mean = samples[0].mean(axis=1, dtype=np.float64)
        limits = np.array([np.quantile(sample, [TAIL, 1 - TAIL], axis=1) for sample in samples])
        low, high = limits[:, 0].min(axis=0), limits[:, 1].max(axis=0)
        variances, axes = principal_axes(np.hstack(samples) - mean[:, None])
        axes = (axes / np.sqrt(variances + 1e-4)[:, None])[:AXES]
        distances = (np.linalg.norm(axes @ (sample - mean[:, None]), axis=0) for sample in samples)
        reach = DISTANCE_MARGIN * max(np.quantile(each, 1 - 5 * TAIL) for each in distances)
        margin = RANGE_MARGIN * (high - low)
        arrays = (low - margin, high + margin, mean, axes / reach)
        return cls(*(array.astype(np.float32) for array in arrays))

    def measure(self, bands: Array) -> Unfamiliarity:
        """How many of some (bands, pixels) lie outside the range."""
        outside = (bands < self.low[:, None]) | (bands > self.high[:, None])
        offsets = bands - self.mean[:, None]
        along = product(self.axes, offsets)
        unfamiliar = outside.any(axis=0) | (np.einsum("ij,ij->j", along, along) > 1)
        departures = np.abs(offsets) @ unfamiliar / (self.high - self.low + 1e-6)
        return Unfamiliarity(bands.shape[1], int(unfamiliar.sum()), departures)


@dataclass(frozen=True)
class Unfamiliarity:
    """A count of the pixels that are unlike the training scene.

    `departures` sums, by band, how far the unfamiliar pixels lie from the mean.
    """

    pixels: int = 0
    unfamiliar: int = 0
    departures: Array | float = 0.0

    def __add__(self, other: Unfamiliarity) -> Unfamiliarity:
        return Unfamiliarity(*(a + b for a, b in zip(vars(self).values(), vars(other).values())))

    @property
    def share(self) -> float:
        """The share that is unfamiliar."""
        return float(self.unfamiliar / max(self.pixels, 1))

    def warnings(self, band_titles: Sequence[str]) -> list[str]:
        """A warning that names the bands, if the share is large."""
        if self.share < WARNING_SHARE:
            return []
        departures = np.asarray(self.departures)
        worst = [at for at in np.argsort(-departures) if departures[at] >= departures.max() / 3]
        return [
            f"{self.share:.0%} of the pixels are unlike the training scene, most of all in "
            f"{quoted(band_titles[at] for at in worst)}. The map is unreliable there. Check for "
            "cloud, another season, or another scale or offset of the values."
        ]
