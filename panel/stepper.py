"""The stepper: it takes the canvas to one place after another, and asks about each."""

from __future__ import annotations

from typing import Protocol

from qgis.core import QgsGeometry, QgsRectangle, QgsReferencedRectangle, QgsWkbTypes
from qgis.gui import QgsMapCanvas, QgsRubberBand
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QFrame

from ..algorithms.shared.parameter_types import tr
from .geometry import Crs, reprojected
from .messages import Messages
from .widgets import button, column, note, row

# How many of the image's pixels are shown across the canvas's shorter side.
PIXELS_IN_VIEW = 60
RING_PIXELS = 7
KEYS = "Press its class's key, or type a new name. Space skips."


class Steps(Protocol):
    """A sequence of questions that the stepper shows."""

    def answer(self, at: int) -> None:
        """Give the place the class in this row of the list."""

    def skip(self) -> None:
        """Leave the place as it is."""

    def back(self) -> None:
        """Return to the last place."""

    def stop(self) -> None:
        """Stop asking."""


class Marker:
    """An outline on the canvas, which shows on any ground and hides none of it."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        self._canvas = canvas
        self._bands: list[QgsRubberBand] = []

    def show(self, crs: Crs, *shapes: QgsGeometry) -> QgsRectangle:
        """Outline some polygons in the place of the last. Returns their extent on the canvas."""
        self.clear()
        target, extent = self._canvas.mapSettings().destinationCrs(), None
        for shape in (reprojected(each, crs, target) for each in shapes):
            band = QgsRubberBand(self._canvas, QgsWkbTypes.GeometryType.PolygonGeometry)
            band.setBrushStyle(Qt.BrushStyle.NoBrush)
            band.setStrokeColor(QColor("yellow"))
            band.setSecondaryStrokeColor(QColor("black"))
            band.setWidth(2)
            band.setToGeometry(shape, None)
            self._bands.append(band)
            extent = shape.boundingBox()
        return extent

    def clear(self) -> None:
        """Take the outline away."""
        while self._bands:
            self._canvas.scene().removeItem(self._bands.pop())


class Stepper(QFrame):
    """The card with the question. It is shown while it has `steps`."""

    changed = pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas, messages: Messages) -> None:
        super().__init__()
        self.do = messages.guarded(self._do)
        self._canvas, self.marker = canvas, Marker(canvas)
        self.steps: Steps | None = None
        self._before: QgsReferencedRectangle | None = None
        self.question, self.detail = note(), note()
        self.detail.setMinimumHeight(3 * self.detail.fontMetrics().lineSpacing())
        self.detail.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.question.setStyleSheet("font-weight: bold")
        self.back = button("Back", "Return to the last place (Backspace)", lambda: self.do("back"))
        self.skip = button("Skip", "Skip it if you cannot tell (Space)", lambda: self.do("skip"))
        self.done = button("Stop", "Stop for now (Esc)", lambda: self.do("stop"))
        buttons = (self.back, self.skip, self.done)
        for each in buttons:
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            each.setMinimumWidth(50)
        self.setLayout(column(self.question, self.detail, row(*buttons)))
        self.layout().setContentsMargins(6, 6, 6, 6)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.hide()

    def _do(self, action: str) -> None:
        """Skip, go back or stop, if it is asking."""
        if self.steps:
            getattr(self.steps, action)()

    def start(self, steps: Steps) -> None:
        """Begin to ask."""
        self.steps, self._before = steps, None
        self.show()
        self._canvas.setFocus()
        self.changed.emit()

    def say(self, question: str, detail: str, can_go_back: bool) -> None:
        """Put a question on the card."""
        self.question.setText(question)
        self.detail.setText(f"{detail} {tr(KEYS)}" if detail else "")
        self.back.setEnabled(can_go_back)

    def go_to(self, place: QgsGeometry, crs: Crs, pixel_side: float) -> None:
        """Outline a polygon and centre on it. After the first, the zoom is the user's to change."""
        # A little larger than the place, so that the line hides none of it.
        outline = place.buffer(pixel_side / 5, 1)
        ring = place.centroid().buffer(RING_PIXELS * pixel_side, 12)
        extent = self.marker.show(crs, outline, ring)
        if self._before is None:
            own = self._canvas.mapSettings().destinationCrs()
            self._before = QgsReferencedRectangle(self._canvas.extent(), own)
            extent.scale(PIXELS_IN_VIEW / (2 * RING_PIXELS))
            self._canvas.setExtent(extent)
        else:
            self._canvas.setCenter(extent.center())
        self._canvas.refresh()

    def finish(self) -> None:
        """Stop asking, and return the canvas to where it was."""
        self.steps = None
        self.marker.clear()
        self.hide()
        crs = self._canvas.mapSettings().destinationCrs()
        if self._before is not None and self._before.crs() == crs:
            self._canvas.setExtent(self._before)
            self._canvas.refresh()
        self.changed.emit()
