"""The page on which a user labels, and watches the map change."""

from __future__ import annotations

from html import escape
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt, pyqtSlot
from qgis.PyQt.QtWidgets import QCheckBox, QSizePolicy, QWidget

from ..algorithms.shared.parameter_types import tr
from ..core.errors import UserError
from ..core.labelling import Questions
from . import status
from .asking import Asking
from .blindfold import Blindfold
from .class_editor import ClassEditor
from .dialogs import open_dialog
from .editing import Editor
from .inputs import IMAGE_OF_LABELS, Inputs, is_class_map
from .label_layer import LabelLayer, new_label_layer
from .messages import Messages
from .new_files import new_file
from .overlay import Overlay
from .session import Session
from .stepper import Stepper
from .suspects import Suspects
from .toolbox import KINDS, Toolbox
from .widgets import Links, boxed, button, column, note, row, slider


class LabelPage(QWidget):
    """The inputs, the classes, the tools and the preview, wired to one session."""

    def __init__(self, iface: Any, editor: Editor) -> None:
        super().__init__()
        self._iface, self._editor, self._canvas = iface, editor, iface.mapCanvas()
        self._attached, self._in_view, self._made = False, True, ""
        self._rasters: dict[str, Any] | None = None
        self.session, self.messages, self.inputs = Session(self), Messages(), Inputs()
        session, guarded = self.session, self.messages.guarded
        self.classes = ClassEditor(session, self.messages)
        self.stepper = Stepper(self._canvas, self.messages)
        self.toolbox = Toolbox(
            self._canvas, session, self.messages, lambda: self.classes.table.chosen
        )
        self.overlay = Overlay(self._canvas, session, self.messages.warn, self.refresh)
        self._blindfold = Blindfold(self._canvas)
        self.asking = Asking(session, self.stepper, self.messages)
        self.lanes = [*session.lanes, self.toolbox.lane, self.overlay.lane, self.asking.lane]

        self.hint, self.progress = note(), note()
        self.show_map = self._switch("Map (M)", "Show the map over the image", True)
        self.show_doubt = self._switch("Unsure (U)", "Pink is where labels would help most", False)
        self.opacity = slider("Fade the map", 0, 100, 55)
        self.opacity.valueChanged.connect(self._show_preview)
        self.suspects = Suspects(self._canvas, session, self.messages)
        self.ask = button("Ask me", "Label the places that would help most", guarded(self._ask))
        self.make = button("Make the map…", "Open 'Classify land cover'", guarded(self._make_map))
        self._actions = boxed(row(self.ask, self.make))
        # Room for the longest text, so that the buttons stay put as it changes.
        for line, height in ((self.hint, 2), (self.messages, 2), (self.progress, 3)):
            line.setMinimumHeight(height * line.fontMetrics().lineSpacing())
            line.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.progress.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.setLayout(
            column(
                *(self.inputs, self.hint, self.messages, self.stepper, self.classes, self.toolbox),
                row(self.show_map, self.opacity, self.show_doubt),
                *(row(self.progress, self.suspects.button), self._actions),
            )
        )
        self.layout().setStretchFactor(self.classes, 1)

        self.inputs.rasters_changed.connect(self._take_inputs)
        self.inputs.labels_changed.connect(self._take_inputs)
        self.classes.name_box.named.connect(guarded(self._add_class))
        self.classes.name_box.keyed.connect(self.choose)
        self.classes.table.clicked_on.connect(self.choose)
        self.stepper.changed.connect(self._take_stepper)
        self.toolbox.picked.connect(self._take_tool)
        self.messages.changed.connect(self.refresh)
        session.changed.connect(self.refresh)
        self._links = Links()

    def attach(self) -> None:
        """Start work, as the page comes into use."""
        self._attached = True
        self._links.add(self.refresh, self._canvas.layersChanged)
        self.overlay.attach()
        self.inputs.attach(self._iface.activeLayer())
        self._show_preview()
        self.refresh()

    def detach(self) -> None:
        """Stop all work, and leave nothing on the canvas."""
        self._attached = False
        self.toolbox.put_down()
        self._links.clear()
        self.inputs.detach()
        self._take_inputs()
        self.overlay.detach()

    def set_in_view(self, in_view: bool) -> None:
        """Show the preview only with this page, so that the other can be blind."""
        self._in_view = in_view
        if not in_view:
            self.stepper.do("stop")
            self.toolbox.put_down()
        self._show_preview()
        self.refresh()

    def choose(self, at: int) -> None:
        """Take up the class in a row, or answer the question with it."""
        if at < len(self.classes.table.classes):
            self._canvas.setFocus()
            self._choose(at)

    def refresh(self) -> None:
        """Show the session's state."""
        session, asking, tool = self.session, bool(self.stepper.steps), self.toolbox.active
        self.classes.refresh()
        self.toolbox.refresh()
        usage = tool and (status.HIDDEN_LABELS if self._hides_labels() else KINDS[tool].usage)
        self.hint.setText(status.next_step(session, bool(self._rasters), usage))
        self.progress.setText(status.progress(session, self.overlay.preview, self.overlay.busy))
        self.progress.setToolTip(escape("\n".join(session.study.notes if session.study else ())))
        self.hint.setVisible(not asking and not self.messages.text())
        self.suspects.refresh(self._in_view and not asking)
        is_unread = session.layer and not session.labels and session.layer.layer.featureCount()
        self.classes.setEnabled(bool(self._rasters) and not is_unread)
        self.ask.setEnabled(bool(session.scene))
        self.make.setEnabled(bool(session.model))

    def _switch(self, text: str, tip: str, checked: bool) -> QCheckBox:
        switch = QCheckBox(tr(text))
        switch.setToolTip(tr(tip))
        switch.setChecked(checked)
        switch.toggled.connect(self._show_preview)
        return switch

    def _show_preview(self) -> None:
        doubt = self.show_doubt.isChecked()
        if doubt and self.sender() is self.show_doubt:
            self.show_map.setChecked(True)
        shown = self.show_map.isChecked() and self._in_view
        self.overlay.show(shown, doubt, self.opacity.value() / 100)

    def _take_inputs(self) -> None:
        inputs, session = self.inputs, self.session
        rasters = inputs.scene_arguments() if self._attached else None
        image, labels = inputs.image.currentLayer(), inputs.labels.currentLayer()
        layer = None
        if rasters and labels is not None and inputs.field.count():
            layer = LabelLayer(labels, inputs.field.currentText(), image.crs(), self._editor)
        if (rasters, layer) != (self._rasters, session.layer):
            self.toolbox.lane.finish()  # a click is a label, even if its region is still growing
        if rasters != self._rasters:
            self.stepper.do("stop")
            self.messages.warn("")
            self._rasters, self.asking.questions = rasters, Questions()
            session.open_scene(rasters)
        if layer != session.layer:
            if session.layer:
                self.stepper.do("stop")
            session.use_layer(layer)
            if layer:
                labels.setCustomProperty(IMAGE_OF_LABELS, image.id())

    def _add_class(self, name: str) -> None:
        if (labels := self.inputs.labels.currentLayer()) is None:
            labels = new_label_layer(self.inputs.image.currentLayer())
            self.inputs.labels.setLayer(labels)
            where = tr("Labels go in {}").format(labels.source())
            self._iface.messageBar().pushInfo("Neural Land Cover", escape(where))
        if not self.session.layer:
            raise UserError(f"Layer '{labels.name()}' has no field for classes. Add a text field.")
        at = self.classes.add(name)
        (self.choose if self.stepper.steps else self._choose)(at)

    def _choose(self, at: int) -> None:
        self.classes.table.choose(at)
        self.messages.warn("")
        if self.stepper.steps:
            self.messages.guarded(self.stepper.steps.answer)(at)
        else:
            self.toolbox.pick(self.toolbox.pen)

    def _ask(self) -> None:
        self.toolbox.put_down()
        self._iface.actionPan().trigger()
        self.asking.start(self.inputs.image.currentLayer().crs())

    def _take_stepper(self) -> None:
        asking = bool(self.stepper.steps)
        for part in (self.toolbox, self.classes.changes, self._actions):
            part.setVisible(not asking)
        self.classes.table.set_asking(asking)
        # The preview, or a finished map, would hide the ground in question.
        self.show_map.setChecked(not asking)
        self._blindfold.take_off()
        if asking:
            self._blindfold.put_on(list(filter(is_class_map, self.inputs.image.layers())))
        self.refresh()

    def _make_map(self) -> None:
        if layer := self.session.layer:
            layer.show(self.session.classes)
            image = self.inputs.image.currentLayer()
            labels = {"TRAINING": layer.layer, "CLASS_FIELD": layer.field}
            files = {"OUTPUT": new_file(image, "map.tif"), "REPORT": new_file(image, "report.html")}
            dialog = open_dialog("classify", self.inputs.rasters() | labels | files)
            dialog.algorithmFinished.connect(self._uncover_map)

    @pyqtSlot(bool, "QVariantMap")
    def _uncover_map(self, succeeded: bool, results: dict[str, Any]) -> None:
        if succeeded:
            self.toolbox.put_down()
            self.show_map.setChecked(False)
            self._made = results["OUTPUT"]

    def _take_tool(self) -> None:
        """A user who goes on labelling needs the image and the preview back."""
        if self._made and self.toolbox.active:
            for node in QgsProject.instance().layerTreeRoot().findLayers():
                if node.layer() is not None and node.layer().source() == self._made:
                    node.setItemVisibilityChecked(False)
            self._made = ""
            self.show_map.setChecked(True)
        self.refresh()

    def _hides_labels(self) -> bool:
        shown, image = self._canvas.layers(), self.inputs.image.currentLayer()
        above = shown[: shown.index(image)] if image in shown else shown
        return bool(self.session.layer and self.session.layer.layer not in above)
