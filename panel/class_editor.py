"""The class list of the label layer, and the ways to change it."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from qgis.gui import QgsColorDialog
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QInputDialog, QMenu, QToolButton, QWidget

from ..algorithms.shared.parameter_types import tr
from ..core.errors import UserError
from ..core.labelling import LabelClass
from ..core.labels import clean_name
from .class_table import ClassTable, NameBox
from .messages import Messages
from .session import Session
from .widgets import boxed, column, row, tool_button


class ClassEditor(QWidget):
    """The class table, with the box for a new class and the buttons that change the chosen one."""

    def __init__(self, session: Session, messages: Messages) -> None:
        super().__init__()
        self._session, self._guarded = session, messages.guarded
        self.table, self.name_box = ClassTable("Labels"), NameBox("Name of a new class")
        add = tool_button("Add", "Add a class with this name", self.name_box.submit)
        self._merge = tool_button("Merge", "Give this class's labels to another class")
        self._merge.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._merge.setMenu(QMenu(self._merge))
        self._merge.menu().aboutToShow.connect(self._offer_merges)
        changes = row(
            tool_button("Rename", "Rename this class", self._guarded(self._ask_name)),
            tool_button("Colour", "Change this class's colour", self._guarded(self._ask_colour)),
            self._merge,
            tool_button("Delete", "Delete this class and its labels", self._guarded(self.delete)),
        )
        for at in range(changes.count()):
            changes.itemAt(at).widget().setSizePolicy(self.name_box.sizePolicy())
        self.changes = boxed(changes)
        self.setLayout(column(row(self.name_box, add), self.table, self.changes))

    def refresh(self) -> None:
        """Show the session's classes."""
        self.table.fill(self._session.classes.classes)
        self.changes.setEnabled(bool(self.table.classes))
        self._merge.setEnabled(len(self.table.classes) > 1)

    def add(self, name: str) -> int:
        """The row of the class with this name, which is added if it is new."""
        session = self._session
        if not session.classes.named(name):
            session.set_classes(session.classes.with_new(name))
        return session.classes.classes.index(session.classes.named(name))

    def rename(self, name: str) -> None:
        """Rename the chosen class."""
        old, classes, layer = self.table.chosen, self._session.classes, self._session.layer
        if old and layer and clean_name(name) not in ("", old.name):
            if classes.named(name) not in (None, old):
                raise UserError(f"There is a class '{name}' already. To join the two, use Merge.")
            new = classes.renamed(old, name)
            layer.show(classes)
            layer.relabel(old, new, classes.swapped(old, new))

    def recolour(self, colour: str) -> None:
        """Give the chosen class a colour, as "#rrggbb"."""
        if old := self.table.chosen:
            self._session.set_classes(
                self._session.classes.swapped(old, replace(old, colour=colour))
            )

    def merge(self, into: LabelClass) -> None:
        """Give the chosen class's labels to another class."""
        self._remove_chosen(into)
        self.table.choose(self.table.classes.index(into))

    def delete(self) -> None:
        """Delete the chosen class and its labels."""
        self._remove_chosen(None)

    def _remove_chosen(self, heir: LabelClass | None) -> None:
        old, classes, layer = self.table.chosen, self._session.classes, self._session.layer
        if old and layer:
            layer.show(classes)
            layer.relabel(old, heir, classes.swapped(old, None))

    def _ask_name(self) -> None:
        if old := self.table.chosen:
            name, agreed = QInputDialog.getText(self, tr("Rename"), tr("New name"), text=old.name)
            if agreed:
                self.rename(name)

    def _ask_colour(self) -> None:
        if (old := self.table.chosen) and (
            colour := QgsColorDialog.getColor(QColor(old.colour), self, old.name)
        ).isValid():
            self.recolour(colour.name())

    def _offer_merges(self) -> None:
        menu, old = self._merge.menu(), self.table.chosen
        menu.clear()
        for each in self.table.classes:
            if old and each != old:
                text = tr("Merge '{}' into '{}'").format(old.name, each.name).replace("&", "&&")
                merge = self._guarded(partial(self.merge, each))
                menu.addAction(text).triggered.connect(lambda _=False, merge=merge: merge())
