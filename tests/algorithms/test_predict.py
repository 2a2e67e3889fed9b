import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsProcessingException,
    QgsProject,
    QgsReferencedRectangle,
    QgsVectorLayer,
)

from neural_landcover.core.scene import Raster
from tests import farm as tidy
from tests.farm import BANDS, GRID
from tests.files import box
from tests.qgis_session import run


@pytest.mark.parametrize("method", range(3))
def test_a_saved_model_gives_the_very_map_that_classify_gave(farm, method):
    layers = {
        "INPUT": farm.raster(tidy.values(noise=900)),
        "DEM": farm.raster(tidy.values(seed=1)[0] / 50),
    }
    job = layers | {"METHOD": method, "PRIORS": 2 - method, "BANDS": [1, 3, 4]}
    classified = farm.classify(**job, MODEL=farm.path(".json"))
    trained = run("train", **farm.job(**job))["MODEL"]
    assert Path(trained).read_bytes() == Path(classified["MODEL"]).read_bytes()
    assert (farm.predict(trained, **layers).codes == classified.codes).all()


def test_a_masked_run_equals_the_full_map_inside_the_mask(farm, clean):
    image = farm.raster(np.tile(tidy.values(noise=600), (10, 7)), options=["TILED=YES"])
    inside = np.zeros((600, 630), bool)
    inside[490:530, 500:520] = inside[3:9, 20:40] = True
    mask = farm.vector(
        [(box(GRID, *place), {"id": 1}) for place in ((490, 500, 40, 20), (3, 20, 6, 20))]
    )
    full, masked = (
        farm.predict(clean["MODEL"], INPUT=image, MASK=each, UNFAMILIAR=1).codes
        for each in (None, mask)
    )
    assert (masked == full * inside).all() and full.all()


def test_bands_in_another_order_are_matched_by_name(farm, clean):
    outcome = farm.predict(
        clean["MODEL"], INPUT=farm.raster(tidy.values()[::-1], names=BANDS[::-1])
    )
    assert (outcome.codes == clean.codes).all() and "matched by name" in outcome["log"]


def test_other_bands_or_a_missing_layer_are_refused_with_what_is_expected(farm, clean):
    with pytest.raises(
        QgsProcessingException, match=r"expects .*4 bands: blue, green, red, nir.*3 bands"
    ):
        farm.predict(clean["MODEL"], INPUT=farm.raster(tidy.values()[:3]))
    model = run("train", **farm.job(DEM=farm.image, METHOD=1))["MODEL"]
    with pytest.raises(QgsProcessingException, match=r"expects .*a DEM\. It was given"):
        farm.predict(model)


def test_another_pixel_size_gets_a_warning_only_with_context(farm, clean):
    coarse = farm.raster(tidy.values(seed=1), replace(GRID, transform=(5e5, 30, 0, 5e6, 0, -30)))
    log = farm.predict(clean["MODEL"], INPUT=coarse)["log"]
    assert "pixel size is 30 m" in log and "unlike" not in log
    per_pixel = run("train", **farm.job(CONTEXT=1, METHOD=1))["MODEL"]
    assert "pixel size" not in farm.predict(per_pixel, INPUT=coarse)["log"]


def edited(key, value):
    def edit(text):
        document = json.loads(text)
        (document["weights"] if key in document["weights"] else document)[key] = value
        return json.dumps(document)

    return edit


DAMAGED = {
    "truncated": lambda text: text[:500],
    "not a Neural Land Cover model": lambda _: '{"type": "FeatureCollection"}',
    "not a model": lambda _: "cos\nsystem\n(S'echo'\ntR.",
    "newer": edited("version", 3),
    "'hidden' has the wrong shape": edited("hidden", [[1, 2]]),
    "'bias' is not finite": edited("bias", [0, 1, float("nan")]),
}


@pytest.mark.parametrize("message", DAMAGED)
def test_a_bad_model_file_is_refused(farm, clean, message):
    path = farm.path(".json")
    path.write_text(DAMAGED[message](Path(clean["MODEL"]).read_text()))
    with pytest.raises(QgsProcessingException, match=message):
        farm.predict(path)


