"""Lists the algorithms for Processing."""

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..core.files import FORMATS
from .assess import Assess
from .change import MapChange
from .check_training import CheckTraining
from .classify import Classify
from .compare import Compare
from .generalise import Generalise
from .labels_from_map import LabelsFromMap
from .predict import Predict
from .prepare_imagery import PrepareImagery
from .reference_points import ReferencePoints
from .sample_scene import MakeSampleScene
from .shared.base import ICON, Algorithm
from .suggest_labels import SuggestLabels
from .train import Train

# The Toolbox sorts its groups by name, so they are numbered in the order of the work.
GROUPS: dict[str, tuple[type[Algorithm], ...]] = {
    "1. Get imagery": (PrepareImagery, MakeSampleScene),
    "2. Label": (SuggestLabels, LabelsFromMap, CheckTraining),
    "3. Classify": (Classify, Train, Predict, Compare),
    "4. Finish the map": (Generalise, MapChange),
    "5. Measure accuracy and areas": (ReferencePoints, Assess),
}


class Provider(QgsProcessingProvider):
    """The plugin's entry in the Processing Toolbox."""

    def id(self) -> str:
        return "neural_landcover"

    def name(self) -> str:
        return "Neural Land Cover"

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return [suffix[1:] for suffix in FORMATS]

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """Each GDAL driver with its extension. QGIS 4 asks for these, and QGIS 3 for the above."""
        return [(driver, suffix[1:]) for suffix, (driver, _, _) in FORMATS.items()]

    def loadAlgorithms(self) -> None:
        for group, kinds in GROUPS.items():
            for kind in kinds:
                self.addAlgorithm(kind(group))
