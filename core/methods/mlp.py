"""The two-phase multilayer perceptron of Bruzzone and Serpico (1997)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np

from ..arrays import Array, Layout, at_most, chunks, in_fours, principal_axes, product
from ..progress import SILENT, Progress
from .base import History, TrainingSet, fold_into, standardiser

BATCH = 128
LEARNING_RATE = 0.01
WEIGHT_DECAY = 1.5e-5
INPUT_NOISE = 0.07
# It leaves phase 2 nearly half of the summed learning rate.
PHASE_1_BUDGET = 0.3
STEPS_BETWEEN_CHECKS = 50
SAMPLES_CHECKED = 2000
WHITENING_RIDGE, WHITENED = 2.0, 20_000
DRAW_SLOTS = 8
# Below this many values, a layer is quicker to work on whole than row by row.
SMALL_LAYER = 2**15


@lru_cache(16)
def _limits(shape: tuple[int, ...], dtype: np.dtype) -> tuple[Array, Array]:
    """Arrays of -1 and of 1. numpy before 2.0 has no quick `clip`, nor maximum with a number."""
    return np.full(shape, -1, dtype), np.full(shape, 1, dtype)


def _squash(sums: Array, out: Array | None = None) -> Array:
    """A piecewise-linear sigmoid: as accurate as tanh, and far cheaper without AVX-512."""
    low, high = _limits(sums.shape if sums.size < SMALL_LAYER else sums.shape[1:], sums.dtype)
    out = np.maximum(sums, low, out=out)
    return np.minimum(out, high, out=out)


@dataclass(frozen=True)
class Perceptron:
    """A fitted perceptron with one hidden layer."""

    hidden: Array
    output: Array
    bias: Array

    layout: ClassVar[Layout] = {
        "hidden": ("units", "inputs"),
        "output": ("classes", "units"),
        "bias": ("classes",),
    }

    @property
    def nodes(self) -> int:
        return len(self.hidden)

    def scores(self, features: Array) -> Array:
        output = in_fours(-self.output)  # the sigmoid wants the sums negated
        sums = np.empty((len(output), features.shape[1]), np.float32)
        for chunk in chunks(features.shape[1], self.nodes):
            units = product(self.hidden, features[:, chunk])
            product(output, _squash(units, units), sums[:, chunk])
        # The log of the sigmoid, so that a softmax gives the outputs normalised to sum to 1.
        sums = sums[: len(self.bias)]
        sums -= self.bias[:, None]
        np.exp(at_most(sums, 80), out=sums)
        sums += 1
        return np.negative(np.log(sums, out=sums), out=sums)


class Network:
    """A perceptron in training. Its layers are views of one vector, for the optimiser's sake."""

    def __init__(
        self, inputs: int, units: int, classes: int, rng: np.random.Generator, dtype: type
    ) -> None:
        self.weights: Array = np.zeros(units * inputs + classes * units + classes, dtype)
        self._gradient = np.zeros_like(self.weights)

        def layers(vector: Array) -> tuple[Array, Array, Array]:
            hidden, output, bias = np.split(vector, [units * inputs, -classes])
            return hidden.reshape(units, inputs), output.reshape(classes, units), bias

        self.hidden, self.output, self.bias = layers(self.weights)
        self._slopes = layers(self._gradient)
        self.hidden[:] = rng.normal(0, 0.5 / np.sqrt(inputs), self.hidden.shape)
        self.hidden[:, -1] = rng.uniform(-2, 2, units)
        self.output[:] = rng.normal(0, 0.5 / np.sqrt(units), self.output.shape)

    def forward(self, samples: Array) -> tuple[Array, Array, Array]:
        """The hidden sums, hidden units and outputs of (samples, inputs), one sample a row."""
        sums = samples.dot(self.hidden.T)
        units = _squash(sums)
        return sums, units, 0.5 + 0.5 * np.tanh(0.5 * (units.dot(self.output.T) + self.bias))

    def class_errors(self, samples: Array, targets: Array) -> Array:
        """Each class's error by equation 4, summed over the outputs. Averaged, an untrained net
        would pass T = 0.2.
        """
        errors = ((self.forward(samples)[2] - targets) ** 2).sum(axis=1)
        return errors @ targets / targets.sum(axis=0)

    def gradient(self, samples: Array, targets: Array, shares: Array | float) -> Array:
        """The gradient of half the squared error, with each sample counted at its share of the
        cost.
        """
        sums, units, outputs = self.forward(samples)
        deltas = (outputs - targets) * outputs * (1 - outputs) * shares
        hidden, output, bias = self._slopes
        np.matmul(deltas.T, units, out=output)
        deltas.sum(axis=0, out=bias)
        np.matmul((deltas.dot(self.output) * (sums == units)).T, samples, out=hidden)
        return self._gradient


def cost_shares(counts: Array, phase: int) -> Array:
    """The weight of a sample of each class: 1/n in equation 5, n_max/n_l times that in 6."""
    return (counts.max() / counts if phase == 1 else np.ones(len(counts))) / counts.sum()


