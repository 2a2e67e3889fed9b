"""The report of a training run, and of its map if there is one."""

from __future__ import annotations

import numpy as np

from ..accuracy import Accuracy, ratio
from ..arrays import Array
from ..mapping import Mapped
from ..training import Training
from . import charts
from .markup import (
    Markup,
    caption,
    class_label,
    decimal,
    figures,
    hectares,
    join,
    percent,
    section,
    table,
    tag,
)
from .page import Run, next_steps, page
from .summary import training_advice, training_result


def classification_report(
    training: Training, mapped: Mapped | None = None, run: Run = Run()
) -> str:
    confusion = training.accuracy.confusion
    content = [
        tag("p", training_result(training), class_="lead"),
        figures(
            (percent(confusion.overall), "Overall accuracy"),
            (percent(confusion.macro_f1), "Macro-F1"),
            (decimal(confusion.kappa), "Kappa"),
            (str(len(training.model.legend)), "Classes"),
        ),
        next_steps(training_advice(training), all_notes(training, mapped)),
        _map(mapped) if mapped else Markup(),
        section(
            "Confusion matrix",
            confusion_counts(training.accuracy),
            class_accuracies(training.accuracy),
        ),
        _training(training),
    ]
    kind = "Land-cover map" if mapped else "Land-cover model"
    return page(f"{kind}: {training.study.scene.title}", content, run)


def all_notes(training: Training, mapped: Mapped | None) -> list[str]:
    return list(dict.fromkeys(training.study.notes + (mapped.notes if mapped else [])))


def confusion_counts(accuracy: Accuracy) -> Markup:
    texts = [[f"{count:,}" for count in row] for row in accuracy.confusion.matrix]
    return join(
        [
            confusion_heat_map(accuracy, accuracy.confusion.matrix, texts),
            caption(
                "Counts, shaded by their share of the reference class. Blue is right, orange wrong."
            ),
        ]
    )


def confusion_heat_map(accuracy: Accuracy, matrix: Array, texts: list[list[str]]) -> Markup:
    shares = np.nan_to_num(ratio(matrix, matrix.sum(axis=0)))
    right = shares * np.eye(len(shares))
    return charts.heat_map(
        accuracy.legend, texts, right, np.sqrt(shares - right), ("Map", "Reference")
    )


def class_accuracies(accuracy: Accuracy) -> Markup:
    confusion = accuracy.confusion
    columns = zip(
        confusion.users,
        confusion.producers,
        confusion.f1,
        confusion.matrix.sum(axis=0),
        accuracy.polygons,
    )
    rows = [
        (
            class_label(accuracy.legend, index),
            percent(users),
            percent(producers) if pixels else "not measurable",
            percent(f1),
            f"{pixels:,}",
            f"{polygons:,}",
        )
        for index, (users, producers, f1, pixels, polygons) in enumerate(columns)
    ]
    headings = ("Class", "User's accuracy", "Producer's accuracy", "F1", "Pixels", "Polygons")
    explained = (
        "User's accuracy: how much of what is mapped as a class really is that class. Producer's "
        "accuracy: how much of a class the map finds."
    )
    return join([table(headings, rows), caption(explained)])


def _map(mapped: Mapped) -> Markup:
    quicklook, legend = mapped.quicklook, mapped.legend
    pictures = tag(
        "div",
        charts.picture(quicklook.image_colours(), quicklook.caption, "jpeg"),
        charts.picture(quicklook.map_colours(legend), "The map", "png"),
        class_="pictures",
    )
    areas = mapped.pixels * np.nan if mapped.hectares is None else mapped.hectares
    sizes = mapped.pixels if mapped.hectares is None else mapped.hectares
    rows = [
        (
            class_label(legend, at),
            legend.codes[at],
            f"{mapped.pixels[at]:,}",
            hectares(areas[at]),
            percent(share),
        )
        for at, share in enumerate(ratio(sizes, sizes.sum()))
    ]
    return section(
        "The map",
        pictures,
        table(("Class", "Code", "Pixels", "Mapped area (ha)", "Share"), rows),
        caption("Mapped area is a pixel count, not an estimate: it includes the map's errors."),
    )


def _training(training: Training) -> Markup:
    history, model, study = training.history, training.model, training.study
    by_class = len(history.curves) > 1
    colours = model.legend.colours if by_class else ["#0072b2"]
    labels = (history.x_label, history.y_label)
    chart = join([])
    if history.curves.size:
        chart = charts.line_chart(history.x, history.curves, colours, labels, history.turning_point)
    pixels = np.bincount(study.pixels.classes[study.trainable])
    columns = zip(study.pixels.group_counts(len(pixels)), pixels, model.predictor.priors)
    rows = [
        (class_label(model.legend, index), f"{polygons:,}", f"{count:,}", percent(prior))
        for index, (polygons, count, prior) in enumerate(columns)
    ]
    return section(
        "How training went",
        tag(
            "p",
            f"{training.method.title}, {model.predictor.classifier.nodes:,} hidden nodes. ",
            history.summary,
        ),
        chart,
        charts.key(model.legend) if by_class else "",
        table(("Class", "Polygons", "Pixels trained on", f"Priors ({model.priors.value})"), rows),
    )
