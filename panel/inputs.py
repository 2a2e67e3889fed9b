"""The choice of the image, its side layers, and the label layer with its class field."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsPalettedRasterRenderer,
    QgsProcessingContext,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.gui import QgsCheckableComboBox
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from ..algorithms.shared.layer_legend import LayerLegend
from ..algorithms.shared.layer_state import LayerState
from ..algorithms.shared.parameter_types import tr
from ..core.scene import RasterSource
from .widgets import Filter, LayerChoice, Links, boxed, column, form, narrow, row, tool_button

# The layer property that pairs a label layer with its image, also in a saved project.
IMAGE_OF_LABELS = "neural_landcover/image"
USUAL_FIELDS = ("class", "name", "label", "class_name", "classname", "landcover", "code")
# For each of `classify`'s raster parameters, what `Scene.open` calls it.
SCENE_ARGUMENTS = {
    "INPUT": "image",
    "EXTRA_RASTERS": "extra",
    "DEM": "dem",
    "CATEGORICAL_RASTERS": "categorical",
    "EXCLUDE": "exclude",
}


def raster_source(layer: QgsRasterLayer) -> RasterSource | None:
    """A layer's raster as Processing would read it."""
    return LayerState.of(layer, QgsProcessingContext()).raster if layer.isValid() else None


def is_class_map(layer: Any) -> bool:
    """Whether a layer is drawn as a raster of classes."""
    return isinstance(layer.renderer(), QgsPalettedRasterRenderer)


class FieldChoice(QComboBox):
    """A choice among those fields of a layer that can hold classes."""

    def __init__(self) -> None:
        super().__init__()
        narrow(self).setToolTip(tr("The field that holds the classes"))

    def offer(self, layer: QgsVectorLayer | None, likeliest: tuple[str, ...], *barred: str) -> None:
        """List a layer's fields, and choose the likeliest, without a signal."""
        fields = [] if layer is None else list(layer.fields())
        keys = [] if layer is None else layer.primaryKeyAttributes()
        usable = [f for at, f in enumerate(fields) if at not in keys and not f.isDateOrTime()]
        names = [f.name() for f in sorted(usable, key=lambda f: f.isNumeric())]
        names = [name for name in names if name.lower() not in barred]
        liked = (name for each in likeliest for name in names if name.lower() == each.lower())
        self.blockSignals(True)
        self.clear()
        self.addItems(names)
        self.setCurrentText(next(liked, self.currentText()))
        self.blockSignals(False)


class RasterChoices(QgsCheckableComboBox):
    """A choice of any number of rasters."""

    def __init__(self, tip: str) -> None:
        super().__init__()
        narrow(self).setToolTip(tr(tip))

    def layers(self) -> list[QgsRasterLayer]:
        """The rasters that are ticked."""
        found = map(QgsProject.instance().mapLayer, self.checkedItemsData())
        return [layer for layer in found if layer is not None]

    def offer(self, layers: list[QgsRasterLayer]) -> None:
        """List some rasters. Those that were ticked stay so."""
        ticked = self.checkedItemsData()
        self.blockSignals(True)
        self.clear()
        for layer in layers:
            state = Qt.CheckState.Checked if layer.id() in ticked else Qt.CheckState.Unchecked
            self.addItemWithCheckState(layer.name(), state, layer.id())
        self.blockSignals(False)


