"""Where the panel's files go, so that a user need not be asked."""

from __future__ import annotations

import os
import re
from itertools import count
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProcessingUtils, QgsProject, QgsProviderRegistry
from qgis.PyQt.QtCore import QStandardPaths

from ..core.wording import title_of


def new_file(layer: QgsMapLayer, ending: str) -> Path:
    """A path that is not taken, named after a layer: beside the project, or else the layer."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    folders = [QgsProject.instance().homePath(), os.path.dirname(parts.get("path", "")), documents]
    folder = next((Path(each) for each in folders if _lasts(each)), Path.home())
    name = re.sub(r"\W+", "_", title_of(layer.source(), layer.name())).strip("_")[:60]
    kind, suffix = os.path.splitext(ending)
    paths = (folder / f"{name}_{kind}{f'_{n}' * (n > 1)}{suffix}" for n in count(1))
    return next(path for path in paths if not path.exists())


def _lasts(folder: str) -> bool:
    """Whether files can be made in a folder, and will outlast this run of QGIS."""
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
        return False
    return (
        not Path(folder).resolve().is_relative_to(Path(QgsProcessingUtils.tempFolder()).resolve())
    )
