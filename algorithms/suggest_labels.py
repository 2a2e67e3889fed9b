from __future__ import annotations

from typing import Any

from qgis.core import QgsGeometry, QgsWkbTypes

from ..core.errors import UserError
from ..core.labelling import quick_fit
from ..core.labels import Labels, Value, class_key, encode_labels, find_columns
from ..core.model import Model
from ..core.scene import Scene
from ..core.training import MOST_SUGGESTIONS, suggest_labels
from ..core.wording import counted
from .shared import layers, map_outputs, parameters
from .shared.base import Algorithm
from .shared.fields import make_fields
from .shared.outputs import staged
from .shared.parameter_types import (
    POLYGONS,
    Parameter,
    advanced,
    field,
    layer_output,
    number,
    vector,
)
from .shared.run import AlgorithmRun


class SuggestLabels(Algorithm):
    """Finds the places whose labels would improve the map most.

    Use it when a map is not yet good enough. Fill in the class of each small polygon, leave out
    any that you cannot tell, add them to the training layer, and repeat. The labelling panel's
    'Ask me' does all that with one key for each place.

    With no labels yet, the places are spread over the variety in the image.
    """

    key = "suggest_labels"
    title = "Suggest places to label"
    keywords = ("active learning", "training", "uncertainty", "sample")

    def define(self) -> list[Parameter]:
        so_far = "The labels so far, if there are any."
        rounds = "Several rounds of 20 teach more than one large round."
        places = "Best first, with an empty class field, and the model's class in 'guess'."
        inside = "Such as the area that you know, or are to map."
        return [
            parameters.image(),
            vector("TRAINING", "Training labels", so_far, optional=True),
            field("CLASS_FIELD", "Class field", "Names or whole numbers.", "TRAINING", True),
            number("COUNT", "Number of places", rounds, 20, (1, MOST_SUGGESTIONS)),
            *parameters.side_layers(),
            *advanced(
                vector("MASK", "Only inside these polygons", inside, types=POLYGONS, optional=True),
                parameters.seed(),
            ),
            layer_output("OUTPUT", "Places to label", places, type=POLYGONS[0]),
        ]

    def perform(self, run: AlgorithmRun) -> dict[str, Any]:
        scene, (labels, name, kind) = parameters.read_scene(run), _read_labels(run)
        mask, count = map_outputs.read_area(run, scene).mask, run.integer("COUNT")
        with staged(run) as outputs:
            model = _model(run, scene, labels)
            run.progress.say("Looking for places")
            suggestions = suggest_labels(
                *(scene, count, model, labels),
                mask=mask,
                seed=run.integer("SEED"),
                workers=run.workers,
                progress=run.progress.part(0.5, 1),
            )
            guesses = _as_stored(model, labels, kind) if model and labels else []
            rows = []
            for each in suggestions:
                guess = None if each.guess is None else guesses[each.guess]
                rows.append(((None, guess), QgsGeometry()))
                rows[-1][1].fromWkb(each.wkb)
            fields, crs = make_fields([(name, kind), ("guess", kind)]), layers.image_crs(run)
            outputs.write_layer("OUTPUT", fields, rows, QgsWkbTypes.Type.Polygon, crs)
        if len(rows) < count:
            run.warn([f"Found only {counted(len(rows), 'place')}: no other pixel is free."])
        return {}


def _read_labels(run: AlgorithmRun) -> tuple[Labels | None, str, type]:
    """The labels, if there are any, and the name and type of the class field."""
    name = run.text("CLASS_FIELD")
    if not run.has("TRAINING"):
        return None, name or "class", str
    source = layers.feature_source(run, "TRAINING")
    if not name:
        raise UserError(f"Choose the field of '{source.sourceName()}' that holds the classes.")
    column = find_columns(source.sourceName(), source.fields().names(), name, "")[0]
    own, is_empty = source.fields().at(column), next(source.getFeatures(), None) is None
    labels = None if is_empty else layers.labels(run, "TRAINING", name)
    return labels, own.name(), int if own.isNumeric() else str


def _as_stored(model: Model, labels: Labels, kind: type) -> list[Value]:
    """What the class field holds for each of a model's classes, so that a guess can be copied."""
    encoded = encode_labels(labels)
    stored = dict(zip(encoded.legend.codes, encoded.spellings))
    return [stored[code] if kind is str else code for code in model.legend.codes]


def _model(run: AlgorithmRun, scene: Scene, labels: Labels | None) -> Model | None:
    if not labels or len({class_key(record.label) for record in labels.records} - {None}) < 2:
        run.progress.say("With fewer than two classes, the places cover the image's variety.")
        run.warn(scene.notes)
        return None
    part, seed = run.progress.part(0, 0.5), run.integer("SEED")
    study, model = quick_fit(scene, labels, None, run.workers.count, part, seed)
    run.warn(study.notes)
    return model
