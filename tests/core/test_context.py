import numpy as np
import pytest

from neural_landcover.core.grid import Window
from neural_landcover.core.mapping import map_scene
from neural_landcover.core.methods import METHODS
from neural_landcover.core.scene import Scene, SceneReader
from neural_landcover.core.study import Settings
from neural_landcover.core.training import train
from tests import farm as tidy
from tests.core.test_training import labels_of
from tests.files import box, point, read_raster, utm_grid


@pytest.mark.parametrize("metres", [1000.0, 0.0], ids=["aerial", "satellite"])
@pytest.mark.parametrize("strength", [0, 1, 2.5])
def test_any_window_holds_what_the_whole_scene_does(farm, monkeypatch, metres, strength):
    monkeypatch.setattr("neural_landcover.core.features.context.AERIAL_PIXEL_METRES", metres)
    values = tidy.values(noise=900).astype(np.float32)
    values[:, 21:30, 33:50] = values[1, 50:, 80:] = np.nan
    scene, labels = farm.for_core(farm.raster(values))
    model, whole = train(scene, labels, Settings(smoothing=strength)).model, scene.grid.whole
    expected = model.map_window(SceneReader(scene), whole)
    for window in [*whole.split(23, 37), Window(31, 45, 1, 1)]:
        found, place = model.map_window(SceneReader(scene), window), window.slices_in(whole)
        pair = (found.support, expected.support[(slice(None), *place)])
        odds, wanted = (model.predictor.probabilities(each[:, found.valid]) for each in pair)
        np.testing.assert_allclose(odds, wanted, atol=1e-4)


def test_nodata_leaves_the_probabilities_beside_it_as_they_are(farm):
    scene, labels = farm.for_core()
    model = train(scene, labels).model
    flat = np.ones((1, 60, 90), np.float32) * tidy.values()[:, :9, :9].mean(
        axis=(1, 2), keepdims=True
    )
    flat[:, 11:26, 31:50] = flat[:, ::7, ::5] = np.nan
    holed = Scene.open(farm.raster(flat.astype(np.float32), utm_grid(90, 60)))
    mapped = model.map_window(SceneReader(holed), holed.grid.whole)
    assert np.ptp(mapped.support[:, mapped.valid], axis=1).max() < 1e-3


@pytest.mark.parametrize("key", ["mlp", "dnn", "mrbf"])
def test_one_point_among_large_polygons_mends_a_patch(farm, key):
    truth, grid = np.indices((300, 300))[1] // 100, utm_grid(300, 300)
    truth[230:280, 20:70] = 3  # of class 1, though it looks more like class 0
    means = np.array([[0, 0, 0, 0], [8, 8, 2, 0], [-2, 0, -5, -2], [1, 1, 1.5, -1.5]])
    scene = Scene.open(farm.raster(np.random.default_rng(0).normal(means.T[:, truth]), grid))
    rows = [(box(grid, row, 20 + 100 * k, 60, 60), k) for k in range(3) for row in (5, 75, 145)]
    labels = labels_of([*rows, (point(grid, 255, 45), 1)])
    map_scene(train(scene, labels, Settings(METHODS[key]())).model, scene, farm.folder / "map.tif")
    assert np.mean(read_raster(farm.folder / "map.tif")[truth == 3] == 1) > 0.8


def test_a_sharp_boundary_is_placed_to_the_pixel(farm):
    rows, cols = np.indices(tidy.TRUTH.shape)
    truth = np.where(3 * (cols - 45) + (rows - 30) > 0, 2, 0)
    scene = Scene.open(farm.raster(np.random.default_rng(0).normal(tidy.MEANS.T[:, truth], 120)))
    squares = [(box(tidy.GRID, row, 5 + 35 * k, 8, 8), k) for k in (0, 2) for row in (5, 25, 45)]
    map_scene(train(scene, labels_of(squares)).model, scene, farm.folder / "map.tif")
    assert np.count_nonzero(read_raster(farm.folder / "map.tif") != truth) <= 3
