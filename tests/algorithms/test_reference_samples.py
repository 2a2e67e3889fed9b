"""Reference points as people leave them: unfinished, cut down, copied or picked by eye."""

from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from tests.algorithms.test_assess import areas, draw
from tests.benchmarks.samples import landscape
from tests.files import point, utm_grid

CODES, LATER = landscape()
GRID = utm_grid(*CODES.shape[::-1])
HECTARES = np.bincount(CODES.ravel())[1:] / 100


@pytest.fixture
def sample(farm):
    """The default sample of CODES, labelled without an error."""
    drawn = draw(farm, farm.raster(CODES), GRID)
    return [(pixel, row | {"reference": str(CODES[pixel])}) for pixel, row in drawn]


def assessed(farm, sample, codes=CODES, **options):
    points = farm.vector([(point(GRID, *pixel), row) for pixel, row in sample])
    results, _, table = areas(farm, farm.raster(codes, **options), points, "reference")
    return results | {"report": Path(results["REPORT"]).read_text("utf-8")}, table


def without_design(sample):
    return [(pixel, {"reference": row["reference"]}) for pixel, row in sample]


def holds_the_truth(table):
    return all(row["low_ha"] < true < row["high_ha"] for row, true in zip(table, HECTARES))


def test_a_sample_without_an_error_still_has_intervals(farm, sample):
    results, table = assessed(farm, sample)
    assert holds_the_truth(table) and {row["ci95_ha"] for row in table} == {0}
    assert f"{table[3]['low_ha']:.2f} to {table[3]['high_ha']:.2f}" in results["report"]
    assert "±" not in results["report"] + results["log"] and "Publish" in results["report"]


@pytest.mark.parametrize("blank", ["-1", "NA", "No data", "-9999", "0"])
def test_a_placeholder_is_no_label(farm, sample, blank):
    sample[:200] = [(pixel, row | {"reference": blank}) for pixel, row in sample[:200]]
    results, table = assessed(farm, sample, nodata=0)
    assert [row["area_ha"] for row in table] == pytest.approx(HECTARES)
    assert "200 features" in results["log"] and f"'{blank}' is taken as no label" in results["log"]


PARTS = {
    "north": lambda row, col: row < 100,
    "a corner": lambda row, col: row < 120 and col > 80,
    "a diagonal half": lambda row, col: row > col,
    "all but a strip": lambda row, col: not 80 < col < 125,
}


@pytest.mark.parametrize("codes", [CODES, LATER], ids=["own map", "later map"])
@pytest.mark.parametrize("part", PARTS)
def test_one_part_does_not_stand_for_the_map(farm, sample, part, codes):
    kept = [(pixel, row) for pixel, row in sample if PARTS[part](*pixel)]
    blank = [(pixel, row | {"reference": None}) for pixel, row in sample if not PARTS[part](*pixel)]
    for points in (kept, kept + blank):
        with pytest.raises(QgsProcessingException, match=r"do not cover the map|No point of strat"):
            assessed(farm, points, codes)


@pytest.mark.parametrize("codes", [CODES, LATER], ids=["own map", "later map"])
def test_a_rare_stratum_that_was_deleted_is_missed(farm, sample, codes):
    with pytest.raises(QgsProcessingException, match=r"do not cover the map: 1\.0%"):
        assessed(farm, [(pixel, row) for pixel, row in sample if row["stratum"] != 4], codes)


def test_points_deleted_at_random_still_serve_a_later_map(farm, sample):
    results, table = assessed(farm, sample[:300], LATER)
    assert holds_the_truth(table) and "deleted at random" in results["log"]


def test_copies_count_once_and_must_agree(farm, sample):
    blank = [(pixel, row | {"reference": None}) for pixel, row in sample[:99]]
    results, table = assessed(farm, blank + sample * 2 + sample[:50], LATER)
    assert table == assessed(farm, sample, LATER)[1] and "550 features" in results["log"]
    with pytest.raises(QgsProcessingException, match=r"ids 1, 501\) give different classes"):
        assessed(farm, [*sample, (sample[0][0], sample[0][1] | {"reference": "9"})])


def test_points_of_no_known_design_get_no_advice_to_publish(farm, sample):
    results, table = assessed(farm, without_design(sample))
    assert holds_the_truth(table) and "publish" not in results["report"].lower()

    north = [each for each in sample if PARTS["north"](*each[0])]
    results, table = assessed(farm, without_design(north))
    assert all(row["high_ha"] > HECTARES.sum() / 3 for row in table)
    assert "not a random sample" in results["report"]

    south = [(pixel, {"reference": None}) for pixel, _ in sample if not PARTS["north"](*pixel)]
    with pytest.raises(QgsProcessingException, match="do not cover the map"):
        assessed(farm, without_design(north) + south)


@pytest.mark.parametrize("unit", [100, 0.01, 100 / CODES.size], ids=["pixels", "km²", "shares"])
def test_weights_in_other_units_give_the_same_areas(farm, sample, unit):
    scaled = [(pixel, row | {"weight": row["weight"] * unit}) for pixel, row in sample]
    for row, expected in zip(assessed(farm, scaled, LATER)[1], assessed(farm, sample, LATER)[1]):
        assert row == pytest.approx(expected)
