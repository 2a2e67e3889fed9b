"""The methods side by side, as in the 1994 paper's table."""

from __future__ import annotations

from collections.abc import Sequence

from ..comparison import Entry, verdict
from .markup import caption, class_label, decimal, percent, section, table, tag
from .page import Run, next_steps, page
from .summary import how_measured, scarce_classes


def comparison_report(entries: Sequence[Entry], run: Run = Run()) -> str:
    first = entries[0].training
    rows = [
        (
            entry.training.method.title,
            percent(entry.training.accuracy.confusion.overall),
            " to ".join(map(percent, entry.training.accuracy.interval)),
            percent(entry.training.accuracy.confusion.macro_f1),
            f"{entry.training.model.predictor.classifier.nodes:,}",
            decimal(entry.training.fit_seconds),
            decimal(entry.pixels_per_second / 1e6, 1),
        )
        for entry in entries
    ]
    headings = (
        *("Method", "Accuracy", "95% interval", "Macro-F1", "Nodes"),
        *("Training time (s)", "Mapping speed (million pixels/s)"),
    )
    legend = first.accuracy.legend
    by_class = [
        (class_label(legend, at), *(percent(e.training.accuracy.confusion.f1[at]) for e in entries))
        for at in range(len(legend))
    ]
    advice = [
        "Where a lead is within the noise, choose by speed, or by the classes that matter most."
    ]
    content = [
        tag("p", verdict(entries), class_="lead"),
        section(
            "The methods on the same folds",
            table(headings, rows),
            caption(
                f"All were {how_measured(first)}. Times are for one fit and one thread. A lead is "
                "beyond the noise if it holds in 97.5% of resamples of the polygons."
            ),
        ),
        section(
            "F1 of each class",
            table(("Class", *(e.training.method.key.upper() for e in entries)), by_class),
        ),
        next_steps(advice + scarce_classes(first.study), first.study.notes),
    ]
    return page(f"Methods compared: {first.study.scene.title}", content, run)
