"""Where an algorithm's results go: staged files, styled layers and tables."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsMapLayer,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QVariant
from qgis.PyQt.QtXml import QDomDocument

from ..core.errors import UserError
from ..core.legend import number_in
from ..core.raster_writer import check_format
from ..core.staging import Staging
from .call import Call

FIELD_TYPES = {int: QVariant.Int, float: QVariant.Double, str: QVariant.String}
SPREADSHEETS = (".csv", ".tsv", ".xlsx", ".ods")
# Such as memory:name or ogr:dbname=…, but not a Windows drive.
PROVIDER_URI = re.compile(r"\w{2,}:")


class Outputs:
    """`paths` are where to write the file outputs that were asked for, by parameter."""

    def __init__(self, call: Call, paths: dict[str, Path]) -> None:
        self.call, self.paths = call, paths

    def write_text(self, name: str, text: str) -> None:
        self.paths[name].write_text(text, encoding="utf-8")

    def write_layer(
        self,
        name: str,
        fields: QgsFields,
        rows: Sequence[tuple[Sequence[Any], QgsGeometry | None]],
        geometry_type: Any = QgsWkbTypes.Type.NoGeometry,
        crs: QgsCoordinateReferenceSystem | None = None,
        style: str = "",
    ) -> None:
        call, path = self.call, self.paths.get(name)
        for_spreadsheet = path and path.suffix.lower() in SPREADSHEETS
        if for_spreadsheet:
            fields = _inert_fields(fields)
        layout = (call.context, fields, geometry_type, crs or QgsCoordinateReferenceSystem())
        if path:
            sink = QgsProcessingUtils.createFeatureSink(
                str(path), *layout, {"fileEncoding": "UTF-8"}
            )[0]
        else:
            sink, call.outputs[name] = call.algorithm.parameterAsSink(
                call.parameters, name, *layout
            )
        features = []
        for values, geometry in rows:
            features.append(QgsFeature(fields))
            features[-1].setAttributes([_inert(v) if for_spreadsheet else v for v in values])
            features[-1].setGeometry(geometry or QgsGeometry())
        written = sink.addFeatures(features) and sink.flushBuffer()
        cause = sink.lastError()
        del sink  # which closes the file, and tells nobody if that fails
        if not written or (path and QgsVectorLayer(str(path)).featureCount() != len(rows)):
            raise UserError(
                f"The layer for {name} cannot be written. Check the disk's room. {cause}"
            )
        if style:
            if path and not for_spreadsheet:
                path.with_suffix(".qml").write_text(style, encoding="utf-8")
            _style_on_loading(call, name, style)

    def write_table(
        self, name: str, columns: Iterable[tuple[str, type]], rows: Iterable[Sequence[Any]]
    ) -> None:
        self.write_layer(name, make_fields(columns), [(row, None) for row in rows])


@contextmanager
def staged(call: Call) -> Iterator[Outputs]:
    """Call it once the inputs are read. The outputs appear together when the block ends."""
    algorithm = call.algorithm
    for parameter in algorithm.destinationParameterDefinitions():
        name, kind = parameter.name(), parameter.type()
        if kind == "sink" and not _is_file(call, name):
            continue
        read = (
            algorithm.parameterAsFileOutput
            if kind == "fileDestination"
            else algorithm.parameterAsOutputLayer
        )
        if path := call.get(name, read):
            call.outputs[name] = path
            if kind == "rasterDestination":
                check_format(path)
    files = dict(call.outputs)
    with Staging(files.values(), call.input_files) as staging:
        yield Outputs(call, {name: staging.path(path) for name, path in files.items()})
        call.progress.check()
    for name in files:
        if algorithm.parameterDefinition(name).type() == "rasterDestination":
            _style_on_loading(call, name, "")


def make_fields(columns: Iterable[tuple[str, type]], first: Iterable[QgsField] = ()) -> QgsFields:
    """A name that is taken gets a number."""
    fields = QgsFields()
    for field in first:
        fields.append(field)
    for name, kind in columns:
        taken = {"fid", *(each.lower() for each in fields.names())}
        names = (f"{name} {count}" if count > 1 else name for count in range(1, len(taken) + 2))
        fields.append(QgsField(next(n for n in names if n.lower() not in taken), FIELD_TYPES[kind]))
    return fields


def _is_file(call: Call, name: str) -> bool:
    """Whether a sink is a whole file of its own, and so can be staged."""
    given, value = call.parameters.get(name), str(call.plain(name) or "")
    appends = isinstance(given, QgsProcessingOutputLayerDefinition) and given.useRemapping()
    return bool(Path(value).suffix) and not (appends or PROVIDER_URI.match(value) or "|" in value)


def _inert(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""
    runs = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@", "of:="))
    return f"'{value}" if runs and number_in(value) is None else value


def _inert_fields(fields: QgsFields) -> QgsFields:
    renamed = [QgsField(field) for field in fields]
    for field in renamed:
        field.setName(_inert(field.name()))
    return make_fields([], renamed)


class _Styler(QgsProcessingLayerPostProcessorInterface):
    """Applies a style, or else the one beside the file, when the desktop loads an output."""

    # Processing takes no reference to the Python object.
    waiting: set[_Styler] = set()  # noqa: RUF012

    def __init__(self, style: str) -> None:
        super().__init__()
        self.style = style
        self.waiting.add(self)

    def postProcessLayer(self, layer: QgsMapLayer, context: object, feedback: object) -> None:
        document = QDomDocument()
        if self.style:
            document.setContent(self.style)
            layer.importNamedStyle(document)
        else:
            layer.loadDefaultStyle()
        layer.triggerRepaint()
        self.waiting.discard(self)


def _style_on_loading(call: Call, name: str, style: str) -> None:
    if call.context.willLoadLayerOnCompletion(call.outputs[name]):
        details = call.context.layerToLoadOnCompletionDetails(call.outputs[name])
        details.setPostProcessor(_Styler(style))
