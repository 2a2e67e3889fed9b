"""The table of samples that a model learns from. It knows nothing of files."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..features import FeatureSpec
from ..methods import TrainingSet
from ..model import TrainingRange

# Of a class's weight, this much is dealt evenly to its groups, and the rest to its pixels. So a
# point has a say beside a large polygon, but a few slivers do not outvote it.
EVEN_SHARE = 0.6
# Of the mean class's size. A rarer class could never win, however clear its few labels.
SMALLEST_CLASS = 0.1
EDGE_SAMPLES = 0.2
LEAST_OWN_SHARE = 0.5
# The share of a point's weight that goes to its copies. A larger group gives less.
SPREAD_SHARE = 0.8
SPREAD_SAMPLES = 2000
MOST_CONTEXT_GROUPS = 600


@dataclass(frozen=True)
class SampleTable:
    """The labelled pixels as numbers. `features` is (features + 1, samples), as `spec` makes them.

    Samples of one of the `groups` are near copies. One whose weight is 0 is scored, but not
    trained on. `survey` has the features of pixels from all over the scene, without classes.
    `cell_features` and `cell_survey` have those of the same pixels' cells, if there is context.
    """

    spec: FeatureSpec
    features: Array
    classes: Array
    groups: Array
    weights: Array
    survey: Array
    training_range: TrainingRange
    cell_features: Array
    cell_survey: Array

    @property
    def trainable(self) -> Array:
        """Which samples may be trained on."""
        return self.weights > 0

    def training_set(self, chosen: Array) -> TrainingSet:
        """The chosen pixels. Weights even out the groups within each class, but each class still
        weighs as much as its pixels, which is its prior.
        """
        chosen = chosen & self.trainable
        classes, groups, weights = self.classes[chosen], self.groups[chosen], self.weights[chosen]
        totals = np.bincount(classes, weights)
        totals = np.maximum(totals, SMALLEST_CLASS * totals.mean())
        even = weights / np.bincount(groups)[groups]
        shares = [each / np.bincount(classes, each)[classes] for each in (weights, even)]
        weights = totals[classes] * ((1 - EVEN_SHARE) * shares[0] + EVEN_SHARE * shares[1])
        return TrainingSet(self.features[:, chosen], classes, groups, weights)

    def context_set(self, chosen: Array, rng: np.random.Generator) -> TrainingSet | None:
        """The chosen pixels' cells, with synthetic edges towards anywhere in the scene.

        People draw polygons inside patches. A network that has seen no edge paints a halo of the
        wrong class along each one.
        """
        if not self.spec.context:
            return None
        data = self.training_set(chosen)
        data = _spread(replace(data, features=self.cell_features[:, chosen & self.trainable]), rng)
        # Its posteriors are smoothed, so a network sized for more groups would only be slower.
        data = replace(data, groups=data.groups % MOST_CONTEXT_GROUPS)
        count, edges = len(data.classes), int(EDGE_SAMPLES * len(data.classes))
        copied = rng.choice(count, edges, p=data.weights / data.weights.sum())
        others = self.cell_survey if self.cell_survey.size else data.features
        data = data.subset(np.concatenate([np.arange(count), copied]))
        data.weights[count:] = data.weights[:count].mean()
        data.features[:, count:] = self.spec.context.blend(
            data.features[:, count:],
            others[:, rng.integers(others.shape[1], size=edges)],
            rng.uniform(LEAST_OWN_SHARE, 1, edges),
        )
        return data


def _spread(data: TrainingSet, rng: np.random.Generator) -> TrainingSet:
    """The samples, with copies of small groups that borrow the scatter within large ones.

    A point stands for a patch. A network that learnt its one cell by heart would be outvoted by
    the cells around it.
    """
    groups = np.unique(data.groups, return_inverse=True)[1]
    sizes = np.bincount(groups)[groups]
    if not (lenders := np.flatnonzero(sizes > 1)).size:
        return data
    moved, count = data.weights * SPREAD_SHARE / sizes, min(len(sizes), SPREAD_SAMPLES)
    copied, lent = rng.choice(len(sizes), count, p=moved / moved.sum()), rng.choice(lenders, count)
    means = (
        np.array([np.bincount(groups, row)[groups[lent]] for row in data.features]) / sizes[lent]
    )
    spread = data.subset(np.concatenate([np.arange(len(sizes)), copied]))
    spread.features[:, -count:] += data.features[:, lent] - means
    spread.weights[:] = np.concatenate([data.weights - moved, np.full(count, moved.sum() / count)])
    return spread
