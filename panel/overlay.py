"""The preview over the canvas. It is no layer, so it never gets into the project."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import nan

from qgis.core import QgsCoordinateTransform, QgsCsException, QgsPointXY
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtGui import QImage, QPixmap, QTransform
from qgis.PyQt.QtWidgets import QGraphicsPixmapItem

from ..algorithms.shared.threads import workers
from ..core.grid import Grid
from ..core.labelling import Preview, View, class_colours, doubt_colours, draw_preview
from ..core.model import Model
from ..core.progress import Progress
from .background import Lane
from .geometry import transform_between
from .session import Session
from .widgets import Links, timer

# Above the canvas's map, and below rubber bands.
DEPTH = -5
SETTLE_MS = 60


class Overlay:
    """The session's map, drawn anew for each model and each view.

    `preview` is what it shows. `changed` is called when that does.
    """

    def __init__(
        self,
        canvas: QgsMapCanvas,
        session: Session,
        refused: Callable[[str], None],
        changed: Callable[[], None],
    ) -> None:
        self._canvas, self._session, self._changed = canvas, session, changed
        self.lane, self._links = Lane(refused, changed), Links()
        self.preview: Preview | None = None
        self._visible, self._doubt = True, False
        self._drawn: tuple[object, ...] = ()
        self._model: Model | None = None
        self.item = QGraphicsPixmapItem()
        self.item.setZValue(DEPTH)
        self.item.setShapeMode(QGraphicsPixmapItem.ShapeMode.BoundingRectShape)
        self._settle = timer(session, SETTLE_MS, self._draw)
        session.learnt.connect(self._draw)
        session.changed.connect(self._draw)

    @property
    def busy(self) -> bool:
        """Whether a new picture is on its way."""
        return self.lane.busy or self._settle.isActive()

    def attach(self) -> None:
        """Put it on the canvas."""
        canvas = self._canvas
        canvas.scene().addItem(self.item)
        self._links.add(self._follow, canvas.extentsChanged, canvas.rotationChanged)
        self._links.add(self._follow, canvas.renderStarting)  # which a resize also leads to
        self._links.add(self._clear, canvas.destinationCrsChanged, canvas.transformContextChanged)

    def detach(self) -> None:
        """Take it off the canvas."""
        self._links.clear()
        self._settle.stop()
        self._canvas.scene().removeItem(self.item)

    def show(self, visible: bool, doubt: bool, opacity: float) -> None:
        """Show or hide it. It shows either the classes or the `doubt`."""
        self._visible, self._doubt = visible, doubt
        self.item.setOpacity(opacity)
        self.item.setVisible(visible)
        self._draw()

    def _follow(self) -> None:
        self._place()
        self._settle.start()

    def _clear(self) -> None:
        self.lane.cancel()
        self.preview, self._drawn, self._model = None, (), None
        self.item.setPixmap(QPixmap())

    def _screen(self) -> Grid:
        settings = self._canvas.mapSettings()
        corner, across, down = (
            settings.mapToPixel().toMapCoordinates(*each) for each in ((0, 0), (1024, 0), (0, 1024))
        )
        across, down = (across - corner) / 1024, (down - corner) / 1024
        transform = (corner.x(), across.x(), down.x(), corner.y(), across.y(), down.y())
        return Grid(settings.outputSize().width(), settings.outputSize().height(), transform, "")

    def _draw(self) -> None:
        session, canvas = self._session, self._canvas
        model, scene, layer = session.model, session.scene, session.layer
        if not (model and scene and layer):
            self._clear()
            return
        found = map(session.classes.find, model.legend.names)
        looks = [each.colour if each else usual for each, usual in zip(found, model.legend.colours)]
        screen = self._screen()
        wanted = (screen, self._doubt, looks)
        # While a renamed class is being learnt, the old model's colours are unknown.
        compared = slice(2 if session.learning else 3)
        if model is self._model and wanted[compared] == self._drawn[compared]:
            return
        if not self._visible or not canvas.mapSettings().hasValidSettings():
            self._clear()
            return
        self._model, self._drawn = model, wanted
        colours = doubt_colours() if self._doubt else class_colours(looks)
        to_scene = transform_between(canvas.mapSettings().destinationCrs(), layer.crs)
        last = self.preview if self.preview and self.preview.view.screen == screen else None
        threads = workers()

        def draw(progress: Progress) -> Iterator[Preview]:
            view = last.view if last else View.of(screen, scene.grid, _reprojecting(to_scene))
            backdrop = last.picture if last else None
            return draw_preview(model, scene, view, colours, backdrop, threads, progress)

        self.lane.replace(draw, self._take)

    def _take(self, preview: Preview) -> None:
        self.preview, (height, width) = preview, preview.picture.shape
        image = QImage(preview.picture.data, width, height, 4 * width, QImage.Format.Format_ARGB32)
        self.item.setPixmap(QPixmap.fromImage(image.copy()))
        self._place()
        self._changed()

    def _place(self) -> None:
        """Keep the last picture on its ground until the next is ready."""
        if self.preview:
            screen, to_screen = self.preview.view.screen, self._canvas.mapSettings().mapToPixel()
            x, a, b, y, d, e = screen.transform
            corner, across, down = (
                to_screen.transform(QgsPointXY(x + a * col + b * row, y + d * col + e * row))
                for col, row in ((0, 0), (1024, 0), (0, 1024))
            )
            across, down = (across - corner) / 1024, (down - corner) / 1024
            terms = (across.x(), across.y(), down.x(), down.y(), corner.x(), corner.y())
            self.item.setTransform(QTransform(*(round(term, 6) for term in terms)))


def _reprojecting(
    to_scene: QgsCoordinateTransform,
) -> Callable[[float, float], tuple[float, float]]:
    def reproject(x: float, y: float) -> tuple[float, float]:
        try:
            point = to_scene.transform(x, y)
        except QgsCsException:
            return nan, nan
        return point.x(), point.y()

    return reproject if to_scene.isValid() and not to_scene.isShortCircuited() else lambda *xy: xy
