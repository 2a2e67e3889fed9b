from __future__ import annotations

from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsProcessing, QgsWkbTypes

from ..core.synthetic.sample_scene import EPSG, SMALLEST_SIDE, SampleScene
from . import parameters
from .base import Algorithm
from .call import Call
from .fields import make_fields
from .outputs import staged
from .widgets import Made, Parameter, layer_output, number, raster_output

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
        polygons = QgsProcessing.SourceType.TypeVectorPolygon
        return [
            number(
                "SIZE",
                "Width and height in pixels",
                "The scene is square.",
                512,
                (SMALLEST_SIDE, 100_000),
            ),
            parameters.seed(),
            raster_output("OUTPUT", "Sample image", "Six bands of reflectance times 10,000."),
            layer_output(
                "TRAINING",
                "Training polygons",
                "With the fields code and name.",
                polygons,
                Made.UNLESS_SKIPPED,
            ),
            raster_output("DEM", "Elevation model", "Heights in metres.", Made.UNLESS_SKIPPED),
            raster_output("TRUTH", "True map", "The class of every pixel.", Made.UNLESS_SKIPPED),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        sample = SampleScene.of(call.integer("SIZE"), call.integer("SIZE"), call.integer("SEED"))
        with staged(call) as outputs:
            dem, truth = outputs.paths.get("DEM"), outputs.paths.get("TRUTH")
            sample.write(outputs.paths["OUTPUT"], dem, truth, call.workers, call.progress)
            rows = []
            for feature in sample.labels().features:
                rows.append(((feature.label, feature.name), QgsGeometry()))
                rows[-1][1].fromWkb(feature.wkb)
            crs, fields = QgsCoordinateReferenceSystem(f"EPSG:{EPSG}"), make_fields(COLUMNS.items())
            outputs.write_layer("TRAINING", fields, rows, QgsWkbTypes.Type.Polygon, crs)
        return {}
