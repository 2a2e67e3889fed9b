"""Class maps as other tools write them, and independent measures of them."""

import numpy as np
from osgeo import gdal
from scipy import ndimage

from neural_landcover.core.grid import Grid
from tests.files import wkt_of


def patchy(shape, classes, seed=0, grain=6.0, noise=0.0):
    """Class indices in patches, of which a share `noise` is then set at random."""
    rng = np.random.default_rng(seed)
    fields = ndimage.gaussian_filter(rng.normal(size=(classes, *shape)), (0, grain, grain))
    return noisy(fields.argmax(axis=0), classes, noise, rng)


def noisy(indices, classes, share, rng):
    wrong = rng.random(indices.shape) < share
    return np.where(wrong, rng.integers(classes, size=indices.shape), indices).astype(np.uint8)


def naming(names):
    """An `edit` for write_raster that names the codes in an attribute table."""

    def edit(dataset):
        table = gdal.RasterAttributeTable()
        table.CreateColumn("Value", gdal.GFT_Integer, gdal.GFU_MinMax)
        table.CreateColumn("Cover", gdal.GFT_String, gdal.GFU_Name)
        for row, (code, name) in enumerate(names.items()):
            table.SetValueAsInt(row, 0, int(code))
            table.SetValueAsString(row, 1, name)
        dataset.GetRasterBand(1).SetDefaultRAT(table)

    return edit


def named_map(farm, indices, names, grid=None, codes=None, dtype=np.uint8):
    """A map file of class indices, in which -1 is nodata."""
    codes = list(codes or range(1, len(names) + 1))
    values = np.array([*codes, 0], dtype)[indices]
    grid = grid or Grid(*indices.shape[::-1], (5e5, 10, 0, 5e6, 0, -10), wkt_of(32633))
    return farm.raster(values, grid, nodata=0, edit=naming(dict(zip(codes, names))))


def degree_grid(height, width, step):
    return Grid(width, height, (10, step, 0, 70, 0, -step), wkt_of(4326))


def degree_hectares(grid):
    """Each pixel's area on WGS 84, by the closed formula for a zone of an ellipsoid."""
    sines = np.sin(np.radians(grid.transform[3] + grid.transform[5] * np.arange(grid.height + 1)))
    e, minor = 0.0818191908426, 6356752.314245
    zones = minor**2 / 2 * (sines / (1 - (e * sines) ** 2) + np.arctanh(e * sines) / e)
    return -np.diff(zones)[:, None] * np.radians(grid.transform[1]) / 1e4 * np.ones(grid.width)


def patch_areas(codes, hectares=0.01):
    """The area of the patch that each pixel is in."""
    areas, hectares = np.zeros(codes.shape), np.broadcast_to(hectares, codes.shape)
    for code in np.unique(codes):
        ids = ndimage.label(codes == code)[0]
        areas[ids > 0] = np.bincount(ids.ravel(), hectares.ravel())[ids[ids > 0]]
    return areas
