"""The table of samples that a model learns from. It knows nothing of files."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..features import FeatureSpec, blend_texture
from ..methods import TrainingSet
from ..model import TrainingRange

EDGE_SAMPLES = 0.5


@dataclass(frozen=True)
class SampleTable:
    """The labelled pixels as numbers. `features` is (features + 1, samples), as `spec` makes them.

    Samples of one of the `groups` are near copies. One whose weight is 0 is scored, but not
    trained on. `survey` has the features of pixels from all over the scene, if the priors are to
    be estimated from it.
    """

    spec: FeatureSpec
    features: Array
    classes: Array
    groups: Array
    weights: Array
    survey: Array
    training_range: TrainingRange

    @property
    def trainable(self) -> Array:
        """Which samples may be trained on."""
        return self.weights > 0

    def training_set(self, chosen: Array, rng: np.random.Generator) -> tuple[TrainingSet, Array]:
        """The chosen samples with synthetic edges, and the classes' shares of them.

        People draw polygons inside patches. A network that has seen no edge paints a halo of the
        wrong class along each one, and erases streams.
        """
        chosen, texture = np.flatnonzero(chosen & self.trainable), self.spec.texture
        data = TrainingSet(self.features, self.classes, self.groups)
        counts = np.bincount(self.classes[chosen])
        if not texture:
            return data.subset(chosen), counts / counts.sum()
        edges, rows = int(EDGE_SAMPLES * len(chosen)), slice(-1 - texture.depth, -1)
        chances = 1 / counts[self.classes[chosen]]
        beside = rng.choice(chosen, edges, p=chances / chances.sum())
        data = data.subset(np.concatenate([chosen, rng.choice(chosen, edges)]))
        own = data.features[rows, len(chosen) :]
        # A patch of any width from one pixel to the whole window covers the square of that share.
        shares = rng.uniform(1 / texture.side, 1, edges) ** 2
        own[:] = blend_texture(own, self.features[rows, beside], shares)
        return data, counts / counts.sum()
