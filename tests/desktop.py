"""A main window of real QGIS widgets, in which a test works the panel by mouse and keys."""

import sys
import threading
import time

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.gui import QgsLayerTreeMapCanvasBridge, QgsMapCanvas, QgsMapToolPan, QgsMessageBar
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer
from qgis.PyQt.QtGui import QImage, QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAction, QApplication, QMainWindow

from neural_landcover.core.pools import THREADS_MUST_LAST
from neural_landcover.panel.launcher import Launcher

LEFT, RIGHT, NO_BUTTON = (
    Qt.MouseButton.LeftButton,
    Qt.MouseButton.RightButton,
    Qt.MouseButton.NoButton,
)


class Interface:
    """What the panel asks of QGIS's `iface`, which only the desktop program can make."""

    def __init__(self):
        self.window, self.canvas, self.bar = QMainWindow(), QgsMapCanvas(), QgsMessageBar()
        self.window.setCentralWidget(self.canvas)
        self.bar.setParent(self.canvas)
        self.bridge = QgsLayerTreeMapCanvasBridge(
            QgsProject.instance().layerTreeRoot(), self.canvas
        )
        self.bridge.setParent(self.canvas)  # or it would outlive the canvas, and crash
        self.bridge.setAutoSetupOnFirstLayer(False)
        self.canvas.setCachingEnabled(True)
        self.canvas.setParallelRenderingEnabled(True)
        self.active, self.pan, pan_tool = None, QAction(self.window), QgsMapToolPan(self.canvas)
        self.pan.triggered.connect(lambda: self.canvas.setMapTool(pan_tool))
        self.mainWindow, self.mapCanvas = lambda: self.window, lambda: self.canvas
        self.messageBar, self.actionPan = lambda: self.bar, lambda: self.pan
        self.activeLayer, self.removeDockWidget = lambda: self.active, self.window.removeDockWidget
        self.addToolBarIcon, self.removeToolBarIcon = (
            self.window.addAction,
            self.window.removeAction,
        )
        self.addPluginToRasterMenu = lambda _, action: self.window.menuBar().addAction(action)
        self.removePluginRasterMenu = lambda _, action: self.window.menuBar().removeAction(action)

    def setActiveLayer(self, layer):
        self.active = layer

    def addTabifiedDockWidget(self, area, dock, *_):
        self.window.addDockWidget(area, dock)


def pause(milliseconds):
    """Let events run. Unlike QTest's wait, this lets Python's other threads run too."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def pixels_of(image):
    """A QImage as (rows, cols) of 0xAARRGGBB."""
    image = image.convertToFormat(QImage.Format.Format_ARGB32)
    values = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint32)
    return values.reshape(image.height(), image.width())


def working_threads():
    """The pools' threads. Where they must outlive their work, only those that are not idle."""
    idle = {at for at, frame in sys._current_frames().items() if frame.f_code.co_name == "_worker"}
    return [
        each.name
        for each in threading.enumerate()
        if each.name.startswith("ThreadPool") and not (THREADS_MUST_LAST and each.ident in idle)
    ]


