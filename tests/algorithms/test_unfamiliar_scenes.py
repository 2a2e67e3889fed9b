"""A model meets scenes that are unlike the one that it was trained on."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from tests import farm as tidy
from tests.farm import BANDS, GRID, TRUTH
from tests.files import box, read_raster
from tests.qgis_session import run

ROWS, COLS = np.indices(TRUTH.shape)
CLOUD = ROWS >= 48


def clouded(where, thickness=1.0):
    return (tidy.values() + where * thickness * (7000 - tidy.values())).astype(np.float32)


@pytest.fixture(scope="module")
def lenient(tmp_path_factory):
    """The model of a scene with a little haze and cloud, and with water that is nearly black."""
    farm = tidy.Farm(tmp_path_factory.mktemp("lenient"))
    values = clouded(ROWS < 2, COLS / tidy.WIDTH) - (TRUTH == 2) * tidy.MEANS[2, :, None, None]
    return run("train", **farm.job(INPUT=farm.raster(values)))["MODEL"], values


@pytest.mark.parametrize(
    ("scale", "offset", "cause"),
    [(1e-4, 0, "about [\\d.e-]+ times"), (1, 1000, r"about \+(1,0|9)"), (1e4, 0, "times")],
)
def test_other_units_are_refused_unless_the_user_insists(farm, lenient, scale, offset, cause):
    image = farm.raster(lenient[1] * scale + offset)
    with pytest.raises(QgsProcessingException, match=f"does not fit.*{cause}.*UNFAMILIAR=1"):
        farm.predict(lenient[0], INPUT=image)
    outcome = farm.predict(lenient[0], INPUT=image, UNFAMILIAR=1)
    assert outcome.codes.all() and "unlike the training scene" in outcome["log"]


@pytest.mark.parametrize(
    "part", [np.s_[5:, 62:], np.s_[:, :25], np.s_[:6]], ids=["sea", "land", "haze"]
)
def test_a_crop_of_the_training_scene_is_mapped(farm, lenient, part):
    assert farm.predict(
        lenient[0], INPUT=farm.raster(lenient[1][(slice(None), *np.index_exp[part])])
    ).codes.all()


def test_a_refusal_names_the_band_that_has_moved(farm, clean):
    values = tidy.values() + np.reshape([0, 0, 3000, 0], (4, 1, 1))
    with pytest.raises(QgsProcessingException, match=r"100% .* in '[^']*band 3 \(red\)'"):
        farm.predict(clean["MODEL"], INPUT=farm.raster(values, names=BANDS))


def test_many_unfamiliar_pixels_are_left_out_and_a_few_are_mapped(farm, clean):
    sure = farm.path(".tif")
    outcome = farm.predict(clean["MODEL"], INPUT=farm.raster(clouded(CLOUD)), CONFIDENCE=sure)
    assert ((outcome.codes == 0) == CLOUD).all() and ((read_raster(sure) == -1) == CLOUD).all()
    assert outcome["UNFAMILIAR_SHARE"] == pytest.approx(0.2)
    assert "Left unclassified: 1,080 pixels (20.0%) unlike" in outcome["log"]
    outcome = farm.predict(clean["MODEL"], INPUT=farm.raster(clouded(ROWS > 57)))
    assert outcome.codes.all() and outcome["UNFAMILIAR_SHARE"] == pytest.approx(2 / 60)


def test_only_what_is_under_the_mask_is_judged(farm, clean):
    mask = farm.vector([(box(GRID, 0, 0, 10, 90), {"id": 1})])
    outcome = farm.predict(clean["MODEL"], INPUT=farm.raster(clouded(ROWS > 20)), MASK=mask)
    assert outcome.codes[:10].all() and outcome["UNFAMILIAR_SHARE"] == 0


def side_layers(name):
    rng = np.random.default_rng(0)
    if name == "EXTRA_RASTERS":
        return [rng.normal(np.take(means, TRUTH), 0.1) for means in ([0, 1, 2], [1, 2, 0])]
    return [(TRUTH + 1).astype("u1"), (ROWS // 20 + 1).astype("u1")]


@pytest.mark.parametrize("name", ["EXTRA_RASTERS", "CATEGORICAL_RASTERS"])
def test_side_layers_that_are_swapped_under_other_names_are_refused(farm, name):
    layers = side_layers(name)
    trained = farm.classify(**{name: list(map(farm.raster, layers))}, MODEL=farm.path(".json"))
    again = farm.predict(trained["MODEL"], **{name: list(map(farm.raster, layers))})
    assert (again.codes == trained.codes).all()
    with pytest.raises(QgsProcessingException, match="in each other's place"):
        farm.predict(trained["MODEL"], **{name: list(map(farm.raster, layers[::-1]))})


def test_unseen_codes_and_gaps_in_a_categorical_raster_are_unfamiliar(farm):
    soil = (TRUTH + 1).astype("u1")
    model = run("train", **farm.job(CATEGORICAL_RASTERS=[farm.raster(soil)], METHOD=1))["MODEL"]
    recoded = farm.predict(model, CATEGORICAL_RASTERS=[farm.raster(np.where(CLOUD, 9, soil))])
    assert ((recoded.codes == 0) == CLOUD).all()
    tenth = farm.raster(soil[:6])
    with pytest.raises(QgsProcessingException, match=f"90% .*{tenth.stem}"):
        farm.predict(model, CATEGORICAL_RASTERS=[tenth])
