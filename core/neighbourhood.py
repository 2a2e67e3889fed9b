"""What a pixel's neighbours add: texture, terrain and smoothing.

Layers are float32 windows, flattened row by row. Results are right except within the margin.
"""

from __future__ import annotations

import numpy as np

from .arrays import Array

TEXTURE_SIDE = 5
TEXTURE_MARGIN = TEXTURE_SIDE // 2
# In variances of the labelled pixels. It keeps the logarithm finite, and deaf to quantisation.
VARIANCE_FLOOR = 0.01

SMOOTHING_SIDE = 13
SMOOTHING_PASSES = 2
SMOOTHING_MARGIN = SMOOTHING_PASSES * (SMOOTHING_SIDE // 2)
SURE = 0.92
# The neighbours' posteriors count the priors again, to the cost of rare classes. This offsets that.
PRIOR_DISCOUNT = 0.1


def box_sum(layer: Array, width: int, side: int, out: Array) -> Array:
    """The sum over an odd square, as a few shifted additions. The order is the same everywhere."""
    margin = (side // 2) * (width + 1)
    out[:margin] = out[-margin:] = 0
    _run_sum(_run_sum(layer, side, width), side, 1, out[margin:-margin])
    return out


def _run_sum(layer: Array, length: int, stride: int, out: Array | None = None) -> Array:
    """Sums of `length` values, `stride` apart. Runs double or add one, by its binary digits."""
    total, run = layer, 1
    digits = bin(length)[3:]
    for place, digit in enumerate(digits, 1):
        total = total[: -run * stride] + total[run * stride :]
        run *= 2
        if digit == "1":
            shorter = total[:-stride]
            last = out if out is not None and place == len(digits) else shorter
            total = np.add(shorter, layer[run * stride :], out=last)
            run += 1
    return total


def texture(layers: Array, valid: Array, means: Array, spreads: Array) -> None:
    """Fill in each layer's local mean and log variance. Layers are 0 wherever not `valid`."""
    width = valid.shape[1]
    weight: Array | np.float32 = np.reciprocal(np.float32(TEXTURE_SIDE**2))
    if not valid.all():
        counts = box_sum(
            valid.ravel().astype(np.float32), width, TEXTURE_SIDE, np.empty_like(means[0])
        )
        weight = np.reciprocal(np.maximum(counts, 1))
    for layer, mean, spread in zip(layers, means, spreads):
        box_sum(layer, width, TEXTURE_SIDE, mean)
        mean *= weight
        box_sum(np.square(layer), width, TEXTURE_SIDE, spread)
        spread *= weight
        spread -= np.square(mean)
        np.abs(spread, out=spread)  # rounding can leave it just below 0
        spread += VARIANCE_FLOOR
        np.log(spread, out=spread)


def blend_texture(own: Array, other: Array, share: Array) -> Array:
    """The means and log variances of windows that are `share` own and the rest other."""
    (mean_1, spread_1), (mean_2, spread_2) = np.split(own, 2), np.split(other, 2)
    rest = 1 - share
    variance = share * np.exp(spread_1) + rest * np.exp(spread_2)
    variance += share * rest * (mean_1 - mean_2) ** 2
    return np.vstack([share * mean_1 + rest * mean_2, np.log(variance)])


def smooth(posteriors: Array, valid: Array, priors: Array) -> Array:
    """Multiply each posterior by the cube of its local mean. Results are not normalised.

    A pixel that is sure of its class counts as surrounded by it, which keeps streams and ponds.
    """
    # Votes are whole numbers, whose sums fit 16 bits and so take half the time.
    vote_size = 2**16 // (SMOOTHING_SIDE**2 + 1)
    discounts = ((priors.min() / priors) ** PRIOR_DISCOUNT).astype(np.float32)
    floors = (posteriors > SURE).view(np.uint8) * np.uint16(2**16 - 1 - vote_size // 8)
    floors += np.uint16(vote_size // 8)  # so that no class is ruled out
    weights = valid.ravel() * np.float32(vote_size)
    smoothed, scaled = np.empty_like(posteriors), np.empty_like(weights)
    votes, support = posteriors, np.empty_like(floors[0])
    for done in range(SMOOTHING_PASSES):
        if done:
            votes = smoothed
            weights /= smoothed.sum(axis=0)
        for own, vote, floor, discount, result in zip(
            posteriors, votes, floors, discounts, smoothed
        ):
            np.multiply(vote, weights, out=scaled)
            scaled *= discount
            box_sum(scaled.astype(np.uint16), valid.shape[1], SMOOTHING_SIDE, support)
            np.copyto(scaled, np.maximum(support, floor, out=support))
            np.square(scaled, out=result)
            result *= scaled
            result *= own
    return smoothed


def terrain(elevation: Array, valid: Array, steps: Array) -> tuple[Array, Array]:
    """Slope in degrees, and the 1994 paper's aspect: 0 facing south, 1 north or flat.

    Horn's method, on (rows, cols) of metres. `steps` is as Ground.steps gives it.
    """
    by_col, by_row = _rise(elevation, valid), _rise(elevation.T, valid.T).T
    (east_col, east_row), (north_col, north_row) = steps.astype(np.float32)
    area = east_col * north_row - east_row * north_col
    east = (by_col * north_row - by_row * north_col) / area
    north = (by_row * east_col - by_col * east_row) / area
    steepness = np.sqrt(east * east + north * north)
    facing_north = np.divide(-north, steepness, out=np.ones_like(north), where=steepness > 1e-5)
    return np.degrees(np.arctan(steepness)), (1 + facing_north) / 2


def _rise(elevation: Array, valid: Array) -> Array:
    """The rise from column to column: Horn's weighted mean of those differences that exist."""

    def pooled(between: Array) -> Array:
        both = between[:, 1:] + between[:, :-1]
        return both[:-2] + 2 * both[1:-1] + both[2:]

    known = (valid[:, 1:] & valid[:, :-1]).astype(np.float32)
    rise = np.zeros_like(elevation)
    rise[1:-1, 1:-1] = pooled(np.diff(elevation) * known) / np.maximum(pooled(known), 1)
    return rise
