"""One run of an algorithm: its parameter values, its log, and what it has read and written."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingUtils,
    QgsProperty,
)
from qgis.PyQt.QtCore import QCoreApplication

from ...core.errors import without_secrets
from ...core.progress import Progress
from .layer_state import LayerState
from .open_layers import places_being_edited
from .threads import workers


class AlgorithmRun:
    """One run of an algorithm: its parameter values, its input layers and its log.

    It is made on the main thread, the only one that may touch the project's layers.
    """

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        self.algorithm, self.parameters = algorithm, parameters
        self.context, self.feedback = context, feedback
        self.progress = Progress(
            lambda share: feedback.setProgress(100 * share),
            lambda text: feedback.pushInfo(without_secrets(text)),
            lambda: _cancelled(feedback),
        )
        self.workers = workers(context)
        self.layers = {
            each.name(): [LayerState.of(layer, context) for layer in self._layers(each) if layer]
            for each in algorithm.parameterDefinitions()
            if each.type() in ("raster", "multilayer", "source", "vector")
        }
        self.input_files: list[str] = []  # what is read besides the layers
        self.being_edited = places_being_edited(context)
        self.outputs: dict[str, str] = {}

    def get(self, name: str, read: Callable[..., Any]) -> Any:
        """A parameter's value, by one of the algorithm's `parameterAs…` methods."""
        return read(self.parameters, name, self.context)

    def integer(self, name: str) -> int:
        """A parameter's value as a whole number."""
        return self.get(name, self.algorithm.parameterAsInt)

    def number(self, name: str) -> float:
        """A parameter's value as a number."""
        return self.get(name, self.algorithm.parameterAsDouble)

    def text(self, name: str) -> str:
        """A parameter's value as text."""
        return self.get(name, self.algorithm.parameterAsString)

    def bounds(self, name: str, crs: QgsCoordinateReferenceSystem) -> tuple[float, ...]:
        """An extent parameter's west, east, south and north in a CRS. Empty if it was not given."""
        if not self.has(name):
            return ()
        box = self.algorithm.parameterAsExtent(self.parameters, name, self.context, crs)
        return box.xMinimum(), box.xMaximum(), box.yMinimum(), box.yMaximum()

    def has(self, name: str) -> bool:
        """Whether the algorithm has this parameter, and it was given a value."""
        value = self.plain(name)
        return bool(self.algorithm.parameterDefinition(name)) and value not in (None, "", [])

    def appends(self, name: str) -> bool:
        """Whether an output's features are added to a layer that exists."""
        given = self.parameters.get(name)
        return isinstance(given, QgsProcessingOutputLayerDefinition) and given.useRemapping()

    def plain(self, name: str) -> Any:
        """The value without the wrappers that the dialog and the modeler put around it."""
        value = self.parameters.get(name)
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            value = value.source
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            value = value.sink
        if isinstance(value, QgsProperty):
            value = value.value(self.context.expressionContext())[0]
        return value

    def _layers(self, parameter: QgsProcessingParameterDefinition) -> list[QgsMapLayer | None]:
        name, value = parameter.name(), self.plain(parameter.name())
        if not self.has(name):
            return []
        if parameter.type() == "multilayer":
            return self.get(name, self.algorithm.parameterAsLayerList)
        if parameter.type() == "raster":
            return [self.get(name, self.algorithm.parameterAsRasterLayer)]
        return [
            QgsProcessingUtils.mapLayerFromString(value, self.context)
            if isinstance(value, str)
            else value
        ]

    def warn(self, notes: Iterable[str]) -> None:
        """Put notes in the log."""
        for note in notes:
            self.feedback.pushWarning(without_secrets(note))


def _cancelled(feedback: QgsProcessingFeedback) -> bool:
    # With --json, qgis_process never looks at the event that Ctrl+C sends it.
    if QgsApplication.platform() == "qgis_process":
        QCoreApplication.processEvents()
    return feedback.isCanceled()
