"""Training polygons from a class map: many small squares, well inside its patches.

A map is least right at the edges of patches and in lone pixels, so those are avoided. Its other
errors are outvoted, because no square holds more than nine pixels.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from osgeo import gdal

from ..arrays import Array, position_keys, ranks_within
from ..assessment import NO_CLASS, ClassMap
from ..errors import UserError
from ..grid import Grid, Window
from ..labels import Legend
from ..progress import SILENT, Progress
from ..wording import quoted

MOST_SQUARES = 20_000
# A rare class gets this share of what an even split would give it.
RARE_SHARE = 0.25
CANDIDATES_PER_SQUARE = 100
# A pixel's depth is how many of the 3 x 3 around it have its class, or DEEP if all 5 x 5 do.
INSIDE, DEEP, REACH = 9, 10, 2
# A class that has fewer squares than this inside patches gets its thin parts sampled too.
FEWEST = 10


@dataclass(frozen=True)
class TrainingSquares:
    """Squares of pixels on a map. `classes` are indices in the legend, `sides` are 1 or 3."""

    grid: Grid
    legend: Legend
    classes: Array
    rows: Array
    cols: Array
    sides: Array
    notes: list[str]

    def rings(self) -> Array:
        """The corners of each, as (squares, 4, 2) of x and y."""
        half = self.sides[:, None] / 2
        cols = self.cols[:, None] + 0.5 + half * np.array([-1, -1, 1, 1])
        rows = self.rows[:, None] + 0.5 + half * np.array([-1, 1, 1, -1])
        return np.stack(self.grid.to_map(cols, rows), axis=-1)


def draw_squares(
    class_map: ClassMap,
    count: int,
    bounds: Sequence[float] = (),
    seed: int = 0,
    progress: Progress = SILENT,
) -> TrainingSquares:
    """About `count` squares, within any west, east, south and north `bounds` in the map's CRS."""
    grid, legend = class_map.raster.grid, class_map.legend
    within = grid.window_within(*bounds) if bounds else grid.whole
    pixels = _count_pixels(class_map, within, progress.part(0, 0.2))
    if not pixels.any():
        raise UserError(
            f"Map '{class_map.raster.title}' has no classified pixel in the extent. The map covers "
            f"{grid.describe()}: move the extent, or clear it."
        )
    quotas = _quotas(pixels, count)
    chances = CANDIDATES_PER_SQUARE * quotas / np.maximum(pixels, 1)
    classes, rows, cols, depths = _candidates(
        class_map, within, chances, seed, progress.part(0.2, 1)
    )
    generator, chosen = np.random.default_rng(seed), []
    for index in np.flatnonzero(pixels):
        progress.check()
        own = generator.permutation(np.flatnonzero(classes == index))
        spacing = np.sqrt(pixels[index] / quotas[index])
        chosen.append(own[_choose(rows[own], cols[own], depths[own], quotas[index], spacing)])
    thin = [legend.names[classes[own[0]]] for own in chosen if depths[own].min() < INSIDE]
    note = (
        f"The map has few wide patches of {quoted(thin)}, so some of their polygons lie at edges, "
        "where a map is often wrong. Check them against the image."
    )
    kept = np.concatenate(chosen)
    sides = np.where(depths[kept] == DEEP, 3, 1)
    places = (classes[kept], rows[kept], cols[kept], sides)
    return TrainingSquares(grid, legend, *places, [note] if thin else [])


def _quotas(pixels: Array, count: int) -> Array:
    """By area, so that the labels also tell how common each class is."""
    floor = max(FEWEST, RARE_SHARE * count / np.count_nonzero(pixels))
    return np.maximum(np.rint(count * pixels / pixels.sum()), floor).astype(np.int64) * (pixels > 0)


def _indices(class_map: ClassMap, dataset: gdal.Dataset, window: Window) -> Array:
    """The map's classes in a window that may reach past its edge, where they are NO_CLASS."""
    result = np.full(window.shape, NO_CLASS, np.uint8)
    inside = window.overlap(class_map.raster.grid.whole)
    result[inside.slices_in(window)] = class_map.classes(dataset, inside)
    return result


def _blocks(class_map: ClassMap, within: Window) -> list[list[Window]]:
    blocks = ([each.overlap(within) for each in block] for block in class_map.tiling.blocks())
    return [kept for block in blocks if (kept := [each for each in block if each.size])]


def _count_pixels(class_map: ClassMap, within: Window, progress: Progress) -> Array:
    if within == class_map.raster.grid.whole:
        return class_map.pixels.sum(axis=0)
    size = len(class_map.legend)

    def count(block: list[Window]) -> Array:
        dataset = class_map.raster.source.open()
        found = (class_map.classes(dataset, window).ravel() for window in block)
        return np.sum([np.bincount(each, minlength=size)[:size] for each in found], axis=0)

    counts = class_map.tiling.workers.run(count, _blocks(class_map, within), progress)
    return sum(counts, np.zeros(size, np.int64))


def _candidates(
    class_map: ClassMap, within: Window, chances: Array, seed: int, progress: Progress
) -> Array:
    """Random pixels, each class's by its chance, as rows of class, row, column and depth."""
    chances = np.pad(chances, (0, NO_CLASS + 1 - len(chances))).astype(np.float32)
    down, across = np.mgrid[: 2 * REACH + 1, : 2 * REACH + 1][..., None]

    def draw(dataset: gdal.Dataset, window: Window) -> Array:
        indices = _indices(class_map, dataset, window.grown(REACH))
        middle = indices[REACH:-REACH, REACH:-REACH]
        generator = np.random.default_rng([seed, window.row, window.col])
        rows, cols = np.nonzero(generator.random(window.shape, np.float32) < chances.take(middle))
        alike = indices[rows + down, cols + across] == middle[rows, cols]
        depths = np.where(alike.all(axis=(0, 1)), DEEP, alike[1:-1, 1:-1].sum(axis=(0, 1)))
        return np.stack([middle[rows, cols], rows + window.row, cols + window.col, depths])

    def draw_block(block: list[Window]) -> Array:
        dataset = class_map.raster.source.open()
        return np.hstack([draw(dataset, window) for window in block])

    blocks = _blocks(class_map, within)
    found = np.hstack(list(class_map.tiling.workers.run(draw_block, blocks, progress)))
    # Blocks depend on the number of threads, and the result must not.
    return found[:, np.lexsort((found[2], found[1]))].astype(np.int64)


def _choose(rows: Array, cols: Array, depths: Array, quota: int, spacing: float) -> Array:
    """The indices of some of one class's shuffled candidates: deep, and far from each other."""
    cells = position_keys((rows / spacing).astype(np.int64), (cols / spacing).astype(np.int64))
    is_thin = depths < INSIDE
    # Each cell gives its best before any gives its second, so small patches are reached too.
    turns = ranks_within(cells, np.argsort(-depths, kind="stable").argsort())
    taken: list[int] = []
    covered: set[tuple[int, int]] = set()
    for index in np.lexsort((turns, np.where(is_thin, -depths, -DEEP))).tolist():
        if len(taken) >= (min(FEWEST, quota) if is_thin[index] else quota):
            break
        row, col, half = int(rows[index]), int(cols[index]), int(depths[index] == DEEP)
        if covered.isdisjoint(_square(row, col, half)):
            taken.append(index)
            covered.update(_square(row, col, half + 1))
    return np.array(taken)


def _square(row: int, col: int, half: int) -> list[tuple[int, int]]:
    steps = range(-half, half + 1)
    return [(row + down, col + across) for down in steps for across in steps]
