"""The part of a scene that is to be mapped."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Optional

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..grid import Window
from ..labels import NOTHING, Labels, Shapes
from ..scene import Scene, survey_places
from ..tiling import WINDOW_SIDE, Tiling

CELLS_SURVEYED, VALUES_SURVEYED = 16, 400_000

# The windows of one task, each with the mask's polygons there as WKB, or None if there is no mask.
Block = dict[Window, Optional[list[bytes]]]


@dataclass(frozen=True)
class MapArea:
    """The `extent` that the map's file covers, and any `mask` outside which it is nodata."""

    extent: Window
    mask: Shapes | None = None

    @classmethod
    def of(cls, scene: Scene, mask: Labels | None = None, bounds: Sequence[float] = ()) -> MapArea:
        """The area within some polygons and bounds. One that holds no pixel is refused.

        Args:
            scene: The scene to map.
            mask: Polygons in the scene's CRS.
            bounds: West, east, south and north in the scene's CRS. The map is cut to them.
        """
        grid, shapes = scene.grid, None
        extent = grid.window_within(*bounds) if bounds else grid.whole
        if not extent.size:
            raise UserError(
                f"The extent does not overlap '{scene.title}', which covers {grid.describe()}. "
                "Check the extent and its CRS."
            )
        if mask:
            shapes = Shapes.place(mask, np.zeros(len(mask.records), np.int64), grid, scene.title)
            if not any(cls(extent, shapes)._covered_windows()):
                within = " within the extent" * bool(bounds)
                raise UserError(
                    f"Mask '{mask.title}' covers no pixel of '{scene.title}'{within}. "
                    "Draw it larger."
                )
        return cls(extent, shapes)

    @property
    def box(self) -> Window:
        """The window around all that is mapped."""
        return (
            self.mask.box(np.arange(len(self.mask.wkbs))).overlap(self.extent)
            if self.mask
            else self.extent
        )

    def blocks(self, tiling: Tiling) -> list[Block]:
        """The work, row by row."""
        if not self.mask:
            return [
                dict.fromkeys(windows) for windows in replace(tiling, whole=self.extent).blocks()
            ]
        blocks: dict[tuple[int, int], Block] = {}
        for window, members in self._cells(*tiling.window):
            place = (window.row // tiling.block[0], window.col // tiling.block[1])
            blocks.setdefault(place, {})[window] = [self.mask.wkbs[shape] for shape in members]
        return [blocks[place] for place in sorted(blocks)]

    def survey_places(self, bands: int) -> Array:
        """The (rows, cols) of some pixels from all over it."""
        if not self.mask:
            return survey_places(self.extent, bands, quick=True)
        found = list(islice(self._covered_windows(), CELLS_SURVEYED))
        step = sum(np.count_nonzero(inside) for _, inside in found) * bands // VALUES_SURVEYED | 1
        places = (
            np.divmod(np.flatnonzero(inside)[::step], window.width) for window, inside in found
        )
        return np.hstack([np.add(own, [[w.row], [w.col]]) for own, (w, _) in zip(places, found)])

    def _cells(self, height: int, width: int) -> list[tuple[Window, list[int]]]:
        cells = self.mask.by_cell(height, width) if self.mask else {}
        return [
            (part, members)
            for cell, members in cells.items()
            if (part := cell.overlap(self.extent)).size
        ]

    def _covered_windows(self) -> Iterator[tuple[Window, Array]]:
        """The windows that the mask reaches into, in random order, each with its pixels inside."""
        cells = self._cells(WINDOW_SIDE, WINDOW_SIDE)
        for at in np.random.default_rng(0).permutation(len(cells)):
            window, members = cells[at]
            if self.mask and (inside := self.mask.burn(members, window) != NOTHING).any():
                yield window, inside
