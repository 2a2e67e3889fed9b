from functools import partial

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException

from tests.benchmarks.accuracy import mislabel_and_check, product_scores
from tests.benchmarks.points import statlog_as_a_raster
from tests.benchmarks.scenes import burn_field, read_image
from tests.benchmarks.whole_maps import lines_kept, network_map, whole_map_scores
from tests.files import read_names, read_raster
from tests.qgis_session import SCENES, run, run_command


def job(folder, where="1 = 1", **more):
    labels = f"{folder / 'labels.gpkg'}|subset={where}"
    return {"INPUT": folder / "image.tif", "TRAINING": labels, "CLASS_FIELD": "name"} | more


@pytest.mark.parametrize("method", range(3))
def test_each_method_gets_97_in_100_of_the_amazons_unseen_fold(data, tmp_path, method):
    folder = data / "amazon-landsat5"
    run_command("classify", **job(folder, "fold > 0", METHOD=method, OUTPUT=tmp_path / "map.tif"))
    right = read_raster(tmp_path / "map.tif") == burn_field(folder, "code")
    assert right[burn_field(folder, "fold") == 0].mean() >= 0.97


def test_the_defaults_meet_their_figures_on_the_six_scenes(data, tmp_path):
    scores = np.array([product_scores(scene, tmp_path) for scene in SCENES])
    error, macro_f1, excess, calibration_error, _ = scores.mean(axis=0)
    assert (
        error <= 0.072 and macro_f1 >= 0.8 and -0.12 <= excess <= 0.02 and calibration_error < 0.05
    )
    errors, among_the_least_sure = scores[:, [0, 4]].T
    assert (among_the_least_sure >= 2 * errors).all()


def test_carolina_as_published(data):
    folder = data / "carolina-landsat7/as-published"
    first, *others = sorted(folder.glob("*.tif"))
    labels = folder / "landsat96_polygons.shp"
    results = run(
        "classify", INPUT=first, EXTRA_RASTERS=others, TRAINING=labels, CLASS_FIELD="label"
    )
    # Its only polygon lies where band 7 is missing.
    assert "agriculture" in read_names(results["OUTPUT"])
    assert "missing in 'lsat7_2000_70'" in results["log"]
    assert (read_raster(results["OUTPUT"]) > 0)[read_image(first)[1]].all()
    assessed = run(
        "assess",
        INPUT=results["OUTPUT"],
        REFERENCE=folder / "landsat96_points.shp",
        CLASS_FIELD="label",
    )
    assert "Skipped 115 features" in assessed["log"] and assessed["OVERALL_ACCURACY"] > 0.5


def test_slovenia_as_published(data):
    folder = data / "slovenia-sentinel2"
    labels = folder / "as-published/LULC.gpkg"
    results = run("classify", INPUT=folder / "image.tif", TRAINING=labels, CLASS_FIELD="LULC_NAME")
    assert "no value in field 'LULC_NAME'" in results["log"] and results["OVERALL_ACCURACY"] > 0.75


def crop(source, path, *window):
    gdal.Translate(str(path), str(source), srcWin=window)
    return path


def test_a_model_refuses_cloud_and_another_season(data, tmp_path):
    folder = data / "slovenia-sentinel2"
    model = run("train", **job(folder))["MODEL"]
    for name in ("cloudy.tif", "other-date.tif"):
        image = crop(folder / name, tmp_path / name, 0, 0, 70, 101)
        with pytest.raises(QgsProcessingException, match="unlike the training scene"):
            run("predict", INPUT=image, MODEL=model)


@pytest.mark.parametrize("scene", SCENES)
def test_a_model_maps_all_of_any_crop_of_its_scene(data, tmp_path, scene):
    folder, rng = data / scene, np.random.default_rng(0)
    model = run("train", **job(folder, CONTEXT=1))["MODEL"]
    whole = read_raster(run("predict", INPUT=folder / "image.tif", MODEL=model)["OUTPUT"])
    for at in range(5):
        height, width = (int(rng.integers(30, side // 2)) for side in whole.shape)
        row, col = (int(rng.integers(side // 2)) for side in whole.shape)
        image = crop(folder / "image.tif", tmp_path / f"{at}.tif", col, row, width, height)
        part = read_raster(run("predict", INPUT=image, MODEL=model)["OUTPUT"])
        assert np.mean(part == whole[row : row + height, col : col + width]) > 0.999


@pytest.mark.parametrize("scene", SCENES[:2])
def test_a_mislabelled_tenth_is_flagged(data, tmp_path, scene):
    wrong, flagged = mislabel_and_check(data / scene, 0, tmp_path)
    assert flagged[wrong].all() and flagged[~wrong].mean() <= 0.1


@pytest.mark.parametrize(
    ("scene", "released"), [("carolina-landsat7", 29.7), ("slovenia-sentinel2", 11.8)]
)
def test_a_whole_map_is_within_a_point_of_the_released_one(data, tmp_path, scene, released):
    assert whole_map_scores(partial(network_map, 0, scratch=tmp_path), scene)[0] < released + 1


def test_slovenias_road_is_on_the_map(data):
    folder = data / "slovenia-sentinel2"
    mapped = read_raster(run("classify", **job(folder, CLASS_FIELD="code"))["OUTPUT"])
    across_the_scene = (mapped[15:90, 45:66] == 1).sum(axis=1)
    assert np.mean(across_the_scene > 0) > 0.7 and across_the_scene.max() <= 4


def test_lines_through_the_forest_are_kept(data, tmp_path):
    by_default, per_pixel = np.mean(list(lines_kept(0, 0, tmp_path)), axis=0)
    assert by_default >= 0.85 * per_pixel > 50


def test_statlog_scores_as_well_as_points_on_a_raster_as_it_does_as_a_table(data, tmp_path):
    assert statlog_as_a_raster(tmp_path, METHOD=2) >= 0.906
