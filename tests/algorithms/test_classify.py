import csv
import html
import re
import shlex
import subprocess

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFillSymbol,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsRendererCategory,
    QgsVectorLayer,
)

from neural_landcover.core.report.charts import round_distance
from tests import farm as tidy
from tests.farm import GRID, LABELLED, NAMES, TRUTH
from tests.files import box, point, read_raster
from tests.qgis_session import run


def legend_of(layer):
    return [(each.value, each.label) for each in layer.renderer().classes()]


def test_the_map_is_right_and_carries_its_legend(clean):
    assert np.mean(clean.codes == TRUTH + 1) > 0.99
    assert [type(clean[name]) for name in ("OVERALL_ACCURACY", "KAPPA", "MACRO_F1")] == [float] * 3
    dataset = gdal.Open(clean["OUTPUT"])
    band = dataset.GetRasterBand(1)
    assert band.GetDefaultRAT().GetRowCount() == 3
    assert band.GetCategoryNames() == ["", *NAMES] and band.GetBlockSize() == [256, 256]
    assert dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") == "DEFLATE"
    layer = QgsRasterLayer(clean["OUTPUT"])
    assert legend_of(layer) == list(enumerate(NAMES, 1))
    colours = [each.color.getRgb() for each in layer.renderer().classes()]
    assert colours == [band.GetColorTable().GetColorEntry(code) for code in (1, 2, 3)]


def test_the_desktop_styles_the_map_when_it_loads_it(farm):
    context, project = QgsProcessingContext(), QgsProject()
    output = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project)
    results = run("classify", context=context, is_child=True, **farm.job(OUTPUT=output))
    layer = QgsProcessingUtils.mapLayerFromString(results["OUTPUT"], context)
    styler = context.layerToLoadOnCompletionDetails(results["OUTPUT"]).postProcessor()
    styler.postProcessLayer(layer, context, QgsProcessingFeedback())
    assert legend_of(layer) == list(enumerate(NAMES, 1))


@pytest.mark.parametrize("saved", [False, True], ids=["in the project", "in a style file"])
def test_the_map_takes_the_colours_of_a_categorised_training_layer(farm, saved):
    layer = QgsVectorLayer(str(farm.labels))
    category = QgsRendererCategory("forest", QgsFillSymbol.createSimple({"color": "#123456"}), "")
    layer.setRenderer(QgsCategorizedSymbolRenderer("class", [category]))
    if saved:
        layer.saveNamedStyle(str(farm.labels.with_suffix(".qml")))
    mapped = QgsRasterLayer(farm.classify(TRAINING=farm.labels if saved else layer)["OUTPUT"])
    assert mapped.renderer().classes()[1].color.name() == "#123456"


@pytest.mark.parametrize("suffix", [".img", ".dat", ".png", ".gpkg"])
def test_the_extension_picks_the_format(farm, clean, suffix):
    outcome = farm.predict(clean["MODEL"], OUTPUT=farm.folder / f"map{suffix}")
    dataset = gdal.Open(outcome["OUTPUT"])
    assert dataset.GetDriver().ShortName != "GTiff" and dataset.GetGeoTransform() == GRID.transform
    assert suffix == ".gpkg" or (outcome.names == clean.names).all()  # it has no attribute table
    assert (outcome.codes == clean.codes).all() and dataset.GetRasterBand(1).GetNoDataValue() == 0
    assert legend_of(QgsRasterLayer(outcome["OUTPUT"])) == list(enumerate(NAMES, 1))
    assert not list(farm.folder.glob("map*.tif*"))


def test_a_lossy_format_is_refused(farm):
    with pytest.raises(QgsProcessingException, match=r"jpg"):
        farm.classify(OUTPUT=farm.path(".jpg"))


def test_the_report_is_self_contained_and_in_order(clean):
    headings = re.findall("<h2>(.*?)</h2>", clean.report)
    assert headings == [
        "What to do next",
        "The map",
        "Confusion matrix",
        "How training went",
        "Inputs and settings",
    ]
    assert all(
        source.startswith("data:") for source in re.findall('(?:src|href)="(.*?)"', clean.report)
    )
    assert "cross-validation over whole polygons" in clean.report


