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
from .shared.base import ICON
from .suggest_labels import SuggestLabels
from .train import Train

ALGORITHMS = (
    Classify,
    PrepareImagery,
    LabelsFromMap,
    Train,
    Predict,
    SuggestLabels,
    CheckTraining,
    Compare,
    Generalise,
    MapChange,
    ReferencePoints,
    Assess,
    MakeSampleScene,
)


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
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
