import numpy as np
import pytest
from osgeo import gdal

from tests.benchmarks.accuracy import mislabel_and_check, product_scores
from tests.benchmarks.scenes import burn_field
from tests.files import read_raster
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
    assert error <= 0.072 and macro_f1 >= 0.8 and excess <= 0.02 and calibration_error < 0.05
    errors, among_the_least_sure = scores[:, [0, 4]].T
    assert (among_the_least_sure >= 2 * errors).all()


def test_carolina_as_published(data):
    folder = data / "carolina-landsat7/as-published"
    first, *others = sorted(folder.glob("*.tif"))
    labels = folder / "landsat96_polygons.shp"
    results = run(
        "classify", INPUT=first, EXTRA_RASTERS=others, TRAINING=labels, CLASS_FIELD="label"
    )
    assert "Class 'agriculture' has no usable pixels" in results["log"]
    assert "missing in 'lsat7_2000_70'" in results["log"]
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


def test_a_model_warns_on_cloud_and_shifted_values_and_not_on_its_own_scene(data, tmp_path):
    folder, shifted = data / "slovenia-sentinel2", tmp_path / "shifted.tif"
    model, highest = run("train", **job(folder))["MODEL"], read_raster(folder / "image.tif").max()
    offset = 1000 if highest > 10 else 0.1
    gdal.Translate(
        str(shifted), str(folder / "image.tif"), scaleParams=[[0, 1, offset, 1 + offset]]
    )
    for image, warns in (
        (folder / "image.tif", False),
        (folder / "cloudy.tif", True),
        (shifted, True),
    ):
        results = run("predict", INPUT=image, MODEL=model)
        assert ("unlike the training scene" in results["log"]) == warns
        assert results["UNFAMILIAR_SHARE"] > 0.5 if warns else results["UNFAMILIAR_SHARE"] < 0.02


@pytest.mark.parametrize("scene", SCENES[:2])
def test_a_mislabelled_tenth_is_flagged(data, tmp_path, scene):
    wrong, flagged = mislabel_and_check(data / scene, 0, tmp_path)
    assert flagged[wrong].all() and flagged[~wrong].mean() <= 0.1
