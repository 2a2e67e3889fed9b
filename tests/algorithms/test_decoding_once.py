"""`classify` trains and maps from one decoded copy."""

import shutil
import tempfile
from types import SimpleNamespace

import pytest
from osgeo import gdal

from neural_landcover.core.scene import decoded as copies
from neural_landcover.core.scene.decoded import DecodedCopy


@pytest.mark.parametrize("tiled", ["YES", "NO"])
@pytest.mark.parametrize("room", [True, False])
def test_labels_all_over_a_compressed_scene_decode_it_once(farm, monkeypatch, tiled, room):
    image, parts, decode = str(farm.path(".tif")), [], DecodedCopy._decode
    options = ["COMPRESS=LZW", f"TILED={tiled}", "BLOCKXSIZE=16", "BLOCKYSIZE=16"]
    gdal.Translate(image, str(farm.image), creationOptions=options)
    usual = farm.classify(INPUT=image)
    monkeypatch.setattr(copies, "LEAST_REREAD_BYTES", 0)
    monkeypatch.setattr(copies, "REREAD_SIDE", 32)
    monkeypatch.setattr(tempfile, "tempdir", str(farm.folder))
    if not room:
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    monkeypatch.setattr(
        DecodedCopy, "_decode", lambda *given: (parts.append(given[2]), decode(*given))
    )
    farm.classify(INPUT=image).assert_same(usual)
    assert sum(part.size for part in parts) == (usual.codes.size if room else 0)
    assert not any(farm.folder.glob("neural-landcover-*"))
