"""Layers that are open on a file show what a run puts in its place."""

import time

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsCoordinateTransform,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, QThread

from tests import farm as tidy
from tests.algorithms.test_classify import legend_of
from tests.algorithms.test_overwrites import table
from tests.desktop import Interface, pause
from tests.files import utm_grid
from tests.qgis_session import run


@pytest.fixture
def add():
    yield QgsProject.instance().addMapLayer
    QgsProject.instance().clear()


def stripes(layer):
    block = layer.dataProvider().block(1, layer.extent(), 3, 1)
    return [block.value(0, col) for col in range(3)]


@pytest.mark.parametrize("suffix", [".tif", ".gpkg", ".dat"])
def test_every_layer_of_a_map_shows_the_new_pixels_extent_and_legend(farm, clean, add, suffix):
    path = farm.predict(clean["MODEL"], OUTPUT=farm.path(suffix))["OUTPUT"]
    layers = [add(QgsRasterLayer(path, name)) for name in ("one", "two")]
    layers[0].setOpacity(0.5)
    assert [stripes(layer) for layer in layers] == [[1, 2, 3]] * 2
    grid = utm_grid(tidy.WIDTH, tidy.HEIGHT, 20.0)
    labels = farm.vector(tidy.rows((9, 8, 7), grid))
    farm.classify(INPUT=farm.raster(tidy.values(), grid), TRAINING=labels, OUTPUT=path, METHOD=1)
    for layer in layers:
        assert stripes(layer) == [9, 8, 7] and layer.extent().width() == 20 * tidy.WIDTH
        assert legend_of(layer) == [(7, "7"), (8, "8"), (9, "9")]
    assert [(each.name(), each.opacity()) for each in layers] == [("one", 0.5), ("two", 1)]


def test_the_old_maps_names_and_statistics_do_not_come_back_when_it_is_closed(farm, clean, add):
    path = farm.predict(clean["MODEL"])["OUTPUT"]
    provider = add(QgsRasterLayer(path)).dataProvider()
    assert provider.bandStatistics(1).maximumValue == 3 and provider.histogram(1, 10).valid
    again = farm.classify(TRAINING=farm.vector(tidy.rows("xyz")), OUTPUT=path, METHOD=1)
    QgsProject.instance().clear()
    assert set(again.names.flat) == set("xyz") and "STATISTICS" not in gdal.Info(path)


def test_a_virtual_raster_of_the_map_shows_its_new_pixels(farm, clean, add):
    path, mosaic = farm.predict(clean["MODEL"])["OUTPUT"], str(farm.path(".vrt"))
    gdal.BuildVRT(mosaic, [path])
    layer = add(QgsRasterLayer(mosaic))
    assert stripes(layer) == [1, 2, 3]
    farm.classify(TRAINING=farm.vector(tidy.rows((3, 2, 1))), OUTPUT=path, METHOD=1)
    assert stripes(layer) == [3, 2, 1]


@pytest.mark.parametrize("form", [".gpkg", ".shp", ".geojson", "table"])
def test_a_vector_layer_shows_the_new_features_fields_and_style(farm, clean, add, form):
    output = table(farm.labels, "new") if form == "table" else farm.path(form)
    points = {"INPUT": clean["OUTPUT"], "OUTPUT": output}
    source = run("reference_points", **points, context=QgsProcessingContext(), is_child=True)
    layers = [add(QgsVectorLayer(source["OUTPUT"])) for _ in range(2)]
    assert all(len(list(layer.getFeatures())) >= 500 for layer in layers)
    run("check_training", **farm.job(OUTPUT=output, METHOD=1))
    for layer in layers:
        assert [each["suspect"] for each in layer.getFeatures()] == [0] * 12
        assert layer.renderer().classAttribute() == "suspect"
    run("reference_points", **points)
    assert all('"reference"' in layer.renderer().classAttribute() for layer in layers)


def test_a_script_that_keeps_its_context_reads_the_new_file(farm):
    context, job = QgsProcessingContext(), {"REFERENCE": farm.labels, "CLASS_FIELD": "class"}
    path, accuracies = farm.path(".tif"), []
    for names in (tidy.NAMES, ("water", "crop", "forest")):
        labels = farm.vector(tidy.rows(names))
        run("classify", context=context, **farm.job(TRAINING=labels, OUTPUT=path, METHOD=1))
        accuracies.append(run("assess", context=context, INPUT=path, **job)["OVERALL_ACCURACY"])
    np.testing.assert_allclose(accuracies, [1, 0])


def test_a_background_run_reloads_on_the_main_thread(farm, clean, add):
    path = farm.predict(clean["MODEL"])["OUTPUT"]
    layer, threads, ended = add(QgsRasterLayer(path)), [], []
    assert stripes(layer) == [1, 2, 3]
    layer.dataSourceChanged.connect(
        lambda: threads.append(QThread.currentThread()), Qt.ConnectionType.DirectConnection
    )
    job = farm.job(TRAINING=farm.vector(tidy.rows((9, 8, 7))), OUTPUT=path, METHOD=1)
    algorithm = QgsApplication.processingRegistry().algorithmById("neural_landcover:classify")
    context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
    task = QgsProcessingAlgRunnerTask(
        algorithm, {k: str(v) for k, v in job.items()}, context, feedback
    )
    task.executed.connect(lambda succeeded, _: ended.append(succeeded))
    QgsApplication.taskManager().addTask(task)
    while not ended:
        QgsApplication.processEvents()
        time.sleep(0.01)
    QgsCoordinateTransform.invalidateCache()  # another thread's would crash QGIS at exit
    assert ended == [True] and threads == [QgsApplication.instance().thread()]
    assert stripes(layer) == [9, 8, 7] and legend_of(layer)[0] == (7, "7")


def test_the_labels_and_not_their_checked_copy_end_up_active(farm, add, monkeypatch):
    monkeypatch.setattr("qgis.utils.iface", window := Interface())
    labels, context = add(QgsVectorLayer(str(farm.labels))), QgsProcessingContext()
    context.setProject(QgsProject.instance())
    output = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", QgsProject.instance())
    job = farm.job(TRAINING=labels.id(), OUTPUT=output, METHOD=1)
    checked = run("check_training", context=context, is_child=True, **job)["OUTPUT"]
    window.active = copy = context.getMapLayer(checked)
    details = context.layerToLoadOnCompletionDetails(checked)
    details.postProcessor().postProcessLayer(copy, context, None)
    pause(1)
    assert window.active is labels
    sip.delete(window.window)
