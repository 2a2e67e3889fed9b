from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsVectorLayer

from neural_landcover.core.training.label_check import jeffries_matusita
from tests import farm as tidy
from tests.farm import GRID, TRUTH
from tests.files import box, read_vector
from tests.qgis_session import run


def test_a_wrong_label_comes_back_flagged_and_styled_and_can_be_checked_again(farm):
    extra = [
        (box(GRID, 25, 65, 6, 6), {"class": "forest"}),
        (box(GRID, -20, 0, 5, 5), {"class": "crop"}),
    ]
    layer = farm.vector(tidy.rows() + extra)
    for _ in range(2):
        results = run("check_training", **farm.job(TRAINING=layer, OUTPUT=farm.path(".gpkg")))
        layer, rows = results["OUTPUT"], [row for _, row in read_vector(results["OUTPUT"])]
        assert [row["suspect"] for row in rows] == [0] * 12 + [1, 0]
        assert rows[12] == {"class": "forest", "accuracy": 0, "resembles": "water", "suspect": 1}
        assert rows[0]["accuracy"] == 1 and rows[13]["accuracy"] is None
    styled = QgsVectorLayer(layer)
    assert styled.renderer().classAttribute() == "suspect"


def test_the_report_ranks_the_informative_band_first(farm):
    values = np.random.default_rng(0).normal(size=(4, *TRUTH.shape))
    values[2] += 5 * TRUTH
    report = Path(
        run("check_training", **farm.job(INPUT=farm.raster(values)))["REPORT"]
    ).read_text()
    importance = report.split("Importance of each input")[1]
    assert importance.index("band 3") == importance.index("band ")
    assert "Spectral signatures" in report and "Jeffries-Matusita" in report


def test_separability_of_two_gaussians_matches_the_formula():
    first, second = np.random.default_rng(0).normal([[[0]], [[2]]], [[[1]], [[2]]], (2, 1, 200_000))
    bhattacharyya = 2**2 / (4 * (1 + 4)) + np.log((1 + 4) / (2 * 1 * 2)) / 2
    expected = 2 * (1 - np.exp(-bhattacharyya)) * (1 - np.eye(2))
    assert jeffries_matusita([first, second]) == pytest.approx(expected, abs=0.01)


def test_compare_says_when_differences_are_within_the_noise(farm):
    results = run("compare", **farm.job())
    report = Path(results["REPORT"]).read_text()
    assert "over all the others is within the noise" in report
    assert all(name in report for name in ("MLP", "DNN", "MRBF", "LDA", "Nodes", "Mapping speed"))


def test_compare_sees_that_a_line_cannot_part_a_ring(farm):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(2, *TRUTH.shape))
    values *= (1 + 4 * TRUTH) / np.hypot(*values)
    log = run("compare", **farm.job(INPUT=farm.raster(values), CONTEXT=1))["log"]
    verdict = next(line for line in log.splitlines() if "scores highest" in line)
    assert "LDA" not in verdict and "all the others" not in verdict


def test_a_polygon_drawn_twice_under_two_classes_is_suspect(farm):
    layer = farm.vector([*tidy.rows(), (tidy.rows()[0][0], {"class": "water"})])
    checked = run("check_training", **farm.job(TRAINING=layer, METHOD=1, OUTPUT=farm.path(".gpkg")))
    suspects = [
        (row["class"], row["resembles"])
        for _, row in read_vector(checked["OUTPUT"])
        if row["suspect"]
    ]
    assert suspects == [("crop", "water"), ("water", "crop")]


def test_features_that_cannot_be_checked_are_counted(farm):
    lone = (box(GRID, 25, 35, 1, 1), {"class": "rock"})
    for others, said in (
        (tidy.rows(), "1 feature"),
        ([(box(GRID, 5, 5, 1, 1), {"class": "crop"})], "2 features"),
    ):
        results = run("check_training", **farm.job(TRAINING=farm.vector([*others, lone])))
        assert f"{said} could not be checked" in results["log"]
