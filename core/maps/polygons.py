"""A map's patches as polygons, with their areas on the ground."""

from __future__ import annotations

import shutil
import tempfile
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
    folder, store = tempfile.mkdtemp(), None
    try:
        store = _traced(tiled, folder, progress.part(0.1, 0.6))
        count, writing = store.GetLayer(0).GetFeatureCount(), progress.part(0.6, 1)
        for done, record in enumerate(store.GetLayer(0)):
            if done % 1000 == 0:
                writing.reach(done / count)
            outline = record.GetGeometryRef()
            patch = owners[corners.searchsorted(_corner(outline, tiled.grid))]
            if (value := int(found.patches.classes[patch])) != EMPTY:
                yield Polygon(value, float(found.patches.hectares[patch]), _valid_wkb(outline))
    finally:
        del store  # which closes its file
        shutil.rmtree(folder, ignore_errors=True)


def _traced(tiled: TiledMap, folder: str, progress: Progress) -> ogr.DataSource:
    """GDAL's polygons of a copy of the map. Both go in files, since they can outgrow the memory."""
    grid, tracing = tiled.grid, progress.part(0.1, 1)
    options = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "BIGTIFF=IF_SAFER"]

    def report(share: float, *_: object) -> bool:
        band.FlushCache()  # or GDAL would cache the whole map
        tracing.show(tracing.start + share * (tracing.end - tracing.start))
        return not tracing.cancelled()

    try:
        with gdal_failures("The polygons cannot be traced.", "Check the temporary folder's room."):
            dataset = gdal.GetDriverByName("GTiff").Create(
                f"{folder}/map.tif", grid.width, grid.height, 1, gdal.GDT_UInt16, options
            )
            band = grid.place(dataset).GetRasterBand(1)
            for window, values in tiled.each(lambda *tile: tile, progress.part(0, 0.1)):
                band.WriteArray(values, window.col, window.row)
                band.FlushCache()
            store = ogr.GetDriverByName("GPKG").CreateDataSource(f"{folder}/patches.gpkg")
            layer = store.CreateLayer("patches", None, ogr.wkbPolygon, ["SPATIAL_INDEX=NO"])
            store.StartTransaction()
            gdal.Polygonize(band, None, layer, -1, callback=report)
            store.CommitTransaction()
    finally:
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
