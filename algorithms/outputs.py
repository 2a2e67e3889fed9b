"""Where an algorithm's results go: staged files, styled layers and tables."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsFeature,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsMapLayer,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtXml import QDomDocument

from ..core.errors import UserError
from ..core.legend import number_in
from ..core.raster_writer import check_format
from ..core.staging import Staging
from .call import Call

FIELD_TYPES = {int: "integer", float: "double", str: "string"}
SPREADSHEETS = (".csv", ".tsv", ".xlsx", ".ods")
# Such as memory:name or ogr:dbname=…, but not a Windows drive.
PROVIDER_URI = re.compile(r"\w{2,}:")


class Outputs:
    """`paths` are where to write the file outputs that were asked for. Others are skipped."""

    def __init__(self, call: Call, paths: dict[str, Path]) -> None:
        self.call, self.paths = call, paths

    def write_text(self, name: str, text: str) -> None:
        if name in self.paths:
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
        if not call.has(name):
            return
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
            _check_not_an_input(call, name)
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
        fields.append(_field(next(each for each in names if each.lower() not in taken), kind))
    return fields


def _field(name: str, kind: type) -> QgsField:
    # QgsField takes a QVariant type in 3.22, and deprecates that in 3.38. This suits all versions.
    template = QgsVectorLayer(f"None?field=template:{FIELD_TYPES[kind]}", "", "memory")
    field = template.fields().at(0)
    field.setName(name)
    field.setLength(0)
    field.setPrecision(0)
    return field


def _is_file(call: Call, name: str) -> bool:
    """Whether a sink is a whole file of its own, and so can be staged."""
    given, value = call.parameters.get(name), str(call.plain(name) or "")
    appends = isinstance(given, QgsProcessingOutputLayerDefinition) and given.useRemapping()
    return bool(Path(value).suffix) and not (appends or PROVIDER_URI.match(value) or "|" in value)


def _check_not_an_input(call: Call, name: str) -> None:
    """A new layer may go into an input's GeoPackage, but not in place of that input."""
    target = QgsDataSourceUri(str(call.plain(name)).removeprefix("ogr:"))
    for parameter in call.algorithm.parameterDefinitions():
        layer = call.layer(parameter.name()) if parameter.type() == "source" else None
        if layer and target.table() and layer.providerType() == "ogr":
            parts = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
            same_file = Path(parts["path"]).resolve() == Path(target.database()).resolve()
            stored = QgsProviderRegistry.instance().querySublayers(parts["path"])
            tables = [parts.get("layerName") or each.name() for each in stored[:1]]
            if same_file and target.table() in tables:
                raise UserError(f"{name} would overwrite the input '{layer.name()}'. Rename it.")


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