class Inputs(QWidget):
    """The layers that the panel works on. Its signals may come when nothing has changed."""

    rasters_changed = pyqtSignal()
    labels_changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.image = LayerChoice(Filter.RasterLayer, "The image to map", "Choose an image")
        self.labels = LayerChoice(
            Filter.PolygonLayer, "Any polygon layer, or a new GeoPackage", "Start a new layer"
        )
        self.field = FieldChoice()
        self.extra = RasterChoices("More bands or dates, on any grid")
        self.dem = LayerChoice(Filter.RasterLayer, "Heights in metres")
        self.categorical = RasterChoices("Codes, such as soil drainage or geology")
        self.cloud = LayerChoice(Filter.RasterLayer, "Its non-zero pixels are left out")
        sides = boxed(
            form(
                ("Extra rasters", self.extra),
                ("Elevation", self.dem),
                ("Categorical", self.categorical),
                ("Cloud mask", self.cloud),
            )
        )
        sides.hide()
        more = tool_button("More", "Side layers: more dates, heights, codes, a cloud mask")
        more.setCheckable(True)
        more.toggled.connect(sides.setVisible)
        labels = row(self.labels, self.field)
        labels.setStretch(0, 1)
        self.setLayout(column(form(("Image", row(self.image, more)), ("Labels", labels)), sides))
        self._links, self._layer_links, self._attached = Links(), Links(), False
        for choice in (self.image, self.dem, self.cloud):
            choice.chosen.connect(self._watch)
        for choices in (self.extra, self.categorical):
            choices.checkedItemsChanged.connect(self._watch)
        self.labels.chosen.connect(self._take_labels)
        self.field.currentTextChanged.connect(self.labels_changed)
        self.field.hide()

    def attach(self, active: Any) -> None:
        """Follow the project, and make a first choice. `active` is the active layer, if any."""
        project, self._attached = QgsProject.instance(), True
        self._links.add(self._offer, project.layersAdded, project.layersRemoved)
        self._links.add(self._find_image, project.layersAdded)
        self._links.add(self._layer_links.clear, project.layersWillBeRemoved)
        self._links.add(self._resume, project.readProject)
        if self.image.currentLayer() is None:
            self._resume()
        self._find_image(active)
        self._offer()

    def detach(self) -> None:
        """Stop following the project."""
        self._attached = False
        self._links.clear()
        self._layer_links.clear()

    def rasters(self) -> dict[str, Any]:
        """The raster layers, by the names of `classify`'s parameters."""
        single = {"INPUT": self.image, "DEM": self.dem, "EXCLUDE": self.cloud}
        several = {"EXTRA_RASTERS": self.extra, "CATEGORICAL_RASTERS": self.categorical}
        chosen = {name: each.currentLayer() for name, each in single.items()}
        chosen |= {name: each.layers() or None for name, each in several.items()}
        return {name: found for name, found in chosen.items() if found is not None}

    def scene_arguments(self) -> dict[str, Any] | None:
        """The rasters as `Scene.open` takes them, or None if there is no image."""
        arguments = {
            SCENE_ARGUMENTS[name]: list(filter(None, map(raster_source, found)))
            if isinstance(found, list)
            else raster_source(found)
            for name, found in self.rasters().items()
        }
        return arguments if arguments.get("image") else None

    def _offer(self) -> None:
        for choices in (self.extra, self.categorical):
            choices.offer(self.image.layers())
        self._watch()

    def _find_image(self, active: Any = None) -> None:
        if self.image.currentLayer() is None:
            images = (each for each in self.image.layers() if not is_class_map(each))
            likeliest = max(images, key=lambda i: (i.bandCount() > 1, i is active), default=None)
            self.image.setLayer(likeliest)

    def _resume(self) -> None:
        """Choose the layers that were labelled before, if the project has any."""
        images = {each.id(): each for each in self.image.layers()}
        for labels in self.labels.layers():
            image = images.get(labels.customProperty(IMAGE_OF_LABELS))
            if image is not None and self.labels.currentLayer() is None:
                self.image.setLayer(image)
                self.labels.setLayer(labels)

    def _take_labels(self) -> None:
        self._list_fields(keep=False)
        self._watch()

    def _list_fields(self, keep: bool = True) -> None:
        layer = self.labels.currentLayer()
        styled_by = "" if layer is None else LayerLegend.of(layer).styled_by
        self.field.offer(layer, (self.field.currentText() * keep, styled_by, *USUAL_FIELDS))
        self.field.setVisible(self.field.count() > 1)
        self.labels_changed.emit()

    def _watch(self) -> None:
        if not self._attached:  # nothing would unlink a layer before it is deleted
            return
        self._layer_links.clear()
        for found in self.rasters().values():
            for layer in found if isinstance(found, list) else [found]:
                # A change of its nodata is told only by a repaint.
                signals = (layer.crsChanged, layer.dataSourceChanged, layer.repaintRequested)
                self._layer_links.add(self.rasters_changed.emit, *signals)
        if (labels := self.labels.currentLayer()) is not None:
            self._layer_links.add(self._list_fields, labels.updatedFields)
        self.rasters_changed.emit()
