"""Makes probabilities mean what they say, from scores on pixels that a model has not seen."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize_scalar

from .arrays import Array, softmax

SAMPLES = 8000
PULL_TO_USUAL = 8.0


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
