"""Runs `prepare_imagery` and `labels_from_map`, and reads their results."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException
from scipy import ndimage

from neural_landcover.core.grid import Grid
from neural_landcover.core.scene import Raster
from tests.downloads import GROUND, SENTINEL_BANDS
from tests.files import read_raster, write_raster
from tests.qgis_session import run


def prepare(folder, source, **parameters):
    """The result for a folder or a list of files, with no buffer unless one is given."""
    given = {"FILES" if isinstance(source, list) else "FOLDER": source}
    given |= {"CLOUD_BUFFER": 0, "OUTPUT": folder / "prepared.tif", **parameters}
    log = run("prepare_imagery", **{k: v for k, v in given.items() if v is not None})["log"]
    return SimpleNamespace(path=given["OUTPUT"], log=log, **read_prepared(given["OUTPUT"]))


def refusal(folder, source, **parameters):
    with pytest.raises(QgsProcessingException) as raised:
        prepare(folder, source, **parameters)
    assert not list(folder.glob("prepared*"))
    return str(raised.value)


def read_prepared(path):
    """A raster's band names, its grid, and its values: scaled, and NaN for nodata."""
    dataset = gdal.Open(str(path))
    bands = [dataset.GetRasterBand(at + 1) for at in range(dataset.RasterCount)]
    values = [
        np.where(
            band.GetMaskBand().ReadAsArray(),
            band.ReadAsArray().astype(float) * (band.GetScale() or 1) + (band.GetOffset() or 0),
            np.nan,
        )
        for band in bands
    ]
    size = (dataset.RasterXSize, dataset.RasterYSize)
    return {
        "names": [band.GetDescription() for band in bands],
        "values": np.array(values),
        "grid": Grid(*size, dataset.GetGeoTransform(), dataset.GetProjection()),
    }


def assert_shows(result, ground=GROUND, bands=SENTINEL_BANDS, pixel=10, within=6e-5):
    day = re.sub(r"(\d{4})(\d\d)", r"\1-\2-", ground.day)
    assert result.names == [f"{band} {day}" for band in bands]
    assert result.grid.matches(ground.grid(pixel))
    np.testing.assert_allclose(result.values, ground.expected(bands, pixel), atol=within)


def spoilt(truth, kind):
    """The map shifted by a pixel, with a tenth of it wrong in lone pixels or in patches."""
    rng, codes = np.random.default_rng(0), np.unique(truth[truth > 0])
    field = ndimage.gaussian_filter(rng.normal(size=truth.shape), 4 * (kind == "patches"))
    patches, count = ndimage.label(field > np.quantile(field, 0.9))
    steps = np.append(0, rng.integers(1, len(codes), count))[patches]
    shifted = np.roll(truth, (1, 1), (0, 1))
    return np.where(shifted, codes[(np.searchsorted(codes, shifted) + steps) % len(codes)], 0)


def errors(folder, image, truth_path, kind):
    """The error of a spoilt map, and of the map that its labels give."""
    truth = read_raster(truth_path)
    old = spoilt(truth, kind)
    write_raster(folder / "old.tif", old, Raster.describe(truth_path).grid, 0)
    run("labels_from_map", INPUT=folder / "old.tif", OUTPUT=folder / "labels.gpkg")
    job = {"TRAINING": folder / "labels.gpkg", "CLASS_FIELD": "code", "REPORT": None}
    run("classify", INPUT=image, **job, OUTPUT=folder / "new.tif")
    scored = (truth > 0) & (old > 0) & np.isfinite(read_prepared(image)["values"]).any(axis=0)
    return [np.mean((each != truth)[scored]) for each in (old, read_raster(folder / "new.tif"))]
