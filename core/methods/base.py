"""What every method takes and gives, and the linear algebra that they share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from ..arrays import Array, Layout, fair_cap, ranks_within
from ..progress import Progress

FLATTENING = 0.75
LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class TrainingSet:
    """The samples that a method fits.

    Features are (features + 1, samples), float32, and end in a row of ones for the biases.
    Classes run from 0, and each has a sample. Samples of one group are near copies. Each
    counts by its weight.
    """

    features: Array
    classes: Array
    groups: Array
    weights: Array

    @classmethod
    def from_table(cls, table: Array, classes: Array) -> TrainingSet:
        """A training set of independent samples.

        Args:
            table: (samples, features), in any units.
            classes: Each sample's class, numbered from 0 with none left out.
        """
        count = len(table)
        return cls(with_ones(table.T), np.asarray(classes), np.arange(count), np.ones(count))

    @property
    def counts(self) -> Array:
        """The number of samples in each class."""
        return np.bincount(self.classes)

    @property
    def totals(self) -> Array:
        """The weight of each class."""
        return np.bincount(self.classes, self.weights)

    @property
    def group_count(self) -> int:
        """The number of independent groups."""
        return len(np.unique(self.groups))

    def subset(self, chosen: Array) -> TrainingSet:
        """The chosen samples."""
        places = np.arange(len(self.classes))[chosen]
        return TrainingSet(*(values.take(places, axis=-1) for values in vars(self).values()))

    def shares(self, flattened: bool) -> Array:
        """Each class's share of the weight, as it is or as `draw` gives it."""
        shares = self.totals
        if flattened:
            shares = np.maximum(shares**FLATTENING, LEAST_WEIGHT * np.mean(shares**FLATTENING))
        return shares / shares.sum()

    def draw(self, size: int, rng: np.random.Generator) -> tuple[TrainingSet, Array]:
        """At most `size` samples, sparing small classes, and their weights.

        The weights give a class its share again, but flattened, or a rare one would never win.
        """
        # Priority sampling (Duffield et al., 2007): a weight rises to the best priority left out.
        priorities = self.weights / (1 - rng.random(len(self.classes)))
        ranks, cap = ranks_within(self.classes, -priorities), fair_cap(self.counts, size)
        drawn, floors = self.subset(ranks < cap), np.zeros(len(self.counts))
        floors[self.classes[ranks == cap]] = priorities[ranks == cap]
        weights = np.maximum(drawn.weights, floors[drawn.classes])
        weights *= (self.shares(flattened=True) / np.bincount(drawn.classes, weights))[
            drawn.classes
        ]
        return drawn, weights / weights.mean()


@dataclass(frozen=True)
class History:
    """A record of how training went. `curves` is (curves, len(x)): one for each class, or else just
    one.
    """

    summary: str
    x_label: str
    y_label: str
    x: Array
    curves: Array
    turning_point: float | None = None


class Classifier(Protocol):
    """A fitted network: a frozen dataclass of arrays, whose axes `layout` names."""

    layout: ClassVar[Layout]

    @property
    def nodes(self) -> int:
        """The number of hidden nodes."""

    def scores(self, features: Array) -> Array:
        """Log-posteriors up to a constant, (classes, pixels), from (features + 1, pixels)."""
        ...


class Method(Protocol):
    """A way to fit a classifier: a frozen dataclass of settings."""

    key: ClassVar[str]
    title: ClassVar[str]
    classifier: ClassVar[Any]
    flattens: ClassVar[bool]  # whether it learns the flattened shares of `TrainingSet.draw`

    def fit(
        self, data: TrainingSet, rng: np.random.Generator, progress: Progress
    ) -> tuple[Classifier, History]:
        """A classifier, and the history of its training.

        Args:
            data: The samples.
            rng: The source of all randomness in the fit.
            progress: Where to report to.
        """


def with_ones(features: Array) -> Array:
    """The features as float32, with a last row of ones."""
    return np.vstack([features, np.ones(features.shape[1])]).astype(np.float32)


def standardiser(features: Array) -> Array:
    """The matrix that gives each feature mean 0 and deviation 1, and drops the row of ones."""
    rows = (row.astype(np.float64) for row in features[:-1])  # one at a time, to stay in the cache
    mean, deviation = np.array([(row.mean(), row.std()) for row in rows]).T
    # Dividing by a deviation that is only rounding noise would wreck the map where it does vary.
    gain = 1 / np.where(deviation > 1e-6 * np.abs(mean), deviation, np.inf)
    return np.column_stack([np.diag(gain), -mean * gain])


def fold_into(weights: Array, transform: Array) -> Array:
    """Weights for raw features, from weights (bias last) for `transform @ features`."""
    folded = weights[:, :-1] @ transform
    folded[:, -1] += weights[:, -1]
    return folded.astype(np.float32)
