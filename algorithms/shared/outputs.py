"""Where an algorithm's results go: staged files, styled layers and tables."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsFeature,
    QgsFields,
    QgsGeometry,
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtXml import QDomDocument

from ...core.errors import UserError
from ...core.files import VECTORS, Staging, check_format
from .fields import inert, inert_fields, make_fields
from .parameter_types import Parameter
from .run import AlgorithmRun

SPREADSHEETS = (".csv", ".xlsx", ".ods")
TABLES = (*SPREADSHEETS, ".gpkg", ".geojson")
FLOAT_RASTERS = ("CONFIDENCE", "PROBABILITIES")
# Such as memory:name or ogr:dbname=…, but not a Windows drive.
PROVIDER_URI = re.compile(r"\w{2,}:")


class Outputs:
    """The outputs of a run. `paths` are where to write those files that were asked for."""

    def __init__(self, run: AlgorithmRun, staging: Staging, paths: dict[str, Path]) -> None:
        self.run, self.staging, self.paths = run, staging, paths

    def is_spreadsheet(self, name: str) -> bool:
        """Whether an output is a file that opens in a spreadsheet."""
        return name in self.paths and self.paths[name].suffix.lower() in SPREADSHEETS

    def write_text(self, name: str, text: str) -> None:
        """Write a text file."""
        if name in self.paths:
            self.paths[name].write_text(text, encoding="utf-8")

    def write_layer(
        self,
        name: str,
        fields: QgsFields,
        rows: Iterable[tuple[Sequence[Any], QgsGeometry | None]],
        geometry_type: Any = QgsWkbTypes.Type.NoGeometry,
        crs: QgsCoordinateReferenceSystem | None = None,
        style: str = "",
    ) -> None:
        """Write a vector layer from rows of attributes and a geometry. `style` is QML."""
        run, path, for_spreadsheet = self.run, self.paths.get(name), self.is_spreadsheet(name)
        if not run.has(name):
            return
        if for_spreadsheet:
            fields = inert_fields(fields)
        layout = (run.context, fields, geometry_type, crs or QgsCoordinateReferenceSystem())
        if path:
            sink = QgsProcessingUtils.createFeatureSink(
                str(path), *layout, {"fileEncoding": "UTF-8"}
            )[0]
        else:
            sink, run.outputs[name] = run.algorithm.parameterAsSink(run.parameters, name, *layout)
        count, written = 0, True
        try:
            for values, geometry in rows:
                run.progress.check()
                feature = QgsFeature(fields)
                feature.setAttributes([inert(each) if for_spreadsheet else each for each in values])
                feature.setGeometry(geometry or QgsGeometry())
                count, written = count + 1, written and sink.addFeature(feature)
            written, cause = written and sink.flushBuffer(), sink.lastError()
        finally:
            del sink  # which closes the file, and tells nobody if that fails
        if not written or (path and QgsVectorLayer(str(path)).featureCount() != count):
            raise UserError(
                f"The layer for {name} cannot be written. Check the disk's room. {cause}"
            )
        if style and path and not for_spreadsheet:
            path.with_suffix(".qml").write_text(style, encoding="utf-8")
        _style_on_loading(run, name, style)

    def write_table(
        self, name: str, columns: Iterable[tuple[str, type]], rows: Iterable[Sequence[Any]]
    ) -> None:
        """Write a layer that has no geometry."""
        self.write_layer(name, make_fields(columns), ((row, None) for row in rows))


@contextmanager
def staged(run: AlgorithmRun) -> Iterator[Outputs]:
    """A context in which to write the outputs, which appear together when it ends.

    Enter it once the inputs are read, since it refuses to overwrite them.
    """
    destinations = run.algorithm.destinationParameterDefinitions()
    files = {each.name(): file for each in destinations if (file := _file(run, each))}
    run.outputs |= files
    with Staging(files.values(), run.input_files) as staging:
        paths = {name: staging.path(file) for name, file in files.items()}
        yield Outputs(run, staging, paths)
        run.progress.check()
        for name in (each.name() for each in destinations if each.type() == "rasterDestination"):
            if name in paths and (style := paths[name].with_suffix(".qml")).exists():
                _style_on_loading(run, name, style.read_text(encoding="utf-8"))


def _file(run: AlgorithmRun, parameter: Parameter) -> str:
    """The file of an output, in a format that can hold it. Empty if it has none of its own."""
    name, algorithm = parameter.name(), run.algorithm
    if parameter.type() == "fileDestination":
        return run.get(name, algorithm.parameterAsFileOutput)
    if parameter.type() == "rasterDestination":
        if file := run.get(name, algorithm.parameterAsOutputLayer):
            check_format(file, np.dtype(np.float32) if name in FLOAT_RASTERS else None)
        return file
    given, value = run.parameters.get(name), str(run.plain(name) or "")
    appends = isinstance(given, QgsProcessingOutputLayerDefinition) and given.useRemapping()
    if appends or value in ("", QgsProcessing.TEMPORARY_OUTPUT) or PROVIDER_URI.match(value):
        _check_not_an_input(run, name, QgsDataSourceUri(value.removeprefix("ogr:")))
        return ""
    file = run.get(name, algorithm.parameterAsOutputLayer)
    file += "" if Path(file).suffix else ".gpkg"
    is_table = parameter.dataType() == QgsProcessing.SourceType.TypeVector
    usable = TABLES if is_table else (*VECTORS, *SPREADSHEETS)
    if Path(file).suffix.lower() not in usable:
        raise UserError(
            f"{name} cannot be saved as '{file}'. End it in one of {', '.join(usable)}."
        )
    return file


def _check_not_an_input(run: AlgorithmRun, name: str, target: QgsDataSourceUri) -> None:
    """A new layer may go into an input's GeoPackage, but not in place of that input."""
    for layer in (layer for found in run.layers.values() for layer in found):
        if (
            target.table()
            and layer.file
            and Path(layer.file).resolve() == Path(target.database()).resolve()
        ):
            # A source that names no table is the file's first.
            stored = QgsProviderRegistry.instance().querySublayers(layer.file)
            if any(
                target.table().lower() == (layer.table or each.name()).lower()
                for each in stored[:1]
            ):
                raise UserError(f"{name} would overwrite the input '{layer.name}'. Rename it.")


class _Styler(QgsProcessingLayerPostProcessorInterface):
    """A post-processor that styles an output, which the desktop loads without its style file."""

    # Processing takes no reference to the Python object.
    waiting: set[_Styler] = set()  # noqa: RUF012

    def __init__(self, style: str) -> None:
        super().__init__()
        self.style = style
        self.waiting.add(self)

    def postProcessLayer(self, layer: QgsMapLayer, context: object, feedback: object) -> None:
        document = QDomDocument()
        document.setContent(self.style)
        layer.importNamedStyle(document)
        layer.triggerRepaint()
        self.waiting.discard(self)


def _style_on_loading(run: AlgorithmRun, name: str, style: str) -> None:
    if style and run.context.willLoadLayerOnCompletion(run.outputs[name]):
        details = run.context.layerToLoadOnCompletionDetails(run.outputs[name])
        details.setPostProcessor(_Styler(style))
