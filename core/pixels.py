"""Which pixels the shapes label: each pixel once, and a bounded number of them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from . import notes
from .arrays import Array, fair_cap, ranks_within
from .grid import Window
from .neighbourhood import TEXTURE_MARGIN
from .progress import Progress
from .shapes import NOTHING, Shapes
from .tiling import by_cell

CELL_SIDE = 512
CELLS_PER_SHAPE = 24


@dataclass(frozen=True)
class Pixels:
    """In order of position. A group is shapes of one class that overlap, or points close by."""

    rows: Array
    cols: Array
    shapes: Array
    classes: Array
    groups: Array

    def __len__(self) -> int:
        return len(self.rows)

    def subset(self, chosen: Array) -> Pixels:
        return Pixels(*(values[chosen] for values in vars(self).values()))

    def group_counts(self, classes: int) -> Array:
        first = np.unique(self.groups, return_index=True)[1]
        return np.bincount(self.classes[first], minlength=classes)


def scatter(rows: Array, cols: Array) -> Array:
    """A number from 0 to 1 that looks random but depends on the position alone (SplitMix64)."""
    bits = _keys(rows, cols).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (bits >> np.uint64(11)) / 2.0**53


@dataclass(frozen=True)
class Labelled:
    """`contested` is (2, pixels): two shapes of different classes on each pixel left out."""

    pixels: Pixels
    contested: Array
    notes: list[str]


def training_pixels(shapes: Shapes, budget: int, progress: Progress) -> Labelled:
    """At most `budget` pixels or so. Large polygons are sampled, and small ones kept whole."""
    cap = max(fair_cap(np.ceil(shapes.areas).astype(np.int64) + 1, budget), 4)
    rates = cap / np.maximum(shapes.areas, 1)
    labelled = _labelled(shapes, rates, CELLS_PER_SHAPE, progress)
    pixels, said, title = labelled.pixels, list(labelled.notes), shapes.labels.title
    if len(large := np.flatnonzero(rates < 1)):
        said.append(
            f"Took a sample of about {cap:,} pixels from each large polygon, in "
            f"{notes.features(shapes.ids(large))} of '{title}'."
        )
    if len(pixels) > 1.2 * budget:  # very many points or small polygons
        ranks = ranks_within(pixels.classes, scatter(pixels.rows + 1, pixels.cols))
        pixels = pixels.subset(
            ranks
            < np.ceil(budget / len(pixels) * np.bincount(pixels.classes)).clip(100)[pixels.classes]
        )
        said.append(f"Took a sample of {len(pixels):,} of the labelled pixels of '{title}'.")
    return Labelled(pixels, labelled.contested, said)


def reference_pixels(shapes: Shapes, budget: int, progress: Progress) -> Labelled:
    """Past `budget` pixels, all polygons are thinned alike, which leaves the accuracy as it is."""
    rate = budget / max(shapes.areas.sum(), 1)
    labelled = _labelled(shapes, np.full(len(shapes.areas), rate), None, progress)
    note = f"Scored a random {rate:.1%} of the pixels under '{shapes.labels.title}'."
    return replace(labelled, notes=labelled.notes + [note] * bool(rate < 1))


def _labelled(shapes: Shapes, rates: Array, most_cells: int | None, progress: Progress) -> Labelled:
    cells = shapes.by_cell(CELL_SIDE, CELL_SIDE)
    sample, seen = _sample_polygons(shapes, cells, rates, most_cells, progress)
    found, unseen = [sample], np.flatnonzero(~seen)
    spots = np.array([shapes.pixel_under(shape) for shape in unseen.tolist()], np.int64).reshape(
        -1, 2
    )
    on_grid = ((spots >= 0) & (spots < shapes.grid.whole.shape)).all(axis=1)
    (rows, cols), small = spots[on_grid].T, unseen[on_grid]
    found.append(np.array([_keys(rows, cols), small, small]))
    under = _polygons_at(shapes, cells, rows, cols)
    found.append(np.vstack([_keys(rows, cols), under])[:, under[0] != NOTHING])

    # Shapes are in order of class, so the first and the last on a pixel tell if classes differ.
    all_keys, all_first, all_last = np.hstack(found)
    keys, places = np.unique(all_keys, return_inverse=True)
    first, last = np.full(len(keys), len(shapes.classes)), np.zeros(len(keys), np.int64)
    np.minimum.at(first, places, all_first)
    np.maximum.at(last, places, all_last)
    agreed = shapes.classes[first] == shapes.classes[last]
    shared = agreed[places]
    links = [np.array([first[places], each])[:, shared] for each in (all_first, all_last)]
    links.append(_nearby_points(shapes, _keys(rows, cols), small))
    groups = _groups(np.hstack(links), len(shapes.classes), last[agreed])

    title = shapes.labels.title
    said = notes.skipped(title, shapes.ids(unseen[~on_grid]) - shapes.ids(last), "off the raster")
    if not agreed.all():
        rivals = shapes.ids(np.unique([first[~agreed], last[~agreed]]))
        said.append(
            f"Left out {notes.counted(np.count_nonzero(~agreed), 'pixel')} where different classes "
            f"overlap, in {notes.features(rivals)} of '{title}'."
        )
    contested = np.array([first[~agreed], last[~agreed]])
    keys, last = keys[agreed], last[agreed]
    pixels = Pixels(keys >> 32, keys & 0xFFFFFFFF, last, shapes.classes[last], groups)
    return Labelled(pixels, contested, said)


def covered(shapes: Shapes, labelled: Pixels, rows: Array, cols: Array) -> Array:
    """Whether each pixel lies under the shapes, also where `labelled` is only a sample of them."""
    cells = shapes.by_cell(CELL_SIDE, CELL_SIDE)
    under_polygon = _polygons_at(shapes, cells, rows, cols)[0] != NOTHING
    return under_polygon | np.isin(_keys(rows, cols), _keys(labelled.rows, labelled.cols))


def _keys(rows: Array, cols: Array) -> Array:
    return (np.asarray(rows, np.int64) << 32) + cols


def _burn_both_ways(shapes: Shapes, members: list[int], window: Window) -> tuple[Array, Array]:
    last = shapes.burn(members, window)
    return shapes.burn(members[::-1], window) if len(members) > 1 else last, last


def _sample_polygons(
    shapes: Shapes,
    cells: dict[Window, list[int]],
    rates: Array,
    most_cells: int | None,
    progress: Progress,
) -> tuple[Array, Array]:
    """Rows of position keys and of the first and last polygon there, and which shapes show."""
    homes = defaultdict(list)
    for cell, members in cells.items():
        for shape in members:
            homes[shape].append(cell)
    rates, visitors, seen = rates.copy(), defaultdict(list), np.zeros(len(rates), bool)
    for shape, own in homes.items():
        if most_cells and rates[shape] < 1 and len(own) > most_cells:
            rates[shape] *= len(own) / most_cells
            luck = scatter(*np.array([(cell.row, cell.col) for cell in own]).T)
            own = [own[index] for index in luck.argsort()[:most_cells]]
        for cell in own:
            visitors[cell].append(shape)
    found = [np.empty((3, 0), np.int64)]
    for cell in progress.over(list(visitors)):
        window = shapes.box(visitors[cell]).overlap(cell)
        if not window.size:
            continue
        first, last = _burn_both_ways(shapes, cells[cell], window)
        rate = np.zeros(len(rates) + 1)  # the last is for NOTHING
        rate[visitors[cell]] = rates[visitors[cell]]
        rows, cols = np.nonzero(last != NOTHING)
        first, last = first[rows, cols], last[rows, cols]
        seen[first] = seen[last] = True
        rows, cols = rows + window.row, cols + window.col
        kept = scatter(rows, cols) < np.maximum(rate[first], rate[last])
        found.append(np.array([_keys(rows, cols), first, last])[:, kept])
    return np.hstack(found), seen


def _polygons_at(shapes: Shapes, cells: dict[Window, list[int]], rows: Array, cols: Array) -> Array:
    """(2, pixels): the first and last polygon on each pixel."""
    under = np.full((2, len(rows)), NOTHING, np.int64)
    by_corner = {(cell.row, cell.col): members for cell, members in cells.items()}
    for own in by_cell(rows, cols, CELL_SIDE, CELL_SIDE):
        window = Window.around(rows[own], cols[own])
        corner = (window.row // CELL_SIDE * CELL_SIDE, window.col // CELL_SIDE * CELL_SIDE)
        if corner in by_corner:
            burnt = np.array(_burn_both_ways(shapes, by_corner[corner], window))
            under[:, own] = burnt[:, rows[own] - window.row, cols[own] - window.col]
    return under


def _nearby_points(shapes: Shapes, keys: Array, points: Array) -> Array:
    """(2, pairs): points of one class within a texture window, which are near copies."""
    order = np.argsort(keys)
    keys, points = keys[order], points[order]
    pairs = [np.empty((2, 0), np.int64)]
    steps = _keys(*np.mgrid[: TEXTURE_MARGIN + 1, -TEXTURE_MARGIN : TEXTURE_MARGIN + 1])
    for step in steps[steps > 0]:
        others = np.searchsorted(keys, keys + step).clip(max=max(len(keys) - 1, 0))
        alike = shapes.classes[points[others]] == shapes.classes[points]
        pairs.append(np.array([points, points[others]])[:, alike & (keys[others] == keys + step)])
    return np.hstack(pairs)


def _groups(links: Array, count: int, shape_of_pixel: Array) -> Array:
    """Each pixel's group, numbered in order of position."""
    graph = coo_matrix((np.ones(links.shape[1], bool), tuple(links)), (count, count))
    joined = connected_components(graph, directed=False)[1][shape_of_pixel]
    _, first, places = np.unique(joined, return_index=True, return_inverse=True)
    return first.argsort().argsort()[places]
