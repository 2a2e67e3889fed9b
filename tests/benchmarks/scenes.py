"""The real scenes as arrays, and large rasters made from them."""

from pathlib import Path

import numpy as np
from osgeo import gdal

from tests.qgis_session import DATA, NO_DATA, REPOSITORY

WORK = REPOSITORY / "build" / "benchmarks"
GEWATA = DATA / "gewata-landsat7"


def prepare():
    if not DATA.is_dir():
        raise SystemExit(f"Skipped: {NO_DATA}.")
    gdal.UseExceptions()
    WORK.mkdir(parents=True, exist_ok=True)


def read_image(path):
    """(bands, rows, cols), and which pixels are valid in all bands."""
    dataset = gdal.Open(str(path))
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    values = np.array([band.ReadAsArray() for band in bands])
    valid = np.all([band.GetMaskBand().ReadAsArray() > 0 for band in bands], axis=0)
    return values, valid & np.isfinite(values).all(axis=0)


def burn_field(folder, field, layer="labels.gpkg", where=None, image=None):
    """A field of the labels at each pixel's centre, or -1."""
    image = gdal.Open(str(image or folder / "image.tif"))
    size = (image.RasterXSize, image.RasterYSize)
    target = gdal.GetDriverByName("MEM").Create("", *size, 1, gdal.GDT_Int16)
    target.SetGeoTransform(image.GetGeoTransform())
    target.SetProjection(image.GetProjection())
    target.GetRasterBand(1).Fill(-1)
    gdal.Rasterize(target, str(folder / layer), attribute=field, where=where)
    return target.ReadAsArray()


def statlog(part):
    path = DATA / "statlog" / f"{part}.csv"
    table = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(37))
    return table[:, :-1], np.unique(table[:, -1], return_inverse=True)[1]


def mirrored(width, height, *options) -> Path:
    """Gewata mirrored out to any size, with noise of ±3 so that no pixel repeats."""
    path = WORK / f"gewata-{width}x{height}-{'-'.join(options)}.tif"
    if path.exists():
        return path
    source = gdal.Open(str(GEWATA / "image.tif"))
    values, valid = read_image(GEWATA / "image.tif")
    values[:, ~valid] = np.median(values[:, valid], axis=1)[:, None]
    rows = np.pad(np.arange(source.RasterYSize), (0, height), "symmetric")[:height]
    cols = np.pad(np.arange(source.RasterXSize), (0, width), "symmetric")[:width]
    partial, rng = path.with_suffix(".part"), np.random.default_rng(0)
    target = gdal.GetDriverByName("GTiff").Create(
        str(partial), width, height, len(values), gdal.GDT_Int16, [*options, "BIGTIFF=IF_SAFER"]
    )
    target.SetGeoTransform(source.GetGeoTransform())
    target.SetProjection(source.GetProjection())
    for top in range(0, height, 256):
        strip = values[:, rows[top : top + 256]][:, :, cols].astype(np.int16)
        target.WriteArray(strip + rng.integers(-3, 4, strip.shape, np.int16), 0, top)
        target.FlushCache()
    del target
    return partial.rename(path)


def print_table(headings, rows):
    print("\n| " + " | ".join(headings) + " |\n|" + "---|" * len(headings), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