def test_hostile_names_stay_text_and_the_reports_command_repeats_the_run(farm):
    names = ("<script>alert(1)</script>", '=SUM(A1) "x" & y', "l'eau; $(touch gone)")
    labels = farm.vector(tidy.rows(names)).rename(farm.folder / "it's $(touch gone) <b>.gpkg")
    outcome = farm.classify(
        TRAINING=labels, MATRIX=farm.path(".csv"), METHOD=1, SEED=7, REPORT=farm.path(".html")
    )
    assert "<script" not in outcome.report and "<b>.gpkg" not in outcome.report
    assert [label for _, label in legend_of(QgsRasterLayer(outcome["OUTPUT"]))] == list(names)
    with open(outcome["MATRIX"], encoding="utf-8", newline="") as file:
        row = list(csv.DictReader(file))[1]
    assert row["map"] == f"'{names[1]}" and row[f"'{names[1]}"] == "144"
    line, before = html.unescape(re.search("<pre>(.*)</pre>", outcome.report)[1]), outcome.codes
    assert {"METHOD=1", "SEED=7", f"TRAINING={labels}"} <= set(shlex.split(line))
    gdal.Unlink(outcome["OUTPUT"])
    subprocess.run(line, shell=True, check=True, cwd=farm.folder, capture_output=True)
    assert (outcome.codes == before).all() and not (farm.folder / "gone").exists()


def test_pixels_under_the_validation_layer_are_not_trained_on(farm):
    outcome = farm.classify(VALIDATION=farm.vector(tidy.rows()[::4]))
    assert outcome.metrics["scored_pixels"] == LABELLED / 4 and outcome.notes(
        "Did not train on 108 pixels"
    )
    assert "independent layer" in outcome.report and "324 pixels" in outcome["log"]
    with pytest.raises(QgsProcessingException, match="also lie under the validation layer"):
        farm.classify(VALIDATION=farm.labels)


def test_confidence_is_the_margin_and_a_minimum_leaves_pixels_unclassified(farm):
    image, sure, odds = farm.raster(tidy.values(noise=700)), farm.path(".tif"), farm.path(".tif")
    outcome = farm.classify(
        INPUT=image, CONTEXT=1, MIN_CONFIDENCE=0.6, CONFIDENCE=sure, PROBABILITIES=odds
    )
    probabilities, margins = read_raster(odds), read_raster(sure)
    np.testing.assert_allclose(probabilities.sum(axis=0), 1, atol=1e-5)
    np.testing.assert_allclose(
        margins, np.diff(np.sort(probabilities, axis=0)[1:], axis=0)[0], atol=1e-6
    )
    assert (outcome.codes == np.where(margins < 0.6, 0, probabilities.argmax(axis=0) + 1)).all()
    metrics = outcome.metrics
    assert 0 < metrics["unclassified_pixels"] == LABELLED - metrics["scored_pixels"]
    bands = gdal.Info(str(odds), format="json")["bands"]
    assert tuple(band["description"] for band in bands) == NAMES
    styled = QgsRasterLayer(str(sure))
    assert styled.renderer().type() == "singlebandpseudocolor"


def test_excluded_pixels_are_neither_trained_on_nor_mapped(farm):
    cloud = np.zeros((6, 9), np.uint8)
    cloud[1, :2] = 4
    outcome = farm.classify(EXCLUDE=farm.raster(cloud, GRID.part(GRID.whole, 10)))
    assert ((outcome.codes == 0) == (cloud.repeat(10, axis=0).repeat(10, axis=1) > 0)).all()
    assert outcome.metrics["scored_pixels"] == LABELLED - 42 and outcome.notes(
        "200 pixels", "excluded by"
    )


