"""The map does not depend on how the work is cut up, or on who does it."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from osgeo import gdal

from neural_landcover.core import tiling
from neural_landcover.core.files import raster_writer
from neural_landcover.core.grid import Window
from neural_landcover.core.mapping import map_scene
from neural_landcover.core.progress import Progress
from neural_landcover.core.scene import Scene
from neural_landcover.core.study import Settings
from neural_landcover.core.synthetic import SampleScene
from neural_landcover.core.tiling import Workers
from neural_landcover.core.training import train
from tests import farm as tidy
from tests.files import read_raster


@pytest.fixture(scope="module")
def landscape(tmp_path_factory):
    """A scene of several windows with a DEM to warp, its model, and its map."""
    folder, sample = tmp_path_factory.mktemp("landscape"), SampleScene.of(1300, 1100)
    sample.write(folder / "image.tif", folder / "dem.tif")
    gdal.Warp(
        str(folder / "degrees.tif"), str(folder / "dem.tif"), dstSRS="EPSG:4326", dstNodata=-1
    )
    scene = Scene.open(folder / "image.tif", dem=folder / "degrees.tif")
    model = train(scene, sample.labels()).model
    map_scene(model, scene, folder / "map.tif", workers=Workers(1))
    return scene, model, read_raster(folder / "map.tif")


def remapped(landscape, path, **options):
    scene, model, _ = landscape
    map_scene(model, scene, path, **options)
    return read_raster(path)


@settings(max_examples=3)
@given(st.integers(2, 9))
def test_any_thread_count_gives_the_same_map(landscape, tmp_path, threads):
    assert (
        remapped(landscape, tmp_path / "map.tif", workers=Workers(threads)) == landscape[2]
    ).all()


@pytest.mark.parametrize("side", [128, 2048])
def test_another_window_size_leaves_no_seams(landscape, tmp_path, monkeypatch, side):
    monkeypatch.setattr(tiling, "WINDOW_SIDE", side)
    monkeypatch.setattr(tiling, "WINDOW_VALUES", 10**10)
    assert landscape[0].tiling(100, Workers()).window == (side, side)
    assert np.mean(remapped(landscape, tmp_path / "map.tif") == landscape[2]) >= 0.9999


@pytest.mark.parametrize("kill", [False, True], ids=["whole", "a worker killed"])
def test_a_dask_cluster_gives_the_same_map(landscape, tmp_path, kill):
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        workers = list(client.run(os.getpid).values())
        assert len({*workers, os.getpid()}) == 3

        def show(share):
            if kill and share > 0.2 and len(workers) == 2:
                os.kill(workers.pop(), signal.SIGKILL)

        on_cluster = Workers(2, client.get_executor())
        mapped = remapped(
            landscape, tmp_path / "map.tif", workers=on_cluster, progress=Progress(show)
        )
    assert (mapped == landscape[2]).all() and len(workers) == 2 - kill


def test_a_large_map_gets_overviews_of_its_own_pixels(landscape, tmp_path, monkeypatch):
    monkeypatch.setattr(raster_writer, "OVERVIEWS_FROM_PIXELS", 1_000_000)
    mapped = remapped(landscape, tmp_path / "map.tif")
    dataset = gdal.Open(str(tmp_path / "map.tif"))
    assert (dataset.GetRasterBand(1).GetOverview(0).ReadAsArray() == mapped[::4, ::4]).all()


def noisy_map(farm, values, rows, threads=2):
    scene, labels = farm.for_core(farm.raster(values), farm.vector(rows))
    map_scene(train(scene, labels, Settings(threads=threads)).model, scene, farm.folder / "map.tif")
    return read_raster(farm.folder / "map.tif")


@settings(max_examples=3)
@given(st.permutations(tidy.rows()), st.integers(1, 4))
def test_any_feature_order_gives_the_same_map(farm, rows, threads):
    values = tidy.values(noise=900)
    assert (noisy_map(farm, values, rows, threads) == noisy_map(farm, values, tidy.rows())).all()


@settings(max_examples=4)
@given(st.integers(0, 3), st.sampled_from([1e-9, -0.37, 2.5e4]), st.floats(-1e5, 1e5))
def test_a_linear_rescaling_of_a_band_gives_the_same_map(farm, band, scale, offset):
    values = tidy.values(noise=900).astype(float)
    expected = noisy_map(farm, values, tidy.rows())
    values[band] = (values[band] + offset) * scale
    assert np.mean(noisy_map(farm, values, tidy.rows()) == expected) >= 0.99


def test_core_imports_neither_qgis_nor_dask():
    script = (
        "import importlib, pkgutil, sys, neural_landcover.core as core\n"
        "for each in pkgutil.walk_packages(core.__path__, core.__name__ + '.'):\n"
        "    importlib.import_module(each.name)\n"
        "print(*sorted({name.split('.')[0] for name in sys.modules}))"
    )
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "osgeo" in imported
    assert not imported & {"qgis", "PyQt5", "dask", "distributed", "sklearn", "matplotlib"}


@given(st.integers(10, 400), st.integers(0, 130))
def test_a_window_is_mostly_halo_only_for_want_of_memory(depth, halo):
    plan = tiling.Tiling.plan(Window(0, 0, 9000, 9000), False, 6, depth, 1, Workers(2), halo)
    side = plan.window[0]
    twice = (2 * side + 2 * halo) ** 2 * depth * tiling.WORKING_BYTES
    assert side >= 2 * halo or twice > tiling.MEMORY
