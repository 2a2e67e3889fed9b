"""Draws a stratified random sample of a class map, for someone to label."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from osgeo import gdal
from scipy.optimize import brentq

from ..arrays import Array
from ..errors import UserError
from ..progress import SILENT, Progress
from ..tiling import Visit
from .class_map import ClassMap
from .transitions import Transitions

MOST_POINTS = 1_000_000
# Unchanged land is best sampled by its area, since the change that a map missed hides in it.
FEWEST_UNCHANGED = 10


@dataclass(frozen=True)
class ReferenceSample:
    """A sample of pixel centres, in random order. A weight is the hectares that its point stands
    for.
    """

    x: Array
    y: Array
    strata: Array
    weights: Array


def size_for(standard_error: float, expected_accuracy: float) -> int:
    """The number of points by Olofsson et al.'s equation 13, if all classes are as accurate."""
    return int(np.ceil(round(expected_accuracy * (1 - expected_accuracy) / standard_error**2, 6)))


def allocate(size: int, minimum: Array | int, hectares: Array, pixels: Array) -> Array:
    """Each class's points: by its area, but at least `minimum` and at most all its pixels."""
    pixels = pixels.astype(np.int64)
    floor = np.minimum(minimum, pixels)
    size = int(np.clip(size, floor.sum(), pixels.sum()))
    if size > MOST_POINTS:
        raise UserError(
            f"That takes {size:,} points, and the limit is {MOST_POINTS:,}. Ask for fewer, or for "
            "a larger standard error."
        )
    densest = 2 * (pixels / np.maximum(hectares, 1e-300)).max()
    density = brentq(
        lambda d: np.clip(d * hectares, floor, pixels).sum() - size, 0, densest, xtol=1e-20
    )
    exact = np.clip(density * hectares, floor, pixels)
    counts = exact.astype(np.int64)
    counts[np.argsort(counts - exact, kind="stable")[: size - counts.sum()]] += 1
    return counts


def stratified(class_map: ClassMap) -> ClassMap:
    """The map with a class for each stratum. Only a change map has classes that share one."""
    transitions = Transitions.of(class_map.legend)
    if not transitions:
        return class_map
    heads = transitions.strata(class_map.hectares)
    names = tuple(
        f"{name} and smaller ones" if size > 1 else name
        for name, size in zip(class_map.legend.names, np.bincount(heads, minlength=len(heads)))
    )
    return class_map.joined(heads, replace(class_map.legend, names=names))


def draw_sample(
    class_map: ClassMap, size: int, minimum: int, seed: int, progress: Progress = SILENT
) -> ReferenceSample:
    """A random sample of about `size` pixels, stratified by the map's classes."""
    rng, floors = np.random.default_rng(seed), np.array(minimum)
    transitions, codes = Transitions.of(class_map.legend), class_map.legend.codes
    class_map = stratified(class_map)
    if transitions:
        is_change = transitions.is_change[np.isin(codes, class_map.legend.codes)]
        floors = np.where(is_change, minimum, min(minimum, FEWEST_UNCHANGED))
    pixels = class_map.pixels.astype(np.int64)
    totals = pixels.sum(axis=0)
    counts = allocate(size, floors, class_map.hectares, totals)
    classes = np.repeat(np.arange(len(counts)), counts)
    # A class's pixels are numbered window by window, down the map whatever the order of reading.
    corners = np.array([(window.row, window.col) for window in class_map.windows])
    order = np.lexsort(corners.T[::-1])
    before = np.cumsum(pixels[order], axis=0) - pixels[order]
    ranks = np.concatenate([rng.choice(n, k, replace=False) for n, k in zip(totals, counts) if k])
    found = (np.searchsorted(own, ranks[classes == k], "right") for k, own in enumerate(before.T))
    places = np.concatenate(list(found)) - 1
    ranks, homes = ranks - before[places, classes], order[places]
    strata = np.array(class_map.legend.codes)[classes]

    def locate(dataset: gdal.Dataset, at: Visit) -> Array:
        own, window = at.indices, class_map.windows[homes[at.indices[0]]]
        mapped, flat = class_map.classes(dataset, window), np.empty(len(own), np.int64)
        for index in np.unique(classes[own]).tolist():
            mine = classes[own] == index
            flat[mine] = np.flatnonzero(mapped == index)[ranks[own[mine]]]
        rows, cols = np.divmod(flat, window.width)
        hectares = np.broadcast_to(class_map.pixel_size.hectares(window), window.shape)[rows, cols]
        return np.array([window.col + cols + 0.5, window.row + rows + 0.5, hectares])

    rows, cols = corners[homes].T
    table = class_map.tiling.visit(rows, cols, class_map.raster.source.open, locate, progress)
    x, y = class_map.raster.grid.to_map(table[0], table[1])
    weights = table[2] * totals[classes] / counts[classes]
    shuffled = rng.permutation(len(classes))
    return ReferenceSample(x[shuffled], y[shuffled], strata[shuffled], weights[shuffled])
