"""What all the algorithms share: their description, and core's errors turned into Processing's."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ...core.errors import UserError, without_secrets
from .batch import list_batch_reports
from .parameter_types import tr
from .raster_parameters import RasterParameter, RastersParameter, open_unstretched
from .run import AlgorithmRun

PLUGIN_FOLDER = Path(__file__).parents[2]
ICON = str(PLUGIN_FOLDER / "icons" / "neural_landcover.svg")


class Algorithm(QgsProcessingAlgorithm):
    """The base of every algorithm.

    A subclass's docstring is its help. `numbers` are its number outputs, with their labels.
    """

    key: ClassVar[str]
    title: ClassVar[str]
    keywords: ClassVar[tuple[str, ...]] = ()
    numbers: ClassVar[dict[str, str]] = {}

    def __init__(self, group: str = "") -> None:
        super().__init__()
        self._group = group

    def define(self) -> list[QgsProcessingParameterDefinition]:
        """The parameters and outputs, in the dialog's order."""
        raise NotImplementedError

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        """Write the outputs, and return the numbers."""
        raise NotImplementedError

    def name(self) -> str:
        return self.key

    def displayName(self) -> str:
        return tr(self.title)

    def group(self) -> str:
        return tr(self._group)

    def groupId(self) -> str:
        return self._group.partition(". ")[2].lower().replace(" ", "_")

    def tags(self) -> list[str]:
        return ["land cover", "remote sensing", *self.keywords]

    def shortDescription(self) -> str:
        return self._paragraphs()[0]

    def shortHelpString(self) -> str:
        return "\n".join(self._paragraphs())

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def createInstance(self) -> Algorithm:
        return type(self)(self._group)

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in self.define():
            self.addParameter(parameter)
        for name, label in self.numbers.items():
            self.addOutput(QgsProcessingOutputNumber(name, tr(label)))

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        valid, problem = super().checkParameterValues(self._with_outputs(parameters), context)
        for each in () if valid else self.parameterDefinitions():
            if isinstance(each, RasterParameter):
                problem = each.wrong_file(parameters.get(each.name()), context) or problem
        return valid, without_secrets(problem)

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> bool:
        parameters = self._with_outputs(parameters)
        for each in self.parameterDefinitions():  # a model runs it without checking its values
            if isinstance(each, (RasterParameter, RastersParameter)):
                open_unstretched(parameters.get(each.name()), context)
        self._run = AlgorithmRun(self, parameters, context, feedback or QgsProcessingFeedback())
        return True

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> dict[str, Any]:
        run = self._run
        del self._run  # or the two would keep each other, and the layers, alive
        run.context = context  # a background task has its own
        try:
            numbers = self.perform(run)
        except (UserError, QgsProcessingException) as error:  # QGIS's own quote addresses whole
            raise QgsProcessingException(without_secrets(str(error))) from None
        run.feedback.setProgress(100)
        list_batch_reports(run)
        return {**run.outputs, **numbers}

    def _with_outputs(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """An output that the dialog makes by default is temporary if a script does not name it."""
        usual = (each for each in self.destinationParameterDefinitions() if each.createByDefault())
        return {each.name(): QgsProcessing.TEMPORARY_OUTPUT for each in usual} | parameters

    def _paragraphs(self) -> list[str]:
        return [tr(" ".join(part.split())) for part in str(self.__doc__).split("\n\n")]
