"""Registers the Processing provider and, in the desktop, the labelling panel."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

from qgis.core import QgsApplication, QgsProcessingProvider


class NeuralLandCoverPlugin:
    """The plugin, as QGIS loads and unloads it."""

    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: QgsProcessingProvider | None = None
        self.launcher: Any = None

    def initProcessing(self) -> None:
        if find_spec("scipy") is None:
            raise ImportError(
                "Neural Land Cover needs SciPy, which this QGIS lacks. Install your system's "
                "python3-scipy package or, for the Flatpak, run: "
                "flatpak run --command=pip3 org.qgis.qgis install --user scipy"
            )
        from .algorithms.provider import Provider

        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        if self.iface is not None and self.launcher is None:
            from .panel.launcher import Launcher

            self.launcher = Launcher(self.iface)

    def unload(self) -> None:
        if self.launcher is not None:
            self.launcher.remove()
            self.launcher = None
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider("neural_landcover")
            self.provider = None
