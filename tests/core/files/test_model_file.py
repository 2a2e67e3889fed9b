import copy
import json
import tracemalloc
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neural_landcover.core.errors import UserError
from neural_landcover.core.files import load_model, model_json, save_model
from neural_landcover.core.mapping import map_scene
from neural_landcover.core.methods import METHODS
from neural_landcover.core.study import Settings
from neural_landcover.core.training import train
from tests import farm as tidy
from tests.files import read_raster
from tests.qgis_session import REPOSITORY

JUNK = st.sampled_from(
    [
        None,
        True,
        0,
        -1,
        2,
        255,
        10**400,
        1e38,
        1e30,
        -1e30,
        0.5,
        float("nan"),
        "",
        "x" * 5000,
        "\ud800",
        [],
        [[]],
        [0],
        {},
        [[0] * 3] * 3,
    ]
)


@pytest.fixture(scope="module", params=["mlp", "dnn", "mrbf"])
def trained(request, tmp_path_factory):
    """A model with every kind of input, its scene, and its file."""
    farm = tidy.Farm(tmp_path_factory.mktemp("model"))
    extra = [farm.raster(tidy.values(seed=seed)) for seed in (1, 2)]
    soil = farm.raster(np.indices(tidy.TRUTH.shape, np.uint8)[0] // 30)
    scene, labels = farm.for_core(extra=extra, dem=extra[0], categorical=[soil])
    model = train(scene, labels, Settings(METHODS[request.param]())).model
    save_model(model, farm.folder / "model.json")
    return model, scene, farm.folder / "model.json"


def test_a_model_survives_its_round_trip(trained, tmp_path):
    model, scene, path = trained
    for name, each in (("before", model), ("after", load_model(path))):
        map_scene(each, scene, tmp_path / "map.tif", probabilities=tmp_path / f"{name}.tif")
        save_model(each, tmp_path / f"{name}.json")
    assert (read_raster(tmp_path / "before.tif") == read_raster(tmp_path / "after.tif")).all()
    assert (tmp_path / "before.json").read_bytes() == (tmp_path / "after.json").read_bytes()


@pytest.mark.parametrize(
    "path",
    sorted((REPOSITORY / "tests/fixtures").glob("format-1-*-qgis-*.json")),
    ids=lambda p: p.stem,
)
def test_format_1_models_saved_on_either_qgis_still_map_the_farm(farm, path):
    map_scene(load_model(path), farm.for_core()[0], farm.folder / "map.tif")
    assert np.mean(read_raster(farm.folder / "map.tif") == tidy.TRUTH + 1) > 0.99


def noisy_scene_with_side_layers(farm):
    rows = np.indices(tidy.TRUTH.shape)[0]
    dem, soil = farm.raster(tidy.values(seed=1)[0] / 50), farm.raster((rows // 25).astype(np.uint8))
    return farm.for_core(farm.raster(tidy.values(noise=900)), dem=dem, categorical=[soil])


@pytest.mark.parametrize("key", ["mlp", "dnn", "mrbf"])
def test_a_format_1_model_without_context_gives_the_very_map_of_its_release(farm, key):
    """Each fixture has the map that the release made with it under the extra key "its map"."""
    path = REPOSITORY / f"tests/fixtures/format-1-{key}-per-pixel.json"
    map_scene(load_model(path), noisy_scene_with_side_layers(farm)[0], farm.folder / "map.tif")
    assert (
        "".join(map(str, read_raster(farm.folder / "map.tif").ravel()))
        == json.loads(path.read_text())["its map"]
    )


def test_a_format_1_model_can_be_saved_again(farm):
    model = load_model(REPOSITORY / "tests/fixtures/format-1-mlp-qgis-3.44.json")
    save_model(model, farm.folder / "again.json")
    assert model_json(load_model(farm.folder / "again.json")) == model_json(model)


def assert_refused_or_usable(path, scene):
    tracemalloc.start()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # huge weights may overflow, which is no crash
            mapped = map_scene(load_model(path), scene, path.with_name("map.tif"))
        assert mapped.pixels.sum() <= tidy.TRUTH.size
    except UserError as refusal:
        assert "model" in str(refusal).lower()
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 100e6


@settings(max_examples=150)
@given(st.data())
def test_a_file_with_an_entry_changed_is_refused_or_usable(trained, tmp_path, data):
    _, scene, path = trained
    holder = document = json.loads(path.read_text())
    while True:
        key = data.draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
        if not (
            isinstance(holder[key], (dict, list)) and holder[key] and data.draw(st.integers(0, 4))
        ):
            break
        holder = holder[key]
    if data.draw(st.integers(0, 4)):
        holder[key] = copy.deepcopy(data.draw(JUNK))
    else:
        del holder[key]
    (tmp_path / "model.json").write_text(json.dumps(document))
    assert_refused_or_usable(tmp_path / "model.json", scene)


@given(st.floats(0, 1), st.integers(0, 50), st.binary(max_size=4) | st.just(b"[" * 100_000))
def test_a_file_with_bytes_changed_is_refused_or_usable(trained, tmp_path, place, cut, added):
    _, scene, path = trained
    content = path.read_bytes()
    at = int(place**4 * len(content))
    (tmp_path / "model.json").write_bytes(content[:at] + added + content[at + cut :])
    assert_refused_or_usable(tmp_path / "model.json", scene)
