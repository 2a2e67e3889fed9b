"""Cells: squares of pixels on a coarser grid, where context costs a fraction as much."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..grid import Slices
from .squares import box_sum

# With a third, two neighbours and the cell itself count alike.
OPEN_LINK = np.float32(1 / 3)


@dataclass(frozen=True)
class Cells:
    """The squares of `side` pixels in a window. They are anchored to the scene's first pixel.

    `counts` is (rows, cols) of valid pixels, and `features` is (features + 1, rows, cols). `links`
    is (strides, 2, rows, cols): how much a cell exchanges with the one that is each of `strides`
    to its right, and below it. That is OPEN_LINK within a patch, and 0 across an edge or nodata.
    `salience` is for each pixel: how far it stands out from those around it, from 0 to 1.
    """

    side: int
    counts: Array
    features: Array
    strides: tuple[int, ...]
    links: Array
    salience: Array

    def part(self, place: Slices) -> Cells:
        """The cells under some pixels, which must be whole cells."""
        rows, cols = (slice(each.start // self.side, each.stop // self.side) for each in place)
        counts, features, links = (
            each[..., rows, cols] for each in (self.counts, self.features, self.links)
        )
        return Cells(self.side, counts, features, self.strides, links, self.salience[place])

    def steps(self) -> Iterator[tuple[int, Array]]:
        """Each step of the filter: its shift in a flattened layer, and its links."""
        for stride, (across, down) in zip(self.strides, self.links):
            yield stride, across.ravel()
            yield stride * self.counts.shape[1], down.ravel()


def exchange(layers: Array, shift: int, links: Array) -> None:
    """Move each cell of (layers, cells) towards those `shift` before and after it, in place."""
    flow = np.empty(layers.shape[1] - shift, np.float32)
    for layer in layers:  # one at a time, to stay in the processor's cache
        np.subtract(layer[shift:], layer[:-shift], out=flow)
        flow *= links[: len(flow)]
        layer[:-shift] += flow
        layer[shift:] -= flow


def cell_means(layers: Array, valid: Array, counts: Array, out: Array) -> None:
    """Fill `out` with the mean of each cell's valid pixels in (layers, rows, cols), or 0."""
    side, whole = len(valid) // len(counts), valid.all()
    weights = np.reciprocal(np.maximum(counts, 1))
    for layer, means in zip(layers, out):
        np.multiply(cell_sums(layer if whole else layer * valid, side), weights, out=means)


def cell_sums(layer: Array, side: int) -> Array:
    """The sum over each cell of (rows, cols). `side` is a power of two."""
    for _ in range(side.bit_length() - 1):
        layer = layer[::2] + layer[1::2]
        layer = layer[:, ::2] + layer[:, 1::2]
    return layer


def square_means(layers: Array, counts: Array, side: int, out: Array) -> None:
    """Fill `out` with the means of (layers, cells) over the valid pixels of a square of cells."""
    width, counts = counts.shape[1], counts.ravel()
    weights = np.reciprocal(np.maximum(box_sum(counts, width, side, np.empty_like(counts)), 1))
    for layer, means in zip(layers, out):
        box_sum(layer * counts, width, side, means)
        means *= weights


def to_pixels(layer: Array, side: int) -> Array:
    """A (rows, cols) of cells, interpolated to pixels. The outer `side` - 1 are left off."""
    for _ in range(side.bit_length() - 1):
        wide = np.empty((len(layer), 2 * layer.shape[1] - 2), np.float32)
        _interpolate(layer.T, wide.T)
        layer = np.empty((2 * len(wide) - 2, wide.shape[1]), np.float32)
        _interpolate(wide, layer)
    return layer


def _interpolate(coarse: Array, fine: Array) -> None:
    step = coarse[1:] - coarse[:-1]
    step *= 0.25
    np.add(coarse[:-1], step, out=fine[::2])
    np.subtract(coarse[1:], step, out=fine[1::2])
