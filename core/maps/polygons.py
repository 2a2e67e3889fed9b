"""A map's patches as polygons, with their areas on the ground."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from osgeo import gdal, ogr

from ..arrays import position_keys
from ..errors import gdal_failures
from ..grid import Grid
from ..progress import Progress
from .patches import MapPatches
from .tiled_map import EMPTY, TiledMap

ROWS_BETWEEN_CHECKS = 256


class Polygon(NamedTuple):
    """One patch: its class's index in the legend, its area, and its outline."""

    value: int
    hectares: float
    wkb: bytes


def polygons_of(tiled: TiledMap, progress: Progress) -> Iterator[Polygon]:
    """Valid polygons that cover the classified pixels, with no gap or overlap."""
    found = MapPatches.of(tiled, progress.part(0, 0.1))
    order = found.corners.argsort()
    corners, owners = found.corners[order], found.owners[order]
    store = _traced(tiled, progress.part(0.1, 0.6))
    layer, writing = store.GetLayer(0), progress.part(0.6, 1)
    count = layer.GetFeatureCount()
    for done, record in enumerate(layer):
        if done % 1000 == 0:
            writing.reach(done / count)
        outline = record.GetGeometryRef()
        patch = owners[corners.searchsorted(_corner(outline, tiled.grid))]
        if (value := int(found.patches.classes[patch])) != EMPTY:
            yield Polygon(value, float(found.patches.hectares[patch]), _valid_wkb(outline))


def _traced(tiled: TiledMap, progress: Progress) -> ogr.DataSource:
    """GDAL's polygons, traced on a compressed copy of the map."""
    driver = ogr.GetDriverByName("MEM") or ogr.GetDriverByName("Memory")
    path, grid, store = f"/vsimem/{uuid.uuid4().hex}.tif", tiled.grid, driver.CreateDataSource("")
    options = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "BIGTIFF=IF_SAFER"]
    layer, tracing = store.CreateLayer("patches", geom_type=ogr.wkbPolygon), progress.part(0.1, 1)

    def report(share: float, *_: object) -> bool:
        if round(share * 10 * grid.height) % ROWS_BETWEEN_CHECKS < 10:
            band.FlushCache()
            tracing.show(tracing.start + share * (tracing.end - tracing.start))
        return not tracing.cancelled()

    try:
        with gdal_failures("The map's polygons cannot be traced."):
            dataset = gdal.GetDriverByName("GTiff").Create(
                path, grid.width, grid.height, 1, gdal.GDT_UInt16, options
            )
            band = grid.place(dataset).GetRasterBand(1)
            for window, values in tiled.each(lambda *tile: tile, progress.part(0, 0.1)):
                band.WriteArray(values, window.col, window.row)
                band.FlushCache()
            gdal.Polygonize(band, None, layer, -1, callback=report)
    finally:
        gdal.Unlink(path)
        progress.check()  # or a cancel would be told as GDAL's failure
    return store


def _corner(outline: ogr.Geometry, grid: Grid) -> int:
    """The position key of a polygon's first pixel."""
    cols, rows = np.rint(grid.to_pixels(*np.array(outline.GetGeometryRef(0).GetPoints()).T))
    return position_keys(rows, cols.astype(np.int64)).min()


def _valid_wkb(outline: ogr.Geometry) -> bytes:
    """Some versions of GDAL let a ring touch itself at a pixel's corner."""
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    is_valid = outline.IsValid()
    gdal.PopErrorHandler()
    return bytes((outline if is_valid else outline.MakeValid()).ExportToWkb())
