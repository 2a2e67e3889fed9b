"""Draws a stratified random sample of a class map, for someone to label."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from osgeo import gdal

from ..arrays import Array
from ..errors import UserError
from ..progress import SILENT, Progress
from .class_map import ClassMap

MOST_POINTS = 1_000_000


@dataclass(frozen=True)
class ReferenceSample:
    """Pixel centres in random order. A weight is the hectares that its point stands for."""

    x: Array
    y: Array
    strata: Array
    weights: Array


def size_for(standard_error: float, expected_accuracy: float) -> int:
    """Olofsson et al.'s equation 13, with one user's accuracy expected of every class."""
    return int(np.ceil(round(expected_accuracy * (1 - expected_accuracy) / standard_error**2, 6)))


def allocate(size: int, minimum: int, hectares: Array, pixels: Array) -> Array:
    """In proportion to area, but at least `minimum` for each class and at most all its pixels."""
    floor = np.minimum(minimum, pixels)
    size = int(np.clip(size, floor.sum(), pixels.sum()))
    if size > MOST_POINTS:
        raise UserError(
            f"That takes {size:,} points, and the limit is {MOST_POINTS:,}. Ask for fewer, or for "
            "a larger standard error."
        )
    low, high = 0.0, float((pixels / np.maximum(hectares, 1e-300)).max())
    for _ in range(60):
        middle = (low + high) / 2
        enough = np.clip(middle * hectares, floor, pixels).sum() >= size
        low, high = (low, middle) if enough else (middle, high)
    exact = np.clip(high * hectares, floor, pixels)
    counts = exact.astype(np.int64)
    counts[np.argsort(counts - exact, kind="stable")[: size - counts.sum()]] += 1
    return counts


def draw_sample(
    class_map: ClassMap, size: int, minimum: int, seed: int, progress: Progress = SILENT
) -> ReferenceSample:
    rng = np.random.default_rng(seed)
    totals = class_map.pixels.sum(axis=0)
    counts = allocate(size, minimum, class_map.hectares, totals)
    classes = np.repeat(np.arange(len(counts)), counts)
    # A class's pixels are numbered window by window, down the map whatever the order of reading.
    corners = np.array([(window.row, window.col) for window in class_map.windows])
    order = np.lexsort(corners.T[::-1])
    before = np.cumsum(class_map.pixels[order], axis=0) - class_map.pixels[order]
    ranks = np.concatenate([rng.choice(n, k, replace=False) for n, k in zip(totals, counts) if k])
    places = np.concatenate(
        [
            np.searchsorted(before[:, k], ranks[classes == k], "right") - 1
            for k in range(len(counts))
        ]
    )
    ranks, homes = ranks - before[places, classes], order[places]
    strata = np.array(class_map.legend.codes)[classes]

    def locate(dataset: gdal.Dataset, own: Array) -> Array:
        window = class_map.windows[homes[own[0]]]
        codes, flat = class_map.codes(dataset, window), np.empty(len(own), np.int64)
        for code in np.unique(strata[own]).tolist():
            mine = strata[own] == code
            flat[mine] = np.flatnonzero(codes == code)[ranks[own[mine]]]
        rows, cols = np.divmod(flat, window.width)
        hectares = np.broadcast_to(class_map.ground.hectares(window), window.shape)[rows, cols]
        return np.array([window.col + cols + 0.5, window.row + rows + 0.5, hectares])

    table = np.empty((3, len(classes)))
    for own, found in class_map.visit(corners[homes, 0], corners[homes, 1], locate, progress):
        table[:, own] = found
    x, y = class_map.raster.grid.to_map(table[0], table[1])
    weights = table[2] * totals[classes] / counts[classes]
    shuffled = rng.permutation(len(classes))
    return ReferenceSample(x[shuffled], y[shuffled], strata[shuffled], weights[shuffled])
