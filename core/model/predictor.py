"""From features to each class's support, and from that to a decision."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, softmax, winners
from ..features import Patch
from ..methods import Classifier
from .calibration import Calibration
from .priors import Priors, estimate_priors
from .smoothing import Smoothing


@dataclass(frozen=True)
class Predictor:
    """A classifier with the steps that follow it: calibration, priors and smoothing."""

    classifier: Classifier
    smoothing: Smoothing | None
    label_shares: Array
    priors: Array
    calibration: Calibration = Calibration()

    @property
    def margin(self) -> int:
        """How far beyond a pixel's features it looks."""
        return self.smoothing.margin if self.smoothing else 0

    @property
    def depth(self) -> int:
        """About how many float32 values each pixel takes on its way."""
        return 4 * len(self.priors)

    def with_priors(self, choice: Priors, survey: Array) -> Predictor:
        """The predictor with other priors. An estimate uses `survey`, the features of pixels from
        all over the scene.
        """
        priors = self.label_shares
        if choice is Priors.EQUAL:
            priors = np.full(len(priors), 1 / len(priors))
        elif choice is Priors.ESTIMATED:
            priors = estimate_priors(replace(self, priors=priors).posteriors(survey), priors)
        return replace(self, priors=priors)

    def posteriors(self, features: Array) -> Array:
        """The (classes, pixels) probabilities from the features alone, without smoothing."""
        return softmax(self._scores(features))

    def support(self, patch: Patch) -> Array:
        """The (classes, pixels) scores that decide: log-posteriors or, with smoothing,
        unnormalised posteriors.

        They are junk within `margin` of the patch's edge.
        """
        if self.smoothing:
            return self.smoothing.apply(
                softmax(self._scores(patch.features, patch.certainty)), patch.valid, self.priors
            )
        return self._scores(patch.features, patch.certainty)

    def probabilities(self, support: Array) -> Array:
        """The calibrated probabilities that the support stands for."""
        log_odds = np.log(support) if self.smoothing else support
        return softmax(log_odds * np.float32(self.calibration.final_sharpness))

    def decide(self, support: Array, min_confidence: float) -> Array:
        """Each pixel's class index, or the number of classes where it is left unclassified."""
        classes = winners(support)
        if min_confidence > 0:
            classes[confidence(self.probabilities(support)) < min_confidence] = len(support)
        return classes

    def _scores(self, features: Array, certainty: Array | None = None) -> Array:
        scores = self.classifier.scores(features)
        scores *= np.float32(self.calibration.sharpness)
        if certainty is not None:  # the less is known of a pixel, the nearer it is to the priors
            shares = np.log(self.label_shares, dtype=np.float32)[:, None]
            scores -= shares
            scores *= certainty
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
