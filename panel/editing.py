"""Edits through a layer's edit buffer, so that undo, redo and saving are QGIS's own."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

from qgis.core import QgsProject, QgsVectorLayer

from ..algorithms.shared.parameter_types import tr
from ..core.errors import UserError
from ..core.labels import Value
from .widgets import Links


class Editor:
    """What makes the panel's edits, and saves them if their layer is removed with them unsaved.

    The desktop asks first, and then there is nothing left to save. A script or a plugin does not.
    """

    def __init__(self, iface: Any) -> None:
        self._iface, self._links = iface, Links()
        # Undo stacks by layer id, held so that Python does not collect our commands on them.
        self._stacks: dict[str, Any] = {}

    def watch(self) -> None:
        """Start to look out for layers that are removed."""
        self._links.add_with_arguments(self._rescue, QgsProject.instance().layersWillBeRemoved)

    @contextmanager
    def command(self, layer: QgsVectorLayer, title: str) -> Iterator[None]:
        """A context whose edits are undone as one, or are not made at all if it fails."""
        if not layer.isEditable() and not layer.startEditing():
            raise UserError(
                f"Layer '{layer.name()}' cannot be edited. Save a copy with Export > Save "
                "Features As, and choose that."
            )
        self._stacks[layer.id()] = layer.undoStack()
        self._iface.setActiveLayer(layer)  # which Ctrl+Z and Save Layer Edits act on
        layer.beginEditCommand(tr(title))
        end = layer.destroyEditCommand
        try:
            yield
            end = layer.endEditCommand
        finally:
            end()
            layer.triggerRepaint()

    def close(self) -> None:
        """Stop watching. Unsaved edits stay in their layers' buffers."""
        self._links.clear()

    def _rescue(self, ids: list[str]) -> None:
        for each in self._stacks.keys() & ids:
            del self._stacks[each]
            if (layer := QgsProject.instance().mapLayer(each)).isModified():
                try:
                    save(layer)
                except UserError as error:
                    self._iface.messageBar().pushCritical("Neural Land Cover", escape(str(error)))


def save(layer: QgsVectorLayer) -> None:
    """Save a layer's edits, and go on editing."""
    if not layer.commitChanges(False):
        raise UserError(f"'{layer.name()}' cannot be saved. {' '.join(layer.commitErrors())}")


def require_done(done: bool, layer: QgsVectorLayer) -> None:
    """Refuse to go on after an edit that the layer did not take."""
    if not done:
        raise UserError(f"Layer '{layer.name()}' does not allow this edit. Choose a copy of it.")


def require_room(layer: QgsVectorLayer, field: str, value: Value) -> None:
    """Refuse a name that its field would cut short on saving."""
    room = layer.fields().field(field).length()
    if isinstance(value, str) and 0 < room < len(value.encode()):
        raise UserError(f"Field '{field}' holds only {room} letters. Type a shorter name.")
