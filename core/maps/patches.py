"""A map as a graph of its patches: pixels of one class that are joined by their sides."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from ..arrays import Array, position_keys
from ..grid import Window
from ..progress import Progress
from .tiled_map import TiledMap


@dataclass(frozen=True)
class Patches:
    """Patches with their classes and areas.

    `borders` is (3, borders): two patches that touch, and the pixel sides that they share.
    """

    classes: Array
    hectares: Array
    borders: Array

    def __len__(self) -> int:
        return len(self.classes)

    def merged(self) -> tuple[Patches, Array]:
        """The patches with neighbours of one class joined, and the new index of each."""
        first, second, lengths = self.borders
        alike = self.classes[first] == self.classes[second]
        links = (np.ones(np.count_nonzero(alike), bool), (first[alike], second[alike]))
        count, into = connected_components(coo_matrix(links, (len(self),) * 2), directed=False)
        classes = np.empty(count, self.classes.dtype)
        classes[into] = self.classes
        first, second = into[first[~alike]], into[second[~alike]]
        pairs = (np.minimum(first, second), np.maximum(first, second))
        summed = coo_matrix((lengths[~alike], pairs), (count, count)).tocsr().tocoo()
        borders = np.array([summed.row, summed.col, summed.data], np.int32)
        return Patches(classes, np.bincount(into, self.hectares, count), borders), into

    def with_borders(self, kept: Array) -> Patches:
        """The patches with only some of their borders."""
        return replace(self, borders=self.borders[:, kept])


@dataclass(frozen=True)
class TilePatches:
    """The patches of one tile. `ids` has each pixel's patch, and `starts` the flat index of the
    first pixel of each run of one class along a row.
    """

    patches: Patches
    ids: Array
    starts: Array

    @classmethod
    def of(cls, values: Array, pixel_hectares: Array) -> TilePatches:
        """The patches of a tile, of all classes at once. Runs are far fewer than pixels."""
        width, is_start = values.shape[1], np.ones(values.shape, bool)
        is_start[:, 1:] = values[:, 1:] != values[:, :-1]
        starts = np.flatnonzero(is_start)
        runs = np.arange(len(starts), dtype=np.int32).repeat(np.diff(starts, append=values.size))
        hectares = np.add.reduceat(np.broadcast_to(pixel_hectares, values.shape).ravel(), starts)
        right = np.flatnonzero(starts % width)
        steps = np.flatnonzero(is_start[:-1] | is_start[1:])
        beside = [right - 1, right, np.ones_like(right)]
        below = [runs[steps], runs[steps + width], np.diff(steps, append=values.size - width)]
        borders = np.hstack([np.array(beside, np.int32), np.array(below, np.int32)])
        patches, into = Patches(values.ravel()[starts], hectares, borders).merged()
        return cls(patches, into[runs].reshape(values.shape), starts)

    @property
    def sides(self) -> list[Array]:
        """The patches along the top, the left, the bottom and the right."""
        return [self.ids[0], self.ids[:, 0], self.ids[-1], self.ids[:, -1]]

    @property
    def is_cut(self) -> Array:
        """Which patches reach a side, and so may go on in another tile."""
        return np.bincount(np.hstack(self.sides), minlength=len(self.patches)) > 0


@dataclass(frozen=True)
class MapPatches:
    """Patches of a whole map, from their pieces in the tiles.

    Each piece is part of the patch `owners`, and has the position key of its first pixel in
    `corners`. `pieces` has each tile's pieces: their indices within the tile, and among all.
    """

    patches: Patches
    owners: Array
    corners: Array
    pieces: dict[Window, tuple[Array, slice]]

    @classmethod
    def of(
        cls, tiled: TiledMap, progress: Progress, matter: Callable[[Patches], Array] | None = None
    ) -> MapPatches:
        """All the patches, or only those at a tile's side or at a border that `matter` picks."""

        def survey(window: Window, values: Array) -> tuple[Patches, Array, Array, list[Array]]:
            tile = TilePatches.of(values, tiled.pixel_hectares(window))
            patches, is_kept = tile.patches, tile.is_cut | (matter is None)
            borders = patches.borders[:, matter(patches) if matter else slice(0)]
            is_kept[borders[:2]] = True
            kept, places = np.flatnonzero(is_kept), np.cumsum(is_kept, dtype=np.int32) - 1
            firsts = np.unique(tile.ids.ravel()[tile.starts], return_index=True)[1]
            rows, cols = np.divmod(tile.starts[firsts[kept]], window.width)
            borders = np.vstack([places[borders[:2]], borders[2]])
            own = Patches(patches.classes[kept], patches.hectares[kept], borders)
            corners = position_keys(window.row + rows, window.col + cols)
            return own, kept, corners, [places[side] for side in tile.sides]

        found, corners, borders, pieces, count = [], [], [], {}, 0
        above: dict[int, Array] = {}
        to_the_left: dict[int, Array] = {}
        surveys = tiled.each(survey, progress)
        for (own, kept, keys, sides), window in zip(surveys, tiled.tiles):
            top, left, bottom, right = (side + count for side in sides)
            borders.append(own.borders + np.array([[count], [count], [0]], np.int32))
            for near, far in ((top, above.get(window.col)), (left, to_the_left.get(window.row))):
                if far is not None:
                    borders.append(np.array([near, far, np.ones_like(near)]))
            above[window.col], to_the_left[window.row] = bottom, right
            pieces[window] = (kept, slice(count, count := count + len(own)))
            found.append((own.classes, own.hectares))
            corners.append(keys)
        classes, hectares = map(np.hstack, zip(*found))
        patches, owners = Patches(classes, hectares, np.hstack(borders)).merged()
        return cls(patches, owners, np.hstack(corners), pieces)
