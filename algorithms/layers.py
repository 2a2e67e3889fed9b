"""QGIS layers as core's plain values, with all that the user has set on them."""

from __future__ import annotations

import math
from typing import Any

from qgis.core import (
    NULL,
    QgsCategorizedSymbolRenderer,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsMapLayer,
    QgsPalettedRasterRenderer,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsRasterLayer,
)

from ..core.class_map import ClassMap
from ..core.errors import UserError
from ..core.grid import describe_extent
from ..core.labels import Feature, Labels, Value, find_columns
from ..core.progress import Progress
from ..core.raster import Source
from .call import Call

FEATURES_BETWEEN_CHECKS = 2000


def raster_layer(call: Call, name: str) -> QgsRasterLayer:
    layer = call.get(name, call.algorithm.parameterAsRasterLayer)
    if layer is None:
        raise UserError(f"The raster for {name} cannot be opened. Check its path and its format.")
    return layer


def raster_source(layer: QgsRasterLayer) -> Source:
    if layer.providerType() != "gdal":
        raise UserError(
            f"Layer '{layer.name()}' is a web map or another layer with no file of pixel values. "
            "Save it as a GeoTIFF with Export > Save As, and use that."
        )
    registry, provider = QgsProviderRegistry.instance(), layer.dataProvider()
    parts = registry.decodeUri("gdal", layer.source())
    options = parts.pop("openOptions", ())
    bands = range(1, layer.bandCount() + 1)
    return Source(
        registry.encodeUri("gdal", parts),
        layer.name(),
        None if layer.crs() == provider.crs() else _wkt(layer.crs()),
        {band: [_ends(each) for each in provider.userNoDataValues(band)] for band in bands},
        [band for band in bands if not provider.useSourceNoDataValue(band)],
        options,
    )


def class_map(call: Call, progress: Progress) -> ClassMap:
    layer = raster_layer(call, "INPUT")
    source, renderer, style = raster_source(layer), _renderer(call, layer), {}
    if isinstance(renderer, QgsPalettedRasterRenderer):
        style = {int(each.value): (each.label, each.color.name()) for each in renderer.classes()}
    surveyed = ClassMap.survey(source, style, call.workers, progress)
    call.input_files += surveyed.raster.files
    return surveyed


def feature_source(call: Call, name: str) -> QgsProcessingFeatureSource:
    source = call.get(name, call.algorithm.parameterAsSource)
    if source is None:
        raise UserError(f"The layer for {name} cannot be opened. Check its path and its format.")
    return source


def all_features(call: Call, source: QgsProcessingFeatureSource) -> list[QgsFeature]:
    """Invalid geometries too, at which Processing would stop by default."""
    unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
    features = []
    for feature in source.getFeatures(QgsFeatureRequest(), unchecked):
        features.append(feature)
        if len(features) % FEATURES_BETWEEN_CHECKS == 0:
            call.progress.check()
    return features


def labels(call: Call, name: str, field: str = "", name_field: str = "") -> Labels:
    """A vector parameter, in the CRS of INPUT."""
    source, layer = feature_source(call, name), call.layer(name)
    crs, title = source.sourceCrs(), source.sourceName()
    columns = find_columns(title, source.fields().names(), field, name_field)
    target = raster_layer(call, "INPUT").crs()
    transform = QgsCoordinateTransform(crs, target, call.context.transformContext())
    features = []
    for feature in all_features(call, source):
        attributes = feature.attributes()
        values = (None if column is None else _value(attributes[column]) for column in columns)
        features.append(Feature(feature.id(), _wkb(feature.geometry(), transform), *values))
    if not features:
        raise UserError(f"Layer '{title}' has no features. Check its selection and its filter.")
    box = source.sourceExtent()
    crs_name = (crs.description() or "unnamed CRS") if crs.isValid() else ""
    extent = describe_extent(
        box.xMinimum(), box.xMaximum(), box.yMinimum(), box.yMaximum(), crs_name
    )
    colours: tuple[tuple[Value, str], ...] = ()
    if layer:
        parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
        call.input_files += filter(None, [parts.get("path")])
        colours = _category_colours(_renderer(call, layer), field)
    return Labels(title, field, features, extent, crs.isValid(), colours)


def _renderer(call: Call, layer: QgsMapLayer) -> Any:
    # Processing opens a path without its saved style.
    if call.context.temporaryLayerStore().mapLayer(layer.id()):
        layer.loadDefaultStyle()
    return layer.renderer()


def _category_colours(renderer: Any, field: str) -> tuple[tuple[Value, str], ...]:
    if not isinstance(renderer, QgsCategorizedSymbolRenderer):
        return ()
    if renderer.classAttribute().strip('"').lower() != field.lower():
        return ()
    return tuple(
        (_value(value), category.symbol().color().name())
        for category in renderer.categories()
        for value in (
            category.value() if isinstance(category.value(), list) else [category.value()]
        )
    )


def _value(attribute: Any) -> Value:
    if isinstance(attribute, (str, int, float)):
        return attribute
    return None if attribute is None or attribute == NULL else str(attribute)


def _wkb(geometry: QgsGeometry, transform: QgsCoordinateTransform) -> bytes | None:
    if transform.isValid() and not transform.isShortCircuited():
        try:
            geometry.transform(transform)
        except QgsCsException:
            return None
    return bytes(geometry.asWkb())


def _wkt(crs: QgsCoordinateReferenceSystem) -> str:
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL)


def _ends(nodata: Any) -> tuple[float, float]:
    """QGIS marks an open end with NaN."""
    low, high = nodata.min(), nodata.max()
    return -math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high
