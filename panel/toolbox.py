"""The row of drawing tools, and what each does to the labels."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from qgis.core import QgsGeometry
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QIcon
from qgis.PyQt.QtWidgets import QSizePolicy, QToolButton, QWidget

from ..algorithms.shared.base import PLUGIN_FOLDER
from ..core.errors import UserError
from ..core.labelling import LabelClass
from .background import Lane
from .editing import save
from .geometry import footprint, from_wkb, polygons_of, reprojected
from .messages import Messages
from .session import Session
from .tools import ClickTool, PolygonTool, StrokeTool, Tool
from .widgets import column, note, row, slider, tool_button

# Most regions take less than these seconds, and are then added before the next click or key.
PATIENCE = 0.04


class Kind(NamedTuple):
    """One of the tools, with its key on the keyboard, its first size and how to use it."""

    key: str
    tool: type[Tool]
    size: int
    usage: str


KINDS = {
    "Grow": Kind(
        "G", ClickTool, 32, "Click a typical place: the similar pixels around it get this class."
    ),
    "Brush": Kind("B", StrokeTool, 12, "Drag to paint a label."),
    "Polygon": Kind("P", PolygonTool, 0, "Click each corner, and right-click to finish."),
    "Erase": Kind("E", StrokeTool, 20, "Click a label to delete it, or drag to rub out a part."),
}


class Toolbox(QWidget):
    """The tools, their size, and undo, redo and save.

    `chosen` gives the class to draw with, and `pen` is the tool that last drew.
    """

    picked = pyqtSignal()

    def __init__(
        self,
        canvas: QgsMapCanvas,
        session: Session,
        messages: Messages,
        chosen: Callable[[], LabelClass | None],
    ) -> None:
        super().__init__()
        self._canvas, self._session, self._chosen = canvas, session, chosen
        self._messages, self.lane = messages, Lane(messages.warn)
        self._last = self.pen = "Grow"
        self.tools: dict[str, Tool] = {}
        self.buttons = {name: self._add_tool(name, kind) for name, kind in KINDS.items()}
        self.size_slider = slider("The width of the tool's ring", 4, 120, KINDS[self._last].size)
        self.size_slider.valueChanged.connect(self._resize)
        self.undo = tool_button("Undo", "Undo (Ctrl+Z)", self._undo, "/mActionUndo.svg")
        self.redo = tool_button("Redo", "Redo (Ctrl+Shift+Z)", self._redo, "/mActionRedo.svg")
        self.save = tool_button(
            "Save", "Save the labels", messages.guarded(self._save), "/mActionSaveEdits.svg"
        )
        edits = row(note("Size"), self.size_slider, self.undo, self.redo, self.save)
        self.setLayout(column(row(*self.buttons.values()), edits))

    @property
    def active(self) -> str:
        """The name of the tool in use, which is empty if it is none of these."""
        return next((name for name, own in self.buttons.items() if own.isChecked()), "")

    def pick(self, name: str) -> None:
        """Take up a tool."""
        self._last, tool = name, self.tools[name]
        self.pen = self.pen if name == "Erase" else name
        if self._canvas.mapTool() is not tool:  # or a half-drawn polygon would be dropped
            self._canvas.setMapTool(tool)
        self.buttons[name].setChecked(True)
        self.size_slider.setEnabled(bool(tool.size))
        self.size_slider.setValue(tool.size or self.size_slider.value())
        self.picked.emit()

    def put_down(self) -> None:
        """Stop drawing."""
        for tool in self.tools.values():
            self._canvas.unsetMapTool(tool)

    def refresh(self) -> None:
        """Show what can be done now."""
        layer, chosen = self._session.layer.layer if self._session.layer else None, self._chosen()
        self.undo.setEnabled(layer is not None and layer.undoStack().canUndo())
        self.redo.setEnabled(layer is not None and layer.undoStack().canRedo())
        self.save.setEnabled(layer is not None and layer.isModified())
        for name in ("Brush", "Polygon"):
            self.tools[name].colour = QColor(chosen.colour if chosen else "white")

    def _add_tool(self, name: str, kind: Kind) -> QToolButton:
        made = tool_button(name, f"{kind.usage} ({kind.key})", partial(self.pick, name))
        made.setIcon(QIcon(str(PLUGIN_FOLDER / "icons" / f"{name.lower()}.svg")))
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        made.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        made.setCheckable(True)
        drawn = self._messages.guarded(partial(self._use, name))
        self.tools[name] = kind.tool(self._canvas, kind.size, drawn)
        self.tools[name].setButton(made)
        self.tools[name].deactivated.connect(self.picked)
        return made

    def _resize(self, size: int) -> None:
        if self.tools[self._last].size:
            self.tools[self._last].resize(size)

    def _use(self, name: str, drawn: QgsGeometry, dragged: bool) -> None:
        session, chosen = self._session, self._chosen()
        layer, grower = session.layer, session.grower
        if not grower:
            raise UserError(
                "The image is still opening." if session.learning else "Choose an image."
            )
        if not layer or (not chosen and name != "Erase"):
            raise UserError("Add a class first: type its name, and press Enter.")
        if not polygons_of(drawn):
            return
        shape = reprojected(drawn, self._canvas.mapSettings().destinationCrs(), layer.crs)
        pixel_area, value = grower.pixel_side**2, chosen.values[0] if chosen else None
        if name == "Erase":
            spot = shape.centroid().buffer(shape.area() ** 0.5 / 8, 4)
            layer.erase(shape if dragged else spot, pixel_area, whole=not dragged)
            return

        def paint(region: QgsGeometry) -> None:
            layer.show(session.classes)
            layer.paint(region, value, pixel_area)

        if name == "Grow":
            middle, reach = shape.centroid().asPoint(), shape.boundingBox().height() / 2
            x, y, guarded = middle.x(), middle.y(), self._messages.guarded(paint)
            self.lane.add(lambda _: [grower.grow(x, y, reach)], lambda wkb: guarded(from_wkb(wkb)))
            self.lane.finish(PATIENCE)
        elif shape.intersects(footprint(grower.scene.grid)):
            paint(shape)
        else:
            raise UserError(f"That place is outside '{grower.scene.title}'. Draw on the image.")

    def _undo(self) -> None:
        if self._session.layer:
            self._session.layer.undo()

    def _redo(self) -> None:
        if self._session.layer:
            self._session.layer.redo()

    def _save(self) -> None:
        if self._session.layer:
            save(self._session.layer.layer)
