from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsWkbTypes

from ..core.synthetic import EPSG, SMALLEST_SIDE, SampleScene
from .shared import parameters
from .shared.base import Algorithm
from .shared.fields import make_fields
from .shared.outputs import staged
from .shared.parameter_types import Made, Parameter, SourceType, layer_output, number, raster_output
from .shared.run import AlgorithmRun

COLUMNS = {"code": int, "name": str}


class MakeSampleScene(Algorithm):
    """Makes a synthetic landscape: a six-band image, training polygons, a DEM and the true map.

    Use it to try the other algorithms without data of your own. It has fields, forest, villages,
    a river with thin streams, and a rare wetland, in 10 m pixels.
    """

    key = "sample_scene"
    title = "Create a sample scene"
    keywords = ("demo", "example", "synthetic", "tutorial")

    def define(self) -> list[Parameter]:
        sides, polygons = (SMALLEST_SIDE, 100_000), SourceType.TypeVectorPolygon
        fields = "With the fields code and name."
        return [
            number("SIZE", "Width and height in pixels", "The scene is square.", 512, sides),
            parameters.seed(),
            raster_output("OUTPUT", "Sample image", "Six bands of reflectance times 10,000."),
            layer_output(
                "TRAINING", "Training polygons", fields, Made.UNLESS_SKIPPED, type=polygons
            ),
            raster_output("DEM", "Elevation model", "Heights in metres.", Made.UNLESS_SKIPPED),
            raster_output("TRUTH", "True map", "The class of every pixel.", Made.UNLESS_SKIPPED),
        ]

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        sample = SampleScene.of(run.integer("SIZE"), run.integer("SIZE"), run.integer("SEED"))
        with staged(run) as outputs:
            dem, truth = outputs.paths.get("DEM"), outputs.paths.get("TRUTH")
            sample.write(outputs.paths["OUTPUT"], dem, truth, run.workers, run.progress)
            rows = []
            for feature in sample.labels().records:
                rows.append(((feature.label, feature.name), QgsGeometry()))
                rows[-1][1].fromWkb(feature.wkb)
            crs, fields = QgsCoordinateReferenceSystem(f"EPSG:{EPSG}"), make_fields(COLUMNS.items())
            outputs.write_layer("TRAINING", fields, rows, QgsWkbTypes.Type.Polygon, crs)
        return {}
