"""Fisher's linear discriminant analysis: the 1994 paper's baseline, and the DNN's last resort."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array, Layout, principal_axes, product, with_fixed_signs
from ..progress import SILENT, Progress
from .base import History, TrainingSet, fold_into, standardiser


@dataclass(frozen=True)
class Discriminants:
    """A fitted linear classifier."""

    weights: Array

    layout: ClassVar[Layout] = {"weights": ("classes", "inputs")}

    @property
    def nodes(self) -> int:
        return len(self.weights)

    def scores(self, features: Array) -> Array:
        return product(self.weights, features)


@dataclass(frozen=True)
class LinearDiscriminant:
    """Linear discriminant analysis, as a Method."""

    key: ClassVar[str] = "lda"
    title: ClassVar[str] = "Linear discriminant analysis (LDA)"
    classifier: ClassVar[type] = Discriminants
    flattens: ClassVar[bool] = False

    def fit(
        self, data: TrainingSet, rng: np.random.Generator, progress: Progress = SILENT
    ) -> tuple[Discriminants, History]:
        standard = standardiser(data.features)
        weights = discriminants(standard @ data.features, data.classes, data.weights)
        history = History("Solved in one step.", "", "", np.empty(0), np.empty((0, 0)))
        return Discriminants(fold_into(weights, standard)), history


def _class_spread(values: Array, classes: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Each class's weight and mean, and their pooled covariance, shrunk as samples get few."""
    members = np.eye(classes.max() + 1)[classes] * weights[:, None]
    totals = members.sum(axis=0)
    means = (values @ members / totals).T
    residuals = (values - means[classes].T) * np.sqrt(weights / weights.sum())
    ridge = 1e-4 + 0.1 * len(values) / len(classes)
    return totals, means, residuals @ residuals.T + ridge * np.eye(len(values))


def discriminants(values: Array, classes: Array, weights: Array) -> Array:
    """(classes, features + 1): each class's linear score for standardised values, bias last."""
    totals, means, pooled = _class_spread(values, classes, weights)
    directions = np.linalg.solve(pooled, means.T).T
    return np.column_stack([directions, np.log(totals) - (directions * means).sum(axis=1) / 2])


def discriminant_axes(values: Array, classes: Array) -> Array:
    """Rows that span the class means, scaled so that the classes' own spread is 1."""
    _, means, pooled = _class_spread(values, classes, np.ones(len(classes)))
    variances, axes = np.linalg.eigh(pooled)
    whiten = (axes / np.sqrt(variances)).T
    apart = principal_axes(whiten @ (means - means.mean(axis=0)).T)[1]
    return with_fixed_signs(apart[: len(means) - 1] @ whiten)
