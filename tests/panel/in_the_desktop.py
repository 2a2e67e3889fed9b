"""What QGIS's own program runs for test_desktop.py. It leaves its findings in found.json."""

import gc
import json
import os
import sys
import time
import traceback
from pathlib import Path

from qgis import utils
from qgis.core import QgsProject
from qgis.PyQt.QtCore import QCoreApplication, QEvent, QTimer
from qgis.PyQt.QtWidgets import QAction, QDockWidget, QPushButton

from tests.desktop import pause, working_threads

found = {"errors": []}


def until(condition):
    deadline = time.monotonic() + 60
    while not condition() and not found["errors"]:
        assert time.monotonic() < deadline
        pause(20)


def run_dialog(opener):
    from processing.gui.AlgorithmDialog import AlgorithmDialog

    window, layers = utils.iface.mainWindow(), QgsProject.instance().count()
    opener.click()
    gc.collect()
    dialog = next(each for each in window.findChildren(AlgorithmDialog) if each.isVisible())
    next(each for each in dialog.findChildren(QPushButton) if each.text() == "Run").click()
    until(lambda: QgsProject.instance().count() > layers)
    dialog.close()


def work():
    iface, window = utils.iface, utils.iface.mainWindow()
    iface.addRasterLayer(os.environ["IMAGE"], "farm")
    labels = iface.addVectorLayer(os.environ["LABELS"], "labels", "ogr")
    (action,) = (
        each
        for menu in iface.rasterMenu().actions()
        if menu.menu()
        for each in menu.menu().actions()
        if each.objectName() == "NeuralLandCoverLabel"
    )
    action.trigger()
    dock = utils.plugins["neural_landcover"].launcher.dock
    page = dock.labelling
    page.inputs.labels.setLayer(labels)
    until(lambda: page.overlay.preview)
    run_dialog(page.make)
    found["preview_hidden"] = not page.show_map.isChecked()
    found["tabbed"] = "ResultsViewer" in [d.objectName() for d in window.tabifiedDockWidgets(dock)]
    page.choose(0)
    shown = QgsProject.instance().layerTreeRoot().checkedLayers()
    found["back_to_labelling"] = page.show_map.isChecked() and len(shown) == 2

    dock.tabs.setCurrentIndex(1)
    run_dialog(dock.assessing.create)
    dock.assessing.start.click()
    until(lambda: dock.assessing.stepper.steps)
    found["classes"] = [each.name for each in dock.assessing.table.classes]

    dock.tabs.setCurrentIndex(0)
    page.classes.merge(page.classes.table.classes[1])
    until(lambda: page.session.fitting.busy)
    utils.unloadPlugin("neural_landcover")
    found["threads"] = working_threads()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    names = (each.objectName() for each in window.findChildren((QDockWidget, QAction)))
    found["left"] = [name for name in names if name.startswith("NeuralLandCover")]
    iface.mapCanvas().zoomOut()
    pause(200)
    found["merged"] = [each["class"] for each in labels.getFeatures()].count("forest")


def main():
    try:
        work()
    finally:
        found["errors"] += [traceback.format_exc()] * bool(sys.exc_info()[0])
        Path("found.json").write_text(json.dumps(found))
        os._exit(0)


sys.excepthook = lambda *error: found["errors"].append("".join(traceback.format_exception(*error)))
QTimer.singleShot(0, main)
