"""Array arithmetic that is tuned for a thread pool. Layout: (rows, pixels), float32."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

Array = np.ndarray
# The names of the axes of each array in a dataclass, which a model file is checked against.
Layout = dict[str, tuple[str, ...]]

# OpenBLAS starts its own threads above this many multiplications, and they fight the pool's.
BLAS_THREADING_THRESHOLD = 2**18
# Smaller chunks fit the cache better, but threads then queue for Python's lock.
VALUES_IN_CACHE = 2**18
WIDEST_SLICE = 2048


def product(weights: Array, values: Array, out: Array | None = None) -> Array:
    """`weights @ values`, as one stacked call over slices that BLAS keeps on this thread."""
    pixels = values.shape[1]
    if out is None:
        out = np.empty((len(weights), pixels), np.float32)
    width = WIDEST_SLICE
    while width > 16 and width * weights.size > BLAS_THREADING_THRESHOLD:
        width //= 2
    whole = pixels - pixels % width

    def sliced(array: Array) -> Array:
        return array[:, :whole].reshape(len(array), whole // width, width).transpose(1, 0, 2)

    np.matmul(weights, sliced(values), out=sliced(out))
    if whole < pixels:
        np.matmul(weights, values[:, whole:], out=out[:, whole:])
    return out


def in_fours(weights: Array) -> Array:
    """The weights with rows of zeros up to a multiple of four, which BLAS and `take` handle
    fastest.
    """
    return np.vstack([weights, np.zeros((-len(weights) % 4, weights.shape[1]), weights.dtype)])


def chunks(pixels: int, rows: int) -> Iterator[slice]:
    """Runs of pixels short enough that a layer of `rows` nodes stays in the processor's cache."""
    step = 2 ** max(9, (VALUES_IN_CACHE // max(rows, 1)).bit_length() - 1)
    return (slice(start, start + step) for start in range(0, pixels, step))


def batches(layers: int, size: int) -> Iterator[slice]:
    """Runs of layers of `size` values that fill the cache. One small layer is not worth a call."""
    step = max(round(VALUES_IN_CACHE / max(size, 1)), 1)
    return (slice(start, start + step) for start in range(0, layers, step))


def at_least(values: Array, floor: float) -> Array:
    """The values, raised in place to a floor. numpy vectorises a maximum with a row, but not with a
    number.
    """
    return np.maximum(values, np.full(values.shape[-1], floor, values.dtype), out=values)


def at_most(values: Array, ceiling: float) -> Array:
    """The values, lowered in place to a ceiling."""
    return np.minimum(values, np.full(values.shape[-1], ceiling, values.dtype), out=values)


def normalise(weights: Array) -> Array:
    """Scale each pixel's values, in place, to sum to 1."""
    total = weights.sum(axis=0)
    weights *= np.reciprocal(total, out=total)
    return weights


def softmax(scores: Array) -> Array:
    """Turn log-probabilities into probabilities, in place."""
    scores -= scores.max(axis=0)
    # The floor keeps later powers and products clear of subnormal numbers, which are slow.
    return normalise(np.exp(at_least(scores, -20), out=scores))


def winners(scores: Array) -> Array:
    """`argmax(axis=0)` as uint8, several times faster when the rows are few."""
    countdown = np.arange(len(scores), 0, -1, dtype=np.uint8).reshape(-1, *[1] * (scores.ndim - 1))
    is_best = (scores >= scores.max(axis=0)).view(np.uint8)
    is_best *= countdown
    return np.uint8(len(scores)) - is_best.max(axis=0)


def values_at(layers: Array, rows: Array, cols: Array) -> Array:
    """`layers[:, rows, cols]`, but stored layer by layer, as all that follows reads it."""
    return layers.reshape(len(layers), -1).take(rows * layers.shape[2] + cols, axis=1)


def ranks_within(groups: Array, priority: Array) -> Array:
    """Each item's place in its group, from 0, lowest priority first. Priorities must differ."""
    order = priority.argsort()  # several times as fast as `lexsort`
    order = order[groups[order].argsort(kind="stable")]
    in_order = groups[order]
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(in_order, in_order)
    return ranks


def fair_cap(sizes: Array, budget: int) -> int:
    """The largest cap on every size, and at least 1, that keeps their sum within the budget."""
    ordered = np.sort(sizes)
    below = np.cumsum(ordered) - ordered
    caps = (budget - below) // np.arange(len(ordered), 0, -1)
    return int(np.max(caps, initial=1))


def position_hash(rows: Array, cols: Array) -> Array:
    """A number from 0 to 1 that looks random but depends on the position alone (SplitMix64)."""
    bits = position_keys(rows, cols).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (bits >> np.uint64(11)) / 2.0**53


def position_keys(rows: Array, cols: Array) -> Array:
    """One number for each pixel, which sorts by row and then by column."""
    return (np.asarray(rows, np.int64) << 32) + cols


def principal_axes(centred: Array) -> tuple[Array, Array]:
    """Variances, largest first, and their axes as rows."""
    variances, axes = np.linalg.eigh(centred @ centred.T / centred.shape[1])
    return variances[::-1].clip(0), with_fixed_signs(axes.T[::-1])


def with_fixed_signs(axes: Array) -> Array:
    """The axes with a definite sign, in which LAPACK builds differ."""
    return axes * np.copysign(1, axes @ np.cos(np.arange(axes.shape[1])))[:, None]


def deal_groups(
    classes: Array, groups: Array, split_lone: Callable[[Array], Array], rng: np.random.Generator
) -> Array:
    """The turn of each sample's group among its class's groups, from 0, in random order.

    `split_lone` takes the samples of a class that has one group, and gives them new groups. A
    class that still has one gets -1, since it cannot be both trained on and held out.
    """
    turns = np.full(len(classes), -1)
    for index in np.unique(classes):
        members = np.flatnonzero(classes == index)
        own = np.unique(groups[members], return_inverse=True)[1]
        if (own := own if own.any() else split_lone(members)).any():
            turns[members] = rng.permutation(own.max() + 1)[own]
    return turns
