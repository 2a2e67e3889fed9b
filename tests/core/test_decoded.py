"""Rasters that are slow to read in pieces are decoded once, into a temporary copy."""

import gc
import pickle
import shutil
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from osgeo import gdal, gdal_array

from neural_landcover.core.errors import UserError
from neural_landcover.core.grid import Window
from neural_landcover.core.scene import Raster
from neural_landcover.core.scene import decoded as copies
from neural_landcover.core.scene.decoded import DecodedCopy

VALUES = np.random.default_rng(0).integers(1, 255, (3, 2100, 1100)).astype(np.uint8)
FORMS = {
    "a.jp2": ["-of", "JP2OpenJPEG", "-co", "REVERSIBLE=YES", "-co", "QUALITY=100", "-co", "YCC=NO"],
    "bytes.tif": ["-co", "COMPRESS=DEFLATE", "-co", "BLOCKYSIZE=2100"],
    "words.tif": ["-ot", "UInt16", "-co", "COMPRESS=LZW", "-co", "BLOCKYSIZE=2100"],
    "a.png": ["-co", "ZLEVEL=1"],
    "zipped.tif": ["-co", "TILED=YES"],
}


@pytest.mark.parametrize("name", FORMS)
def test_any_windows_are_right_and_each_part_is_decoded_once(tmp_path, monkeypatch, name):
    path, decoded, decode = str(tmp_path / name), [], DecodedCopy._decode
    gdal.Translate(path, gdal_array.OpenArray(VALUES), options=FORMS[name])
    if name == "zipped.tif":
        with zipfile.ZipFile(
            tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as archive:
            archive.write(path, name)
        path = f"/vsizip/{tmp_path}/a.zip/{name}"
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(
        DecodedCopy, "_decode", lambda *given: (decoded.append(given[2]), decode(*given))
    )
    raster, rng = Raster.describe(path).with_bands([2, 0]), np.random.default_rng(1)
    windows = [
        Window(*rng.integers(1, 1100, 2).tolist(), 1000, 300).overlap(raster.grid.whole)
        for _ in range(9)
    ]

    def read(window, raster=raster):
        return raster.read(raster.source.open(), window)[0]

    with ThreadPoolExecutor(3) as pool:
        for window, values in zip(windows, pool.map(read, windows)):
            assert (
                values == VALUES[::-2, window.row : window.bottom, window.col : window.right]
            ).all()
    assert (
        decoded and len(decoded) == len(set(decoded)) and any(tmp_path.glob("neural-landcover-*/*"))
    )
    assert (read(windows[-1], pickle.loads(pickle.dumps(raster))) == values).all()
    del raster, read
    gc.collect()
    assert not any(tmp_path.glob("neural-landcover-*"))


@pytest.mark.parametrize("interleave", ["PIXEL", "BAND"])
def test_a_copy_of_many_signed_bands_in_slabs_is_the_file(tmp_path, monkeypatch, interleave):
    values = np.random.default_rng(0).integers(0, 256, (130, 40, 30)).astype(np.uint8)
    options = ["COMPRESS=DEFLATE", f"INTERLEAVE={interleave}", "PIXELTYPE=SIGNEDBYTE"]
    path = str(tmp_path / "a.tif")
    gdal.GetDriverByName("GTiff").CreateCopy(path, gdal_array.OpenArray(values), options=options)
    monkeypatch.setattr(copies, "VALUES_AT_ONCE", 500)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    plain, window = Raster.describe(path).with_bands([129, 3]), Window(5, 2, 33, 20)
    copied, dataset = plain.decoded_once(), plain.source.open()
    assert copied.decoded_bytes == values.size
    assert (copied.read(dataset, window)[0] == plain.read(dataset, window)[0]).all()
    shutil.rmtree(next(tmp_path.glob("neural-landcover-*")))
    with pytest.raises(UserError, match="choose the raster again"):
        copied.read(dataset, window)
