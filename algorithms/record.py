"""A run's record for its report: inputs, settings, versions, and the command that repeats it."""

from __future__ import annotations

import configparser
import os
import shlex
import subprocess
from datetime import datetime

import numpy as np
import scipy
from osgeo import gdal
from qgis.core import Qgis, QgsProcessingFeatureSourceDefinition

from ..core.report.page import Run
from .base import PLUGIN_FOLDER
from .call import Call
from .widgets import Parameter

CAVEAT = (
    "The command does not carry what was set only in the QGIS project: a selection, a temporary "
    "layer, colours, or a CRS or nodata value given to a layer."
)


def record(call: Call, unused: tuple[str, ...] = ()) -> Run:
    """`unused` are parameters that had no bearing on this run."""
    facts, words = [], ["qgis_process", "run", call.algorithm.id(), "--"]
    for parameter in call.algorithm.parameterDefinitions():
        name = parameter.name()
        values = [] if name in unused else _values(call, parameter)
        words += [f"{name}={argument}" for argument, _ in values]
        if values and not parameter.isDestination():
            given = call.parameters.get(name)
            selected = (
                isinstance(given, QgsProcessingFeatureSourceDefinition)
                and given.selectedFeaturesOnly
            )
            shown = ", ".join(label for _, label in values) + " (selected features)" * selected
            facts.append((parameter.description(), shown))
    metadata = configparser.ConfigParser()
    metadata.read(PLUGIN_FOLDER / "metadata.txt", encoding="utf-8")
    versions = (
        f"Neural Land Cover {metadata['general']['version']}, QGIS {Qgis.version()}, "
        f"GDAL {gdal.__version__}, NumPy {np.__version__}, SciPy {scipy.__version__}"
    )
    facts += [("Versions", versions), ("Run on", f"{datetime.now():%Y-%m-%d %H:%M}")]
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    return Run(facts, command, CAVEAT)


def _values(call: Call, parameter: Parameter) -> list[tuple[str, str]]:
    """Each value as an argument, and as the report shows it."""
    name, kind, algorithm = parameter.name(), parameter.type(), call.algorithm
    if name in call.layers:
        return [(layer.address, layer.name) for layer in call.layers[name]]
    if parameter.isDestination():
        return [(call.outputs[name], "")] if name in call.outputs else []
    if not call.has(name) and parameter.defaultValue() is None:
        return []
    if kind == "enum":
        return [(str(call.integer(name)), parameter.options()[call.integer(name)])]
    values = call.get(name, algorithm.parameterAsInts) if kind == "band" else [call.text(name)]
    return [(str(value), str(value)) for value in values]
