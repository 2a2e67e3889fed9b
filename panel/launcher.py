"""The toolbar button and the menu entry that open the panel."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction, QDockWidget

from ..algorithms.shared.base import ICON
from ..algorithms.shared.parameter_types import tr
from .dock import LabellingDock

MENU = "&Neural Land Cover"


class Launcher:
    """The panel's place in the desktop. The `dock` is made when it is first asked for."""

    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self.dock: LabellingDock | None = None
        self.action = QAction(QIcon(ICON), tr("Label land cover"), iface.mainWindow())
        self.action.setObjectName("NeuralLandCoverLabel")
        self.action.setToolTip(tr("Label land cover, with a live preview of the map"))
        self.action.setCheckable(True)
        self.action.triggered.connect(self._show)
        iface.addToolBarIcon(self.action)
        iface.addPluginToRasterMenu(MENU, self.action)

    def remove(self) -> None:
        """Take it all out of the desktop."""
        if self.dock is not None:
            self.dock.dispose()
            self._iface.removeDockWidget(self.dock)
            self.dock.deleteLater()
            self.dock = None
        self._iface.removeToolBarIcon(self.action)
        self._iface.removePluginRasterMenu(MENU, self.action)
        self.action.deleteLater()

    def _show(self, shown: bool) -> None:
        if self.dock is None:
            self.dock = LabellingDock(self._iface)
            self.dock.visibilityChanged.connect(self.action.setChecked)
            # As a tab, since below another dock it would not fit a small screen.
            window, right = self._iface.mainWindow(), Qt.DockWidgetArea.RightDockWidgetArea
            self._iface.addTabifiedDockWidget(right, self.dock, [], True)
            # Nor would it below the Results Viewer, which opens with the first report.
            results = window.findChild(QDockWidget, "ResultsViewer")
            if results and results.isHidden() and window.dockWidgetArea(results) == right:
                window.tabifyDockWidget(self.dock, results)
        self.dock.setUserVisible(shown)
        if not shown:
            self.dock.close()
