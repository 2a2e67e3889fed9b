"""What the user has set on the input layers, copied before the run leaves the main thread."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProviderRegistry,
    QgsRasterLayer,
)

from ...core.scene import RasterSource
from .layer_legend import LayerLegend


@dataclass(frozen=True)
class LayerState:
    """A copy of what the user has set on one input layer.

    `address` has no passwords in it. `raster` is None unless GDAL can read the pixels.
    """

    name: str
    address: str
    crs: QgsCoordinateReferenceSystem
    file: str
    table: str
    raster: RasterSource | None
    legend: LayerLegend

    @classmethod
    def of(cls, layer: QgsMapLayer, context: QgsProcessingContext) -> LayerState:
        """The state of a layer. Only the main thread may take it."""
        parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
        file, table = parts.get("path") or "", parts.get("layerName") or ""
        raster = _raster(layer, parts) if layer.providerType() == "gdal" else None
        # Processing opens a path without its saved style.
        if context.temporaryLayerStore().mapLayer(layer.id()) and (
            not raster or layer.bandCount() == 1
        ):
            layer.loadDefaultStyle()
        return cls(
            layer.name(),
            layer.publicSource(),
            layer.crs(),
            file,
            table,
            raster,
            LayerLegend.of(layer),
        )


def _raster(layer: QgsRasterLayer, parts: dict[str, Any]) -> RasterSource:
    provider, bands = layer.dataProvider(), range(1, layer.bandCount() + 1)
    wkt = layer.crs().toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL)
    options = parts.pop("openOptions", ())
    return RasterSource(
        QgsProviderRegistry.instance().encodeUri("gdal", parts),
        layer.name(),
        None if layer.crs() == provider.crs() else wkt,
        {band: [_ends(each) for each in provider.userNoDataValues(band)] for band in bands},
        [band for band in bands if not provider.useSourceNoDataValue(band)],
        options,
    )


def _ends(nodata: Any) -> tuple[float, float]:
    """QGIS marks an open end with NaN."""
    low, high = nodata.min(), nodata.max()
    return -math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high
