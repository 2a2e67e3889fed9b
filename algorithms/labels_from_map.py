from typing import Any

import numpy as np
from qgis.core import QgsGeometry, QgsPointXY, QgsProcessingParameterExtent, QgsWkbTypes

from ..core.files import polygon_style
from ..core.maps import MOST_SQUARES, draw_squares
from ..core.wording import counted
from .shared import layers, parameters
from .shared.base import Algorithm
from .shared.fields import make_fields
from .shared.outputs import staged
from .shared.parameter_types import (
    Parameter,
    SourceType,
    advanced,
    define,
    layer_output,
    number,
    raster,
)
from .shared.run import AlgorithmRun

COLUMNS = {"code": int, "name": str}


class LabelsFromMap(Algorithm):
    """Makes training polygons from any class map, such as WorldCover or last year's.

    Use it to start without drawing. The polygons are small squares well inside the map's patches,
    spread over all of it, with extra ones for rare classes. They keep its codes, names and colours.

    Then run 'Classify land cover' with 'code' as the class field. The accuracy in its report is
    agreement with the old map. For the true accuracy, use 'Create reference points'.
    """

    key = "labels_from_map"
    title = "Create labels from a map"
    keywords = ("training", "samples", "worldcover", "corine", "update", "existing")

    def define(self) -> list[Parameter]:
        extent = "Your image's extent, where the map is larger. The whole map, if none is given."
        count = "Shared among the classes by area. Rare classes get more than their share."
        fields = "With the fields code and name."
        return [
            raster("INPUT", "Class map", "One band of class codes, at any pixel size."),
            define(QgsProcessingParameterExtent, "EXTENT", "Extent", extent, optional=True),
            number("COUNT", "Number of polygons", count, 3000, (10, MOST_SQUARES)),
            *advanced(parameters.seed()),
            layer_output("OUTPUT", "Training polygons", fields, type=SourceType.TypeVectorPolygon),
        ]

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        class_map = layers.class_map(run, run.progress.part(0, 0.4))
        crs, legend = layers.image_crs(run), class_map.legend
        count, seed, bounds = run.integer("COUNT"), run.integer("SEED"), run.bounds("EXTENT", crs)
        with staged(run) as outputs:
            squares = draw_squares(class_map, count, bounds, seed, run.progress.part(0.4, 0.95))
            rows = (
                (
                    (legend.codes[index], legend.names[index]),
                    QgsGeometry.fromPolygonXY([[QgsPointXY(*corner) for corner in ring]]),
                )
                for index, ring in zip(squares.classes.tolist(), squares.rings().tolist())
            )
            used, counts = np.unique(squares.classes, return_counts=True)
            fields, style = make_fields(COLUMNS.items()), polygon_style(legend.subset(used))
            outputs.write_layer("OUTPUT", fields, rows, QgsWkbTypes.Type.Polygon, crs, style)
        run.warn(squares.notes)
        for index, number_drawn in zip(used, counts):
            run.progress.say(f"{legend.names[index]}: {counted(number_drawn, 'polygon')}.")
        return {}
