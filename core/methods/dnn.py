"""The discriminant neural network of Li, Tufts, Duhaime and August (1994), section 2."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Union

import numpy as np

from ..arrays import Array, principal_axes
from ..progress import SILENT, Progress
from .base import History, TrainingSet, fold_into, standardiser
from .dnn_cascade import Cascade, assemble, design_cascade
from .dnn_committee import Committee
from .dnn_nodes import MOST_NODES, NEVER, Region, design_network, log_votes, remove_unneeded
from .lda import discriminant_axes, discriminants

SAMPLES = 12000
MEMBER_SAMPLES = 4000
DIMENSIONS = 40
SAMPLES_PER_DIMENSION = 8
COMMITTEE, CASCADE = 0, 1
JITTER = 0.05
SHARE_IN_VIEW = 0.8
LEAST_USE = 0.015
VOTE_GAIN = 1.4
FISHER_GAIN = 0.12


@dataclass(frozen=True)
class DiscriminantNetwork:
    """The discriminant neural network, as a Method.

    Args:
        impurity: The share of other classes that a settled region may hold.
        node_limit: The most nodes in the cascade, or in each tree.
        design: COMMITTEE, of trees on resampled labels, or CASCADE, the paper's own network.
    """

    impurity: float = 0.02
    node_limit: int = 40
    design: int = COMMITTEE

    key: ClassVar[str] = "dnn"
    title: ClassVar[str] = "Discriminant neural network (DNN)"
    classifier: ClassVar[Any] = Union[Committee, Cascade]
    flattens: ClassVar[bool] = True

    def fit(
        self, data: TrainingSet, rng: np.random.Generator, progress: Progress = SILENT
    ) -> tuple[Committee | Cascade, History]:
        transform = _reducer(data)
        data, weights = data.draw(SAMPLES, rng)
        values = transform @ data.features
        members = np.eye(len(data.counts))[data.classes] * weights[:, None]
        limit = min(self.node_limit, MOST_NODES)
        if self.design == CASCADE:
            designed, left = design_cascade(values, members, self.impurity, limit, progress)
            cascade, kept = assemble(designed, data.features, members, transform)
            return cascade, _history("The cascade", [node.kind for node in kept], [left])
        # Independent samples bear more networks and finer nodes. More pixels of a polygon do not.
        evidence = np.sqrt(data.group_count)
        count = int(np.clip(evidence, 4, 9))
        networks, curves = [], []
        for _ in progress.over(range(count)):
            own, classes, views = _resample(values, data, weights, rng)
            network, left = design_network(own, classes, self.impurity, limit, views, progress)
            # All samples have a say here, also those that the network was not designed on.
            remove_unneeded(network, values, members, LEAST_USE * len(weights) / evidence)
            networks.append(network)
            curves.append(left)
        fisher = discriminants(values, data.classes, weights)
        kinds = [node.kind for network in networks for node in network.nodes()]
        return _assemble(networks, fisher, transform), _history(f"{count} trees", kinds, curves)


def _reducer(data: TrainingSet) -> Array:
    """Standardises. Of many features, keeps the discriminant axes and the main principal axes."""
    standard = standardiser(data.features)
    dimensions = np.clip(len(data.classes) // SAMPLES_PER_DIMENSION, 4, DIMENSIONS)
    if len(standard) <= dimensions:
        return standard
    values = standard @ data.features
    apart = discriminant_axes(values, data.classes)[: dimensions // 2]
    axes = np.vstack([apart, principal_axes(values)[1]])[:dimensions]
    spread = (axes @ values).std(axis=1)
    return axes @ standard / np.maximum(spread, 1e-3)[:, None]


def _resample(
    values: Array, data: TrainingSet, weights: Array, rng: np.random.Generator
) -> tuple[Array, Array, list[Array]]:
    """A Bayesian bootstrap of the groups, which never leaves a class out whole."""
    groups = np.unique(data.groups, return_inverse=True)[1]
    chances = weights * rng.exponential(size=groups.max() + 1)[groups]
    drawn = rng.choice(len(chances), min(len(chances), MEMBER_SAMPLES), p=chances / chances.sum())
    own = values[:, drawn] + rng.normal(0, JITTER, (len(values), len(drawn)))
    in_view = max(4, round(SHARE_IN_VIEW * len(values)))
    views = [rng.permutation(len(values))[:in_view] for _ in range(MOST_NODES)]
    return own, data.classes[drawn], views


def _assemble(networks: list[Region], fisher: Array, transform: Array) -> Committee:
    class_count = len(fisher)
    directions, thresholds, cuts, votes = [], [], [], []
    for network in networks:
        numbers = {id(network): 0}
        for index, node in enumerate(network.nodes()):
            numbers |= {id(part): number for number, part in enumerate(node.parts, 3 * index + 1)}
            directions.append(node.direction @ transform)
            thresholds.append([*node.thresholds, NEVER][:2])
            cuts.append(numbers[id(node)])
            counts = np.array([part.counts for part in [*node.parts, node.parts[-1]][:3]])
            votes.append(log_votes(counts))
    if not directions:  # no node was of use, and Fisher's discriminant decides alone
        directions, thresholds = [np.zeros(transform.shape[1])], [[NEVER, NEVER]]
        cuts, votes = [0], [np.zeros((3, class_count))]
    weighed = np.array(votes) * VOTE_GAIN / cuts.count(0)
    arrays = (directions, thresholds, cuts, weighed, fold_into(fisher * FISHER_GAIN, transform))
    return Committee(*(np.array(each, np.float32) for each in arrays))


def _history(subject: str, kinds: list[str], curves: list[list[float]]) -> History:
    longest = max(map(len, curves))
    left = np.mean([curve + curve[-1:] * (longest - len(curve)) for curve in curves], axis=0)
    designed = sum(len(curve) - 1 for curve in curves)
    return History(
        f"{subject} kept {kinds.count('Fisher')} Fisher nodes and "
        f"{kinds.count('principal-component')} principal-component nodes. "
        f"{designed - len(kinds)} more were removed as unneeded.",
        "Nodes",
        "Share of the samples left",
        np.arange(longest),
        left[None],
    )
