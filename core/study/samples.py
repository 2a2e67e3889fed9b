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
# Times the usual squared distance between a labelled pixel and its cell.
UNLIKE_ITS_CELL = 4
SMALLEST_PATCH = 9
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

    def training_set(self, chosen: Array, rng: np.random.Generator) -> TrainingSet:
        """The chosen pixels.

        With context, a point's copies lie around the mean of its cell, which is less noisy.
        They stay around the pixel where that is unlike its cell, as on a road, or where no
        polygon shows that its class comes in patches.
        """
        data = self._weighted(self.features, chosen)
        centres, sizes = data.features, np.bincount(data.groups)[data.groups]
        in_patches = (sizes == 1) & np.isin(data.classes, data.classes[sizes >= SMALLEST_PATCH])
        if self.spec.context and in_patches.any():
            gaps = self.cell_features[: len(centres), chosen & self.trainable] - centres
            gaps[-1] = 0
            squares = np.einsum("ij,ij->j", gaps, gaps)
            alike = np.exp(-squares / (UNLIKE_ITS_CELL * np.median(squares) + np.float32(1e-9)))
            centres = centres + gaps * (alike * in_patches)
        return _spread(data, centres, rng)

    def context_set(self, chosen: Array, rng: np.random.Generator) -> TrainingSet | None:
        """The chosen pixels' cells, with synthetic edges towards anywhere in the scene.

        People draw polygons inside patches. A network that has seen no edge paints a halo of the
        wrong class along each one.
        """
        if not self.spec.context:
            return None
        data = self._weighted(self.cell_features, chosen)
        data = _spread(data, data.features, rng)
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

    def _weighted(self, features: Array, chosen: Array) -> TrainingSet:
        """The chosen samples. Weights even out the groups within each class, but each class still
        weighs as much as its pixels, which is its prior.
        """
        chosen = chosen & self.trainable
        classes, groups, weights = self.classes[chosen], self.groups[chosen], self.weights[chosen]
        totals = np.bincount(classes, weights)
        totals = np.maximum(totals, SMALLEST_CLASS * totals.mean())
        even = weights / np.bincount(groups)[groups]
        shares = [each / np.bincount(classes, each)[classes] for each in (weights, even)]
        weights = totals[classes] * ((1 - EVEN_SHARE) * shares[0] + EVEN_SHARE * shares[1])
        return TrainingSet(features.compress(chosen, axis=1), classes, groups, weights)


def _spread(data: TrainingSet, centres: Array, rng: np.random.Generator) -> TrainingSet:
    """The samples, with copies of small groups that scatter about their `centres` as large ones do.

    A point stands for a patch. A network that learnt it by heart would be outvoted by its
    neighbours.
    """
    groups, sizes = data.groups, np.bincount(data.groups)[data.groups]
    if not (lenders := np.flatnonzero(sizes > 1)).size:
        return data
    moved, count = data.weights * SPREAD_SHARE / sizes, min(len(sizes), SPREAD_SAMPLES)
    copied, lent = rng.choice(len(sizes), count, p=moved / moved.sum()), rng.choice(lenders, count)
    mates = np.flatnonzero(np.isin(groups, groups[lent]))
    sums = [np.bincount(groups[mates], row)[groups[lent]] for row in data.features[:, mates]]
    means = np.array(sums) / sizes[lent]
    spread = data.subset(np.concatenate([np.arange(len(sizes)), copied]))
    spread.features[:, -count:] = centres[:, copied] + data.features[:, lent] - means
    # A class's copies take what its samples gave, so its prior stays. Without any, it keeps all.
    copies = np.bincount(data.classes[copied], minlength=len(data.counts))
    each = np.bincount(data.classes, moved) / np.maximum(copies, 1)
    kept = data.weights - moved * (copies > 0)[data.classes]
    spread.weights[:] = np.concatenate([kept, each[data.classes[copied]]])
    return spread
