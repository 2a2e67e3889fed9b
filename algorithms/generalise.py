from collections.abc import Iterator
from typing import Any

from qgis.core import QgsGeometry, QgsWkbTypes

from ..core.errors import UserError
from ..core.files import polygon_style
from ..core.labels import label_text
from ..core.maps import Generalised, generalise
from ..core.progress import Progress
from .shared import layers
from .shared.base import Algorithm
from .shared.fields import make_fields
from .shared.layer_legend import plain_value
from .shared.outputs import staged
from .shared.parameter_types import (
    Made,
    Parameter,
    SourceType,
    layer_output,
    min_area,
    raster,
    raster_output,
    rows,
)
from .shared.run import AlgorithmRun

COLUMNS = {"code": int, "name": str, "area_ha": float}


class Generalise(Algorithm):
    """Gives any class map a minimum mapping unit, merges classes, and makes polygons.

    Use it on a map that is to be delivered, before you assess it. A patch under the minimum area
    joins the neighbour with which it shares the longest border. Spare thin classes, such as rivers
    and roads, or they will break up.

    The map keeps its names and colours. The polygons are valid, with no gaps or overlaps.
    """

    key = "generalise"
    title = "Generalise a map"
    keywords = ("generalize", "sieve", "minimum mapping unit", "polygonize", "merge", "reclassify")

    def define(self) -> list[Parameter]:
        merge = (
            "Each class, by name or code, with the class or the new name that it becomes. In a "
            "command, pairs in one list: pine,Forest,oak,Forest."
        )
        keep = "By name or code, after merging. They keep every pixel. In a command: river,road."
        polygons = "One for each patch, with its code, name and area_ha."
        kind = SourceType.TypeVectorPolygon
        return [
            raster("INPUT", "Class map", "One band of class codes, from any classifier."),
            min_area("Smaller patches join a neighbour. Pixels join by their sides only."),
            rows("MERGE", "Classes to merge", merge, ["Class", "Becomes"]),
            rows("KEEP", "Classes to spare", keep, ["Class"]),
            raster_output("OUTPUT", "Generalised map", "On the grid of the class map."),
            layer_output("POLYGONS", "Land-cover polygons", polygons, Made.ON_REQUEST, type=kind),
        ]

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        merge, keep = _read_pairs(run), list(filter(None, _read_cells(run, "KEEP")))
        progress, share = run.progress, 0.3 if run.has("POLYGONS") else 1
        class_map = layers.class_map(run, progress.part(0, 0.1 * share))
        with staged(run) as outputs:
            path, smallest = outputs.paths["OUTPUT"], run.number("MIN_AREA")
            result = generalise(
                class_map, path, smallest, merge, keep, progress.part(0.1 * share, share)
            )
            run.warn(class_map.notes)
            for name, before, after in zip(result.legend.names, *result.hectares):
                progress.say(f"{name}: from {before:,.2f} to {after:,.2f} ha.")
                if before and not after:
                    run.warn(
                        [f"Class '{name}' is gone: all its patches were under {smallest:g} ha."]
                    )
            outputs.write_layer(
                "POLYGONS",
                make_fields(COLUMNS.items()),
                _polygons(result, progress.part(share, 1)),
                QgsWkbTypes.Type.Polygon,
                layers.image_crs(run),
                polygon_style(result.legend),
            )
        return {}


def _read_cells(run: AlgorithmRun, name: str) -> list[str]:
    cells = run.get(name, run.algorithm.parameterAsMatrix) if run.has(name) else []
    listed = (row if isinstance(row, (list, tuple)) else [row] for row in cells)  # as in a script
    return [label_text(plain_value(cell)) for row in listed for cell in row]


def _read_pairs(run: AlgorithmRun) -> list[tuple[str, str]]:
    cells = _read_cells(run, "MERGE")
    pairs = [pair for pair in zip(cells[::2], [*cells[1::2], ""]) if any(pair)]
    if not all(map(all, pairs)):
        raise UserError(
            "MERGE needs pairs of a class and what it becomes, such as pine,Forest,oak,Forest. In "
            "a command, give a class whose name has a comma by its code."
        )
    return pairs


def _polygons(result: Generalised, progress: Progress) -> Iterator[tuple[Any, QgsGeometry]]:
    for value, hectares, wkb in result.polygons(progress):
        geometry = QgsGeometry()
        geometry.fromWkb(wkb)
        area = float(f"{hectares:.9g}")
        yield (result.legend.codes[value], result.legend.names[value], area), geometry
