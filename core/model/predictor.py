"""From features to each class's support, and from that to a decision."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, softmax, winners
from ..features import FeatureSpec, Patch
from ..grid import Window
from ..methods import Classifier
from .calibration import Calibration
from .priors import Priors, estimate_priors
from .smoothing import Smoothing


@dataclass(frozen=True)
class Predictor:
    """A classifier with the steps that follow it: calibration, priors and smoothing.

    `classifier` sees each pixel alone, and any `context_classifier` sees cells with their context.
    Smoothing joins the two.
    """

    classifier: Classifier
    context_classifier: Classifier | None
    smoothing: Smoothing | None
    label_shares: Array
    priors: Array
    calibration: Calibration = Calibration()

    @property
    def nodes(self) -> int:
        """The number of hidden nodes in all."""
        return sum(each.nodes for each in (self.classifier, self.context_classifier) if each)

    @property
    def depth(self) -> int:
        """About how many float32 values each pixel takes on its way."""
        return 4 * len(self.priors)

    def reach(self, spec: FeatureSpec, window: Window) -> Window:
        """The window whose features decide the classes of this one."""
        if not (self.smoothing and spec.context):
            return window
        return window.aligned(spec.context.side).grown(self.smoothing.margin)

    def halo(self, spec: FeatureSpec) -> int:
        """About how many pixels are read on each side of a window."""
        return spec.margin - self.reach(spec, Window(0, 0, 1, 1)).row

    def with_priors(self, choice: Priors, survey: Array) -> Predictor:
        """The predictor with other priors. An estimate uses `survey`, the features of pixels from
        all over the scene.
        """
        priors = self.label_shares
        if choice is Priors.EQUAL:
            priors = np.full(len(priors), 1 / len(priors))
        elif choice is Priors.ESTIMATED:
            posteriors = replace(self, priors=priors).posteriors(survey)
            priors = estimate_priors(posteriors, priors, self.calibration.responses)
        return replace(self, priors=priors)

    def posteriors(self, features: Array) -> Array:
        """The (classes, pixels) probabilities from each pixel alone."""
        return softmax(self._scores(self.classifier, features, self.calibration.sharpness, None))

    def support(self, patch: Patch, window: Window) -> Array:
        """Each class's support in a window, (classes, rows, cols), of which the highest wins.

        Only the ratios within a pixel have a meaning. The patch holds just the window's `reach`.
        """
        shape, place, cells = (-1, *patch.valid.shape), window.slices_in(patch.window), patch.cells
        sharpness, certainty = self.calibration.sharpness, patch.certainty
        scores = self._scores(self.classifier, patch.features, sharpness, certainty)
        if not (self.smoothing and cells):
            return scores.reshape(shape)[(slice(None), *place)]
        own, context = softmax(scores).reshape(shape), None
        if self.context_classifier:
            features = cells.features.reshape(len(cells.features), -1)
            certainty = None if certainty is None else certainty[:: cells.side, :: cells.side]
            context = softmax(self._scores(self.context_classifier, features, 1, certainty))
            context = context.reshape(-1, *cells.counts.shape)
        joined = self.smoothing.apply(own, context, self.priors, patch.valid, cells, place)
        if patch.certainty is not None:  # neighbours under the same cloud know no more
            joined *= patch.certainty[place] / joined.sum(axis=0)
            joined += (1 - patch.certainty[place]) / len(joined)
        return joined

    def log_odds(self, support: Array) -> Array:
        """The support as log-probabilities up to a constant, before their final calibration."""
        return np.log(np.maximum(support, np.float32(1e-9))) if self.smoothing else support

    def probabilities(self, support: Array) -> Array:
        """The calibrated probabilities that the support stands for."""
        return softmax(self.log_odds(support) * np.float32(self.calibration.final_sharpness))

    def decide(self, support: Array, min_confidence: float) -> Array:
        """Each pixel's class index, or the number of classes where it is left unclassified."""
        classes = winners(support)
        if min_confidence > 0:
            classes[confidence(self.probabilities(support)) < min_confidence] = len(support)
        return classes

    def _scores(
        self, classifier: Classifier, features: Array, sharpness: float, certainty: Array | None
    ) -> Array:
        scores = classifier.scores(features)
        scores *= np.float32(sharpness)
        if certainty is not None:  # the less is known of a pixel, the nearer it is to the priors
            shares = np.log(self.label_shares, dtype=np.float32)[:, None]
            scores -= shares
            scores *= certainty.ravel()
            scores += shares
        if (shift := np.log(self.priors / self.label_shares)).any():
            scores += shift.astype(np.float32)[:, None]
        return scores


def confidence(probabilities: Array) -> Array:
    """The margin between the two likeliest classes."""
    best, second = probabilities[0].copy(), np.zeros_like(probabilities[0])
    for row in probabilities[1:]:
        np.maximum(second, np.minimum(best, row), out=second)
        np.maximum(best, row, out=best)
    return best - second
