"""`prepare_imagery` on real downloads, against their own metadata."""

import math
import re

import numpy as np
import pytest
from osgeo import gdal

from tests.files import point, read_raster, write_vector
from tests.preparing import prepare
from tests.qgis_session import run


def landsat_reference(root, level):
    """Red reflectance and its flags, by the product's own XML."""
    stem = f"{root}/{re.search('LC0.*T1', root)[0]}"
    file = gdal.VSIFOpenL(f"{stem}_MTL.xml", "rb")
    text = gdal.VSIFReadL(1, 10**6, file).decode()
    gdal.VSIFCloseL(file)
    keys = ("REFLECTANCE_MULT_BAND_4", "REFLECTANCE_ADD_BAND_4", "SUN_ELEVATION")
    scale, offset, sun = (float(re.search(f"<{key}>(.*?)<", text)[1]) for key in keys)
    counts = read_raster(f"{stem}_{'SR_' * (level == 2)}B4.TIF")
    red = (counts * scale + offset) / (1 if level == 2 else math.sin(math.radians(sun)))
    return red, (counts == 0) | (read_raster(f"{stem}_QA_PIXEL.TIF") % 32 > 0)


def real_reference(source):
    if source.name.startswith("LC08"):
        return landsat_reference(str(source), 2)
    if source.name.startswith("LC09"):
        return landsat_reference(f"/vsitar/{source}", 1)
    if source.is_dir():
        counts = read_raster(source / "B04.tif")
        flagged = np.isin(read_raster(source / "SCL.tif"), (0, 1, 3, 8, 9, 10))
        return counts / 1e4, flagged | (counts == 0)
    [member] = [f for f in gdal.ReadDirRecursive(f"/vsizip/{source}") if f.endswith("_B04.jp2")]
    counts = read_raster(f"/vsizip/{source}/{member}")
    return counts / 1e4, counts == 0


@pytest.mark.parametrize("name", ["LC08*", "LC09*.tar", "S2A_33TWL*", "S2A_MSIL1C*.zip"])
def test_real_products_agree_with_their_metadata_and_then_classify(tmp_path, data, name):
    [source] = (data / "products").glob(name)
    result = prepare(tmp_path, source if source.is_dir() else [source], CLOUD_BUFFER=None)
    expected, flagged = real_reference(source)
    red = result.values[2]
    np.testing.assert_allclose(red, np.where(flagged, np.nan, expected), atol=6e-5)

    complete = np.isfinite(result.values).all(axis=0)
    bright = red > np.median(red[complete])
    places = np.random.default_rng(0).permutation(np.argwhere(complete))[:200].tolist()
    rows = [(point(result.grid, *at), {"code": 1 + int(bright[tuple(at)])}) for at in places]
    labels = write_vector(tmp_path / "labels.gpkg", rows, result.grid.crs)
    job = {"TRAINING": labels, "CLASS_FIELD": "code", "CONTEXT": 1, "REPORT": None}
    run("classify", INPUT=result.path, **job, OUTPUT=tmp_path / "map.tif")
    mapped = read_raster(tmp_path / "map.tif")
    assert np.mean(mapped[complete] == 1 + bright[complete]) > 0.9
    assert not mapped[np.isnan(result.values).all(axis=0)].any()
