"""Where an algorithm's results go: staged files, styled layers and tables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFields,
    QgsGeometry,
    QgsProcessing,
    QgsProcessingContext,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from ...core.errors import UserError
from ...core.files import VECTORS, Place, Staging, check_format, check_stored
from ...core.labels import number_in
from .fields import RESERVED, inert, inert_fields, keyed_fields, make_fields
from .open_layers import show_anew, style_on_loading
from .parameter_types import Parameter
from .places import PROVIDER_URI, destination_place
from .run import AlgorithmRun

SPREADSHEETS = (".csv", ".xlsx", ".ods")
TABLES = (*SPREADSHEETS, ".gpkg", ".geojson")
FLOAT_RASTERS = ("CONFIDENCE", "PROBABILITIES")


class Outputs:
    """The outputs of a run. `paths` are where to write those files that were asked for.

    `places` are where the outputs end up, and `styles` are their QML.
    """

    def __init__(
        self, run: AlgorithmRun, staging: Staging, paths: dict[str, Path], places: dict[str, Place]
    ) -> None:
        self.run, self.staging, self.paths, self.places = run, staging, paths, places
        self.styles: dict[str, str] = {}

    def is_spreadsheet(self, name: str) -> bool:
        """Whether an output is a file that opens in a spreadsheet."""
        return self._suffix(name) in SPREADSHEETS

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
        if (suffix := self._suffix(name)) in RESERVED and not run.appends(name):
            keys = None
            if fields.lookupField(RESERVED[suffix][0]) == 0:
                rows = list(rows)
                keys = [values[0] for values, _ in rows]
            fields = keyed_fields(fields, keys, suffix)
        layout = (fields, geometry_type, crs or QgsCoordinateReferenceSystem())
        if path:
            sink = _file_sink(path, run.context, *layout)
        else:
            sink, run.outputs[name] = run.algorithm.parameterAsSink(
                run.parameters, name, run.context, *layout
            )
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
        if not written:
            raise UserError(
                f"The layer for {name} cannot be written. Check the disk's room. {cause}"
            )
        if path:
            check_stored(path, count)
        if style and not for_spreadsheet:
            self.styles[name] = style
            if path:
                path.with_suffix(".qml").write_text(style, encoding="utf-8")

    def write_table(
        self, name: str, columns: Iterable[tuple[str, type]], rows: Iterable[Sequence[Any]]
    ) -> None:
        """Write a layer that has no geometry."""
        self.write_layer(name, make_fields(columns), ((row, None) for row in rows))

    def _suffix(self, name: str) -> str:
        return self.places[name].file.suffix.lower() if name in self.places else ""


@contextmanager
def staged(run: AlgorithmRun) -> Iterator[Outputs]:
    """A context in which to write the outputs, which appear together when it ends.

    Enter it once the inputs are read, since it refuses to overwrite them.
    """
    destinations = run.algorithm.destinationParameterDefinitions()
    files = {each.name(): file for each in destinations if (file := _file(run, each))}
    run.outputs |= files
    sinks = (each.name() for each in destinations if each.type() == "sink")
    unstaged = {
        name: place
        for name in sinks
        if name not in files
        and (place := destination_place(str(run.plain(name) or ""), run.appends(name)))
    }
    places = {name: Place(Path(file)) for name, file in files.items()} | unstaged
    read = [place for found in run.layers.values() for layer in found for place in layer.places]
    inputs: list[Place | str] = [*read, *run.input_files, *run.being_edited]
    with Staging(files.values(), inputs, unstaged.values()) as staging:
        paths = {name: staging.path(file) for name, file in files.items()}
        outputs = Outputs(run, staging, paths, places)
        yield outputs
        run.progress.check()
        for name in (each.name() for each in destinations if each.type() == "rasterDestination"):
            if name in paths and (style := paths[name].with_suffix(".qml")).exists():
                outputs.styles[name] = style.read_text(encoding="utf-8")
    for name, qml in outputs.styles.items():
        style_on_loading(run.context, run.outputs[name], qml)
    for name, place in places.items():
        show_anew(run.context, place, "" if run.appends(name) else outputs.styles.get(name, ""))


def _file(run: AlgorithmRun, parameter: Parameter) -> str:
    """The file of an output, in a format that can hold it. Empty if it has none of its own."""
    name, algorithm = parameter.name(), run.algorithm
    if parameter.type() == "fileDestination":
        return run.get(name, algorithm.parameterAsFileOutput)
    if parameter.type() == "rasterDestination":
        if file := run.get(name, algorithm.parameterAsOutputLayer):
            check_format(file, np.dtype(np.float32) if name in FLOAT_RASTERS else None)
        return file
    value = str(run.plain(name) or "")
    has_none = value in ("", QgsProcessing.TEMPORARY_OUTPUT) or PROVIDER_URI.match(value)
    if has_none or run.appends(name):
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


def _file_sink(
    path: Path,
    context: QgsProcessingContext,
    fields: QgsFields,
    geometry_type: Any,
    crs: QgsCoordinateReferenceSystem,
) -> QgsVectorFileWriter:
    """A writer with Processing's options, but for those that lose something."""
    options, suffix = QgsVectorFileWriter.SaveVectorOptions(), path.suffix.lower()
    options.driverName = driver = QgsVectorFileWriter.driverForExtension(suffix)
    options.fileEncoding = "UTF-8"
    options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(driver)
    changed = []
    if suffix == ".fgb":  # its index sorts the features, and has no room for empty ones
        changed = ["SPATIAL_INDEX=NO"]
    if suffix == ".csv" and any(number_in(name) is not None for name in fields.names()):
        changed = ["STRING_QUOTING=ALWAYS"]  # GDAL takes a first line with bare numbers for data
    shapes = (QgsWkbTypes.GeometryType.LineGeometry, QgsWkbTypes.GeometryType.PolygonGeometry)
    if suffix == ".csv" and QgsWkbTypes.geometryType(geometry_type) in shapes:
        changed.append("GEOMETRY=AS_WKT")  # or the shapes would be left out
    options.layerOptions = [*changed, *QgsVectorFileWriter.defaultLayerOptions(driver)]
    writer = QgsVectorFileWriter.create(
        str(path), fields, geometry_type, crs, context.transformContext(), options
    )
    if writer.hasError() != QgsVectorFileWriter.WriterError.NoError:
        raise UserError(f"'{path.name}' cannot be written. {writer.errorMessage()}")
    return writer
