"""Class areas for each district, from the one sample of the whole map."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from osgeo import gdal, ogr

from ..arrays import Array
from ..grid import Grid, Window
from ..labels import NOTHING, Labels, Shapes, burn, label_text
from ..progress import Progress
from ..wording import counted, quoted
from .class_map import ClassMap
from .estimates import WeightedPoints
from .picture import NO_CLASS

FEWEST_POINTS = 20
FEWEST_IN_A_CLASS = 3
# In pixels. GDAL gives a centre that lies on a shared edge to both polygons.
NUDGE = (1e-5, 1.7e-5)
NOTABLE_SHARE = 0.02


@dataclass(frozen=True)
class ZoneAreas:
    """One zone's areas. `hectares` is (classes, 4), as in Estimates.

    Where `caveat` says why there is no estimate, it has the pixel counts and NaN. `unmapped` is
    the share of the zone that has no class, where that is notable.
    """

    name: str
    points: int
    mapped_hectares: Array
    hectares: Array
    caveat: str
    unmapped: float
    wkbs: list[bytes]


@dataclass(frozen=True)
class Zones:
    """Zones on a map. Features of one name are one zone, and zones may overlap.

    `hectares` is (zones, the map's classes). `members` has the indices of each zone's points.
    """

    names: list[str]
    wkbs: list[list[bytes]]
    hectares: Array
    members: list[Array]
    unmapped: list[float]
    notes: list[str]

    @classmethod
    def survey(
        cls, layer: Labels, class_map: ClassMap, rows: Array, cols: Array, progress: Progress
    ) -> Zones:
        """The zones of a layer, and which of some pixels lie in each."""
        raster, count = class_map.raster, len(class_map.legend)
        given = [label_text(record.label) or f"Feature {record.id}" for record in layer.records]
        index = {name: at for at, name in enumerate(dict.fromkeys(given))}
        zone_of = np.array([index[name] for name in given])
        shapes = Shapes.place(layer, zone_of, raster.grid, raster.title)
        cells, grid = shapes.by_cell(*class_map.tiling.window), _nudged(raster.grid)

        def survey_block(block: list[Window]) -> list[tuple[int, Array, Array, int]]:
            dataset, found = raster.source.open(), []
            for window in block:
                classes, own = class_map.classes(dataset, window), np.array(cells[window])
                areas = np.broadcast_to(class_map.pixel_size.hectares(window), window.shape)
                near = np.flatnonzero(_within(window, rows, cols))
                for zone in np.unique(shapes.classes[own]).tolist():
                    progress.check()
                    parts = own[shapes.classes[own] == zone]
                    if not (box := shapes.box(parts).overlap(window)).size:
                        continue
                    wkbs, place = [shapes.wkbs[part] for part in parts], box.slices_in(window)
                    inside = np.zeros(window.shape, bool)
                    inside[place] = mask = burn(wkbs, [0] * len(wkbs), grid.part(box)) != NOTHING
                    mapped = classes[place][mask]
                    hectares = np.bincount(mapped, areas[place][mask], NO_CLASS)[:count]
                    points = near[inside[rows[near] - window.row, cols[near] - window.col]]
                    found.append((zone, hectares, points, int((mapped != NO_CLASS).sum())))
            return found

        hectares, pixels = np.zeros((len(index), count)), np.zeros(len(index))
        members = [np.empty(0, np.int64)] * len(index)
        blocks = ([each for each in block if each in cells] for block in class_map.tiling.blocks())
        for found in class_map.tiling.workers.run(survey_block, [*filter(None, blocks)], progress):
            for zone, areas, points, classified in found:
                hectares[zone] += areas
                pixels[zone] += classified
                members[zone] = np.append(members[zone], points)
        wkbs: list[list[bytes]] = [[] for _ in index]
        for zone, wkb in zip(shapes.classes, shapes.wkbs):
            wkbs[zone] += [wkb] if wkb else []
        unmapped = [_unmapped_share(own, size, grid) for own, size in zip(wkbs, pixels)]
        partial = [name for name, share in zip(index, unmapped) if share]
        note = (
            f"Part of {quoted(partial)} in '{layer.title}' is off the map or has no class, so the "
            "classes there add up to less than the zone."
        )
        notes = shapes.notes + [note] * bool(partial)
        return cls(list(index), wkbs, hectares, members, unmapped, notes)

    def areas(
        self, map_classes: Array, classes: int, points: WeightedPoints | None
    ) -> list[ZoneAreas]:
        """Each zone's areas of so many `classes`. `map_classes` places the map's among them."""
        found = []
        for at, (name, own, members) in enumerate(zip(self.names, self.hectares, self.members)):
            mapped = np.bincount(map_classes[own > 0], own[own > 0], classes).astype(float)
            hectares, count = np.outer(mapped, [1, np.nan, np.nan, np.nan]), 0
            if not mapped.any():
                caveat = "Not on the map."
            elif not points or points.unseen:
                caveat = "Pixel counts only: the reference is no random sample of the map."
            elif (count := len(members := members[points.mapped[members] >= 0])) < FEWEST_POINTS:
                caveat = (
                    f"Too few points for an estimate: {counted(count, 'point')}, and "
                    f"{FEWEST_POINTS} are needed. These are pixel counts."
                )
            else:
                hectares, caveat = _estimated(points, members, mapped), ""
            found.append(
                ZoneAreas(name, count, mapped, hectares, caveat, self.unmapped[at], self.wkbs[at])
            )
        return found


def _estimated(points: WeightedPoints, members: Array, mapped: Array) -> Array:
    """A zone's mapped classes are known, so they are its strata. Those with few points share one.
    If even that has under two, it is taken as mapped, and the intervals allow for anything there.
    """
    classes, weights = points.mapped[members], points.weights[members]
    is_scarce = np.bincount(classes, minlength=len(mapped)) < FEWEST_IN_A_CLASS
    stratum_of = np.where(is_scarce, len(mapped), np.arange(len(mapped)))
    strata, sizes = stratum_of[classes], np.bincount(stratum_of, mapped)
    unmeasured = mapped * is_scarce * (np.count_nonzero(is_scarce[classes]) < 2)
    weights = weights / np.bincount(strata, weights)[strata] * sizes[strata]
    used = unmeasured[classes] == 0
    reference, rest = points.reference[members], unmeasured.sum()
    own = WeightedPoints(
        classes[used], reference[used], strata[used], weights[used], mapped.sum() - rest, rest
    )
    return own.estimates(len(mapped)).hectares + np.outer(unmeasured, [1, 0, 0, 0])


def _nudged(grid: Grid) -> Grid:
    x, y = gdal.ApplyGeoTransform(grid.transform, *NUDGE)
    return replace(grid, transform=(x, *grid.transform[1:3], y, *grid.transform[4:]))


def _within(window: Window, rows: Array, cols: Array) -> Array:
    return (
        (window.row <= rows) & (rows < window.bottom) & (window.col <= cols) & (cols < window.right)
    )


def _unmapped_share(wkbs: list[bytes], pixels: float, grid: Grid) -> float:
    """The share of a zone that lacks a class, or 0 if rounding to pixels could explain it."""
    area = sum(ogr.CreateGeometryFromWkb(wkb).GetArea() for wkb in wkbs)
    size = area / abs(np.linalg.det(np.reshape(grid.transform, (2, 3))[:, 1:]))
    return 1 - pixels / size if size - pixels > NOTABLE_SHARE * size + 2 * np.sqrt(size) else 0
