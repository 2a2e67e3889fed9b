"""Short ways to define a parameter of each kind, always with a label and a tooltip."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
)
from qgis.core import QgsProcessingParameterDefinition as Parameter
from qgis.PyQt.QtCore import QCoreApplication

POLYGONS = [QgsProcessing.SourceType.TypeVectorPolygon]
POLYGONS_OR_POINTS = [*POLYGONS, QgsProcessing.SourceType.TypeVectorPoint]
HTML, JSON = "HTML files (*.html)", "JSON files (*.json)"


class Made(Enum):
    """When an output is made."""

    ALWAYS = auto()
    UNLESS_SKIPPED = auto()
    ON_REQUEST = auto()


def tr(text: str) -> str:
    return QCoreApplication.translate("NeuralLandCover", text)


def define(kind: type, name: str, label: str, tip: str, **options: Any) -> Parameter:
    parameter = kind(name, tr(label), **options)
    parameter.setHelp(tr(tip))
    return parameter


def advanced(*parameters: Parameter) -> list[Parameter]:
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | Parameter.Flag.FlagAdvanced)
    return list(parameters)


def raster(name: str, label: str, tip: str, optional: bool = False) -> Parameter:
    return define(QgsProcessingParameterRasterLayer, name, label, tip, optional=optional)


def rasters(name: str, label: str, tip: str) -> Parameter:
    kind = QgsProcessing.SourceType.TypeRaster
    return define(
        QgsProcessingParameterMultipleLayers, name, label, tip, layerType=kind, optional=True
    )


def vector(name: str, label: str, tip: str, types: list[Any], optional: bool = False) -> Parameter:
    return define(
        QgsProcessingParameterFeatureSource, name, label, tip, types=types, optional=optional
    )


def field(name: str, label: str, tip: str, layer: str, optional: bool = False) -> Parameter:
    return define(
        QgsProcessingParameterField,
        name,
        label,
        tip,
        parentLayerParameterName=layer,
        optional=optional,
    )


def choice(
    name: str, label: str, tip: str, options: Sequence[str], default: int | None = 0
) -> Parameter:
    shown = [tr(option) for option in options]
    return define(
        QgsProcessingParameterEnum,
        name,
        label,
        tip,
        options=shown,
        defaultValue=default,
        optional=default is None,
    )


def number(
    name: str, label: str, tip: str, default: float, limits: tuple[float, float]
) -> Parameter:
    """Whole numbers if the default is an int."""
    kinds = QgsProcessingParameterNumber.Type
    return define(
        QgsProcessingParameterNumber,
        name,
        label,
        tip,
        type=kinds.Integer if isinstance(default, int) else kinds.Double,
        defaultValue=default,
        minValue=limits[0],
        maxValue=limits[1],
    )


def raster_output(name: str, label: str, tip: str, made: Made = Made.ALWAYS) -> Parameter:
    return _output(QgsProcessingParameterRasterDestination, name, label, tip, made)


def file_output(name: str, label: str, tip: str, kind: str, made: Made = Made.ALWAYS) -> Parameter:
    return _output(QgsProcessingParameterFileDestination, name, label, tip, made, fileFilter=kind)


def layer_output(name: str, label: str, tip: str, kind: Any, made: Made = Made.ALWAYS) -> Parameter:
    return _output(QgsProcessingParameterFeatureSink, name, label, tip, made, type=kind)


def _output(kind: type, name: str, label: str, tip: str, made: Made, **options: Any) -> Parameter:
    options |= {"optional": made is not Made.ALWAYS, "createByDefault": made is not Made.ON_REQUEST}
    return define(kind, name, label, tip, **options)
