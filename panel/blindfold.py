"""Hides the layers that could tell a user what the map says at a place."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsCategorizedSymbolRenderer, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QRectF
from qgis.PyQt.QtWidgets import QGraphicsRectItem
from qgis.PyQt.QtXml import QDomDocument

from .inputs import is_class_map
from .overlay import DEPTH
from .widgets import Links


def layers_by_class() -> list[Any]:
    """The project's layers that are drawn by class."""
    return [
        layer
        for layer in QgsProject.instance().mapLayers().values()
        if isinstance(layer, (QgsRasterLayer, QgsVectorLayer))
        and (is_class_map(layer) or isinstance(layer.renderer(), QgsCategorizedSymbolRenderer))
    ]


class Blindfold:
    """Changes to which layers are shown, which can all be taken back."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        self._canvas, self._links, self._saving = canvas, Links(), Links()
        self._was_shown: dict[str, bool] = {}
        self._curtain: QGraphicsRectItem | None = None

    def put_on(self, layers: list[Any]) -> None:
        """Hide some layers."""
        self._saving.add_with_arguments(self._leave_out_of, QgsProject.instance().writeProject)
        for layer in layers:
            self.show(layer, False)
        if layers and self._curtain is None:  # the canvas shows its last picture until the next
            self._curtain = QGraphicsRectItem(QRectF(self._canvas.rect()))
            self._curtain.setBrush(self._canvas.canvasColor())
            self._curtain.setZValue(DEPTH)
            self._canvas.scene().addItem(self._curtain)
            self._links.add(self._open_curtain, self._canvas.mapCanvasRefreshed)
            self._canvas.refresh()

    def show(self, layer: Any, shown: bool) -> None:
        """Show or hide one layer."""
        if (node := QgsProject.instance().layerTreeRoot().findLayer(layer.id())) is not None:
            self._was_shown.setdefault(layer.id(), node.itemVisibilityChecked())
            node.setItemVisibilityChecked(shown)

    def take_off(self) -> None:
        """Show the layers as they were."""
        self._open_curtain()
        self._saving.clear()
        while self._was_shown:
            layer, shown = self._was_shown.popitem()
            if (node := QgsProject.instance().layerTreeRoot().findLayer(layer)) is not None:
                node.setItemVisibilityChecked(shown)

    def _leave_out_of(self, project: QDomDocument) -> None:
        """Give a project that is being saved its layers as the user had them."""
        nodes = project.elementsByTagName("layer-tree-layer")
        for node in (nodes.at(at).toElement() for at in range(nodes.count())):
            if (shown := self._was_shown.get(node.attribute("id"))) is not None:
                node.setAttribute("checked", "Qt::Checked" if shown else "Qt::Unchecked")

    def _open_curtain(self) -> None:
        self._links.clear()
        if self._curtain is not None:
            self._canvas.scene().removeItem(self._curtain)
            self._curtain = None
