"""The plugin as a whole: loading, every algorithm by both interfaces, and installing."""

import configparser
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from qgis.core import QgsApplication, QgsProcessingModelAlgorithm

from neural_landcover.algorithms.provider import GROUPS
from neural_landcover.core.synthetic import SampleScene
from tests.files import read_raster, read_vector
from tests.qgis_session import REPOSITORY, command, run, run_command, start

OPEN_THE_PANEL = """
import os, pathlib, sys
from tests import desktop, farm, qgis_session
qgis_session.start()
opened = desktop.Desktop(pathlib.Path(sys.argv[1]), farm.GRID)
assert opened.dock.isVisible() and not opened.errors
print(sys.modules["neural_landcover.panel"].__file__, flush=True)
os._exit(0)
"""


def algorithms():
    return QgsApplication.processingRegistry().providerById("neural_landcover").algorithms()


def test_it_can_be_started_twice_unloaded_and_started_again():
    plugin, registry = start()[1], QgsApplication.processingRegistry()
    plugin.initGui()
    plugin.unload()
    assert registry.providerById("neural_landcover") is None
    plugin.initGui()
    assert len(algorithms()) == sum(map(len, GROUPS.values()))


def test_everything_has_help_and_classify_shows_six_parameters_at_first():
    for algorithm in algorithms():
        assert "Use it" in algorithm.shortHelpString()
        assert all(each.description() and each.help() for each in algorithm.parameterDefinitions())
    classify = QgsApplication.processingRegistry().algorithmById("neural_landcover:classify")
    shown = [
        p.name() for p in classify.parameterDefinitions() if not p.flags() & p.Flag.FlagAdvanced
    ]
    assert shown == ["INPUT", "TRAINING", "CLASS_FIELD", "METHOD", "OUTPUT", "REPORT"]


@pytest.mark.parametrize("interface", [run, run_command])
def test_the_whole_workflow(tmp_path, monkeypatch, interface):
    monkeypatch.chdir(tmp_path)
    ran = {}

    def step(algorithm, **parameters):
        ran[algorithm] = interface(algorithm, **parameters)

    training = {"INPUT": "image.tif", "TRAINING": "labels.gpkg", "CLASS_FIELD": "name"}
    step("sample_scene", SIZE=200, OUTPUT="image.tif", TRAINING="labels.gpkg", TRUTH="truth.tif")
    step("prepare_imagery", FILES=["image.tif"], OUTPUT="prepared.tif")
    step("labels_from_map", INPUT="truth.tif", COUNT=100, OUTPUT="copied.gpkg")
    step("check_training", **training, METHOD=1, OUTPUT="checked.gpkg", REPORT="check.html")
    step("compare", **training, REPORT="compare.html")
    step("suggest_labels", **training, OUTPUT="places.gpkg")
    step("classify", **training, OUTPUT="map.tif")
    step("train", **training, MODEL="model.json")
    step("predict", INPUT="image.tif", MODEL="model.json", OUTPUT="again.tif")
    step("generalise", INPUT="map.tif", MIN_AREA=0.1, KEEP="Water,1", OUTPUT="final.tif")
    step("change", BEFORE="truth.tif", AFTER="final.tif", OUTPUT="change.tif", TABLE="change.csv")
    step("reference_points", INPUT="truth.tif", OUTPUT="points.gpkg")
    step(
        "assess", INPUT="map.tif", REFERENCE="points.gpkg", CLASS_FIELD="stratum", AREAS="areas.csv"
    )

    assert set(ran) == {algorithm.name() for algorithm in algorithms()}
    assert (read_raster("prepared.tif") == read_raster("image.tif")).all()
    assert {row["code"] for _, row in read_vector("copied.gpkg")} == set(range(1, 7))
    mapped, truth = read_raster("map.tif"), read_raster("truth.tif")
    assert (mapped == read_raster("again.tif")).all() and np.mean(mapped == truth) > 0.93
    assert ran["assess"]["OVERALL_ACCURACY"] == pytest.approx(np.mean(mapped == truth), abs=0.03)
    assert ran["classify"]["KAPPA"] == ran["train"]["KAPPA"] > 0.9
    assert isinstance(ran["predict"]["UNFAMILIAR_SHARE"], (int, float))
    assert len(read_vector("areas.csv")) == 6 and not list(tmp_path.glob("*.partial"))


