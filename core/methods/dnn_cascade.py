"""The 1994 paper's own network: a cascade in which all remaining samples train the next node.

A node's thresholds settle the regions that are pure enough, whose samples are pruned.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from ..arrays import Array, Layout, chunks, product
from ..errors import require
from ..progress import SILENT, Progress
from .dnn_nodes import MOST_NODES, NEVER, candidates, log_votes

SMALLEST_REGION = 0.002
LEAST_IMPURITY = 0.002
INTERVAL_STEPS = 32


@dataclass(frozen=True)
class Cascade:
    """A fitted cascade. A pixel gets the votes of the first region that `settles` it.

    Each node has a direction and two thresholds, and so three regions. The last node settles all.
    """

    directions: Array
    thresholds: Array
    settles: Array
    votes: Array

    key: ClassVar[str] = "cascade"
    layout: ClassVar[Layout] = {
        "directions": ("nodes", "inputs"),
        "thresholds": ("nodes", "2"),
        "settles": ("nodes", "3"),
        "votes": ("nodes", "3", "classes"),
    }

    def __post_init__(self) -> None:
        require(0 < self.nodes <= MOST_NODES, "the cascade is too large")

    @property
    def nodes(self) -> int:
        """The number of hidden nodes."""
        return len(self.directions)

    def scores(self, features: Array) -> Array:
        """Log-posteriors, (classes, pixels)."""
        return self.votes.reshape(3 * self.nodes, -1).T.take(self.regions(features), axis=1)

    def regions(self, features: Array) -> Array:
        """The output layer's logic: the region, three to a node, that settles each pixel."""
        first = np.arange(0, 3 * self.nodes, 3, dtype=np.uint8)[:, None]
        numbers = np.where(self.settles > 0, first + np.arange(3, dtype=np.uint8), np.uint8(255))
        numbers[-1] = first[-1] + np.arange(3)
        # With wrapping bytes, each hard limiter adds the step from one region's number to the next.
        lowest, (up, top) = numbers[:, :1], np.diff(numbers).T[..., None]
        low, high = self.thresholds.T[..., None]
        regions = np.empty(features.shape[1], np.uint8)
        for chunk in chunks(features.shape[1], self.nodes):
            sums = product(self.directions, features[:, chunk])
            steps = (sums > low).view(np.uint8) * up + (sums > np.maximum(low, high)).view(
                np.uint8
            ) * top
            regions[chunk] = (lowest + steps).min(axis=0)
        return regions


class Node(NamedTuple):
    """A node in design: its kind, direction and two thresholds, and which regions it settles."""

    kind: str
    direction: Array
    thresholds: Array
    settles: Array


def design_cascade(
    values: Array, members: Array, impurity: float, node_limit: int, progress: Progress = SILENT
) -> tuple[list[Node], list[float]]:
    """The nodes for (features, samples), and the share of the samples left after each.

    `members` is (samples, classes), a weight in each sample's own class.
    """
    nodes: list[Node] = []
    remaining, left = np.arange(len(members)), [1.0]
    smallest = max(2, SMALLEST_REGION * len(members))
    while len(nodes) < node_limit and members[remaining].any(axis=0).sum() > 1:
        progress.check()
        own = members[remaining]
        kinds, directions = candidates(
            values[:, remaining], np.unique(own.argmax(axis=1), return_inverse=True)[1]
        )
        along = directions @ values[:, remaining]
        order = along.argsort(axis=1)
        # Enough that the nodes which are still allowed can settle what is left.
        enough = min(max(smallest, len(own) / (node_limit - len(nodes) + 1)), len(own) / 2)
        best, ends, settles = _purest(own, order, max(impurity, LEAST_IMPURITY), enough)
        places = np.r_[-NEVER, along[best, order[best]], NEVER]
        thresholds = (places[ends] + places[ends + 1]) / 2
        nodes.append(Node(kinds[best], directions[best], thresholds, settles))
        remaining = remaining[~settles[np.searchsorted(thresholds, along[best])]]
        left.append(len(remaining) / len(members))
    return nodes, left


def assemble(
    nodes: list[Node], features: Array, members: Array, transform: Array
) -> tuple[Cascade, list[Node]]:
    """The cascade for raw features, and the nodes that it keeps: those that correct a sample."""
    classes = members.shape[1]

    def counted_with(nodes: list[Node]) -> tuple[Cascade, Array]:
        _, directions, thresholds, settles = map(np.array, zip(*nodes))
        arrays = (directions @ transform, thresholds, settles, np.zeros((len(nodes), 3, classes)))
        cascade = Cascade(*(each.astype(np.float32) for each in arrays))
        regions = cascade.regions(features)
        counts = np.array([np.bincount(regions, own, 3 * len(nodes)) for own in members.T]).T
        return cascade, counts

    cascade, counts = counted_with(nodes)
    for at in reversed(range(len(nodes))):
        if fewer := nodes[:at] + nodes[at + 1 :]:
            smaller, after = counted_with(fewer)
            if after.max(axis=1).sum() >= counts.max(axis=1).sum() - 1e-9:
                nodes, cascade, counts = fewer, smaller, after
    votes = log_votes(counts).reshape(cascade.votes.shape).astype(np.float32)
    return replace(cascade, votes=votes), nodes


def _purest(members: Array, order: Array, rate: float, enough: float) -> tuple[int, Array, Array]:
    """The direction that settles most samples: which it is, its two cuts, and its pure regions.

    A region grows while the samples that it gains have no more than `rate` of mistakes. Where
    classes overlap none is so pure, and the rate is eased until `enough` samples are settled.
    """
    rows, samples = np.arange(len(order)), order.shape[1]
    coarse = np.linspace(0, samples, INTERVAL_STEPS + 1).astype(int)
    below = np.pad(members.T[:, order].cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))

    def weigh(counts: Array) -> tuple[Array, Array]:
        """The weight in some regions, and that of their mistakes."""
        return (total := counts.sum(axis=0)), total - counts.max(axis=0)

    between = (below[..., None, coarse] - below[..., coarse, None]).clip(0)
    options = weigh(below), weigh(below[..., -1:] - below), weigh(between)
    while True:
        low, high, middle = (
            (total - wrong / rate).reshape(len(rows), -1).argmax(axis=1) for total, wrong in options
        )
        # Either the two tails are settled, or what lies between them.
        tails, inner = (
            [low, np.maximum(low, high)],
            coarse[np.array(np.divmod(middle, len(coarse)))],
        )
        edges = np.pad(np.hstack([tails, inner]).T, ((0, 0), (1, 1)), constant_values=(0, samples))
        total, wrong = weigh(np.diff(below[:, np.tile(rows, 2)[:, None], edges]))
        pure = wrong < rate * total
        settled = (np.diff(edges) * pure).sum(axis=1)
        best = int(settled.argmax())
        if settled[best] >= enough or rate >= 1:
            return best % len(rows), edges[best, 1:3], pure[best]
        rate *= 1.5
