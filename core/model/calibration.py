"""Makes probabilities mean what they say, from scores on pixels that a model has not seen."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional

import numpy as np
from scipy.optimize import minimize_scalar

from ..arrays import Array, softmax
from ..errors import require
from .priors import ClassResponses

SAMPLES = 8000
PULL_TO_USUAL = 8.0


@dataclass(frozen=True)
class Calibration:
    """What cross-validation shows of a classifier.

    `sharpness` is the factor on its scores before smoothing, and `final_sharpness` that after
    it. Its `responses` serve to estimate priors.
    """

    sharpness: float = 1.0
    final_sharpness: float = 1.0
    responses: Optional[ClassResponses] = None

    def __post_init__(self) -> None:
        require(
            all(1e-12 < each < 1e3 for each in (self.sharpness, self.final_sharpness)),
            "a factor is out of range",
        )

    @classmethod
    def usual(cls, smoothed: bool) -> Calibration:
        """The calibration that most scenes come near."""
        return cls(1.0, 2.0 if smoothed else 1.0)


def fit_sharpness(scores: Array, classes: Array, polygons: int, usual: float) -> float:
    """The factor on (classes, samples) of log-probabilities that best predicts the classes.

    With few polygons to a class it stays near `usual`: the evidence is thin then, and a fold's
    model, which lacks one of those few, is much weaker than the final model.
    """
    if not len(classes):
        return usual
    step = len(classes) // SAMPLES + 1
    scores, classes = scores[:, ::step].astype(np.float64), classes[::step]
    truth = np.arange(len(scores))[:, None] == classes

    def cost(change: float) -> float:
        squared_error = ((softmax(scores * usual * np.exp(change)) - truth) ** 2).sum(axis=0).mean()
        return (polygons / len(scores)) ** 2 * squared_error + PULL_TO_USUAL * change**2

    best = minimize_scalar(cost, bounds=(-3, 2), method="bounded", options={"xatol": 0.01})
    return usual * float(np.exp(best.x))