def test_a_model_past_the_limit_is_refused(farm):
    path = farm.path(".json")
    with path.open("wb") as file:
        file.truncate(101 * 2**20)
    with pytest.raises(QgsProcessingException, match="limit of 100 MB"):
        farm.predict(path)


def test_a_mask_that_covers_no_pixel_is_refused(farm, clean):
    with pytest.raises(QgsProcessingException, match="covers no pixel"):
        farm.predict(clean["MODEL"], MASK=farm.vector([(box(GRID, 5.1, 5.1, 0.2, 0.2), {"id": 1})]))


def test_the_papers_cascade_maps_and_is_saved(farm):
    outcome = farm.classify(METHOD=1, DNN_DESIGN=1, MODEL=farm.path(".json"))
    assert "The cascade kept" in outcome.report and np.mean(outcome.codes == tidy.TRUTH + 1) > 0.97
    assert (farm.predict(outcome["MODEL"]).codes == outcome.codes).all()


@pytest.mark.parametrize("form", ["text", "degrees", "layer", "with a mask"])
def test_an_extent_gives_that_part_of_the_full_map(farm, form):
    image = farm.raster(np.tile(tidy.values(noise=600), (10, 7)), options=["TILED=YES"])
    job = {"INPUT": image, "METHOD": 1, "MODEL": farm.path(".json")}
    full, outline = (
        farm.classify(**job).codes,
        farm.vector([(box(GRID, 31, 7, 560, 530), {"id": 1})]),
    )
    utm, extent = QgsCoordinateReferenceSystem("EPSG:32633"), QgsVectorLayer(str(outline)).extent()
    to_degrees = QgsCoordinateTransform(
        utm, QgsCoordinateReferenceSystem("EPSG:4326"), QgsProject.instance()
    )
    given = {
        "degrees": QgsReferencedRectangle(
            to_degrees.transformBoundingBox(extent), to_degrees.destinationCrs()
        ),
        "layer": outline,
    }.get(form, "500070,505370,4994090,4999690 [EPSG:32633]")
    if form == "with a mask":
        job["MASK"], full[:, :300] = farm.vector([(box(GRID, 0, 300, 600, 330), {"id": 1})]), 0
    outcome = farm.classify(**job, EXTENT=given)
    grid = Raster.describe(outcome["OUTPUT"]).grid
    col, row = np.round(GRID.to_pixels(*grid.to_map(0, 0))).astype(int)
    assert np.abs(np.subtract([row, col, *grid.whole.shape], [31, 7, 560, 530])).max() <= 3 * (
        form == "degrees"
    )
    assert (outcome.codes == full[row : row + grid.height, col : col + grid.width]).all()
    repeated = re.search("EXTENT=(.*?\\])", outcome.report)[1]
    again = farm.predict(job["MODEL"], INPUT=image, EXTENT=repeated, MASK=job.get("MASK"))
    assert (again.codes == outcome.codes).all()


def test_an_extent_off_the_image_is_refused(farm, clean):
    with pytest.raises(QgsProcessingException, match="extent does not overlap"):
        farm.predict(clean["MODEL"], EXTENT="0,10,0,10 [EPSG:32633]")


def test_smoothing_is_a_strength_that_a_model_keeps_and_predict_may_change(farm):
    image = farm.raster(tidy.values(noise=1300))
    trained = farm.classify(INPUT=image, SMOOTHING=3, MODEL=farm.path(".json"))
    maps = [farm.predict(trained["MODEL"], INPUT=image, SMOOTHING=s).codes for s in (0, 1, None)]
    edges = [np.count_nonzero(np.diff(each)) for each in maps]
    assert edges[0] > 1.2 * edges[1] and edges[1] >= edges[2] and (maps[2] == trained.codes).all()
    per_pixel = [farm.classify(INPUT=image, CONTEXT=1, SMOOTHING=s).codes for s in (0, 3)]
    assert (per_pixel[0] == per_pixel[1]).all()
