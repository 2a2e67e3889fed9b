"""How many threads the user allows."""

from __future__ import annotations

from qgis.core import QgsApplication, QgsProcessingContext
from qgis.PyQt.QtCore import QThread

from ...core.tiling import Workers


def workers(context: QgsProcessingContext | None = None) -> Workers:
    """As many threads as QGIS's options allow or, since QGIS 3.32, Processing's own limit."""
    limit = getattr(context, "maximumThreads", QgsApplication.maxThreads)()
    return Workers(limit if limit > 0 else QThread.idealThreadCount())