class _Adam:
    """The Adam optimiser, with a learning rate that falls along a cosine."""

    def __init__(self, weights: Array, budget: int) -> None:
        self.weights = weights
        self.mean, self.square = np.zeros_like(weights), np.zeros_like(weights)
        steps = np.arange(1, budget + 1)
        cosine = (1 + np.cos(np.pi * steps / budget)) / 2
        rates = LEARNING_RATE * cosine * np.sqrt(1 - 0.99**steps) / (1 - 0.9**steps)
        self.rates = iter(rates.tolist())

    def step(self, gradient: Array) -> None:
        gradient += WEIGHT_DECAY * self.weights
        self.mean += 0.1 * (gradient - self.mean)
        self.square += 0.01 * (gradient * gradient - self.square)
        self.weights -= next(self.rates) * self.mean / (np.sqrt(self.square) + 1e-8)


@dataclass(frozen=True)
class TwoPhaseMLP:
    """The two-phase perceptron, as a Method.

    Args:
        hidden_units: With 0, their number is chosen from the data.
        threshold: The paper's T: phase 1 ends when no class's error is above it.
    """

    hidden_units: int = 0
    threshold: float = 0.05

    key: ClassVar[str] = "mlp"
    title: ClassVar[str] = "Two-phase MLP"
    classifier: ClassVar[type] = Perceptron
    flattens: ClassVar[bool] = False

    def fit(
        self, data: TrainingSet, rng: np.random.Generator, progress: Progress = SILENT
    ) -> tuple[Perceptron, History]:
        transform = _whitener(data.features)
        samples = _as_rows(transform, data.features)
        class_count = len(data.counts)
        one_hot = np.eye(class_count, dtype=np.float32)
        checked = data.draw(SAMPLES_CHECKED, rng)[0]
        checked_samples = _as_rows(transform, checked.features)
        noise = INPUT_NOISE * rng.standard_normal(
            ((STEPS_BETWEEN_CHECKS + 1) * BATCH, samples.shape[1]), np.float32
        )
        noise[:, -1] = 0

        units, steps = _size_for(data.group_count, class_count, samples.shape[1])
        network = Network(
            samples.shape[1], self.hidden_units or units, class_count, rng, np.float32
        )
        network.bias[:] = -np.log(class_count - 1)
        optimiser = _Adam(network.weights, steps)
        tables = {phase: _draw_table(data, phase) for phase in (1, 2)}
        phase, switch, reached, errors = 1, 0, False, []
        for step in range(0, steps + 1, STEPS_BETWEEN_CHECKS):
            progress.reach(step / steps)
            errors.append(network.class_errors(checked_samples, one_hot[checked.classes]))
            if phase == 1:
                reached = errors[-1].max() <= self.threshold  # equation 7
                if reached or step >= PHASE_1_BUDGET * steps:
                    phase, switch = 2, step
            if step == steps:
                break
            # Drawing samples by their share of the cost stands for weighting them.
            drawn = rng.choice(tables[phase], (STEPS_BETWEEN_CHECKS, BATCH))
            batches = samples.take(drawn, axis=0)
            start = rng.integers(BATCH)
            batches += noise[start : start + drawn.size].reshape(batches.shape)
            for batch, targets in zip(batches, one_hot[data.classes[drawn]]):
                optimiser.step(network.gradient(batch, targets, 1 / BATCH))

        cause = "every class's error had reached" if reached else "its budget ran out short of"
        history = History(
            f"Phase 1 ended at step {switch:,} of {steps:,}: {cause} T = {self.threshold:g}.",
            "Step",
            "Squared error of each class",
            np.arange(len(errors)) * STEPS_BETWEEN_CHECKS,
            np.transpose(errors),
            switch,
        )
        hidden = fold_into(network.hidden, transform)
        return Perceptron(hidden, network.output, network.bias), history


def _size_for(groups: int, classes: int, inputs: int) -> tuple[int, int]:
    """Hidden units and steps, which grow with independent samples and not with pixels.

    Few inputs have little use for many units.
    """
    for_classes = max(min(10 * classes - 18, 32), 3 * classes)
    units = np.clip(max(min(2 * groups**0.5, 8 + 4 * inputs), for_classes), 12, 128)
    return int(units), STEPS_BETWEEN_CHECKS * int(np.clip(1.2 * groups**0.5, 20, 80))


def _draw_table(data: TrainingSet, phase: int) -> Array:
    """Sample numbers, each repeated in proportion to its share of the phase's cost."""
    shares = np.cumsum(cost_shares(data.totals, phase)[data.classes] * data.weights)
    ends = np.rint(shares * (DRAW_SLOTS * len(shares) / shares[-1])).astype(int)
    return np.arange(len(shares)).repeat(np.diff(ends, prepend=0))


def _whitener(features: Array) -> Array:
    """Shrinks what the bands have in common, which would drown their differences."""
    standard = standardiser(features)
    variances, axes = principal_axes(standard @ features[:, :: features.shape[1] // WHITENED + 1])
    return axes.T @ (axes / np.sqrt(variances + WHITENING_RIDGE)[:, None]) @ standard


def _as_rows(transform: Array, features: Array) -> Array:
    """The transformed samples, one a row, each with a last 1."""
    rows = np.ones(features.shape[::-1], np.float32)
    for chunk in chunks(len(rows), 4 * len(features)):
        rows[chunk, :-1] = features[:, chunk].T @ transform.T
    return rows
