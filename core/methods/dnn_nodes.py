"""Designs the hidden nodes of one tree of a committee. Values are (features, samples)."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array
from ..progress import SILENT, Progress

COARSE_STEPS = 32
CLASSES_TRIED = 8
SMALLEST_REGION = 0.002
# In nats: what a threshold must explain to be more than an accident of the sample.
LEAST_GAIN = 6.0
SHRINKAGE = 0.03
MOST_NODES = 84  # so that a network's regions can be numbered in a byte
NEVER = 1e30
DOUBT = 0.03


@dataclass
class Region:
    """A cell of the input space: one binary word of the threshold bits.

    A region that is too mixed gets a hidden node, whose thresholds cut it into `parts`.
    """

    kind: str = ""
    direction: Array = field(default_factory=lambda: np.empty(0))
    thresholds: Array = field(default_factory=lambda: np.empty(0))
    parts: list[Region] = field(default_factory=list)
    counts: Array = field(default_factory=lambda: np.empty(0))

    def part_of(self, values: Array) -> Array:
        """The part that each sample falls in."""
        return np.searchsorted(self.thresholds, self.direction @ values)  # equation 6

    def nodes(self) -> list[Region]:
        """The regions that have a node, each before those within it."""
        return [self, *(node for part in self.parts for node in part.nodes())] if self.parts else []


def design_network(
    values: Array,
    classes: Array,
    impurity: float,
    node_limit: int,
    views: list[Array],
    progress: Progress = SILENT,
) -> tuple[Region, list[float]]:
    """Add nodes until all regions are pure enough. Also gives the share left after each node.

    The nodes take turns at the `views`, which are lists of the features that they may use.
    """
    smallest = max(1, int(SMALLEST_REGION * len(classes)))
    least = min(LEAST_GAIN, len(classes) / 8)
    whole = Region()
    mixed = [(whole, np.arange(len(classes)))]
    left = [1.0]

    def mistakes(members: Array) -> int:
        return len(members) - int(np.bincount(classes[members], minlength=1).max())

    while mixed and len(left) <= node_limit:
        progress.check()
        region, members = mixed.pop(int(np.argmax([mistakes(members) for _, members in mixed])))
        view = views[len(left) % len(views)]
        if mistakes(members):
            _add_node(region, values[:, members], classes[members], view, smallest, least)
        if not region.parts:
            continue
        places = region.part_of(values[:, members])
        for place, part in enumerate(region.parts):
            inside = members[places == place]
            if mistakes(inside) > impurity * len(inside):  # the others are pruned
                mixed.append((part, inside))
        left.append(sum(len(members) for _, members in mixed) / len(classes))
    return whole, left


def remove_unneeded(region: Region, values: Array, members: Array, least: float) -> float:
    """Count the classes in each region, and remove nodes that correct less than `least`.

    `members` is (samples, classes), a weight in each sample's own class. Returns the weight
    that is classified correctly, less `least` for each node that stays.
    """
    region.counts = members.sum(axis=0)
    if region.parts:
        places = region.part_of(values)
        with_node = -least + sum(
            remove_unneeded(part, values[:, places == place], members[places == place], least)
            for place, part in enumerate(region.parts)
        )
        if with_node > region.counts.max():
            return with_node
        region.parts = []
    return region.counts.max()


def log_votes(counts: Array) -> Array:
    """The log-probabilities that regions give, from their (regions, classes) of samples."""
    counts = counts + 1 / counts.shape[1]
    return np.log(counts / counts.sum(axis=1, keepdims=True) + DOUBT)


def _add_node(
    region: Region, values: Array, classes: Array, view: Array, smallest: int, least: float
) -> None:
    classes = np.unique(classes, return_inverse=True)[1]
    kinds, directions = candidates(values[view], classes)
    along = directions @ values[view]
    order = along.argsort(axis=1)
    best = int(_best_cuts(classes[order], COARSE_STEPS, smallest, least)[0].argmax())
    gain, cuts = _best_cuts(classes[order[best]][None], len(classes), smallest, least)
    if gain[0] < least:
        return
    in_order, cuts = along[best, order[best]], np.unique(cuts)
    region.kind = kinds[best]
    region.direction = np.zeros(len(values))
    region.direction[view] = directions[best]
    region.thresholds = (in_order[cuts - 1] + in_order[cuts]) / 2
    region.parts = [Region() for _ in range(len(cuts) + 1)]


def candidates(values: Array, classes: Array) -> tuple[list[str], Array]:
    """The kinds and directions to try. Per class: Fisher's from the rest and from its nearest
    rival, and equation 7's.
    """
    counts = np.bincount(classes)
    tried = np.argsort(-counts, kind="stable")[:CLASSES_TRIED]
    members = [values[:, classes == index] for index in tried]
    sizes = counts[tried][:, None, None]
    sums = np.array([own.sum(axis=1, keepdims=True) for own in members])
    squares = np.array([own @ own.T for own in members])

    def spread(size: Array, total: Array, square: Array) -> tuple[Array, Array]:
        mean = total / size
        covariance = square / size - mean * mean.transpose(0, 2, 1)
        variance = np.trace(covariance, axis1=1, axis2=2)[:, None, None] / len(values)
        ridge = SHRINKAGE * len(values) / size * (1 + 10 * variance)
        return mean, covariance + ridge * np.eye(len(values))

    mean, own = spread(sizes, sums, squares)
    rest_mean, rest = spread(
        len(classes) - sizes, values.sum(axis=1, keepdims=True) - sums, values @ values.T - squares
    )
    gaps = (mean - mean[:, None])[..., 0].transpose(0, 2, 1)
    apart = (gaps * np.linalg.solve(own + own.mean(axis=0), gaps)).sum(axis=1)
    rival = (apart + np.diag(np.full(len(tried), np.inf))).argmin(axis=1)
    from_rest = np.linalg.solve(own + rest, mean - rest_mean)[..., 0]
    from_rival = np.linalg.solve(own + own[rival], mean - mean[rival])[..., 0]
    eigenvalues, eigenvectors = np.linalg.eigh(np.linalg.inv(own) - np.linalg.inv(rest))
    # By size, not by signed value, which would miss a class that is wider than the rest.
    principal = eigenvectors[np.arange(len(tried)), :, np.abs(eigenvalues).argmax(axis=1)]
    directions = np.vstack([from_rest, from_rival, principal])
    kinds = ["Fisher"] * (2 * len(tried)) + ["principal-component"] * len(tried)
    return kinds, directions / np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-30)


def _best_cuts(in_order: Array, steps: int, smallest: int, least: float) -> tuple[Array, Array]:
    """The entropy that two thresholds remove from each row of sorted classes, and their places.

    Both places are the same where a second threshold is not worth having.
    """
    rows, samples = in_order.shape
    steps, class_count, each = min(steps, samples), in_order.max() + 1, np.arange(rows)
    cells = (each[:, None] * class_count + in_order) * steps + np.arange(samples) * steps // samples
    counts = np.bincount(cells.ravel(), minlength=rows * class_count * steps)
    below = counts.reshape(rows, class_count, steps).cumsum(axis=2)
    total = below[..., -1:]
    n_log_n = np.arange(samples + 1) * np.log(np.arange(samples + 1).clip(1))

    def entropy(counts: Array) -> Array:
        size = counts.sum(axis=1)
        return np.where(size < smallest, np.inf, n_log_n[size] - n_log_n[counts].sum(axis=1))

    with_one = entropy(below) + entropy(total - below)
    first = with_one.argmin(axis=1)
    at_first = below[each, :, first][..., None]
    lower, upper = np.minimum(below, at_first), np.maximum(below, at_first)
    with_two = entropy(lower) + entropy(upper - lower) + entropy(total - upper)
    before, after_one = entropy(total)[:, 0], with_one.min(axis=1)
    after_two = with_two.min(axis=1) + least
    second = np.where(after_two < after_one, with_two.argmin(axis=1), first)
    places = below[0].sum(axis=0)[np.column_stack([first, second])]
    return before - np.minimum(after_one, after_two), places
