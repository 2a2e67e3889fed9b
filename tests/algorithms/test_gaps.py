"""Pixels that lack some bands or dates, and next year's stack."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from neural_landcover.core.labels import encode_labels
from neural_landcover.core.model.dated_bands import DatedBand
from neural_landcover.core.progress import SILENT
from neural_landcover.core.scene import SceneReader
from neural_landcover.core.study import Settings, Study
from tests import farm as tidy
from tests.farm import BANDS, TRUTH
from tests.files import read_raster
from tests.qgis_session import run

ROWS, COLS = np.indices(TRUTH.shape)
DATES = ("2019-04-28", "2019-06-10", "2019-08-20")


def stack(farm, dates=DATES, seeds=(0, 1, 2), cloud=()):
    """Each seed is a season with its own brightness."""
    values = np.array([tidy.values(noise=200, seed=seed) * (1 + seed / 2) for seed in seeds], "f4")
    for date, where in zip(values, cloud):
        date[:, where] = np.nan
    return farm.raster(values, names=[f"{band} {date}" for date in dates for band in BANDS])


@pytest.mark.parametrize("method", range(3))
def test_no_pixel_needs_every_date(farm, method):
    never = (ROWS >= 57) & (COLS < 18)
    image = stack(farm, cloud=[(at == ROWS // 20) | never for at in range(3)])
    outcome = farm.classify(INPUT=image, METHOD=method)
    assert ((outcome.codes == 0) == never).all() and np.mean(outcome.codes == TRUTH + 1) > 0.9
    assert outcome.metrics["scored_pixels"] == tidy.LABELLED
    assert outcome.metrics["partial_share"] == 1 and outcome.metrics[
        "empty_share"
    ] == pytest.approx(0.01)
    assert (
        "100.0% of the classified pixels lacked some bands, and 1.0% of the area" in outcome.report
    )
    assert outcome.notes(f"Nodata on the map: {never.sum()} pixels (1.0%) missing in every band")
    assert outcome.notes(f"Gaps: {np.sum((ROWS < 20) & ~never):,} pixels")
    with pytest.raises(QgsProcessingException, match="usable pixels"):
        farm.classify(INPUT=image, GAPS=1)


def test_confidence_falls_with_what_is_missing(farm):
    values = np.random.default_rng(0).normal(size=(3, *TRUTH.shape)) + np.multiply.outer(
        [2.5, 0, 0], TRUTH
    )
    model = run("train", **farm.job(INPUT=farm.raster(values), CONTEXT=1))["MODEL"]
    values[0, :20], values[1, 20:40] = np.nan, np.nan
    outcome = farm.predict(model, INPUT=farm.raster(values), PROBABILITIES=farm.path(".tif"))
    telling, idle, none = (
        read_raster(outcome["PROBABILITIES"]).max(axis=0).reshape(3, -1).mean(axis=1)
    )
    assert telling < 0.45 and idle == pytest.approx(none, abs=0.03) and none > 0.8


def test_a_gap_in_the_dem_is_filled_and_the_dem_alone_maps_nothing(farm):
    dem = farm.raster(np.where(COLS > 80, np.nan, ROWS * 1.0))
    image = farm.raster(tidy.values() * (ROWS > 2), nodata=0)
    assert ((farm.classify(INPUT=image, DEM=dem, METHOD=1).codes == 0) == (ROWS <= 2)).all()


def test_a_void_in_the_dem_makes_no_cliff_beside_it(farm):
    void = (abs(ROWS - 30) < 5) & (abs(COLS - 45) < 5)
    scene, labels = farm.for_core(dem=farm.raster(np.where(void, np.nan, ROWS * 3.0)))
    study = Study.prepare(scene, encode_labels(labels), None, Settings(context=False), SILENT)
    patch = study.samples.spec.compute(SceneReader(study.scene), scene.grid.whole)
    slopes = patch.layers[-3][scene.grid.whole.slices_in(patch.window)]
    assert slopes == pytest.approx(np.degrees(np.arctan(0.3)) * ~void, abs=0.01)


def test_dated_bands_may_be_joined_by_underscores():
    assert DatedBand.of("ndvi_2019-12-01") == DatedBand.of("ndvi 2019-12-01") is not None


@pytest.mark.parametrize(
    ("trained", "dates", "seeds"),
    [
        (DATES, ("2020-05-02", "2020-06-29", "2020-08-03"), (0, 1, 2)),
        (DATES, ("2020-01-15", "2020-04-20", "2020-06-01", "2020-08-30"), (5, 0, 1, 2)),
        (DATES, ("2020-04-20", "2020-08-30"), (0, 2)),
        (("2019-12", "2020-01", "2020-02"), ("2021-01", "2021-02"), (1, 2)),
        (("2019 spring", "2019 summer", "2019 autumn"), ("2020 summer", "2020 autumn"), (1, 2)),
        (
            ("2000-03-01", "2001-03-30", "2002-03-15"),
            ("2010-03-30", "2011-03-01", "2012-03-15"),
            (0, 1, 2),
        ),
    ],
    ids=["other days", "one more", "one fewer", "months", "seasons", "years"],
)
def test_a_model_applies_to_another_years_stack(farm, trained, dates, seeds):
    model = run("train", **farm.job(INPUT=stack(farm, trained), METHOD=1))["MODEL"]
    outcome = farm.predict(model, INPUT=stack(farm, dates, seeds))
    assert np.mean(outcome.codes == TRUTH + 1) > 0.98 and "time of year" in outcome["log"]


def test_a_stack_of_other_months_is_refused(farm):
    model = run("train", **farm.job(INPUT=stack(farm), METHOD=1))["MODEL"]
    with pytest.raises(QgsProcessingException, match=r"expects .*2019-04-28.*2020-01-05"):
        farm.predict(model, INPUT=stack(farm, ("2020-01-05", "2020-02-05", "2020-11-05")))
