"""The change between two class maps, matched by class name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..arrays import Array
from ..assessment import (
    NO_CLASS,
    OTHER_CHANGE,
    OTHER_UNCHANGED,
    ClassMap,
    MapPicture,
    transition_name,
)
from ..errors import UserError
from ..grid import Grid, Window
from ..labels import MOST_CLASSES, Legend, class_key, quiet, vivid
from ..progress import SILENT, Progress
from ..scene import AlignedRaster, AlignedReader
from ..wording import quoted
from .sieve import Sieve
from .tiled_map import EMPTY, TiledMap

# Pixels that differ by less are of one size, and the earlier map's grid is used.
FINER = 0.98
NOTABLE_SHARE = 0.001


@dataclass(frozen=True)
class Change:
    """The pixel counts of change. `hectares` has a row for each class before, and a column for each
    class after. `codes` has the change map's code for each cell.
    """

    titles: tuple[str, str]
    legend: Legend
    hectares: Array
    codes: Array
    min_hectares: float
    picture: MapPicture
    notes: list[str]

    @property
    def changed_hectares(self) -> float:
        """The area whose class changed."""
        return float(self.balance[2].sum())

    @property
    def balance(self) -> Array:
        """(5, classes): the hectares before and after, and those gained, lost and gained net."""
        moved = self.hectares * (1 - np.eye(len(self.legend)))
        gain, loss = moved.sum(axis=0), moved.sum(axis=1)
        totals = (self.hectares.sum(axis=1), self.hectares.sum(axis=0))
        return np.array([*totals, gain, loss, gain - loss])


def map_change(
    before: ClassMap,
    after: ClassMap,
    path: Path,
    min_hectares: float = 0,
    progress: Progress = SILENT,
) -> Change:
    """Write the from-to map, on the finer map's grid. Change under `min_hectares` is dropped."""
    titles, grid = (before.raster.title, after.raster.title), _shared_grid(before, after)
    maps, by_code = _named_alike(before, after)
    legend, indices, notes = _shared_legend(maps)
    count = len(legend)
    # By the two maps' own classes, the cell of the from-to table.
    cells = np.full((NO_CLASS + 1,) * 2, EMPTY, np.uint16)
    cells[: len(before.legend), : len(after.legend)] = indices[0][:, None] * count + indices[1]

    def open_reader() -> Callable[[Window], Array]:
        first, second = (_reader(each, grid) for each in maps)
        return lambda window: cells[first(window), second(window)]

    def count_cells(tiled: TiledMap, progress: Progress) -> Array:
        return tiled.hectares(progress)[: count**2].reshape(count, count)

    striped, workers = before.raster.striped or after.raster.striped, before.tiling.workers
    tiled = TiledMap.gather(grid, open_reader, striped, workers, progress.part(0, 0.3))
    hectares = count_cells(tiled, progress.part(0.3, 0.4))
    if not hectares.any():
        raise _no_overlap(before, after)
    if by_code:
        notes.append(_check_codes_agree(hectares, titles))
    if min_hectares:
        unchanged = np.arange(count) * (count + 1)
        sieve = Sieve(min_hectares, unchanged, unchanged.repeat(count))
        tiled = sieve.apply(tiled, progress.part(0.4, 0.8))
        hectares = count_cells(tiled, progress.part(0.8, 0.85))
    transitions, shown = _transition_legend(legend, hectares)
    picture = tiled.write(path, transitions, shown, progress.part(0.85, 1))
    for each, other in zip(maps, titles[::-1]):
        if (lost := each.hectares.sum() - hectares.sum()) > NOTABLE_SHARE * hectares.sum():
            notes.append(
                f"{lost:,.2f} ha of '{each.raster.title}' have no class in '{other}', and "
                "are left out."
            )
    codes = np.take(transitions.codes, shown).reshape(count, count)
    notes = [*before.notes, *after.notes, *notes]
    return Change(titles, legend, hectares, codes, min_hectares, picture, notes)


def _shared_grid(before: ClassMap, after: ClassMap) -> Grid:
    """The finer grid, cut to the other map where both are in one CRS."""
    is_finer = after.pixel_size.pixel_metres < FINER * before.pixel_size.pixel_metres
    fine, coarse = (after.raster, before.raster) if is_finer else (before.raster, after.raster)
    grid = replace(fine.grid, crs=fine.grid.crs or coarse.grid.crs)
    if not grid.shares_crs(coarse.grid):
        return grid
    reader = AlignedReader(AlignedRaster.of(fine, coarse.grid))
    parts = reader.footprints(coarse.grid.whole, inset=0.01)
    if not parts:
        raise _no_overlap(before, after)
    return grid.part(parts[0][0]) if len(parts) == 1 else grid


