"""The report of a training run, and of its map if there is one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..arrays import Array
from ..assessment import Accuracy, ratio
from ..mapping import Mapped
from ..training import Training
from . import charts
from .markup import (
    Columns,
    Markup,
    caption,
    class_table,
    decimal,
    figures,
    hectares,
    join,
    percent,
    section,
    tag,
    whole,
)
from .page import Provenance, next_steps, page
from .summary import training_advice, training_result

ACCURACIES = (
    "User's accuracy: how much of what is mapped as a class really is that class. Producer's "
    "accuracy: how much of a class the map finds."
)


def classification_report(
    training: Training, mapped: Mapped | None = None, provenance: Provenance = Provenance()
) -> str:
    """The HTML page of a training run.

    Args:
        training: From `train`.
        mapped: From `map_scene`, to show the map and its areas.
        provenance: The inputs and the command, to end the page with.
    """
    accuracy, confusion = training.accuracy, training.accuracy.confusion
    content = [
        tag("p", training_result(training), class_="lead"),
        tag("p", "The accuracy of the whole map was not measured, and may be much lower."),
        figures(
            (percent(confusion.overall), "Accuracy on the labelled places"),
            (percent(confusion.macro_f1), "Macro-F1"),
            (decimal(confusion.kappa), "Kappa"),
            (str(len(training.model.legend)), "Classes"),
        ),
        next_steps(training_advice(training), all_notes(training, mapped)),
        map_section(mapped) if mapped else Markup(),
        section("Confusion matrix", confusion_counts(accuracy), class_accuracies(accuracy)),
        _training(training),
    ]
    kind = "Land-cover map" if mapped else "Land-cover model"
    return page(f"{kind}: {training.study.scene.title}", content, provenance)


def all_notes(training: Training, mapped: Mapped | None) -> list[str]:
    """The notes of training and of mapping, each once."""
    return list(dict.fromkeys(training.study.notes + (mapped.notes if mapped else [])))


def confusion_counts(accuracy: Accuracy) -> Markup:
    """The confusion matrix in counts."""
    matrix = accuracy.confusion.matrix
    counts = confusion_heat_map(accuracy, matrix, [list(map(whole, row)) for row in matrix])
    shading = "Counts, shaded by their share of the reference class. Blue is right, orange wrong."
    return join([counts, caption(shading)])


def confusion_heat_map(accuracy: Accuracy, matrix: Array, texts: list[list[str]]) -> Markup:
    """A confusion matrix, shaded by each cell's share of its reference class."""
    shares = np.nan_to_num(ratio(matrix, matrix.sum(axis=0)))
    right = shares * np.eye(len(shares))
    return charts.heat_map(
        accuracy.legend, texts, right, np.sqrt(shares - right), ("Map", "Reference")
    )


def class_accuracies(accuracy: Accuracy) -> Markup:
    """The table of each class's accuracies."""
    confusion = accuracy.confusion
    columns: Columns = {
        "User's accuracy": map(percent, confusion.users),
        "Producer's accuracy": (
            percent(p) if p >= 0 else "not measurable" for p in confusion.producers
        ),
        "F1": map(percent, confusion.f1),
        "Pixels": map(whole, confusion.matrix.sum(axis=0)),
        "Polygons": map(whole, accuracy.polygons),
    }
    return join([class_table(accuracy.legend, columns), caption(ACCURACIES)])


def map_section(mapped: Mapped, scene_shares: Sequence[float] = ()) -> Markup:
    """The image beside the map, and the classes' areas, with any shares of the training scene."""
    quicklook, legend = mapped.quicklook, mapped.legend
    image = charts.picture(quicklook.image_colours(), quicklook.caption, "jpeg")
    classes = charts.picture(
        quicklook.map_colours(legend), "The map", "png", quicklook.metres_across
    )
    areas = mapped.pixels * np.nan if mapped.hectares is None else mapped.hectares
    sizes = mapped.pixels if mapped.hectares is None else mapped.hectares
    columns: Columns = {
        "Code": legend.codes,
        "Pixels": map(whole, mapped.pixels),
        "Mapped area (ha)": map(partial(hectares, total=sizes.sum()), areas),
        "Share": map(percent, ratio(sizes, sizes.sum())),
    }
    if scene_shares:
        columns["Share in the training scene"] = (f"{share:.0%}" for share in scene_shares)
    total = ("", whole(mapped.pixels.sum()), hectares(areas.sum(), total=sizes.sum()))
    pictures = tag("div", image, classes, class_="pictures")
    caveat = caption("Mapped area is a pixel count, not an estimate: it includes the map's errors.")
    coverage = (
        f"{percent(mapped.partial_share)} of the classified pixels lacked some bands, and "
        f"{percent(mapped.empty_share)} of the area was left empty."
    )
    shown = tag("p", coverage) if mapped.partial_share or mapped.empty_share else ""
    return section("The map", pictures, shown, class_table(legend, columns, total), caveat)


def _training(training: Training) -> Markup:
    history, model, study = training.history, training.model, training.study
    by_class = len(history.curves) > 1
    colours = model.legend.colours if by_class else ["#0072b2"]
    labels = (history.x_label, history.y_label)
    chart = join([])
    if history.curves.size:
        chart = charts.line_chart(history.x, history.curves, colours, labels, history.turning_point)
    columns: Columns = {
        "Polygons": map(whole, study.pixels.group_counts(len(model.legend))),
        "Pixels trained on": map(whole, np.bincount(study.pixels.classes[study.samples.trainable])),
        f"Priors ({model.priors.value})": map(percent, model.predictor.priors),
    }
    size = f"{training.method.title}, {model.predictor.nodes:,} hidden nodes. "
    key, classes = charts.key(model.legend) if by_class else "", class_table(model.legend, columns)
    return section("How training went", tag("p", size, history.summary), chart, key, classes)
