"""A trained model, and the one path from features to classes that every use of it takes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Array, softmax, winners
from .drift import Familiar
from .features import Patch, Recipe
from .inputs import Inputs
from .legend import Legend
from .methods import Classifier
from .neighbourhood import SMOOTHING_MARGIN, smooth
from .priors import Priors, estimate_priors


@dataclass(frozen=True)
class Predictor:
    """`sharpness` calibrates the classifier's scores, and `final_sharpness` the smoothed ones."""

    classifier: Classifier
    smoothing: bool
    label_shares: Array
    priors: Array
    sharpness: float = 1.0
    final_sharpness: float = 1.0

    @property
    def margin(self) -> int:
        return SMOOTHING_MARGIN * self.smoothing

    @property
    def depth(self) -> int:
        """About how many float32 values each pixel takes on its way."""
        return 4 * len(self.priors)

    def with_priors(self, choice: Priors, survey: Array) -> Predictor:
        """`survey` has the features of pixels from all over the scene, for an estimate."""
        priors = self.label_shares
        if choice is Priors.EQUAL:
            priors = np.full(len(priors), 1 / len(priors))
        elif choice is Priors.ESTIMATED:
            priors = estimate_priors(replace(self, priors=priors).posteriors(survey), priors)
        return replace(self, priors=priors)

    def posteriors(self, features: Array) -> Array:
        return softmax(self._scores(features))

    def evidence(self, patch: Patch) -> Array:
        """(classes, pixels): the highest is the class. Junk within `margin` of the patch's edge."""
        if self.smoothing:
            return smooth(self.posteriors(patch.features), patch.valid, self.priors)
        return self._scores(patch.features)

    def log_odds(self, evidence: Array) -> Array:
        return np.log(evidence) if self.smoothing else evidence

    def probabilities(self, evidence: Array) -> Array:
        return softmax(self.log_odds(evidence) * np.float32(self.final_sharpness))

    def _scores(self, features: Array) -> Array:
        scores = self.classifier.scores(features)
        scores *= np.float32(self.sharpness)
        if (shift := np.log(self.priors / self.label_shares)).any():
            scores += shift.astype(np.float32)[:, None]
        return scores


@dataclass(frozen=True)
class Model:
    method: str
    legend: Legend
    inputs: Inputs
    recipe: Recipe
    predictor: Predictor
    priors: Priors
    familiar: Familiar


def confidence(probabilities: Array) -> Array:
    """The margin between the two likeliest classes."""
    best, second = probabilities[0].copy(), np.zeros_like(probabilities[0])
    for row in probabilities[1:]:
        np.maximum(second, np.minimum(best, row), out=second)
        np.maximum(best, row, out=best)
    return best - second


def decide(predictor: Predictor, evidence: Array, min_confidence: float) -> Array:
    """Each pixel's class index, or the number of classes where it is left unclassified."""
    classes = winners(evidence)
    if min_confidence > 0:
        classes[confidence(predictor.probabilities(evidence)) < min_confidence] = len(evidence)
    return classes
