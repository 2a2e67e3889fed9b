"""A layer's single polygons and points, placed on a grid and burnt window by window."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from osgeo import gdal, gdal_array, ogr
from scipy.spatial import cKDTree

from ..arrays import Array
from ..errors import UserError, gdal_failures
from ..grid import Grid, Window
from ..wording import skipped
from .encoding import UNLABELLED
from .layer import Labels
from .parts import measured_parts, wrapping
from .trimming import trimmed

NOTHING = -1


@dataclass(frozen=True)
class Shapes:
    """A layer's single polygons, lines and points on a grid.

    They are in order of class and position, so that the order of the features cannot matter.
    Each has the index of its record, its class, its `boxes` row (top, left, bottom, right,
    within the grid), its area in pixels, and its WKB, which is empty for a point.
    """

    grid: Grid
    labels: Labels
    records: Array
    classes: Array
    boxes: Array
    areas: Array
    wkbs: list[bytes]
    notes: list[str]

    @classmethod
    def place(cls, labels: Labels, classes: Array, grid: Grid, raster_title: str) -> Shapes:
        """The shapes of the records that have one of the `classes`. A layer off the grid is
        refused.
        """
        rows, wkbs, empty = [], [], []
        labelled = np.flatnonzero(classes != UNLABELLED).tolist()
        wrap = wrapping(grid)
        with gdal_failures(f"A geometry of '{labels.title}' is damaged.", "Run 'Fix geometries'."):
            for index in labelled:
                record = labels.records[index]
                parts = measured_parts(record.wkb, wrap) if record.wkb else []
                if not parts and record.wkb is not None:
                    empty.append(record.id)
                for wkb, *measures in parts:
                    rows.append((index, *measures))
                    wkbs.append(wkb)
        if len(empty) == len(labelled):
            raise UserError(
                f"Layer '{labels.title}' has no geometries. Draw some, or check its selection and "
                "filter. For a CSV file, add it as a delimited text layer with its X and Y fields."
            )
        table = np.array(rows, float).reshape(-1, 6)
        owners = table[:, 0].astype(np.int64)
        boxes = _pixel_boxes(table[:, 2:], grid)
        box_areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
        pixel_area = abs(np.linalg.det(np.reshape(grid.transform, (2, 3))[:, 1:]))
        areas = np.minimum(table[:, 1] / pixel_area, box_areas)
        order = np.lexsort((areas.round(3), *boxes.T[::-1], classes[owners]))
        order = order[box_areas[order] > 0]
        if not len(order):
            raise UserError(
                f"Layer '{labels.title}' does not overlap raster '{raster_title}'. The layer "
                f"covers {labels.extent}, and the raster covers {grid.describe()}. Check that "
                "each has the right CRS."
            )
        off = {labels.records[index].id for index in set(labelled) - set(owners[order].tolist())}
        notes = skipped(labels.title, empty, "no geometry")
        notes += skipped(labels.title, off - set(empty), "off the raster")
        if not labels.has_crs:
            notes.append(f"'{labels.title}' has no CRS: coordinates are taken as they are.")
        owners, kept = owners[order], [wkbs[index] for index in order.tolist()]
        return cls(grid, labels, owners, classes[owners], boxes[order], areas[order], kept, notes)

    @property
    def is_point(self) -> Array:
        """Which shapes are points."""
        return np.array([not wkb for wkb in self.wkbs])

    def ids(self, shapes: Array, apart_from: Array | None = None) -> set[int]:
        """The ids of the features that have any of the `shapes`, and none `apart_from`."""
        records = np.unique(self.records[shapes])
        if apart_from is not None and len(records):
            records = np.setdiff1d(records, self.records[apart_from])
        return {self.labels.records[record].id for record in records.tolist()}

    def box(self, shapes: Sequence[int] | Array) -> Window:
        """The window around some shapes."""
        boxes = self.boxes[shapes]
        return Window.around(boxes[:, ::2] - [0, 1], boxes[:, 1::2] - [0, 1])

    def by_cell(self, height: int, width: int) -> dict[Window, list[int]]:
        """The polygons that may reach into each cell of a coarser grid."""
        cells: dict[tuple[int, int], list[int]] = {}
        for shape in np.flatnonzero(~self.is_point).tolist():
            for cell in self._cells(shape, height, width):
                cells.setdefault(cell, []).append(shape)
        return {
            Window(row * height, col * width, height, width).overlap(self.grid.whole): members
            for (row, col), members in sorted(cells.items())
        }

    def crowded(self, shapes: Sequence[int]) -> list[int]:
        """Those of some shapes whose boxes may overlap that of another."""
        boxes = self.boxes[shapes]
        centres, sides = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
        nearest = cKDTree(centres).query(centres, k=2, p=np.inf)[0][:, 1]
        return np.compress(nearest <= sides.max(), shapes).tolist()

    def burn(self, shapes: Sequence[int], window: Window) -> Array:
        """The last of the shapes that covers each pixel's centre, or NOTHING."""
        return burn([self.wkbs[shape] for shape in shapes], shapes, self.grid.part(window))

    def pixels_under(self, shapes: Array) -> Array:
        """Each point's row and column, or those of a spot in a polygon, maybe off the grid."""
        places = self.boxes[shapes, :2]
        for at in np.flatnonzero(~self.is_point[shapes]):
            spot = ogr.CreateGeometryFromWkb(self.wkbs[shapes[at]]).PointOnSurface()
            places[at, ::-1] = np.floor(self.grid.to_pixels(spot.GetX(), spot.GetY()))
        return places

    def _cells(self, shape: int, height: int, width: int) -> Iterator[tuple[int, int]]:
        top, left, bottom, right = self.boxes[shape].tolist()
        rows = range(top // height, (bottom - 1) // height + 1)
        cols = range(left // width, (right - 1) // width + 1)
        if len(rows) * len(cols) <= 4:
            return ((row, col) for row in rows for col in cols)
        # A river's box spans many cells that the river never enters.
        x, a, b, y, d, e = self.grid.part(Window(rows[0] * height, cols[0] * width, 1, 1)).transform
        coarse = Grid(
            len(cols), len(rows), (x, a * width, b * height, y, d * width, e * height), ""
        )
        touched = burn([self.wkbs[shape]], [0], coarse, "ALL_TOUCHED=TRUE") == 0
        return ((rows[row], cols[col]) for row, col in np.argwhere(touched))


def burn(wkbs: Sequence[bytes], values: Sequence[int], grid: Grid, *options: str) -> Array:
    """An array on the grid, with the value of the last geometry over each pixel, or NOTHING."""
    pixels = np.full(grid.whole.shape, NOTHING, np.int32)
    with gdal_failures("The polygons cannot be burnt onto the raster's grid."):
        # GDAL 3.11 renamed the driver.
        store = (ogr.GetDriverByName("MEM") or ogr.GetDriverByName("Memory")).CreateDataSource("")
        layer = store.CreateLayer("shapes")
        layer.CreateField(ogr.FieldDefn("value", ogr.OFTInteger))
        definition = layer.GetLayerDefn()
        for wkb, value in zip(wkbs, values):
            record = ogr.Feature(definition)
            record.SetGeometryDirectly(ogr.CreateGeometryFromWkb(trimmed(wkb, grid)))
            record.SetFieldInteger64(0, value)
            layer.CreateFeature(record)
        target = gdal_array.OpenArray(pixels)
        target.SetGeoTransform(grid.transform)
        gdal.RasterizeLayer(target, [1], layer, options=["ATTRIBUTE=value", *options])
        target.FlushCache()
    return pixels


def _pixel_boxes(envelopes: Array, grid: Grid) -> Array:
    """The boxes of pixels for rows of (west, east, south, north). Off the grid, one is empty."""
    bounded = np.nan_to_num(envelopes, nan=1e30).clip(-1e30, 1e30)
    cols, rows = grid.to_pixels(bounded[:, [0, 1, 0, 1]], bounded[:, [2, 2, 3, 3]])
    # Rounded, so that a point on a pixel's edge stays put when it has been reprojected.
    corners = np.floor(np.stack([rows, cols]).round(6))
    boxes = np.vstack([corners.min(axis=2), corners.max(axis=2) + 1]).T
    return boxes.clip(0, grid.whole.shape * 2).astype(np.int64)
