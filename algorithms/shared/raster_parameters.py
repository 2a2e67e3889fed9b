"""Raster parameters that open a file without first reading it for a contrast stretch."""

from __future__ import annotations

import os
from pathlib import Path

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterRasterLayer,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsReadWriteContext,
)
from qgis.PyQt.QtXml import QDomDocument


class Unstretched:
    """A mixin for raster parameters, which `qgis_process` checks before the algorithm runs."""

    def checkValueIsAcceptable(
        self, value: object, context: QgsProcessingContext | None = None
    ) -> bool:
        open_unstretched(value, context)
        return super().checkValueIsAcceptable(value, context)  # type: ignore[misc]


class RasterParameter(Unstretched, QgsProcessingParameterRasterLayer):
    """One raster."""

    def wrong_file(self, value: object, context: QgsProcessingContext) -> str:
        """The refusal of a file that is there but is no raster, which QGIS would call not found."""
        if not os.path.exists(path := str(value)) or self.checkValueIsAcceptable(path, context):
            return ""
        return (
            f"'{os.path.basename(path)}', given for {self.name()}, is not a raster that QGIS can "
            "open. If it is a download, run 'Prepare imagery' on it first."
        )


class RastersParameter(Unstretched, QgsProcessingParameterMultipleLayers):
    """Any number of rasters."""


def open_unstretched(value: object, context: QgsProcessingContext | None) -> None:
    """Put a parameter's raster files among the context's layers, where Processing will look.

    Opened in the usual way, each gets a contrast stretch, for which QGIS may decode all of it and
    leave that in GDAL's cache. A layer that is read as from a project gets none.
    """
    for address in value if isinstance(value, list) else [value]:
        if context is None or not (isinstance(address, str) and os.path.isfile(address)):
            continue
        if QgsProcessingUtils.mapLayerFromString(address, context, False):
            continue
        document, layer = QDomDocument(), QgsRasterLayer()
        texts = {"datasource": address, "layername": Path(address).stem, "provider": "gdal"}
        element = document.createElement("maplayer")
        for tag, text in texts.items():
            element.appendChild(document.createElement(tag)).appendChild(
                document.createTextNode(text)
            )
        if layer.readLayerXml(element, QgsReadWriteContext()) and layer.isValid():
            layer.setCrs(layer.dataProvider().crs())
            context.temporaryLayerStore().addMapLayer(layer)
