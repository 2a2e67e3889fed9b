"""The modified RBF network of Li, Tufts, Duhaime and August (1994), section 3."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import (
    Array,
    Layout,
    at_least,
    chunks,
    deal_groups,
    in_fours,
    principal_axes,
    product,
    ranks_within,
)
from ..errors import require
from ..progress import SILENT, Progress
from .base import History, TrainingSet, standardiser
from .lda import discriminant_axes
from .least_squares import Regression

SAMPLES = 6000
MOST_CANDIDATES = 1400
CANDIDATES_PER_CLASS = 8
TRIAL_CANDIDATES = 500
DIMENSIONS = 40
DISCRIMINANT_SHARE = 0.45
WIDTHS = (1.6, 1.0, 0.65, 0.45, 0.3)
USUAL_WIDTH = 0.5
PULL_TO_USUAL = 3.0
RIDGES = (1e-4, 1e-5)
# Held-out error is this uncertain, over the root of the number of polygons.
RELATIVE_NOISE = 0.1
NEGLIGIBLE_ERROR = 0.0002
FEWEST_CENTRES = 20
GROUPS_FOR_ONE_TRIAL = 300
# Outputs aim at 0 and 1. This puts them on the scale of log-probabilities.
SCORE_GAIN = 7.5


@dataclass(frozen=True)
class RadialModules:
    """A fitted RBF network. `projection` scales so that a centre's response is exp(-squared
    distance).
    """

    projection: Array
    centres: Array
    output: Array
    bias: Array

    layout: ClassVar[Layout] = {
        "projection": ("dimensions", "inputs"),
        "centres": ("centres", "dimensions"),
        "output": ("classes", "centres"),
        "bias": ("classes",),
    }

    def __post_init__(self) -> None:
        require(len(self.projection) <= self.projection.shape[1], "it has too many dimensions")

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
        output = in_fours(self.output)
        scores = np.empty((len(output), pixels), np.float32)
        for chunk in chunks(pixels, self.nodes):
            responses = product(exponents, lifted[:, chunk])
            at_least(responses, -40)  # subnormal numbers are slow
            product(output, np.exp(responses, out=responses), scores[:, chunk])
        scores = scores[: len(self.bias)]
        scores += self.bias[:, None]
        return scores


@dataclass(frozen=True)
class ModifiedRBF:
    """The modified RBF network, as a Method.

    Args:
        centres: The most for each class.
        width: A centre's, as a share of the spread of all samples. With 0 it is chosen.
    """

    centres: int = 200
    width: float = 0.0

    key: ClassVar[str] = "mrbf"
    title: ClassVar[str] = "Modified RBF network (MRBF)"
    classifier: ClassVar[type] = RadialModules
    flattens: ClassVar[bool] = True

    def fit(
        self, data: TrainingSet, rng: np.random.Generator, progress: Progress = SILENT
    ) -> tuple[RadialModules, History]:
        transform = _metric(data)
        # Independent samples bear more centres. More pixels of the same polygons do not.
        evidence = np.sqrt(data.group_count)
        data, weights = data.draw(SAMPLES, rng)
        points = transform @ data.features
        targets = np.eye(len(data.counts))[data.classes].T
        # Classes take turns, so that a rare one has candidates however short the list is cut.
        turns = ranks_within(data.classes, rng.random(len(weights)) / weights)
        wanted = min(MOST_CANDIDATES, int(CANDIDATES_PER_CLASS * len(targets) * evidence))
        candidates = np.argsort(turns, kind="stable")[:wanted]
        squares = (points**2).sum(axis=0)
        distances = squares[candidates, None] + squares - 2 * points[:, candidates].T @ points

        trials = [
            _Trial(distances, candidates, targets, weights, part) for part in _thirds(data, rng)
        ]
        width, ridge = _best_shape(
            trials, [self.width] if self.width else WIDTHS, evidence, progress
        )
        curves = [trial.errors_by_size(width, ridge, self.centres, progress) for trial in trials]
        errors = np.mean([curve[: min(map(len, curves))] for curve in curves], axis=0)
        enough = errors <= errors.min() * (1 + RELATIVE_NOISE / evidence) + NEGLIGIBLE_ERROR
        size = min(max(1 + int(enough.argmax()), FEWEST_CENTRES), self.centres, len(candidates))

        regression = Regression(_gaussian(distances, width), targets, weights)
        output = np.zeros_like(regression.moments)
        for row, (chosen, fits) in zip(output, regression.modules(ridge, size, progress)):
            row[chosen] = fits[:, -1]
        bias = regression.mean_target - output @ regression.mean_response
        used = output.any(axis=0) | (candidates == candidates[0])
        arrays = (
            transform / width,
            points[:, candidates[used]].T / width,
            output[:, used] * SCORE_GAIN,
            bias * SCORE_GAIN,
        )
        history = History(
            f"Each class's module has {size} centres of width {width:g}, {used.sum()} distinct "
            "centres in all. "
            + (
                "That is the limit."
                if size >= len(errors)
                else "More gained nothing on held-out polygons."
            ),
            "Centres in each module",
            "Squared error on held-out polygons",
            np.arange(1, len(errors) + 1),
            errors[None],
            size,
        )
        return RadialModules(*(array.astype(np.float32) for array in arrays)), history


@dataclass(frozen=True)
class _Trial:
    """A fit on some polygons that is scored on the others. `distances` is (candidates, samples)."""

    distances: Array
    candidates: Array
    targets: Array
    weights: Array
    held_out: Array

    def errors_by_ridge(self, width: float) -> list[float]:
        """The error with each ridge and no selection of centres, which is quicker."""
        regression, responses = self._split(width, TRIAL_CANDIDATES)
        solved = (
            np.linalg.solve(regression.ridged(ridge), regression.moments.T) for ridge in RIDGES
        )
        mean = regression.mean_target[:, None]
        return [self._errors(each.T @ responses + mean, self.targets).sum() for each in solved]

    def errors_by_size(self, width: float, ridge: float, limit: int, progress: Progress) -> Array:
        """The error with each number of centres in a module."""
        regression, responses = self._split(width, MOST_CANDIDATES)
        modules = regression.modules(ridge, limit, progress)
        curves = [
            self._errors(fits.T @ responses[chosen] + mean, target[None])
            for (chosen, fits), mean, target in zip(modules, regression.mean_target, self.targets)
        ]
        shortest = min(map(len, curves))
        return np.sum([curve[:shortest] for curve in curves], axis=0)

    def _split(self, width: float, candidates: int) -> tuple[Regression, Array]:
        seen = ~self.held_out if not self.held_out.all() else self.held_out
        responses = _gaussian(self.distances[seen[self.candidates]][:candidates], width)
        regression = Regression(responses[:, seen], self.targets[:, seen], self.weights[seen])
        return regression, responses[:, self.held_out] - regression.mean_response[:, None]

    def _errors(self, outputs: Array, targets: Array) -> Array:
        # An output that overshoots its target is no mistake.
        errors = (outputs.clip(0, 1) - targets[:, self.held_out]) ** 2
        return np.average(errors, axis=1, weights=self.weights[self.held_out])


def _best_shape(
    trials: list[_Trial], widths: Sequence[float], evidence: float, progress: Progress
) -> tuple[float, float]:
    """The width and ridge. With few polygons, a width far from the usual must win clearly."""
    errors = np.array(
        [
            np.sum([t.errors_by_ridge(width) for t in trials], axis=0)
            for width in progress.over(widths)
        ]
    )
    errors *= 1 + PULL_TO_USUAL / evidence * np.log(np.divide(widths, USUAL_WIDTH))[:, None] ** 2
    width, ridge = np.unravel_index(errors.argmin(), errors.shape)
    return widths[int(width)], RIDGES[int(ridge)]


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


def _thirds(data: TrainingSet, rng: np.random.Generator) -> list[Array]:
    """Each trial's held-out samples: a third of each class's groups, or of a lone group."""
    turns = deal_groups(data.classes, data.groups, lambda members: np.arange(len(members)), rng)
    parts = [(turns >= 0) & (turns % 3 == third) for third in range(min(turns.max() + 1, 3))]
    # With one sample a class there is nothing to spare, and the trial scores what it fits.
    return parts[: 1 if data.group_count >= GROUPS_FOR_ONE_TRIAL else 3] or [turns < 0]
