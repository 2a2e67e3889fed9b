"""Cells: squares of pixels on a coarser grid, where context costs a fraction as much."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, at_least, batches
from ..grid import Slices
from .squares import box_sum

# With a third, two neighbours and the cell itself count alike.
OPEN_LINK = 1 / 3


@dataclass(frozen=True)
class Cells:
    """The squares of `side` pixels in a window. They are anchored to the scene's first pixel.

    `counts` is (rows, cols) of valid pixels, and `features` is (features + 1, rows, cols).
    `guide` is (3 or fewer, rows, cols): the image's first components, in which an edge is about 1.
    `salience` is for each pixel: how far it stands out from those around. At 1 that is plain.
    """

    side: int
    counts: Array
    features: Array
    guide: Array
    salience: Array

    def part(self, place: Slices) -> Cells:
        """The cells under some pixels, which must be whole cells."""
        rows, cols = (slice(each.start // self.side, each.stop // self.side) for each in place)
        layers = (each[..., rows, cols] for each in (self.counts, self.features, self.guide))
        counts, features, guide = layers
        return Cells(self.side, counts, features, guide, self.salience[place])


def diffuse(
    layers: Array, counts: Array, stride: int, guides: int, contrast: float, opening: float = 1
) -> None:
    """One stride of an edge-avoiding à-trous filter (Dammertz et al., 2010), in place.

    Each cell of (layers, rows, cols) moves towards those `stride` from it, across and then down. A
    pair is linked by `opening` * exp(-d² / `contrast`), where d is their distance in the first
    `guides` layers. As an exchange between pairs, it needs no normalising.
    """
    flat, present = layers.reshape(len(layers), -1), None if counts.all() else counts.ravel() > 0
    for shift in (stride, stride * counts.shape[1]):
        flow = flat[:, shift:] - flat[:, :-shift]
        links = np.einsum("ij,ij->j", flow[:guides], flow[:guides])
        links *= np.float32(-1 / contrast)
        np.exp(at_least(links, -20), out=links)  # subnormal numbers are slow
        links *= np.float32(opening * OPEN_LINK)
        if present is not None:
            links *= present[shift:] & present[:-shift]
        flow *= links
        flat[:, :-shift] += flow
        flat[:, shift:] -= flow


def are_strides(strides: tuple[int, ...]) -> bool:
    """Whether `diffuse` can take these in turn, within a halo of bearable width."""
    return 0 < len(strides) <= 6 and min(strides) > 0 and sum(strides) <= 40


def cell_means(layers: Array, valid: Array, counts: Array, out: Array) -> None:
    """Fill `out` with the mean of each cell's valid pixels in (layers, rows, cols), or 0."""
    side, whole = len(valid) // len(counts), valid.all()
    weights = np.reciprocal(np.maximum(counts, 1))
    for batch in batches(len(layers), valid.size):
        sums = cell_sums(layers[batch] if whole else layers[batch] * valid, side)
        np.multiply(sums, weights, out=out[batch])


def cell_sums(layers: Array, side: int) -> Array:
    """The sum over each cell of (..., rows, cols). `side` is a power of two."""
    sums = layers[..., ::side, :] + layers[..., 1::side, :]
    for row in range(2, side):
        sums += layers[..., row::side, :]
    for _ in range(side.bit_length() - 1):
        sums = sums[..., ::2] + sums[..., 1::2]
    return sums


def square_means(layers: Array, counts: Array, side: int, out: Array) -> None:
    """Fill `out` with the means of (layers, cells) over the valid pixels of a square of cells."""
    width, counts = counts.shape[1], counts.ravel()
    weights = np.reciprocal(np.maximum(box_sum(counts, width, side, np.empty_like(counts)), 1))
    for layer, means in zip(layers, out):
        box_sum(layer * counts, width, side, means)
        means *= weights


def halved_cells(layers: Array) -> Array:
    """(layers, rows, cols) interpolated to cells of half the side, without the outermost."""
    count, height, width = layers.shape
    fine = np.empty((count, 2 * height - 2, 2 * width - 2), np.float32)
    for batch in batches(count, 4 * height * width):
        wide = np.empty((len(layers[batch]), height, 2 * width - 2), np.float32)
        _interpolate(layers[batch].swapaxes(1, 2), wide.swapaxes(1, 2))
        _interpolate(wide, fine[batch])
    return fine


def _interpolate(coarse: Array, fine: Array) -> None:
    step = coarse[:, 1:] - coarse[:, :-1]
    step *= 0.25
    np.add(coarse[:, :-1], step, out=fine[:, ::2])
    np.subtract(coarse[:, 1:], step, out=fine[:, 1::2])
