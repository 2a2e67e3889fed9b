"""The modified RBF network of Li, Tufts, Duhaime and August (1994), section 3."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.linalg import solve_triangular

from ..arrays import Array, chunks, product, ranks_within
from ..progress import SILENT, Progress
from .base import History, TrainingSet, principal_axes, standardiser
from .lda import discriminant_axes

SAMPLES = 6000
CANDIDATES = 1400
TRIAL_CANDIDATES = 500
DIMENSIONS = 40
DISCRIMINANT_SHARE = 0.3
RARE_CLASS_WEIGHT = 0.25
WIDTHS = (1.6, 1.0, 0.65, 0.45, 0.3)
RIDGES = (1e-3, 1e-4, 1e-5, 1e-6)
# A centre that another module uses costs nothing more to map, so it wins near ties.
SHARED_CENTRE_BONUS = 1.5
NEGLIGIBLE_ERROR = 0.001
# Outputs aim at 0 and 1. This puts them on the scale of log-probabilities.
SCORE_GAIN = 6.0


@dataclass(frozen=True)
class RadialModules:
    """`projection` scales so that a centre's response is 2 ** -(squared distance)."""

    projection: Array
    centres: Array
    output: Array
    bias: Array

    layout: ClassVar[dict[str, tuple[str, ...]]] = {
        "projection": ("dimensions", "inputs"),
        "centres": ("centres", "dimensions"),
        "output": ("classes", "centres"),
        "bias": ("classes",),
    }

    @property
    def nodes(self) -> int:
        return len(self.centres)

    def scores(self, features: Array) -> Array:
        pixels = features.shape[1]
        # One product gives all of -|x - c|² = 2c·x - |x|² - |c|².
        lifted = np.empty((len(self.projection) + 2, pixels), np.float32)
        projected = product(self.projection, features, lifted[:-2])
        np.einsum("ij,ij->j", projected, projected, out=lifted[-2])
        lifted[-1] = 1
        minus_one = np.full(self.nodes, -1, np.float32)
        exponents = np.column_stack([2 * self.centres, minus_one, -(self.centres**2).sum(axis=1)])
        scores = np.empty((len(self.output), pixels), np.float32)
        for chunk in chunks(pixels, self.nodes):
            responses = product(exponents, lifted[:, chunk])
            np.maximum(responses, -60, out=responses)  # subnormal numbers are slow
            product(self.output, np.exp2(responses, out=responses), scores[:, chunk])
        scores += self.bias[:, None]
        return scores


def orthogonal_least_squares(
    gram: Array, moments: Array, limit: int, favour: Array | float = 1.0
) -> tuple[Array, Array]:
    """Chen, Cowan and Grant's forward selection, on P'P and P't for candidate regressors P.

    Returns the candidates in the order chosen, and weights whose column k fits the first k + 1.
    """
    limit = min(limit, len(gram))
    factor = np.zeros((limit, len(gram)))
    lengths, left = gram.diagonal().copy(), moments.copy()
    usable = lengths > 0
    chosen: list[int] = []
    explained = []
    while len(chosen) < limit and usable.any():
        reduction = favour * left**2 / np.where(usable, lengths, 1)
        best, done = int(np.argmax(np.where(usable, reduction, -1))), len(chosen)
        length = np.sqrt(lengths[best])
        factor[done] = (gram[best] - factor[:done, best] @ factor[:done]) / length
        explained.append(left[best] / length)
        left -= factor[done] * explained[-1]
        lengths -= factor[done] ** 2
        usable &= lengths > 1e-10 * gram.diagonal()
        chosen.append(best)
    inverse = solve_triangular(factor[: len(chosen), chosen], np.eye(len(chosen)))
    return np.array(chosen), np.cumsum(inverse * explained, axis=1)


class _Regression:
    """The normal equations that all modules share, with the bias taken out by centring."""

    def __init__(self, responses: Array, targets: Array, weights: Array) -> None:
        shares = weights / weights.sum()
        self.mean_response, self.mean_target = responses @ shares, targets @ shares
        centred = (responses - self.mean_response[:, None]) * np.sqrt(shares)
        self.gram = centred @ centred.T
        self.moments = targets * np.sqrt(shares) @ centred.T

    def ridged(self, ridge: float) -> Array:
        return self.gram + ridge * np.eye(len(self.gram))

    def modules(self, ridge: float, limit: int, progress: Progress) -> list[tuple[Array, Array]]:
        gram, favour = self.ridged(ridge), np.ones(len(self.gram))
        modules = []
        for moments in self.moments:
            progress.check()
            modules.append(orthogonal_least_squares(gram, moments, limit, favour))
            favour[modules[-1][0]] = SHARED_CENTRE_BONUS
        return modules


