"""Registers the Processing provider."""

from __future__ import annotations

from importlib.util import find_spec

from qgis.core import QgsApplication, QgsProcessingProvider


class NeuralLandCoverPlugin:
    """The plugin, as QGIS loads and unloads it."""

    def __init__(self) -> None:
        self.provider: QgsProcessingProvider | None = None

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

    def unload(self) -> None:
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider("neural_landcover")
            self.provider = None
