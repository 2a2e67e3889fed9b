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

from ...core.errors import without_secrets
from ...core.files import Place
from ...core.scene import RasterSource
from ...core.wording import title_of
from .layer_legend import LayerLegend
from .places import places_of


@dataclass(frozen=True)
class LayerState:
    """A copy of what the user has set on one input layer.

    `name` and `address` have no secrets in them. `address` is what Processing opens it by, and is
    empty if it exists only in the project. `places` are what it reads. `raster` is None unless
    GDAL can read the pixels.
    """

    name: str
    address: str
    crs: QgsCoordinateReferenceSystem
    places: list[Place]
    raster: RasterSource | None
    legend: LayerLegend

    @classmethod
    def of(cls, layer: QgsMapLayer, context: QgsProcessingContext) -> LayerState:
        """The state of a layer. Only the main thread may take it."""
        name = title_of(layer.source(), layer.name())
        raster = _raster(layer, name) if layer.providerType() == "gdal" else None
        if context.temporaryLayerStore().mapLayer(layer.id()):
            # Processing names a layer after its address, and opens it without its saved style.
            layer.setName(name)
            if not raster or layer.bandCount() == 1:
                layer.loadDefaultStyle()
        places = places_of(layer, f"the input '{name}'")
        return cls(name, _address(layer), layer.crs(), places, raster, LayerLegend.of(layer))


def _address(layer: QgsMapLayer) -> str:
    provider, source = layer.providerType(), without_secrets(layer.source())
    if provider in ("memory", "virtual"):
        return ""
    return source if provider in ("gdal", "ogr") else f"{provider}://{source}"


def _raster(layer: QgsRasterLayer, name: str) -> RasterSource:
    provider, bands = layer.dataProvider(), range(1, layer.bandCount() + 1)
    wkt = layer.crs().toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL)
    # With the user name and password of an authentication configuration, if it has one.
    parts = QgsProviderRegistry.instance().decodeUri("gdal", provider.dataSourceUri(True))
    options = parts.pop("openOptions", ())
    parts.pop("credentialOptions", None)  # QGIS gave them to GDAL when it opened the layer
    return RasterSource(
        QgsProviderRegistry.instance().encodeUri("gdal", parts),
        name,
        None if layer.crs() == provider.crs() else wkt,
        {band: [_ends(each) for each in provider.userNoDataValues(band)] for band in bands},
        [band for band in bands if not provider.useSourceNoDataValue(band)],
        options,
    )


def _ends(nodata: Any) -> tuple[float, float]:
    """QGIS marks an open end with NaN."""
    low, high = nodata.min(), nodata.max()
    return -math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high