@dataclass(frozen=True)
class ModifiedRBF:
    """`centres` is the most for each class. A `width` of 0 is chosen from the data."""

    centres: int = 200
    width: float = 0.0

    key: ClassVar[str] = "mrbf"
    title: ClassVar[str] = "Modified RBF network (MRBF)"
    classifier: ClassVar[type] = RadialModules

    def fit(
        self, data: TrainingSet, rng: np.random.Generator, progress: Progress = SILENT
    ) -> tuple[RadialModules, History]:
        transform = _metric(data)
        data, weights = data.draw(SAMPLES, rng)
        # Unweighted, least squares gives a rare class's module outputs too small to ever win.
        weights /= np.bincount(data.classes, weights)[data.classes] ** RARE_CLASS_WEIGHT
        points = transform @ data.features
        targets = np.eye(len(data.counts))[data.classes].T
        # Classes take turns, so that a rare one has candidates however short the list is cut.
        turns = ranks_within(data.classes, rng.random(len(weights)))
        candidates = np.argsort(turns, kind="stable")[:CANDIDATES]
        squares = (points**2).sum(axis=0)
        distances = squares[candidates, None] + squares - 2 * points[:, candidates].T @ points

        trial = _Trial(distances, candidates, targets, weights, _hold_out(data, rng))
        width, ridge = trial.best_shape([self.width] if self.width else WIDTHS, progress)
        errors = trial.errors_by_size(width, ridge, self.centres, progress)
        size = 1 + int(np.argmax(errors <= errors.min() + NEGLIGIBLE_ERROR))

        regression = _Regression(_gaussian(distances, width), targets, weights)
        output = np.zeros_like(regression.moments)
        for row, (chosen, fits) in zip(output, regression.modules(ridge, size, progress)):
            row[chosen] = fits[:, -1]
        bias = regression.mean_target - output @ regression.mean_response
        used = output.any(axis=0) | (candidates == candidates[0])
        scale = np.sqrt(np.log2(np.e)) / width
        arrays = (
            transform * scale,
            points[:, candidates[used]].T * scale,
            output[:, used] * SCORE_GAIN,
            bias * SCORE_GAIN,
        )
        history = History(
            f"Each class's module has {size} centres of width {width:g}, {used.sum()} distinct "
            "centres in all. More no longer lowered the error on held-out polygons.",
            "Centres in each module",
            "Squared error on held-out polygons",
            np.arange(1, len(errors) + 1),
            errors[None],
            size,
        )
        return RadialModules(*(array.astype(np.float32) for array in arrays)), history


@dataclass(frozen=True)
class _Trial:
    """Fits on some polygons and scores on the others. `distances` is (candidates, samples)."""

    distances: Array
    candidates: Array
    targets: Array
    weights: Array
    held_out: Array

    def best_shape(self, widths: Sequence[float], progress: Progress) -> tuple[float, float]:
        errors = {}
        for width in progress.over(widths):
            regression, responses = self._split(width, TRIAL_CANDIDATES)
            for ridge in RIDGES:
                output = np.linalg.solve(regression.ridged(ridge), regression.moments.T).T
                outputs = output @ responses + regression.mean_target[:, None]
                errors[width, ridge] = self._errors(outputs, self.targets).sum()
        return min(errors, key=errors.__getitem__)

    def errors_by_size(self, width: float, ridge: float, limit: int, progress: Progress) -> Array:
        regression, responses = self._split(width, CANDIDATES)
        modules = regression.modules(ridge, limit, progress)
        curves = [
            self._errors(fits.T @ responses[chosen] + mean, target[None])
            for (chosen, fits), mean, target in zip(modules, regression.mean_target, self.targets)
        ]
        shortest = min(map(len, curves))
        return np.sum([curve[:shortest] for curve in curves], axis=0)

    def _split(self, width: float, candidates: int) -> tuple[_Regression, Array]:
        seen = ~self.held_out if not self.held_out.all() else self.held_out
        responses = _gaussian(self.distances[seen[self.candidates]][:candidates], width)
        regression = _Regression(responses[:, seen], self.targets[:, seen], self.weights[seen])
        return regression, responses[:, self.held_out] - regression.mean_response[:, None]

    def _errors(self, outputs: Array, targets: Array) -> Array:
        # An output that overshoots its target is no mistake.
        errors = (outputs.clip(0, 1) - targets[:, self.held_out]) ** 2
        return np.average(errors, axis=1, weights=self.weights[self.held_out])


def _metric(data: TrainingSet) -> Array:
    """The space of the distances: the main principal axes, and the axes that part the classes."""
    standard = standardiser(data.features)
    values = standard @ data.features
    parts = (
        (principal_axes(values)[1][:DIMENSIONS], 1 - DISCRIMINANT_SHARE),
        (discriminant_axes(values, data.classes), DISCRIMINANT_SHARE),
    )
    scaled = [
        axes * np.sqrt(share / max((axes @ values).var(axis=1).sum(), 1e-12))
        for axes, share in parts
    ]
    # QR leaves distances as they are, in no more dimensions than there are features.
    return np.linalg.qr(np.vstack(scaled), mode="r") @ standard


def _gaussian(squared_distances: Array, width: float) -> Array:
    return np.exp(np.maximum(squared_distances * (-1 / width**2), -40))


def _hold_out(data: TrainingSet, rng: np.random.Generator) -> Array:
    """A third of each class's groups, or of its samples where it has one group."""
    held_out = np.zeros(len(data.classes), bool)
    for index in range(len(data.counts)):
        members = np.flatnonzero(data.classes == index)
        groups = data.groups[members]
        if np.ptp(groups) == 0:
            groups = members
        held_out[members] = np.isin(groups, rng.permutation(np.unique(groups))[1::3])
    # With one sample a class there is nothing to spare, and the trial scores what it fits.
    return held_out if held_out.any() else ~held_out
