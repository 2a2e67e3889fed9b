"""The map tools. Each gives a shape in the canvas's CRS, and knows nothing of labels."""

from __future__ import annotations

from collections.abc import Callable

from qgis.core import QgsGeometry, QgsPointXY, QgsWkbTypes
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsRubberBand
from qgis.PyQt.QtCore import QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QColor, QCursor, QKeyEvent, QPainter, QPen, QPixmap

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
# In screen pixels.
SHORTEST_DRAG = 5


class Tool(QgsMapTool):
    """The base of the tools. `size` is the width of the cursor's ring, or 0 for none.

    `done` gets each shape, and whether it was dragged or only clicked.
    """

    def __init__(
        self, canvas: QgsMapCanvas, size: int, done: Callable[[QgsGeometry, bool], None]
    ) -> None:
        super().__init__(canvas)
        self._done, self.colour = done, QColor("white")
        self._points: list[QgsPointXY] = []
        self._pressed: QPoint | None = None
        self._dragged = False
        self._sketch: QgsRubberBand | None = None
        self.resize(size)

    @property
    def radius(self) -> float:
        """Half its size, in the canvas's units."""
        return self.size / 2 * self.canvas().mapUnitsPerPixel()

    def resize(self, size: int) -> None:
        """Change its size."""
        self.size = size
        self.setCursor(_ring(size) if size else QCursor(Qt.CursorShape.CrossCursor))

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == LEFT:
            self._pressed, self._dragged = event.originalPixelPoint(), False

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self._pressed is not None:
            moved = (event.originalPixelPoint() - self._pressed).manhattanLength()
            self._dragged |= moved >= SHORTEST_DRAG

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._reset()

    def deactivate(self) -> None:
        self._reset()
        super().deactivate()

    def _show(self, shape: QgsGeometry) -> None:
        if self._sketch is None:
            self._sketch = QgsRubberBand(self.canvas(), QgsWkbTypes.GeometryType.PolygonGeometry)
            self._sketch.setFillColor(QColor(*self.colour.getRgb()[:3], 130))
            self._sketch.setStrokeColor(QColor("white"))
            self._sketch.setWidth(2)
        self._sketch.setToGeometry(shape, None)

    def _reset(self) -> None:
        self._points, self._pressed = [], None
        if self._sketch is not None:
            self.canvas().scene().removeItem(self._sketch)
            self._sketch = None

    def _finish(self, shape: QgsGeometry) -> None:
        self._reset()
        self._done(shape, self._dragged)


class ClickTool(Tool):
    """A tool that gives its ring where it is clicked. Dragging it pans the map."""

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        super().canvasMoveEvent(event)
        if self._pressed is not None and self._dragged:
            self.canvas().panAction(event)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() != LEFT or self._pressed is None:
            return
        if self._dragged:
            self._reset()
            self.canvas().panActionEnd(event.originalPixelPoint())
        else:
            self._finish(QgsGeometry.fromPointXY(event.mapPoint()).buffer(self.radius, 4))


class StrokeTool(Tool):
    """A tool that gives the ground that its ring was dragged over."""

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        super().canvasPressEvent(event)
        self._extend(event)

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        super().canvasMoveEvent(event)
        self._extend(event)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == LEFT and self._pressed is not None:
            self._points.append(event.mapPoint())
            self._finish(self._stroke())

    def _extend(self, event: QgsMapMouseEvent) -> None:
        point = event.mapPoint()
        if self._pressed is not None and (
            not self._points or point.distance(self._points[-1]) > self.radius / 3
        ):
            self._points.append(point)
            self._show(self._stroke())

    def _stroke(self) -> QgsGeometry:
        return QgsGeometry.fromPolylineXY([self._points[0], *self._points]).buffer(self.radius, 4)


class PolygonTool(Tool):
    """A tool that gives a polygon, corner by corner."""

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self._points:
            self._show(QgsGeometry.fromPolygonXY([[*self._points, event.mapPoint()]]))

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == RIGHT:
            self._close()
        elif event.button() == LEFT and self._pressed is not None:
            self._points.append(event.mapPoint())
            self.canvasMoveEvent(event)

    def canvasDoubleClickEvent(self, event: QgsMapMouseEvent) -> None:
        self._close()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._close()
        elif event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete) and self._points:
            self._points.pop()
            self._show(QgsGeometry.fromPolygonXY([self._points]))
            event.ignore()  # which tells QGIS not to delete the selected features

    def _close(self) -> None:
        if len(self._points) < 3:
            self._reset()
        else:
            self._finish(QgsGeometry.fromPolygonXY([self._points]).makeValid())


def _ring(size: int) -> QCursor:
    """A cursor that shows on any ground."""
    picture, middle = QPixmap(size + 6, size + 6), QPointF(size / 2 + 3, size / 2 + 3)
    picture.fill(Qt.GlobalColor.transparent)
    painter = QPainter(picture)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for colour, width in (("black", 3), ("white", 1.2)):
        painter.setPen(QPen(QColor(colour), width))
        for radius in (size / 2, 0.6):
            painter.drawEllipse(middle, radius, radius)
    painter.end()
    return QCursor(picture)