@pytest.mark.parametrize("name", ["DEM", "EXTRA_RASTERS", "CATEGORICAL_RASTERS"])
def test_a_side_layer_tells_apart_what_the_chosen_bands_cannot(farm, name):
    values = tidy.values()
    values[0] = np.random.default_rng(0).normal(500, 100, TRUTH.shape)
    side, job = (
        farm.raster(TRUTH * 50.0),
        {"INPUT": farm.raster(values), "BANDS": [1], "CONTEXT": 1},
    )
    assert farm.classify(**job)["OVERALL_ACCURACY"] < 0.5
    assert (
        farm.classify(**job, **{name: side if name == "DEM" else [side]})["OVERALL_ACCURACY"] > 0.99
    )


def test_priors_follow_the_labels_with_a_cap_or_are_equal(farm):
    labels = farm.vector([*tidy.rows()[:8], (box(GRID, 0, 60, 60, 30), {"class": "water"})])
    for choice, expected in enumerate([np.array([144, 144, 1000]) / 1288, [1 / 3] * 3]):
        classes = farm.classify(TRAINING=labels, PRIORS=choice).metrics["classes"]
        assert [each["prior"] for each in classes] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"METHOD": 0, "MLP_HIDDEN_UNITS": 7, "MLP_THRESHOLD": 0.3}, r" 14 hidden nodes.*T = 0\.3"),
        ({"METHOD": 1, "DNN_NODE_LIMIT": 1, "DNN_IMPURITY": 0.2}, " 8 hidden nodes"),
        ({"METHOD": 2, "MRBF_CENTRES": 3, "MRBF_WIDTH": 0.8}, r"3 centres of width 0\.8"),
    ],
)
def test_a_methods_settings_take_effect(farm, settings, phrase):
    assert re.search(phrase, farm.classify(**settings).report)


def test_progress_only_moves_forward_and_in_small_steps(farm):
    feedback, shares = QgsProcessingFeedback(), [0]
    feedback.progressChanged.connect(shares.append)
    run("classify", feedback, **farm.job())
    assert shares[-1] == 100 and np.diff(shares).min() >= 0 and np.diff(shares).max() < 15


def test_the_log_says_which_class_one_polygon_flatters(farm):
    assert "It flatters 'water'" in farm.classify(TRAINING=farm.vector(tidy.rows()[:9]))["log"]


def test_a_download_given_as_the_image_is_not_called_missing(farm):
    (download := farm.path(".tar")).write_text("not a raster")
    with pytest.raises(QgsProcessingException, match="run 'Prepare imagery'"):
        farm.classify(INPUT=download)


def test_the_reports_scale_bar_is_true(clean):
    width, label = re.search(r'class="scale".*?width:(.*?)%.*?<span>(.*?)<', clean.report).groups()
    assert label == "200 m" and float(width) == pytest.approx(100 * 200 / 900, abs=0.1)


@pytest.mark.parametrize("metres", [np.nextafter(1000, 0), 1000, 0.3, 19_999])
def test_a_scale_bar_is_round_and_fits(metres):
    length, label = round_distance(metres)
    assert metres / 2.5 <= length <= metres and re.fullmatch(r"(0\.)?[125]0* k?m", label)


def test_advice_on_few_labels_fits_how_the_accuracy_was_measured(farm):
    places = [
        (5 + row, col) for row in range(0, 8, 2) for col in range(90) if col % 30 in (5, 7, 9)
    ]
    clusters = farm.vector([(point(GRID, *at), {"class": NAMES[at[1] // 30]}) for at in places])
    outcome = farm.classify(TRAINING=clusters)
    assert "It flatters 'crop', 'forest', 'water'" in outcome["log"]
    assert "Only one cluster of points, so its accuracy is flattered" in outcome.report
    lone, others = farm.vector(tidy.rows()[::4]), farm.vector(tidy.rows()[1::4])
    report = farm.classify(TRAINING=lone, VALIDATION=others).report
    assert "Only one polygon:" in report and "flatter" not in report
    assert "one cluster" not in farm.classify(MIN_CONFIDENCE=1).report
