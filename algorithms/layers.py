"""Layer parameters as core's plain values."""

from __future__ import annotations

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProcessingFeatureSource,
)

from ..core.areas.class_map import ClassMap
from ..core.errors import UserError
from ..core.files.raster import Source
from ..core.grid import describe_extent
from ..core.labels import Feature, Labels, find_columns
from ..core.progress import Progress
from .call import Call
from .snapshots import plain_value

FEATURES_BETWEEN_CHECKS = 2000


def rasters(call: Call, name: str) -> list[Source]:
    found, given = call.layers[name], call.plain(name)
    if len(found) < (len(given) if isinstance(given, list) else call.has(name)):
        raise UserError(f"A raster for {name} cannot be opened. Check its path and its format.")
    for layer in found:
        if layer.raster is None:
            raise UserError(
                f"Layer '{layer.name}' is a web map or another layer with no file of pixel values. "
                "Save it as a GeoTIFF with Export > Save As, or rasterize it, and use that."
            )
    return [layer.raster for layer in found if layer.raster]


def raster(call: Call, name: str) -> Source | None:
    return next(iter(rasters(call, name)), None)


def image(call: Call) -> Source:
    if (source := raster(call, "INPUT")) is None:
        raise UserError("No raster is given for INPUT.")
    return source


def image_crs(call: Call) -> QgsCoordinateReferenceSystem:
    image(call)
    return call.layers["INPUT"][0].crs


def class_map(call: Call, progress: Progress) -> ClassMap:
    source, styles = image(call), call.layers["INPUT"][0].styles.items()
    style = {int(code): look for code, look in styles if isinstance(code, (int, float))}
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
    source = feature_source(call, name)
    crs, title = source.sourceCrs(), source.sourceName()
    columns = find_columns(title, source.fields().names(), field, name_field)
    target = image_crs(call)
    transform = QgsCoordinateTransform(crs, target, call.context.transformContext())
    features = []
    for feature in all_features(call, source):
        attributes = feature.attributes()
        values = (None if column is None else plain_value(attributes[column]) for column in columns)
        features.append(Feature(feature.id(), _wkb(feature.geometry(), transform), *values))
    if not features:
        raise UserError(
            f"Layer '{title}' has no features. Check its selection and its filter or, for a CSV "
            "file, its X and Y fields and their decimal separator."
        )
    box = source.sourceExtent()
    crs_name = (crs.description() or "unnamed CRS") if crs.isValid() else ""
    extent = describe_extent(
        box.xMinimum(), box.xMaximum(), box.yMinimum(), box.yMaximum(), crs_name
    )
    styled = [layer for layer in call.layers[name] if layer.styled_by.lower() == field.lower()]
    colours = tuple((v, colour) for layer in styled for v, (_, colour) in layer.styles.items())
    return Labels(title, field, features, extent, crs.isValid(), colours)


def _wkb(geometry: QgsGeometry, transform: QgsCoordinateTransform) -> bytes | None:
    if transform.isValid() and not transform.isShortCircuited():
        try:
            geometry.transform(transform)
        except QgsCsException:
            return None
    return bytes(geometry.asWkb())
