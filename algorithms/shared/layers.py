"""Layer parameters as core's plain values."""

from __future__ import annotations

from typing import cast

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProcessingFeatureSource,
)

from ...core.assessment import ClassMap
from ...core.errors import UserError
from ...core.grid import describe_extent
from ...core.labels import ID_FIELDS, LabelRecord, Labels, find_columns
from ...core.progress import Progress
from ...core.scene import RasterSource
from .layer_legend import plain_value
from .run import AlgorithmRun

FEATURES_BETWEEN_CHECKS = 2000


def raster_sources(run: AlgorithmRun, name: str) -> list[RasterSource]:
    """The rasters of a parameter. One that GDAL cannot read is refused."""
    found, given = run.layers[name], run.plain(name)
    if len(found) < (len(given) if isinstance(given, list) else run.has(name)):
        raise UserError(f"A raster for {name} cannot be opened. Check its path and its format.")
    for layer in found:
        if layer.raster is None:
            raise UserError(
                f"Layer '{layer.name}' is a web map or another layer with no file of pixel values. "
                "Save it as a GeoTIFF with Export > Save As, or rasterize it, and use that."
            )
    return [layer.raster for layer in found if layer.raster]


def raster_source(run: AlgorithmRun, name: str) -> RasterSource | None:
    """The raster of an optional parameter."""
    return next(iter(raster_sources(run, name)), None)


def image(run: AlgorithmRun, name: str = "INPUT") -> RasterSource:
    """The raster of a parameter that must have one."""
    if (source := raster_source(run, name)) is None:
        raise UserError(f"No raster is given for {name}.")
    return source


def image_crs(run: AlgorithmRun) -> QgsCoordinateReferenceSystem:
    """The CRS of INPUT, as its layer has it."""
    image(run)
    return run.layers["INPUT"][0].crs


def class_map(run: AlgorithmRun, progress: Progress, name: str = "INPUT") -> ClassMap:
    """A raster parameter as a class map, with the names and colours of its style."""
    source, styles = image(run, name), run.layers[name][0].legend.styles.items()
    style = {int(code): look for code, look in styles if isinstance(code, (int, float))}
    surveyed = ClassMap.survey(source, style, run.workers, progress)
    run.input_files += surveyed.raster.files
    return surveyed


def feature_source(run: AlgorithmRun, name: str) -> QgsProcessingFeatureSource:
    """The features of a vector parameter, with its selection and filter."""
    source = run.get(name, run.algorithm.parameterAsSource)
    if source is None:
        raise UserError(f"The layer for {name} cannot be opened. Check its path and its format.")
    return source


def all_features(run: AlgorithmRun, source: QgsProcessingFeatureSource) -> list[QgsFeature]:
    """The features of a source, also invalid ones, at which Processing would stop by default."""
    unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
    features = []
    for feature in source.getFeatures(QgsFeatureRequest(), unchecked):
        features.append(feature)
        if len(features) % FEATURES_BETWEEN_CHECKS == 0:
            run.progress.check()
    return features


def shown_ids(source: QgsProcessingFeatureSource, features: list[QgsFeature]) -> list[int]:
    """The ids that the attribute table shows, if a field tells the features apart. Else QGIS's."""
    for column in map(source.fields().lookupField, ID_FIELDS):
        ids = [plain_value(feature.attribute(column)) for feature in features if column >= 0]
        if len({each for each in ids if type(each) is int}) == len(features):
            return cast("list[int]", ids)
    return [feature.id() for feature in features]


def labels(run: AlgorithmRun, name: str, field: str = "", name_field: str = "") -> Labels:
    """A vector parameter, in the CRS of INPUT."""
    source = feature_source(run, name)
    crs, title = source.sourceCrs(), run.layers[name][0].name
    fields = source.fields().names()
    columns = find_columns(title, fields, field, name_field)
    target = image_crs(run)
    transform = QgsCoordinateTransform(crs, target, run.context.transformContext())
    moves = transform.isValid() and not transform.isShortCircuited()
    features, found = [], all_features(run, source)
    for feature, shown in zip(found, shown_ids(source, found)):
        attributes = feature.attributes()
        values = (None if column is None else plain_value(attributes[column]) for column in columns)
        wkb = _wkb(feature.geometry(), transform if moves else None)
        features.append(LabelRecord(shown, wkb, *values))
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
    legends = [layer.legend for layer in run.layers[name]]
    colours = tuple(pair for legend in legends for pair in legend.colours(field))
    names = tuple(pair for legend in legends for pair in legend.names(field))
    return Labels(title, field, features, extent, crs.isValid(), colours, names, tuple(fields))


def _wkb(geometry: QgsGeometry, transform: QgsCoordinateTransform | None) -> bytes | None:
    if transform is not None:
        try:
            geometry.transform(transform)
        except QgsCsException:
            return None
    return bytes(geometry.asWkb())