def _reader(class_map: ClassMap, grid: Grid) -> Callable[[Window], Array]:
    """What gives a map's class under the centre of each pixel of a window of the grid."""
    raster = class_map.raster
    if raster.grid.matches(grid):
        dataset = raster.source.open()
        return lambda window: class_map.classes(dataset, window)
    stored = replace(raster, bands=(replace(raster.bands[0], scale=1.0, offset=0.0),))
    reader = AlignedReader(AlignedRaster.of(stored, grid, coded=True))
    return lambda window: class_map.classes_of(reader.values(window)[0])


def _no_overlap(*maps: ClassMap) -> UserError:
    extents = (f"'{each.raster.title}' covers {each.raster.grid.describe()}" for each in maps)
    return UserError(
        f"No place has a class in both maps: {', and '.join(extents)}. Check that they are of the "
        "same area, and that each has the right CRS."
    )


def _named_alike(before: ClassMap, after: ClassMap) -> tuple[list[ClassMap], bool]:
    """The maps, and whether one had no names and was given the other's by code."""
    maps = [before, after]
    bare = [each.legend.names == tuple(map(str, each.legend.codes)) for each in maps]
    if bare[0] == bare[1]:
        return maps, False
    own, other = maps[bare.index(True)].legend, maps[bare.index(False)].legend
    if not {*map(class_key, own.names)}.isdisjoint(map(class_key, other.names)):
        return maps, False
    known = dict(zip(other.codes, zip(other.names, other.colours)))
    names, colours = zip(*map(known.get, own.codes, zip(own.names, own.colours)))
    named = Legend(own.codes, names, colours)
    return [replace(m, legend=named) if is_bare else m for m, is_bare in zip(maps, bare)], True


def _check_codes_agree(hectares: Array, titles: tuple[str, str]) -> str:
    """A note that classes were matched by code. It is refused where the places speak against it."""
    both = f"Only one of '{titles[0]}' and '{titles[1]}' has class names"
    if hectares.trace() < 0.95 * hectares[linear_sum_assignment(hectares, maximize=True)].sum():
        raise UserError(
            f"{both}, and their codes do not seem to mean the same. Name the other's classes in a "
            "Paletted/Unique values style."
        )
    return f"{both}, so the classes are matched by their codes."


def _shared_legend(maps: list[ClassMap]) -> tuple[Legend, list[Array], list[str]]:
    """Both maps' classes in order of name, the index there of each map's own, and notes."""
    keys = [list(map(class_key, each.legend.names)) for each in maps]
    if set(keys[0]).isdisjoint(keys[1]):
        lists = (f"'{each.raster.title}' has {quoted(each.legend.names)}" for each in maps)
        raise UserError(
            f"The maps have no class name in common: {', and '.join(lists)}. Give like classes the "
            "same name in the layers' styles, or with 'Generalise a map'."
        )
    looks = {
        key: look
        for own, each in zip(keys[::-1], maps[::-1])
        for key, look in zip(own, zip(each.legend.names, each.legend.colours))
    }
    if len(looks) > MOST_CLASSES:
        raise UserError(
            f"The maps have {len(looks)} class names between them, and the limit is "
            f"{MOST_CLASSES}. Merge some with 'Generalise a map'."
        )
    order = sorted(looks, key=lambda key: (isinstance(key, str), key))
    names, colours = zip(*map(looks.__getitem__, order))
    notes = [
        f"Only '{each.raster.title}' has {quoted(alone)}, so all of that counts as change."
        for each, others in zip(maps, keys[::-1])
        if (alone := [name for name in each.legend.names if class_key(name) not in others])
    ]
    indices = [np.array([order.index(key) for key in own]) for own in keys]
    return Legend(tuple(range(1, len(order) + 1)), names, colours), indices, notes


def _transition_legend(legend: Legend, hectares: Array) -> tuple[Legend, Array]:
    """The legend of the from-to map, and the index in it of each cell of the table."""
    count, areas = len(legend), hectares.ravel()
    before, after = np.divmod(np.arange(count**2), count)
    cells = np.argsort(-areas, kind="stable")[: np.count_nonzero(areas)]
    others = []
    if len(cells) > MOST_CLASSES:
        others = [(1, OTHER_CHANGE, "#555555"), (2, OTHER_UNCHANGED, "#eeeeee")]
        cells = cells[: MOST_CLASSES - len(others)]
    loud, rows = vivid(), {}
    for cell in cells.tolist():
        old, new = int(before[cell]), int(after[cell])
        code = legend.codes[old] * 10 ** len(str(count)) + legend.codes[new]
        colour = quiet(legend.colours[old]) if old == new else next(loud)
        rows[cell] = (code, transition_name(legend.names[old], legend.names[new]), colour)
    shown = (before == after).astype(np.uint8)  # the two others, unless a cell has its own class
    shown[sorted(rows)] = len(others) + np.arange(len(rows))
    shown[areas == 0] = 0
    return Legend(*zip(*others, *map(rows.__getitem__, sorted(rows)))), shown
