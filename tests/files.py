"""Writes and reads the small rasters and vectors that tests and benchmarks use."""

import numpy as np
from osgeo import gdal, gdal_array, ogr, osr

from neural_landcover.core.grid import Grid
from neural_landcover.core.labels import LabelRecord, Labels

FIELD_TYPES = {int: ogr.OFTInteger64, float: ogr.OFTReal, str: ogr.OFTString}
DRIVERS = {".gpkg": "GPKG", ".shp": "ESRI Shapefile", ".geojson": "GeoJSON"}


def wkt_of(epsg):
    reference = osr.SpatialReference()
    reference.ImportFromEPSG(epsg)
    return reference.ExportToWkt()


def utm_grid(width, height, pixel=10.0):
    return Grid(width, height, (500_000.0, pixel, 0.0, 5_000_000.0, 0.0, -pixel), wkt_of(32633))


def write_raster(path, values, grid=None, nodata=None, names=(), options=(), edit=None):
    """`edit` may change the open dataset before it is closed."""
    values = values.reshape(-1, *values.shape[-2:])
    count, height, width = values.shape
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype)
    dataset = gdal.GetDriverByName("GTiff").Create(
        str(path), width, height, count, kind, list(options)
    )
    (grid or utm_grid(width, height)).place(dataset)
    for index, layer in enumerate(values):
        band = dataset.GetRasterBand(index + 1)
        band.WriteArray(layer)
        if nodata is not None:
            band.SetNoDataValue(nodata)
        if names:
            band.SetDescription(names[index])
    if edit:
        edit(dataset)
    dataset.FlushCache()
    return path


def read_raster(path):
    return gdal.Open(str(path)).ReadAsArray()


def read_names(path):
    """A class map as names from its attribute table, with "" for nodata."""
    dataset = gdal.Open(str(path))
    table = dataset.GetRasterBand(1).GetDefaultRAT()
    rows = range(table.GetRowCount())
    columns = [table.GetNameOfCol(at) for at in range(table.GetColumnCount())]
    value, name = columns.index("Value"), table.GetColOfUsage(gdal.GFU_Name)
    names = {table.GetValueAsInt(row, value): table.GetValueAsString(row, name) for row in rows}
    return np.vectorize(lambda code: names.get(code, ""), [object])(dataset.ReadAsArray())


def write_vector(path, rows, crs, layer_name="labels"):
    """Rows are (WKT or None, {field: value}). A GeoPackage that exists gets one more layer."""
    driver = ogr.GetDriverByName(DRIVERS[path.suffix])
    store = ogr.Open(str(path), 1) if path.exists() else driver.CreateDataSource(str(path))
    reference = osr.SpatialReference(crs) if crs else None
    shapes = [ogr.CreateGeometryFromWkt(wkt) if wkt else None for wkt, _ in rows]
    kinds = {shape.GetGeometryType() for shape in shapes if shape}
    layer = store.CreateLayer(
        layer_name, reference, kinds.pop() if len(kinds) == 1 else ogr.wkbUnknown
    )
    for name in rows[0][1]:
        kind = next((type(row[name]) for _, row in rows if row[name] is not None), str)
        layer.CreateField(ogr.FieldDefn(name, FIELD_TYPES[kind]))
    layer.StartTransaction()
    for shape, (_, values) in zip(shapes, rows):
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometry(shape)
        for name, value in values.items():
            feature[name] = value
        layer.CreateFeature(feature)
    layer.CommitTransaction()
    return path


def read_vector(path):
    store = ogr.Open(str(path))
    return [
        (each.geometry().ExportToIsoWkt() if each.geometry() else None, each.items())
        for each in store.GetLayer()
    ]


def labels_of(rows):
    """Labels in memory, from rows of (WKT, class)."""
    features = [
        LabelRecord(at, bytes(ogr.CreateGeometryFromWkt(wkt).ExportToWkb()), label)
        for at, (wkt, label) in enumerate(rows)
    ]
    return Labels("labels", "class", features, "")


def polygon(grid, *corners):
    """From (row, col) corners."""
    ring = ", ".join(
        "{!r} {!r}".format(*grid.to_map(col, row)) for row, col in [*corners, corners[0]]
    )
    return f"POLYGON (({ring}))"


def box(grid, row, col, height, width):
    bottom, right = row + height, col + width
    return polygon(grid, (row, col), (row, right), (bottom, right), (bottom, col))


def point(grid, row, col):
    return "POINT ({!r} {!r})".format(*grid.to_map(col + 0.5, row + 0.5))
