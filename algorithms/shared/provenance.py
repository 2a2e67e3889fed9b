"""A run's record for its report: inputs, settings, versions, and the command that repeats it."""

import configparser
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from datetime import datetime

import numpy as np
import scipy
from osgeo import gdal
from qgis.core import Qgis, QgsProcessing, QgsProcessingFeatureSourceDefinition, QgsProcessingUtils

from ...core.errors import HIDDEN, without_secrets
from ...core.report import Provenance
from .base import PLUGIN_FOLDER
from .parameter_types import Parameter
from .run import AlgorithmRun

CAVEAT = (
    "The command does not carry what was set only in the QGIS project: unsaved edits, joins, "
    "names and colours, or a CRS or nodata value given to a layer."
)
NO_FILE = "FILE"


def provenance_of(run: AlgorithmRun, unused: tuple[str, ...] = ()) -> Provenance:
    """The record of a run. `unused` are parameters that had no bearing on it."""
    facts, words = [], ["qgis_process", "run", run.algorithm.id(), "--"]
    obstacles: list[str] = []
    for parameter in run.algorithm.parameterDefinitions():
        name = parameter.name()
        values = [] if name in unused else _values(run, parameter)
        words += [f"{name}={argument}" for argument, _ in values]
        obstacles += (
            f"The command cannot repeat the run as it stands: {name} {reason}."
            for argument, _ in values
            for reason in _obstacles(run, parameter, argument)
        )
        if values and not parameter.isDestination():
            part = " (selected features)" * _is_narrowed(run, name)
            facts.append((parameter.description(), ", ".join(label for _, label in values) + part))
    metadata = configparser.ConfigParser()
    metadata.read(PLUGIN_FOLDER / "metadata.txt", encoding="utf-8")
    versions = (
        f"Neural Land Cover {metadata['general']['version']}, QGIS {Qgis.version()}, "
        f"GDAL {gdal.__version__}, NumPy {np.__version__}, SciPy {scipy.__version__}"
    )
    facts += [("Versions", versions), ("Run on", f"{datetime.now():%Y-%m-%d %H:%M}")]
    command = command_line(words, windows=os.name == "nt")
    return Provenance(facts, command, CAVEAT, list(dict.fromkeys(obstacles)))


def command_line(words: Sequence[str], windows: bool) -> str:
    """The words as one line for a POSIX shell, or for the Command Prompt and OSGeo4W Shell."""
    if not windows:
        return shlex.join(words)
    # Quotes do not keep cmd from expanding %NAME%, so each % stands escaped between them.
    return " ".join("^%".join(map(_quoted_for_cmd, word.split("%"))) for word in words)


def _quoted_for_cmd(text: str) -> str:
    """Not subprocess.list2cmdline, which leaves | and & bare, and whose \\" ends cmd's quoting."""
    if re.fullmatch(r"[\w:=./-]*", text):
        return text
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", text).replace('"', '""') + '"'


def _values(run: AlgorithmRun, parameter: Parameter) -> list[tuple[str, str]]:
    """Each value as an argument, and as the report shows it."""
    name, kind, algorithm = parameter.name(), parameter.type(), run.algorithm
    if name in run.layers:
        return [(layer.address or NO_FILE, layer.name) for layer in run.layers[name]]
    if parameter.isDestination():
        given = str(run.plain(name) or "")
        if (
            given == QgsProcessing.TEMPORARY_OUTPUT
            or given.startswith("memory:")
            or run.appends(name)
        ):
            return [(QgsProcessing.TEMPORARY_OUTPUT, "")]
        return [(without_secrets(given), "")] if given else []
    if not run.has(name) and parameter.defaultValue() is None:
        return []
    if kind == "extent":
        crs = run.get(name, algorithm.parameterAsExtentCrs)
        text = ",".join(map(repr, run.bounds(name, crs)))
        text += f" [{crs.authid() or crs.toWkt()}]" * crs.isValid()
        return [(text, text)]
    if kind == "enum":
        return [
            (str(at), parameter.options()[at]) for at in run.get(name, algorithm.parameterAsEnums)
        ]
    values = run.get(name, algorithm.parameterAsInts) if kind == "band" else [run.text(name)]
    return [(text, text) for text in map(without_secrets, map(str, values))]


def _obstacles(run: AlgorithmRun, parameter: Parameter, argument: str) -> Iterator[str]:
    """What keeps an argument from meaning in another session what it meant in this one."""
    name = parameter.name()
    if name in run.layers and argument == NO_FILE:
        yield f"is a temporary or virtual layer. Save it, and put its path in place of {NO_FILE}"
    if not parameter.isDestination() and QgsProcessingUtils.tempFolder() in argument:
        yield "is a temporary file, which QGIS deletes on closing. Save it, and give that path"
    elif name in run.layers and Qgis.versionInt() < 32400 and _is_gdal_name(argument):
        yield "is no plain file, and this QGIS opens no other by its address. Give a VRT of it"
    if HIDDEN in argument:
        yield f"has a password, key or query that is not shown. Put it back in place of {HIDDEN}"
    if run.appends(name):
        yield "was appended to a layer, which a command cannot do. Give it a file of its own"
    if _is_narrowed(run, name):
        yield "was narrowed to some of its features. Save those, and give that file's path"


def _is_gdal_name(address: str) -> bool:
    """Such as /vsizip/… or GPKG:…, as opposed to a path or another provider's address."""
    return not (re.match(r"(?!http)\w+://", address) or os.path.exists(address.partition("|")[0]))


def _is_narrowed(run: AlgorithmRun, name: str) -> bool:
    given = run.parameters.get(name)
    return isinstance(given, QgsProcessingFeatureSourceDefinition) and bool(
        given.selectedFeaturesOnly
        or given.featureLimit >= 0
        or getattr(given, "filterExpression", "")  # from QGIS 3.32
    )
