"""Class areas for each district, from the one sample of the whole map."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from osgeo import gdal, ogr

from ..arrays import Array
from ..grid import Grid, Window
from ..labels import NOTHING, Labels, Shapes, burn, label_text
from ..progress import Progress
from ..wording import quoted
from .class_map import ClassMap
from .estimates import WeightedPoints
from .picture import NO_CLASS

FEWEST_POINTS = 20
MOST_UNMEASURED = 0.25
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
        self, map_classes: Array, heads: Array, points: WeightedPoints | None
    ) -> list[ZoneAreas]:
        """Each zone's areas. `map_classes` places the map's classes among those of the points, and
        `heads` has the class that heads the stratum of each of those.
        """
        found = []
        for at, (name, own, members) in enumerate(zip(self.names, self.hectares, self.members)):
            mapped = np.bincount(map_classes[own > 0], own[own > 0], len(heads)).astype(float)
            hectares, caveat = None, "Pixel counts only: the reference is no sample of the map."
            if not mapped.any():
                caveat = "Not on the map."
            elif points and not points.unseen:
                members = members[points.mapped[members] >= 0]
                hectares, caveat = _estimated(points, members, mapped, heads)
            if hectares is None:
                hectares = np.outer(mapped, [1, np.nan, np.nan, np.nan])
            figures = (len(members), mapped, hectares, caveat, self.unmapped[at])
            found.append(ZoneAreas(name, *figures, self.wkbs[at]))
        return found


def _estimated(
    points: WeightedPoints, members: Array, mapped: Array, heads: Array
) -> tuple[Array | None, str]:
    """A zone's estimates, or why it has none. Its strata's areas are known, and set the weights.

    A stratum with no point is taken as mapped, and the intervals allow for anything there.
    """
    too_few = "Too few points for an estimate: {}. These are pixel counts."
    if len(members) < FEWEST_POINTS:
        return None, too_few.format(f"{len(members)}, and {FEWEST_POINTS} are needed")
    classes, weights = points.mapped[members], points.weights[members]
    strata, sizes = heads[classes], np.bincount(heads, mapped, len(heads))
    counts = np.bincount(strata, minlength=len(heads))
    # One point has no variance, so such strata share one. The only such point is of no use.
    is_lone = counts == 1
    is_measured = counts > (1 if np.count_nonzero(is_lone) == 1 else 0)
    unmeasured = mapped * ~is_measured[heads]
    if (share := (rest := unmeasured.sum()) / mapped.sum()) > MOST_UNMEASURED:
        return None, too_few.format(f"hardly any lie on classes that are {share:.0%} of the zone")
    weights = weights / np.bincount(strata, weights)[strata] * sizes[strata]
    used, strata = is_measured[strata], np.where(is_lone[strata], len(heads), strata)
    table = (classes[used], points.reference[members][used], strata[used], weights[used])
    own = WeightedPoints(*table, mapped.sum() - rest, rest)
    return own.estimates(len(mapped)).hectares + np.outer(unmeasured, [1, 0, 0, 0]), ""


def _nudged(grid: Grid) -> Grid:
    x, y = gdal.ApplyGeoTransform(grid.transform, *NUDGE)
    return replace(grid, transform=(x, *grid.transform[1:3], y, *grid.transform[4:]))


def _within(window: Window, rows: Array, cols: Array) -> Array:
    return (
        (window.row <= rows) & (rows < window.bottom) & (window.col <= cols) & (cols < window.right)
    )


def _unmapped_share(wkbs: list[bytes], pixels: float, grid: Grid) -> float:
    """The share of a zone that lacks a class, or 0 if rounding to pixels could explain it."""

    def share(area: float) -> float:
        size = area / abs(np.linalg.det(np.reshape(grid.transform, (2, 3))[:, 1:]))
        return 1 - pixels / size if size - pixels > NOTABLE_SHARE * size + 2 * np.sqrt(size) else 0

    parts = ogr.Geometry(ogr.wkbMultiPolygon)
    for part in map(ogr.CreateGeometryFromWkb, wkbs):
        if part.GetGeometryName() == "POLYGON":
            parts.AddGeometry(part)
    # Parts may overlap. Their union is slow, and so is left until it matters.
    return share(parts.GetArea()) and share(parts.UnionCascaded().GetArea())
