"""The discriminant neural network of Li, Tufts, Duhaime and August (1994), section 2."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array, chunks, product, softmax
from ..progress import SILENT, Progress
from .base import History, TrainingSet, fold_into, principal_axes, standardiser
from .dnn_nodes import Region, design_network, remove_unneeded
from .lda import discriminant_axes, discriminants

SAMPLES = 12000
MEMBER_SAMPLES = 4000
DIMENSIONS = 40
MOST_NODES = 84  # so that a network's regions can be numbered in a byte
MOST_NETWORKS = 32
NEVER = 1e30
FISHER_VOTE = 1.0
# A share of votes is more timid than a probability.
SCORE_GAIN = 1.6
JITTER = 0.05
SHARE_IN_VIEW = 0.6
LEAST_USE = 0.001
UNSEEN_SAMPLES = 2


@dataclass(frozen=True)
class Committee:
    """Networks that vote. A node has a direction, two thresholds, and one region that it cuts.

    Region 0 is the whole space, and node j cuts its region into 3j + 1, 3j + 2 and 3j + 3. A
    network votes the class shares of the region that a pixel ends in, and passes what is left
    of its vote to Fisher's discriminant.
    """

    directions: Array
    thresholds: Array
    cuts: Array
    votes: Array
    fisher: Array

    layout: ClassVar[dict[str, tuple[str, ...]]] = {
        "directions": ("nodes", "networks", "inputs"),
        "thresholds": ("nodes", "networks", "2"),
        "cuts": ("nodes", "networks"),
        "votes": ("networks", "regions", "classes"),
        "fisher": ("classes", "inputs"),
    }

    def __post_init__(self) -> None:
        if len(self.directions) > MOST_NODES or len(self.votes) > MOST_NETWORKS:
            raise ValueError("the committee is too large")
        if self.votes.min() < 0 or self.cuts.min() < 0 or self.cuts.max() > 255:
            raise ValueError("the committee's logic is out of range")

    @property
    def nodes(self) -> int:
        return int(self.directions.any(axis=2).sum())

    def scores(self, features: Array) -> Array:
        networks, _, class_count = self.votes.shape
        tally = np.zeros((features.shape[1], class_count), np.float32)
        for votes, regions in zip(self.votes, self._regions(features)):
            tally += votes.take(regions, axis=0, mode="clip")
        scores = np.ascontiguousarray(tally.T)
        fisher = softmax(product(self.fisher, features))
        fisher *= np.maximum(networks - scores.sum(axis=0), 0) + FISHER_VOTE
        scores += fisher
        np.log(scores, out=scores)
        scores *= SCORE_GAIN
        return scores

    def _regions(self, features: Array) -> Array:
        """(networks, pixels): the output layer's logic over the threshold bits."""
        nodes, networks, inputs = self.directions.shape
        directions = self.directions.reshape(-1, inputs)
        low, high = self.thresholds.reshape(-1, 2, 1).transpose(1, 0, 2)
        words = np.empty((nodes * networks, features.shape[1]), np.uint8)
        for chunk in chunks(features.shape[1], len(directions)):
            sums = product(directions, features[:, chunk])
            np.add((sums > low).view(np.uint8), (sums > high).view(np.uint8), out=words[:, chunk])
        regions = np.zeros((networks, features.shape[1]), np.uint8)
        for node, word in enumerate(words.reshape(nodes, networks, -1)):
            word += np.uint8(3 * node + 1)
            word *= (regions == self.cuts[node, :, None].astype(np.uint8)).view(np.uint8)
            np.maximum(regions, word, out=regions)
        return regions


@dataclass(frozen=True)
class DiscriminantNetwork:
    """A region may hold a share `impurity` of other classes. `node_limit` is for each network."""

    impurity: float = 0.02
    node_limit: int = 40
    networks: int = 7

    key: ClassVar[str] = "dnn"
    title: ClassVar[str] = "Discriminant neural network (DNN)"
    classifier: ClassVar[type] = Committee

    def fit(
        self, data: TrainingSet, rng: np.random.Generator, progress: Progress = SILENT
    ) -> tuple[Committee, History]:
        transform = _reducer(data)
        data, weights = data.draw(SAMPLES, rng)
        values = transform @ data.features
        members = np.eye(len(data.counts))[data.classes] * weights[:, None]
        limit = min(self.node_limit, MOST_NODES)
        networks, curves = [], []
        for _ in progress.over(range(self.networks)):
            own, classes, views = values, data.classes, [np.arange(len(values))]
            if self.networks > 1:
                own, classes, views = _resample(values, data, weights, rng)
            network, left = design_network(own, classes, self.impurity, limit, views, progress)
            # All samples have a say here, also those that the network was not designed on.
            remove_unneeded(network, values, members, LEAST_USE * len(weights))
            networks.append(network)
            curves.append(left)
        fisher = discriminants(values, data.classes, weights)
        return _assemble(networks, fisher, transform), _history(networks, curves)


def _reducer(data: TrainingSet) -> Array:
    """Standardises. Of many features, keeps the discriminant axes and the main principal axes."""
    standard = standardiser(data.features)
    if len(standard) <= DIMENSIONS:
        return standard
    values = standard @ data.features
    apart = discriminant_axes(values, data.classes)[: DIMENSIONS // 2]
    axes = np.vstack([apart, principal_axes(values)[1]])[:DIMENSIONS]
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
    shape = (max(1, *(len(network.nodes()) for network in networks)), len(networks))
    directions = np.zeros((*shape, transform.shape[1]), np.float32)
    thresholds = np.full((*shape, 2), NEVER, np.float32)
    cuts = np.full(shape, 255, np.float32)
    votes = np.zeros((len(networks), 3 * shape[0] + 1, len(fisher)), np.float32)
    for member, network in enumerate(networks):
        numbers = {id(network): 0}
        for index, node in enumerate(network.nodes()):
            directions[index, member] = node.direction @ transform
            thresholds[index, member, : len(node.thresholds)] = node.thresholds
            cuts[index, member] = numbers[id(node)]
            for number, part in enumerate(node.parts, 3 * index + 1):
                numbers[id(part)] = number
                # The fewer samples a region has, the more it leaves to Fisher's discriminant.
                votes[member, number] = part.counts / (part.counts.sum() + UNSEEN_SAMPLES)
    return Committee(directions, thresholds, cuts, votes, fold_into(fisher, transform))


def _history(networks: list[Region], curves: list[list[float]]) -> History:
    longest = max(map(len, curves))
    left = np.mean([curve + curve[-1:] * (longest - len(curve)) for curve in curves], axis=0)
    kinds = [node.kind for network in networks for node in network.nodes()]
    designed = sum(len(curve) - 1 for curve in curves)
    return History(
        f"{len(networks)} networks kept {kinds.count('Fisher')} Fisher nodes and "
        f"{kinds.count('principal-component')} principal-component nodes. "
        f"{designed - len(kinds)} more were removed as unneeded.",
        "Nodes",
        "Share of the samples left",
        np.arange(longest),
        left[None],
    )
