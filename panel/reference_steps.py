"""The stepper on reference points, one field of one point at a time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from qgis.core import (
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)

from ..algorithms.shared.layer_legend import plain_value
from ..algorithms.shared.parameter_types import tr
from ..core.assessment import DATE_FIELDS
from ..core.labelling import ClassList, blind_order
from ..core.labels import Value, label_text
from .editing import Editor, require_done, require_room
from .geometry import reprojected
from .stepper import Stepper

QUESTIONS = {name: f"What was in the yellow square {name.upper()}?" for name in DATE_FIELDS}


def gaps_in(points: QgsVectorLayer, fields: list[str]) -> list[tuple[int, str]]:
    """Each point's id with each of its fields that is empty, in the order to ask about them."""
    request = QgsFeatureRequest().setSubsetOfAttributes(fields, points.fields())
    empty = {
        point.id(): [name for name in fields if not label_text(plain_value(point[name]))]
        for point in points.getFeatures(request)
        if point.hasGeometry()
    }
    return [(point, name) for point in blind_order(list(empty)) for name in empty[point]]


@dataclass
class ReferenceSteps:
    """The questions about the empty `fields` of some points. `on_field` is told of each one's."""

    points: QgsVectorLayer
    fields: list[str]
    class_map: QgsRasterLayer
    classes: ClassList
    stepper: Stepper
    editor: Editor
    on_field: Callable[[str], None]
    gaps: list[tuple[int, str]] = field(default_factory=list, init=False)
    at: int = field(default=0, init=False)
    _places: dict[int, bytes] = field(default_factory=dict, init=False)

    def begin(self) -> None:
        """Ask the first open question, unless it is asking and each id is still the same point."""
        places = {each.id(): bytes(each.geometry().asWkb()) for each in self.points.getFeatures()}
        if places != self._places or not self.gaps:
            self.gaps, self.at, self._places = gaps_in(self.points, self.fields), 0, places
            self.show()

    def answer(self, at: int) -> None:
        self._write(self.classes.classes[at].values[0])
        self.skip()

    def skip(self) -> None:
        self.at += 1
        self.show()

    def back(self) -> None:
        if self.at:
            self.at -= 1
            self._write(None)
            self.show()

    def stop(self) -> None:
        self.stepper.finish()

    def show(self) -> None:
        """Ask the current question, or stop after the last."""
        # A point may have been deleted since the start.
        while self.at < len(self.gaps) and not self._point().hasGeometry():
            del self.gaps[self.at]
        if self.at == len(self.gaps):
            self.stop()
            return
        name, pixel = self.gaps[self.at][1], self._pixel()
        self.on_field(name)
        question = tr(QUESTIONS.get(name.lower(), "What is in the yellow square?"))
        left = len({point for point, _ in self.gaps[self.at :]})
        detail = tr("Points to go: {:,}.").format(left)
        self.stepper.say(question, detail, self.at > 0)
        self.stepper.go_to(QgsGeometry.fromRect(pixel), self.class_map.crs(), pixel.width())

    def _point(self) -> QgsFeature:
        return self.points.getFeature(self.gaps[self.at][0])

    def _pixel(self) -> QgsRectangle:
        """The map's pixel under the point, which is what its class is compared with."""
        own, box = self.class_map, self.class_map.extent()
        spot = reprojected(self._point().geometry().centroid(), self.points.crs(), own.crs())
        width, height = own.rasterUnitsPerPixelX(), own.rasterUnitsPerPixelY()
        x, y = spot.asPoint().x(), spot.asPoint().y()
        west, north = x - (x - box.xMinimum()) % width, y + (box.yMaximum() - y) % height
        return QgsRectangle(west, north - height, west + width, north)

    def _write(self, value: Value) -> None:
        point, name = self.gaps[self.at]
        if self._point().isValid() and plain_value(self._point()[name]) != value:
            require_room(self.points, name, value)
            column = self.points.fields().lookupField(name)
            with self.editor.command(self.points, "Label a reference point"):
                require_done(self.points.changeAttributeValue(point, column, value), self.points)
