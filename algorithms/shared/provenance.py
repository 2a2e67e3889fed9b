"""A run's record for its report: inputs, settings, versions, and the command that repeats it."""

import configparser
import os
import shlex
import subprocess
from datetime import datetime

import numpy as np
import scipy
from osgeo import gdal
from qgis.core import Qgis, QgsProcessingFeatureSourceDefinition

from ...core.report import Provenance
from .base import PLUGIN_FOLDER
from .parameter_types import Parameter
from .run import AlgorithmRun

CAVEAT = (
    "The command does not carry what was set only in the QGIS project: a selection, a temporary "
    "layer, colours, or a CRS or nodata value given to a layer."
)


def provenance_of(run: AlgorithmRun, unused: tuple[str, ...] = ()) -> Provenance:
    """The record of a run. `unused` are parameters that had no bearing on it."""
    facts, words = [], ["qgis_process", "run", run.algorithm.id(), "--"]
    for parameter in run.algorithm.parameterDefinitions():
        name = parameter.name()
        values = [] if name in unused else _values(run, parameter)
        words += [f"{name}={argument}" for argument, _ in values]
        if values and not parameter.isDestination():
            given = run.parameters.get(name)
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
    return Provenance(facts, command, CAVEAT)


def _values(run: AlgorithmRun, parameter: Parameter) -> list[tuple[str, str]]:
    """Each value as an argument, and as the report shows it."""
    name, kind, algorithm = parameter.name(), parameter.type(), run.algorithm
    if name in run.layers:
        return [(layer.address, layer.name) for layer in run.layers[name]]
    if parameter.isDestination():
        return [(run.outputs[name], "")] if name in run.outputs else []
    if not run.has(name) and parameter.defaultValue() is None:
        return []
    if kind == "enum":
        return [(str(run.integer(name)), parameter.options()[run.integer(name)])]
    values = run.get(name, algorithm.parameterAsInts) if kind == "band" else [run.text(name)]
    return [(str(value), str(value)) for value in values]
