"""How common each class is taken to be before a pixel is seen."""

from enum import Enum

import numpy as np

from ..arrays import Array

RAREST = 1e-4


class Priors(Enum):
    """The choice of how common each class is taken to be."""

    LABELS = "as in the labels"
    EQUAL = "equal"
    ESTIMATED = "estimated from the image"


def estimate_priors(posteriors: Array, trained_with: Array) -> Array:
    """The classes' shares of a scene, by expectation-maximisation over its (classes, pixels)
    posteriors.
    """
    likelihoods = posteriors / trained_with[:, None]
    priors = trained_with
    for _ in range(200 if posteriors.size else 0):
        totals = np.einsum("c,cp->p", priors, likelihoods)
        before, priors = priors, priors * np.einsum("cp,p->c", likelihoods, 1 / totals)
        priors = np.maximum(priors / priors.sum(), RAREST)
        if np.abs(priors - before).max() < 1e-5:
            break
    return priors / priors.sum()
