"""A fitted committee of DNN trees, and how it scores pixels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import iadd
from typing import ClassVar

import numpy as np

from ..arrays import Array, Layout, at_least, chunks, in_fours, product
from ..errors import require
from .dnn_nodes import MOST_NODES

MOST_NETWORKS = 32
FISHER_REACH = 2.0
# Votes are whole numbers of 16 bits, which are looked up and added fastest.
VOTE_STEPS = 1024
MOST_TABLE_VALUES = 2**17


@dataclass(frozen=True)
class Committee:
    """A committee of fitted trees of nodes, which vote.

    A node has a direction, two thresholds, and one region that it cuts. In each network region 0
    is the whole space, and its node j cuts a region into 3j + 1, 3j + 2 and 3j + 3. So a network
    begins at each node that cuts region 0. A pixel gets the votes of the regions that it ends
    in. Fisher's discriminant, within its reach, settles what they leave open.
    """

    directions: Array
    thresholds: Array
    cuts: Array
    votes: Array
    fisher: Array

    key: ClassVar[str] = "committee"
    layout: ClassVar[Layout] = {
        "directions": ("nodes", "inputs"),
        "thresholds": ("nodes", "2"),
        "cuts": ("nodes",),
        "votes": ("nodes", "3", "classes"),
        "fisher": ("classes", "inputs"),
    }

    def __post_init__(self) -> None:
        sizes = [len(nodes) for nodes in _networks(self.cuts)]
        fits = sum(sizes) == self.nodes and len(sizes) <= MOST_NETWORKS and max(sizes) <= MOST_NODES
        require(fits, "the committee is too large")

    @property
    def nodes(self) -> int:
        """The number of hidden nodes."""
        return len(self.directions)

    def scores(self, features: Array) -> Array:
        """Log-posteriors up to a constant, (classes, pixels)."""
        return self._circuit.scores(features)

    @cached_property
    def _circuit(self) -> _Circuit:
        return _Circuit(self)


def _networks(cuts: Array) -> list[range]:
    starts = np.flatnonzero(cuts == 0).tolist()
    return [range(*ends) for ends in zip(starts, [*starts[1:], len(cuts)])]


class _Circuit:
    """A committee laid out for few calls to numpy, since threads queue at each call.

    The networks are in order of falling size. All their first nodes come first, then all their
    second ones, and so on, so that one step serves every network. Regions are numbered less 1.
    """

    def __init__(self, committee: Committee) -> None:
        networks = sorted(_networks(committee.cuts), key=len, reverse=True)
        steps = [
            [nodes[at] for nodes in networks if at < len(nodes)] for at in range(len(networks[0]))
        ]
        order, sizes = np.concatenate(steps), [len(nodes) for nodes in steps]
        self.starts, self.classes = np.cumsum(sizes)[:-1], len(committee.fisher)
        self.weights = in_fours(
            np.vstack([committee.directions[order], committee.fisher * VOTE_STEPS])
        )
        self.low, self.high = committee.thresholds[order].T[..., None]
        self.first_regions = np.arange(0, 3 * len(steps), 3, dtype=np.uint8).repeat(sizes)[:, None]
        self.cuts = np.split(
            (committee.cuts[order, None] - 1).clip(0, 255).astype(np.uint8), self.starts
        )
        self.tables = _tables([committee.votes[nodes] for nodes in networks])

    def scores(self, features: Array) -> Array:
        scores = np.empty((self.classes, features.shape[1]), np.float32)
        for chunk in chunks(features.shape[1], max(4, len(self.low) // 32)):
            own = scores[:, chunk]
            regions = self._regions(self._words(features[:, chunk], own))
            at_least(own, -FISHER_REACH * VOTE_STEPS)
            own += reduce(iadd, self._votes(regions)).T[: self.classes]
            own *= 1 / VOTE_STEPS
        return scores

    def _words(self, features: Array, fisher: Array) -> Array:
        """(nodes, pixels): how many of each node's hard limiters fire (equation 6).

        The same pass fills `fisher` with Fisher's scores less the best, in steps of a vote.
        """
        words = np.empty((len(self.low), features.shape[1]), np.uint8)
        for chunk in chunks(features.shape[1], max(len(words), self.classes)):
            both = product(self.weights, features[:, chunk])
            sums, linear = both[: len(words)], both[len(words) :][: self.classes]
            fired = (sums > self.low).view(np.uint8), (sums > self.high).view(np.uint8)
            np.add(*fired, out=words[:, chunk])
            np.subtract(linear, linear.max(axis=0), out=fisher[:, chunk])
        return words

    def _regions(self, words: Array) -> Array:
        """The output layer's logic: the region that each pixel ends in, (networks, pixels)."""
        words += self.first_regions
        regions, *later = np.split(words, self.starts)
        for parts, cuts in zip(later, self.cuts[1:]):
            own = regions[: len(parts)]
            parts *= (own == cuts).view(np.uint8)
            np.maximum(own, parts, out=own)
        return regions

    def _votes(self, regions: Array) -> Iterator[Array]:
        """The regions' votes from each table, (pixels, classes)."""
        each = iter(regions)
        for table in self.tables:
            rows = next(each)
            for count in table.shape[1:-1]:
                rows = np.multiply(rows, count, dtype=np.uint16)
                rows += next(each)
            yield table.reshape(-1, table.shape[-1]).take(rows, axis=0, mode="wrap")


def _tables(votes: list[Array]) -> list[Array]:
    """Each network's (nodes, 3, classes) of votes as a table of (regions, classes).

    Looking up is the slow step, so small networks share one table, with an axis for each.
    """
    tables: list[Array] = []
    for own in votes:
        whole = np.rint(own.reshape(3 * len(own), -1) * VOTE_STEPS).clip(-(2**14), 2**14)
        table = in_fours(whole.T).T.astype(np.int16, order="C")
        if tables and tables[-1].size * len(table) <= MOST_TABLE_VALUES:
            table = tables.pop()[..., None, :] + table
        tables.append(table)
    return tables
