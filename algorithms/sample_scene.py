from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsWkbTypes

from ..core.synthetic import EPSG, SMALLEST_SIDE, SampleScene, write_downloads
from .shared import parameters
from .shared.base import Algorithm
from .shared.fields import make_fields
from .shared.outputs import staged
from .shared.parameter_types import (
    Made,
    Parameter,
    SourceType,
    file_output,
    layer_output,
    number,
    raster_output,
)
from .shared.run import AlgorithmRun

COLUMNS = {"code": int, "name": str}


class MakeSampleScene(Algorithm):
    """Makes a synthetic landscape: a six-band image, training polygons, a DEM and the true map.

    Use it to try the other algorithms without data of your own. It has fields, forest, villages,
    a river with thin streams, and a rare wetland, in 10 m pixels. It can also come as cloudy
    downloads from two years, between which some land changes.
    """

    key = "sample_scene"
    title = "Create a sample scene"
    keywords = ("demo", "example", "synthetic", "tutorial")

    def define(self) -> list[Parameter]:
        sides, polygons = (SMALLEST_SIDE, 100_000), SourceType.TypeVectorPolygon
        fields = "With the fields code and name."
        downloads = (
            "The scene as four cloudy Landsat products from 2023 and 2026, for 'Prepare imagery'."
        )
        return [
            number("SIZE", "Width and height in pixels", "The scene is square.", 512, sides),
            parameters.seed(),
            raster_output("OUTPUT", "Sample image", "Six bands of reflectance times 10,000."),
            layer_output(
                "TRAINING", "Training polygons", fields, Made.UNLESS_SKIPPED, type=polygons
            ),
            raster_output("DEM", "Elevation model", "Heights in metres.", Made.UNLESS_SKIPPED),
            raster_output("TRUTH", "True map", "The class of every pixel.", Made.UNLESS_SKIPPED),
            file_output(
                "DOWNLOADS",
                "Sample downloads",
                downloads,
                Made.ON_REQUEST,
                fileFilter="ZIP files (*.zip)",
            ),
            raster_output(
                "LATER_TRUTH",
                "True map of 2026",
                "After some clearing and building.",
                Made.ON_REQUEST,
            ),
        ]

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        sample = SampleScene.of(run.integer("SIZE"), run.integer("SIZE"), run.integer("SEED"))
        with staged(run) as outputs:
            dem, truth, later, downloads = map(
                outputs.paths.get, ("DEM", "TRUTH", "LATER_TRUTH", "DOWNLOADS")
            )
            first = run.progress.part(0, 0.2 if downloads else 1)
            sample.write(outputs.paths["OUTPUT"], dem, truth, run.workers, first, later)
            if downloads:
                rest = run.progress.part(0.2, 1)
                write_downloads(downloads, sample.grid, sample.landscape, run.workers, rest)
            rows = []
            for feature in sample.labels().records:
                rows.append(((feature.label, feature.name), QgsGeometry()))
                rows[-1][1].fromWkb(feature.wkb)
            crs, fields = QgsCoordinateReferenceSystem(f"EPSG:{EPSG}"), make_fields(COLUMNS.items())
            outputs.write_layer("TRAINING", fields, rows, QgsWkbTypes.Type.Polygon, crs)
        return {}
