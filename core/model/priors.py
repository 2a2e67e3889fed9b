"""How common each class is taken to be before a pixel is seen."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import ClassVar

import numpy as np
from scipy.optimize import least_squares

from ..arrays import Array, Layout, softmax
from ..errors import require

# How far the logarithm of a class's share is expected to be from that in the labels.
USUAL_CHANGE = 0.7
# The error of a mean posterior that no number of labels removes.
LEAST_ERROR = 0.01
# Polygons are no random sample, so the scene may differ from them by more than they do themselves.
UNSEEN_VARIETY = 10


class Priors(Enum):
    """The choice of how common each class is taken to be."""

    LABELS = "as in the labels"
    EQUAL = "equal"
    ESTIMATED = "estimated from the image"


@dataclass(frozen=True)
class ClassResponses:
    """What a classifier makes of each class on labels that it has not seen, which has its biases.

    `means` is (classes, true classes) of mean posteriors. `doubts` are the variances of those as a
    guide to the whole scene.
    """

    means: Array
    doubts: Array

    layout: ClassVar[Layout] = dict.fromkeys(("means", "doubts"), ("classes", "classes"))

    def __post_init__(self) -> None:
        arrays = np.array([self.means, self.doubts])
        require(arrays.min() >= 0 and arrays.max() < 100, "its responses are out of range")

    @classmethod
    def measure(cls, posteriors: Array, classes: Array, groups: Array) -> ClassResponses:
        """The responses in the (classes, samples) of held-out posteriors."""
        means, doubts = np.eye(len(posteriors)), np.full((len(posteriors),) * 2, 0.05)
        for index in np.unique(classes):
            own = posteriors[:, classes == index].astype(float)
            places = np.unique(groups[classes == index], return_inverse=True)[1]
            sizes = np.bincount(places)
            by_group = np.array([np.bincount(places, row) for row in own]) / sizes
            means[:, index] = by_group.mean(axis=1)
            if len(sizes) > 1:
                between = by_group.var(axis=1, ddof=1)
                # Groups differ by chance too. Only clearly more than that is real variety.
                by_chance = own.var(axis=1) * np.mean(1 / sizes)
                variety = (between - 3 * by_chance).clip(0)
                doubts[:, index] = between / len(sizes) + UNSEEN_VARIETY * variety
        return cls(means.astype(np.float32), doubts.astype(np.float32))


def estimate_priors(
    posteriors: Array, trained_with: Array, responses: ClassResponses | None
) -> Array:
    """The classes' shares of a scene, from the (classes, pixels) posteriors of a survey.

    They are the mixture of the classes' responses that gives the scene's mean posteriors, and stay
    near the shares `trained_with` as far as those responses are in doubt.
    """
    if not posteriors.size:
        return trained_with
    observed = posteriors.mean(axis=1, dtype=float)
    if responses is None:  # which errs towards the labels, and so cannot run away
        return observed / observed.sum()

    def shares(changes: Array) -> Array:
        return softmax((np.log(trained_with) + changes)[:, None])[:, 0]

    def misfits(changes: Array) -> Array:
        errors = np.sqrt(responses.doubts @ shares(changes) ** 2 + LEAST_ERROR**2)
        return np.r_[
            (responses.means @ shares(changes) - observed) / errors, changes / USUAL_CHANGE
        ]

    return shares(least_squares(misfits, np.log(observed / trained_with), max_nfev=50).x)
