"""Short ways to define a parameter of each kind, always with a label and a tooltip."""

from __future__ import annotations

from enum import Enum, auto
from functools import partial
from typing import Any

from qgis import core
from qgis.core import QgsProcessingParameterDefinition as Parameter
from qgis.PyQt.QtCore import QCoreApplication

from .raster_parameters import RasterParameter, RastersParameter

SourceType = core.QgsProcessing.SourceType
POLYGONS = [SourceType.TypeVectorPolygon]
ANY_SHAPES = [*POLYGONS, SourceType.TypeVectorLine, SourceType.TypeVectorPoint]
HTML, JSON = "HTML files (*.html)", "JSON files (*.json)"


class Made(Enum):
    """The occasions on which an output is made."""

    ALWAYS = auto()
    UNLESS_SKIPPED = auto()
    ON_REQUEST = auto()


def tr(text: str) -> str:
    """The text in the user's language."""
    return QCoreApplication.translate("NeuralLandCover", text)


def define(kind: type, name: str, label: str, tip: str, **options: Any) -> Parameter:
    """A parameter of any of QGIS's kinds. `options` go to its constructor."""
    parameter = kind(name, tr(label), **options)
    parameter.setHelp(tr(tip))
    return parameter


def advanced(*parameters: Parameter) -> list[Parameter]:
    """The parameters, folded away in the dialog."""
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | Parameter.Flag.FlagAdvanced)
    return list(parameters)


def omissible(parameter: Parameter) -> Parameter:
    """The parameter, made optional: QGIS 3.22 calls a saved model invalid if it lacks any other."""
    parameter.setFlags(parameter.flags() | Parameter.Flag.FlagOptional)
    return parameter


def field(name: str, label: str, tip: str, layer: str, optional: bool = False) -> Parameter:
    """A field of the parameter `layer`."""
    options = {"parentLayerParameterName": layer, "optional": optional}
    return define(core.QgsProcessingParameterField, name, label, tip, **options)


def choice(name: str, label: str, tip: str, among: list[str], default: int | None = 0) -> Parameter:
    """One of several options. With no `default` it is optional."""
    options = {
        "options": list(map(tr, among)),
        "defaultValue": default,
        "optional": default is None,
    }
    return define(core.QgsProcessingParameterEnum, name, label, tip, **options)


def number(name: str, label: str, tip: str, default: float, ends: tuple[float, float]) -> Parameter:
    """A number between two ends. It is whole if the default is an int."""
    kind, (low, high) = core.QgsProcessingParameterNumber, ends
    options = {"type": kind.Type.Integer if isinstance(default, int) else kind.Type.Double}
    return define(
        kind, name, label, tip, defaultValue=default, minValue=low, maxValue=high, **options
    )


def output(
    kind: type, name: str, label: str, tip: str, made: Made = Made.ALWAYS, **more: Any
) -> Parameter:
    """An output of any of QGIS's kinds."""
    more |= {"optional": made is not Made.ALWAYS, "createByDefault": made is not Made.ON_REQUEST}
    return define(kind, name, label, tip, **more)


raster = partial(define, RasterParameter)
rasters = partial(define, RastersParameter, layerType=SourceType.TypeRaster, optional=True)
vector = partial(define, core.QgsProcessingParameterFeatureSource, types=ANY_SHAPES)
raster_output = partial(output, core.QgsProcessingParameterRasterDestination)
layer_output = partial(output, core.QgsProcessingParameterFeatureSink)
table_output = partial(layer_output, type=SourceType.TypeVector)
file_output = partial(output, core.QgsProcessingParameterFileDestination)
json_output = partial(file_output, fileFilter=JSON)
html_output = partial(file_output, fileFilter=HTML)


def report_output(label: str, made: Made = Made.UNLESS_SKIPPED) -> Parameter:
    """The HTML report. Its label is also its name in the Results Viewer."""
    return html_output("REPORT", label, "One HTML file that opens offline.", made)


def report_title() -> Parameter:
    """The heading of a report."""
    tip = "The report's heading, in place of one made from the layers' names."
    return define(core.QgsProcessingParameterString, "TITLE", "Report title", tip, optional=True)


def min_area(tip: str) -> Parameter:
    """A minimum mapping unit."""
    area = number("MIN_AREA", "Minimum area in hectares (0 = none)", tip, 0.0, (0, 1e9))
    area.setMetadata({"widget_wrapper": {"decimals": 4}})
    return area


def rows(name: str, label: str, tip: str, headings: list[str]) -> Parameter:
    """An optional table of any length."""
    options = {"headers": list(map(tr, headings)), "numberRows": 1, "optional": True}
    return define(core.QgsProcessingParameterMatrix, name, label, tip, **options)
