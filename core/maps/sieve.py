"""Joins the patches under a minimum area to their neighbours.

GDAL's sieve cannot do this: it counts pixels, whose size varies in degrees, and it leaves a small
patch that has only small or masked neighbours.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..grid import Window
from ..progress import Progress
from .patches import MapPatches, Patches, TilePatches
from .tiled_map import EMPTY, VALUES, TiledMap

# A patch of just the minimum stays, however its pixels' areas were summed.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Sieve:
    """A minimum area, and the classes that are `spared` from it.

    On a change map, `homes` gives each class the unchanged class with the same start. A patch then
    joins only classes that have the same home as its own, and becomes that home if it touches none.
    """

    min_hectares: float
    spared: Array
    homes: Array | None = None

    def apply(self, tiled: TiledMap, progress: Progress) -> TiledMap:
        """The sieved map. Most patches are settled within their tile, so that few are held."""
        if not self.min_hectares:
            return tiled

        def within_tile(window: Window, values: Array) -> Array:
            tile = TilePatches.of(values, tiled.pixel_hectares(window))
            return self._absorb(tile.patches, tile.is_cut, progress)[tile.ids]

        sieved = tiled.changed(within_tile, progress.part(0, 0.6))
        rest = MapPatches.of(sieved, progress.part(0.6, 0.8), self._could_go)
        settled = self._absorb(rest.patches, np.zeros(len(rest.patches), bool), progress)

        def across_tiles(window: Window, values: Array) -> Array:
            tile = TilePatches.of(values, tiled.pixel_hectares(window))
            within, among_all = rest.pieces[window]
            tile.patches.classes[within] = settled[rest.owners[among_all]]
            return tile.patches.classes[tile.ids]

        return sieved.changed(across_tiles, progress.part(0.8, 1))

    def _absorb(self, patches: Patches, is_cut: Array, progress: Progress) -> Array:
        """Each patch's final class. The smallest go first, so a patch may grow large enough to
        stay. In each round, all go that have no smaller one beside them. A cut patch waits.
        """
        owners, rng = np.arange(len(patches)), np.random.default_rng(0)
        while True:
            progress.check()
            patches = patches.with_borders(self._could_go(patches))
            is_small, classes = self._is_small(patches), patches.classes.copy()
            own, other, length = np.hstack([patches.borders, patches.borders[[1, 0, 2]]])
            size = patches.hectares * (1 + ROUNDING * rng.random(len(patches)))  # with no ties
            goes = is_small & ~is_cut
            goes[own[is_small[other] & (size[other] < size[own])]] = False
            own, other, length = (each[goes[own]] for each in (own, other, length))
            if not len(own):
                if self.homes is not None:
                    classes[goes] = self.homes[classes[goes]]
                return classes[owners]
            # The longest border wins, but a spared class grows only where there is no other.
            order = np.lexsort((size[other], length, ~self._is_spared(patches)[other], own))
            best = order[np.diff(own[order], append=-1) != 0]
            classes[own[best]] = classes[other[best]]
            patches, into = replace(patches, classes=classes).merged()
            owners, is_cut = into[owners], np.bincount(into, is_cut) > 0

    def _is_spared(self, patches: Patches) -> Array:
        table = np.zeros(VALUES, bool)
        table[self.spared] = table[EMPTY] = True
        return table[patches.classes]

    def _is_small(self, patches: Patches) -> Array:
        return (patches.hectares < self.min_hectares * (1 - ROUNDING)) & ~self._is_spared(patches)

    def _could_go(self, patches: Patches) -> Array:
        """Which borders a small patch could cross."""
        ends = patches.classes[patches.borders[:2]]
        is_open = (ends != EMPTY).all(axis=0)
        if self.homes is not None:
            is_open &= np.equal(*self.homes.take(ends, mode="clip"))
        return is_open & self._is_small(patches)[patches.borders[:2]].any(axis=0)