@pytest.mark.parametrize(("side", "seed"), [(64, 0), (64, 1), (150, 2), (700, 3)])
def test_a_sample_scene_of_any_size_has_labels_of_every_class(side, seed):
    labels = SampleScene.of(side, side, seed).labels()
    assert len({feature.label for feature in labels.records}) == 6


def test_the_example_model(farm):
    inputs = {
        "training_image": farm.image,
        "image": farm.image,
        "training": farm.labels,
        "reference": farm.labels,
    }
    outputs = {
        "predict:map": farm.path(".tif"),
        "assess:areas": farm.path(".csv"),
        "assess:report": farm.path(".html"),
    }
    model = REPOSITORY / "examples/train_predict_assess.model3"
    loaded = QgsProcessingModelAlgorithm()
    assert loaded.fromFile(str(model)) and loaded.validate() == (True, [])
    run_command(model, **inputs, class_field="class", reference_field="class", **outputs)
    assert [row["name"] for _, row in read_vector(outputs["assess:areas"])] == [
        "crop",
        "forest",
        "water",
    ]
    assert "labelled places is 100.0%" in outputs["assess:report"].read_text(encoding="utf-8")


def unzip(plugins):
    subprocess.run(["make", "zip"], cwd=REPOSITORY, check=True, capture_output=True)
    path = REPOSITORY / "build/neural_landcover.zip"
    with zipfile.ZipFile(path) as archive:
        assert path.stat().st_size < 1e6 and not any("test" in name for name in archive.namelist())
        archive.extractall(plugins)


def pip_install(plugins):
    words = ["install", "--no-deps", "--no-build-isolation", "--target", plugins]
    subprocess.run([sys.executable, "-m", "pip", *words, f"git+file://{REPOSITORY}"], check=True)


@pytest.mark.skipif(not (REPOSITORY / ".git").exists(), reason="needs a git checkout")
@pytest.mark.parametrize("install", [unzip, pip_install])
def test_an_installed_copy_classifies_and_opens_the_panel_in_a_clean_profile(farm, install):
    plugins = farm.folder / "profiles/default/python/plugins"
    install(plugins)
    metadata = configparser.ConfigParser()
    metadata.read(plugins / "neural_landcover/metadata.txt")
    required = {"name", "qgisminimumversion", "description", "about", "version", "author"}
    assert required <= set(metadata["general"]) and (plugins / "neural_landcover/LICENSE").exists()
    assert (plugins / "neural_landcover" / metadata["general"]["icon"]).exists()

    clean = {key: value for key, value in os.environ.items() if key != "QGIS_PLUGINPATH"}
    others = (path for path in clean["PYTHONPATH"].split(os.pathsep) if "share/qgis" in path)
    clean |= {"QGIS_CUSTOM_CONFIG_PATH": str(farm.folder), "PYTHONPATH": os.pathsep.join(others)}
    options = {"env": clean, "cwd": farm.folder, "check": True, "capture_output": True}
    subprocess.run(["qgis_process", "plugins", "enable", "neural_landcover"], **options)
    done = subprocess.run(
        command("classify", **farm.job(OUTPUT="map.tif", REPORT="r.html")), **options
    )
    assert json.loads(done.stdout)["results"]["OVERALL_ACCURACY"] == 1

    clean["PYTHONPATH"] += f"{os.pathsep}{plugins}{os.pathsep}{REPOSITORY}"
    opened = subprocess.run([sys.executable, "-c", OPEN_THE_PANEL, farm.image], **options)
    assert opened.stdout.decode().strip() == str(plugins / "neural_landcover/panel/__init__.py")
