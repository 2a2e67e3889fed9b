"""The list of classes with their keys, colours and counts, and a box to type a new one in."""

from __future__ import annotations

from qgis.PyQt.QtCore import QSize, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QIcon, QKeyEvent, QPixmap
from qgis.PyQt.QtWidgets import QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem

from ..algorithms.shared.parameter_types import tr
from ..core.labelling import LabelClass
from ..core.labels import clean_name

KEYS = 9


class ClassTable(QTreeWidget):
    """The classes, one a row. `clicked_on` gives a row's number."""

    clicked_on = pyqtSignal(int)

    def __init__(self, counted: str) -> None:
        super().__init__()
        self.classes: tuple[LabelClass, ...] = ()
        self.setHeaderLabels([tr("Key"), tr("Class"), tr(counted)])
        self.setColumnHidden(2, not counted)
        self.setRootIsDecorated(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumHeight(96)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.itemClicked.connect(lambda item: self.clicked_on.emit(self.indexOfTopLevelItem(item)))

    @property
    def chosen(self) -> LabelClass | None:
        """The class that is highlighted."""
        at = self.indexOfTopLevelItem(self.currentItem())
        return self.classes[at] if at >= 0 else None

    def sizeHint(self) -> QSize:
        return QSize(200, self.minimumHeight())

    def choose(self, at: int) -> None:
        """Highlight a row."""
        self.setCurrentItem(self.topLevelItem(at))

    def set_asking(self, asking: bool) -> None:
        """While a question is asked, a highlight would look like a hint."""
        modes = QTreeWidget.SelectionMode
        self.setSelectionMode(modes.NoSelection if asking else modes.SingleSelection)
        self.clearSelection()
        self.setCurrentItem(self.currentItem())

    def fill(self, classes: tuple[LabelClass, ...]) -> None:
        """Show some classes. The highlight stays on its class, or else on its row."""
        if classes == self.classes:
            return
        chosen, at = self.chosen, self.indexOfTopLevelItem(self.currentItem())
        self.classes, scrolled = classes, self.verticalScrollBar().value()
        self.clear()
        for number, each in enumerate(classes, 1):
            item = QTreeWidgetItem([str(number) * (number <= KEYS), each.name, str(each.count)])
            swatch = QPixmap(14, 14)
            swatch.fill(QColor(each.colour))
            icon = QIcon(swatch)
            icon.addPixmap(swatch, QIcon.Mode.Selected)  # or the highlight would tint it
            item.setIcon(1, icon)
            self.addTopLevelItem(item)
        keys = [each.key for each in classes]
        at = keys.index(chosen.key) if chosen and chosen.key in keys else at
        self.verticalScrollBar().setValue(scrolled)
        self.choose(min(max(at, 0), len(classes) - 1))


class NameBox(QLineEdit):
    """A box for the name of a new class. `named` gives the name, and `keyed` a class's row.

    It keeps the keyboard for the next name, but hands on a class's key that is pressed instead.
    """

    named = pyqtSignal(str)
    keyed = pyqtSignal(int)

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self._expects_key = False
        self.setPlaceholderText(tr(placeholder))
        self.setToolTip(tr("Type a name, such as forest or water, and press Enter."))
        self.returnPressed.connect(self.submit)

    def submit(self) -> None:
        """Give the name that was typed, if any."""
        if name := clean_name(self.text()):
            self._expects_key = not name[0].isdigit()
            self.clear()
            self.named.emit(name)
        else:
            self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        expected, self._expects_key = self._expects_key, False
        if expected and event.text() in list("123456789"):
            self.keyed.emit(int(event.text()) - 1)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: object) -> None:
        self._expects_key = False
        super().mousePressEvent(event)
