"""Which pixels the shapes label: each pixel once, and a bounded number of them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from ..arrays import Array, fair_cap, position_hash, position_keys, ranks_within
from ..grid import Window
from ..progress import Progress
from ..tiling import by_cell
from ..wording import counted, feature_ids, skipped
from .shapes import NOTHING, Shapes

CELL_SIDE = 512
CELLS_PER_SHAPE = 24


@dataclass(frozen=True)
class LabelledPixels:
    """Pixels with their shapes, classes and groups, in order of position.

    A group is shapes of one class that overlap.
    """

    rows: Array
    cols: Array
    shapes: Array
    classes: Array
    groups: Array

    def __len__(self) -> int:
        return len(self.rows)

    def subset(self, chosen: Array) -> LabelledPixels:
        """The chosen pixels."""
        return LabelledPixels(*(values[chosen] for values in vars(self).values()))

    def group_counts(self, classes: int) -> Array:
        """The number of groups in each class."""
        first = np.unique(self.groups, return_index=True)[1]
        return np.bincount(self.classes[first], minlength=classes)


@dataclass(frozen=True)
class BurntLabels:
    """The pixels that a layer labels.

    `contested` is (2, pixels): a shape that lost a pixel to overlap, and its rival there.
    """

    pixels: LabelledPixels
    contested: Array
    notes: list[str]


def training_pixels(shapes: Shapes, budget: int, progress: Progress) -> BurntLabels:
    """The pixels to train on: `budget` or so. Large polygons are sampled, and small ones kept
    whole.
    """
    cap = max(fair_cap(np.ceil(shapes.areas).astype(np.int64) + 1, budget), 4)
    rates = cap / np.maximum(shapes.areas, 1)
    labelled = _labelled(shapes, rates, CELLS_PER_SHAPE, progress)
    pixels, notes, title = labelled.pixels, list(labelled.notes), shapes.labels.title
    if len(large := np.flatnonzero(rates < 1)):
        notes.append(
            f"Took a sample of about {cap:,} pixels from each large polygon, in "
            f"{feature_ids(shapes.ids(large))} of '{title}'."
        )
    if len(pixels) > 1.2 * budget:  # very many points or small polygons
        ranks = ranks_within(pixels.classes, position_hash(pixels.rows + 1, pixels.cols))
        quotas = np.ceil(budget / len(pixels) * np.bincount(pixels.classes)).clip(100)
        pixels = pixels.subset(ranks < quotas[pixels.classes])
        notes.append(f"Took a sample of {len(pixels):,} of the labelled pixels of '{title}'.")
    return BurntLabels(pixels, labelled.contested, notes)


def reference_pixels(shapes: Shapes, budget: int, progress: Progress) -> BurntLabels:
    """The pixels to score. Past `budget`, all polygons are thinned alike, which leaves the accuracy
    as it is.
    """
    rate = budget / max(shapes.areas.sum(), 1)
    labelled = _labelled(shapes, np.full(len(shapes.areas), rate), None, progress)
    note = f"Scored a random {rate:.1%} of the pixels under '{shapes.labels.title}'."
    return replace(labelled, notes=labelled.notes + [note] * bool(rate < 1))


def _labelled(
    shapes: Shapes, rates: Array, most_cells: int | None, progress: Progress
) -> BurntLabels:
    cells = shapes.by_cell(CELL_SIDE, CELL_SIDE)
    sample, seen = _sample_polygons(shapes, cells, rates, most_cells, progress)
    found, unseen = [sample], np.flatnonzero(~seen)
    spots = shapes.pixels_under(unseen)
    on_grid = ((spots >= 0) & (spots < shapes.grid.whole.shape)).all(axis=1)
    (rows, cols), small = spots[on_grid].T, unseen[on_grid]
    found.append(np.array([position_keys(rows, cols), small, small]))
    under = _polygons_at(shapes, cells, rows, cols)
    found.append(np.vstack([position_keys(rows, cols), under])[:, under[0] != NOTHING])

    # Shapes are in order of class, so the first and the last on a pixel tell if classes differ.
    all_keys, all_first, all_last = np.hstack(found)
    keys, places = np.unique(all_keys, return_inverse=True)
    first, last = np.full(len(keys), len(shapes.classes)), np.zeros(len(keys), np.int64)
    np.minimum.at(first, places, all_first)
    np.maximum.at(last, places, all_last)
    agreed = shapes.classes[first] == shapes.classes[last]
    shared = agreed[places]
    links = [np.array([first[places], each])[:, shared] for each in (all_first, all_last)]
    groups = _groups(np.hstack(links), len(shapes.classes), last[agreed])

    title = shapes.labels.title
    notes = skipped(title, shapes.ids(unseen[~on_grid], apart_from=last), "off the raster")
    pairs, lost = np.array([first[~agreed], last[~agreed]]), keys[~agreed]
    contested = np.hstack([pairs, pairs[::-1]])
    # At each shape's own rate, so that what it lost compares with what it kept.
    luck = np.tile(position_hash(lost >> 32, lost & 0xFFFFFFFF), 2)
    contested = contested[:, luck < rates[contested[0]]]
    if not agreed.all():
        rivals = shapes.ids(pairs)
        notes.append(
            f"Left out {counted(np.count_nonzero(~agreed), 'pixel')} where different classes "
            f"overlap, in {feature_ids(rivals)} of '{title}'."
        )
    keys, last = keys[agreed], last[agreed]
    pixels = LabelledPixels(keys >> 32, keys & 0xFFFFFFFF, last, shapes.classes[last], groups)
    return BurntLabels(pixels, contested, notes)


def covered(shapes: Shapes, labelled: LabelledPixels, rows: Array, cols: Array) -> Array:
    """Whether each pixel lies under the shapes, also where `labelled` is only a sample of them."""
    cells = shapes.by_cell(CELL_SIDE, CELL_SIDE)
    under_polygon = _polygons_at(shapes, cells, rows, cols)[0] != NOTHING
    return under_polygon | np.isin(
        position_keys(rows, cols), position_keys(labelled.rows, labelled.cols)
    )


def _burn_both_ways(shapes: Shapes, members: list[int], window: Window) -> tuple[Array, Array]:
    """The first and the last of some shapes on each pixel. Only those that may meet burn twice."""
    last, crowded = shapes.burn(members, window), shapes.crowded(members)
    if not crowded:
        return last, last
    first = shapes.burn(crowded[::-1], window)
    return np.where(first == NOTHING, last, first), last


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
            luck = position_hash(*np.array([(cell.row, cell.col) for cell in own]).T)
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
        kept = position_hash(rows, cols) < np.maximum(rate[first], rate[last])
        found.append(np.array([position_keys(rows, cols), first, last])[:, kept])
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


def _groups(links: Array, count: int, shape_of_pixel: Array) -> Array:
    """Each pixel's group, numbered in order of position."""
    graph = coo_matrix((np.ones(links.shape[1], bool), tuple(links)), (count, count))
    joined = connected_components(graph, directed=False)[1][shape_of_pixel]
    _, first, places = np.unique(joined, return_index=True, return_inverse=True)
    return first.argsort().argsort()[places]