class Desktop:
    """Places are (row, col) on the image's `grid`. `errors` has what Qt's slots have raised."""

    def __init__(self, image, grid, size=(1100, 700)):
        self.errors, self._hook = [], sys.excepthook
        sys.excepthook = lambda _, error, __: self.errors.append(error)
        self.iface, self.project, self.grid = Interface(), QgsProject.instance(), grid
        self.canvas, self.launcher = self.iface.canvas, Launcher(self.iface)
        self.image = self.add(image)
        self.iface.window.resize(*size)
        self.iface.window.show()
        self.iface.window.activateWindow()
        self.launcher.action.trigger()
        self.dock, self.page = self.launcher.dock, self.launcher.dock.labelling
        self.session = self.page.session
        pause(1)
        self.look(self.image.crs().authid())

    def close(self):
        if self.launcher.dock is not None:
            self.launcher.remove()
        self.canvas.waitWhileRendering()
        self.project.clear()
        sip.delete(self.iface.bridge)
        self.iface.window.close()
        self.iface.window.deleteLater()
        pause(1)
        QgsCoordinateTransform.invalidateCache()  # as QGIS does on exit, which would else crash
        sys.excepthook = self._hook
        if self.errors:
            raise self.errors[0]

    @property
    def layer(self):
        return self.page.inputs.labels.currentLayer()

    @property
    def counts(self):
        """The rows of the class list."""
        table = self.page.classes.table
        rows = map(table.topLevelItem, range(table.topLevelItemCount()))
        return {row.text(1): int(row.text(2)) for row in rows}

    def add(self, path):
        kind = QgsRasterLayer if path.suffix == ".tif" else QgsVectorLayer
        return self.project.addMapLayer(kind(str(path), path.stem))

    def use(self, path):
        self.page.inputs.labels.setLayer(self.add(path))
        self.settle()

    def look(self, crs, extent=None):
        self.canvas.setDestinationCrs(QgsCoordinateReferenceSystem(crs))
        self.canvas.setExtent(self._to_canvas().transformBoundingBox(extent or self.image.extent()))
        self.canvas.refresh()
        self.settle()

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline and not self.errors, self.errors
            pause(2)

    def settle(self):
        """Wait for all but the review."""
        lanes = [lane for lane in self.dock.lanes if lane is not self.session.reviewing]
        self.until(
            lambda: (
                not (
                    self.session.learning
                    or self.page.overlay.busy
                    or any(each.busy for each in lanes)
                )
            )
        )

    def press(self, *keys):
        for key in keys:
            QTest.keyClick(QApplication.focusWidget(), getattr(Qt.Key, f"Key_{key}"))

    def name(self, *names):
        box = (
            self.dock.page.name_box
            if self.dock.page is not self.page
            else self.page.classes.name_box
        )
        box.setFocus()
        for name in names:
            QTest.keyClicks(box, name)
            self.press("Return")

    def click(self, *places, button=LEFT):
        for place in places:
            self.drag(place, button=button)

    def drag(self, *places, button=LEFT):
        self.canvas.setFocus()
        spots = list(map(self.on_screen, places))
        self._mouse(QEvent.Type.MouseButtonPress, spots[0], button, button)
        for spot in spots[1:]:
            self._mouse(QEvent.Type.MouseMove, spot, NO_BUTTON, button)
        self._mouse(QEvent.Type.MouseButtonRelease, spots[-1], button, NO_BUTTON)

    def on_screen(self, place):
        point = self._to_canvas().transform(self.on_map(place))
        return self.canvas.getCoordinateTransform().transform(point).toQPointF()

    def on_map(self, place):
        return QgsPointXY(*self.grid.to_map(place[1] + 0.5, place[0] + 0.5))

    def in_the_middle(self):
        crs = self.canvas.mapSettings().destinationCrs()
        centre = QgsCoordinateTransform(crs, self.image.crs(), self.project).transform(
            self.canvas.center()
        )
        col, row = self.grid.to_pixels(centre.x(), centre.y())
        return int(row), int(col)

    def screenshot(self):
        pause(1)
        self.until(lambda: not self.canvas.isDrawing())
        return pixels_of(self.canvas.viewport().grab().toImage())

    def _to_canvas(self):
        target = self.canvas.mapSettings().destinationCrs()
        return QgsCoordinateTransform(self.image.crs(), target, self.project)

    def _mouse(self, kind, spot, button, held):
        event = QMouseEvent(kind, QPointF(spot), button, held, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(self.canvas.viewport(), event)


def agreement(desktop, class_map):
    """The share of a map's screen pixels that the preview shows alike, as QGIS draws both."""
    page = desktop.page
    page.opacity.setValue(100)
    page.show_map.setChecked(True)
    desktop.settle()
    preview = desktop.screenshot()
    page.show_map.setChecked(False)
    drawn, layer = [], desktop.add(class_map)
    desktop.canvas.mapCanvasRefreshed.connect(lambda: drawn.append(desktop.canvas.layers()))
    desktop.until(lambda: drawn and layer in drawn[-1])
    final = desktop.screenshot()
    desktop.project.removeMapLayer(layer)
    colours = [int("ff" + each.colour[1:], 16) for each in desktop.session.classes.classes]
    on_map = np.isin(final, colours) | np.isin(preview, colours)
    assert on_map.mean() > 0.2
    return np.mean(preview[on_map] == final[on_map])
