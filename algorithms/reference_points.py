from typing import Any

from qgis.core import QgsGeometry, QgsPointXY, QgsWkbTypes

from ..core.assessment import DATE_FIELDS, MOST_POINTS, Transitions, draw_sample, size_for
from ..core.files import reference_style
from ..core.labels import Legend, class_key
from .shared import layers, parameters
from .shared.base import Algorithm
from .shared.fields import make_fields
from .shared.outputs import staged
from .shared.parameter_types import Parameter, SourceType, advanced, layer_output, number, raster
from .shared.run import AlgorithmRun

DESIGN = {"stratum": int, "weight": float}
PLACE = {"x": float, "y": float}


class ReferencePoints(Algorithm):
    """Draws a stratified random sample of points from any class map.

    Use it when a map's accuracy or class areas are to be published. Choose the true class of each
    point in its 'reference' field, without looking at the map. Then run 'Assess map accuracy and
    areas'. On a map from 'Map change between two dates', the fields are 'before' and 'after'.

    Keep the hidden fields 'stratum' and 'weight'. With them the points also serve later maps.
    """

    key = "reference_points"
    title = "Create reference points"
    keywords = ("accuracy", "stratified", "random", "sample", "validation")

    def define(self) -> list[Parameter]:
        size = "Shared among the classes by area."
        error = "Of the overall accuracy, such as 0.01. It sets the number of points."
        fewest = "So that rare classes are measured too. It can raise the number of points."
        expected = "Used with a target standard error. Lower values give more points."
        points = "In random order. A weight is the hectares that a point stands for."
        return [
            raster("INPUT", "Class map", "One band of class codes. Each class is a stratum."),
            number("SAMPLE_SIZE", "Number of points", size, 500, (1, MOST_POINTS)),
            number(
                "TARGET_SE", "Or a target standard error (0 = use the number)", error, 0.0, (0, 0.5)
            ),
            number("MIN_PER_CLASS", "Fewest points in a class", fewest, 50, (2, MOST_POINTS)),
            *advanced(
                number("EXPECTED_ACCURACY", "Expected accuracy", expected, 0.8, (0.01, 0.99))
            ),
            *advanced(parameters.seed()),
            layer_output("OUTPUT", "Reference points", points, type=SourceType.TypeVectorPoint),
        ]

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        size = run.integer("SAMPLE_SIZE")
        if target := run.number("TARGET_SE"):
            size = size_for(target, run.number("EXPECTED_ACCURACY"))
        class_map = layers.class_map(run, run.progress.part(0, 0.5))
        with staged(run) as outputs:
            minimum, seed = run.integer("MIN_PER_CLASS"), run.integer("SEED")
            sample = draw_sample(class_map, size, minimum, seed, run.progress.part(0.5, 1))
            # A spreadsheet holds no geometry, so it gets the coordinates as columns.
            place = PLACE if outputs.is_spreadsheet("OUTPUT") else {}
            answers, classes = _questions(class_map.legend)
            fields = make_fields((dict.fromkeys(answers, str) | DESIGN | place).items())
            style, blanks = reference_style(answers, classes, list(DESIGN)), [None] * len(answers)
            columns = (
                each.tolist() for each in (sample.strata, sample.weights, sample.x, sample.y)
            )
            rows = (
                (
                    (*blanks, *values)[: len(fields)],
                    QgsGeometry.fromPointXY(QgsPointXY(*values[2:])),
                )
                for values in zip(*columns)
            )
            outputs.write_layer(
                "OUTPUT", fields, rows, QgsWkbTypes.Type.Point, layers.image_crs(run), style
            )
        run.warn(class_map.notes)
        run.progress.say(f"Drew {len(sample.x):,} points.")
        return {}


def _questions(legend: Legend) -> tuple[tuple[str, ...], dict[str, str]]:
    """The fields to fill in, and their drop-down: the text that is shown, and what is stored."""
    if transitions := Transitions.of(legend):
        return DATE_FIELDS, {name: name for name in transitions.classes}
    if len(set(map(class_key, legend.names))) == len(legend):
        return ("reference",), {name: name for name in legend.names}
    return ("reference",), {f"{n} ({c})": str(c) for c, n in zip(legend.codes, legend.names)}
