"""Sums over the square around each value of a flattened layer."""

from __future__ import annotations

import numpy as np

from ..arrays import Array


def box_sum(layer: Array, width: int, side: int, out: Array) -> Array:
    """The sum over an odd square, as a few shifted additions. The order is the same everywhere."""
    margin = (side // 2) * (width + 1)
    out[:margin] = out[-margin:] = 0
    run_sums(run_sums(layer, side, width), side, 1, out[margin:-margin])
    return out


def box_weights(valid: Array, side: int) -> Array | np.float32:
    """What turns `box_sum` into the mean of the `valid` pixels, where the others hold 0."""
    if valid.all():
        return np.reciprocal(np.float32(side**2))
    present = valid.ravel().astype(np.float32)
    return 1 / np.maximum(box_sum(present, valid.shape[1], side, np.empty_like(present)), 1)


def run_sums(layer: Array, length: int, stride: int, out: Array | None = None) -> Array:
    """The sums of `length` values, `stride` apart, from each value that has so many after it.

    Runs double or add one, by the binary digits of the length.
    """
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
