"""The dock: its two pages, its keys, and its opening and closing."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from qgis.gui import QgsDockWidget
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtWidgets import QFrame, QScrollArea, QShortcut, QTabWidget

from ..algorithms.shared.parameter_types import tr
from .assess_page import AssessPage
from .class_table import KEYS
from .editing import Editor
from .label_page import LabelPage
from .toolbox import KINDS


class LabellingDock(QgsDockWidget):
    """The labelling panel. While it is closed it does no work, and its keys are free."""

    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Label land cover"), iface.mainWindow())
        self.setObjectName("NeuralLandCoverLabelling")
        self._iface, self._editor, self._is_open = iface, Editor(iface), False
        self.labelling = LabelPage(iface, self._editor)
        self.assessing = AssessPage(iface, self._editor, lambda: self.labelling.session.classes)
        self._editor.watch()  # after the pages, which finish their edits as a layer goes
        self.lanes = [*self.labelling.lanes, *self.assessing.lanes]
        self.tabs = QTabWidget()
        for page, title in ((self.labelling, "Label"), (self.assessing, "Assess")):
            page.layout().setContentsMargins(6, 6, 6, 6)
            scroller = QScrollArea()
            scroller.setFrameShape(QFrame.Shape.NoFrame)
            scroller.setWidgetResizable(True)
            scroller.setWidget(page)
            self.tabs.addTab(scroller, tr(title))
            page.stepper.changed.connect(self._enable_keys)
        self.tabs.setMinimumWidth(self.labelling.minimumSizeHint().width() + 24)
        self.setWidget(self.tabs)

        self._class_keys = [self._key(str(at + 1), partial(self._choose, at)) for at in range(KEYS)]
        self._map_keys = [
            self._key("M", self.labelling.show_map.toggle),
            self._key("U", self.labelling.show_doubt.toggle),
        ]
        self._tool_keys = [
            self._key(kind.key, partial(self.labelling.toolbox.pick, name))
            for name, kind in KINDS.items()
        ]
        self._step_keys = [
            self._key(key, partial(self._step, action))
            for key, action in (("Space", "skip"), ("Backspace", "back"), ("Esc", "stop"))
        ]
        self._enable_keys()
        self.tabs.currentChanged.connect(self._turn_page)
        self.opened.connect(self._open)
        self.closed.connect(self._close)

    @property
    def page(self) -> Any:
        """The page in view."""
        return self.tabs.currentWidget().widget()

    def dispose(self) -> None:
        """Close for good, and wait until nothing is running."""
        self._close()
        self._editor.close()
        for lane in self.lanes:
            lane.close(join=True)
        for tool in self.labelling.toolbox.tools.values():
            tool.deleteLater()  # the canvas owns it

    def _open(self) -> None:
        if not self._is_open:
            self._is_open = True
            self.labelling.attach()
            self._turn_page()
            if not self.labelling.session.layer:
                self.labelling.classes.name_box.setFocus()

    def _close(self) -> None:
        if self._is_open:
            self._is_open = False
            self.assessing.detach()
            self.labelling.detach()
            for lane in self.lanes:
                lane.close(join=False)
            self._enable_keys()

    def _turn_page(self) -> None:
        self.assessing.detach()
        self.labelling.set_in_view(self.page is self.labelling)
        if self.page is self.assessing and self._is_open:
            self.assessing.attach()
        self._enable_keys()

    def _key(self, key: str, act: Callable[[], None]) -> QShortcut:
        """A key that works anywhere in the main window or the floating dock, unless typing."""
        shortcut = QShortcut(QKeySequence(key), self._iface.mapCanvas())
        self.destroyed.connect(shortcut.deleteLater)
        shortcut.setAutoRepeat(False)
        shortcut.activated.connect(act)
        shortcut.activatedAmbiguously.connect(act)
        return shortcut

    def _enable_keys(self) -> None:
        labelling, asking = self.page is self.labelling, bool(self.page.stepper.steps)
        for keys, enabled in (
            (self._class_keys, labelling or asking),
            (self._map_keys, labelling),
            (self._tool_keys, labelling and not asking),
            (self._step_keys, asking),
        ):
            for key in keys:
                key.setEnabled(enabled and self._is_open)

    def _choose(self, at: int) -> None:
        self.page.choose(at)

    def _step(self, action: str) -> None:
        self.page.stepper.do(action)
