"""The methods side by side, as in the 1994 paper's table."""

from collections.abc import Sequence

from ..training import ComparedMethod, verdict
from .markup import Columns, caption, class_table, decimal, percent, section, table, tag, whole
from .page import Provenance, next_steps, page
from .summary import how_measured, scarce_classes


def comparison_report(
    entries: Sequence[ComparedMethod], provenance: Provenance = Provenance()
) -> str:
    """The HTML page of a comparison."""
    runs, first = [entry.training for entry in entries], entries[0].training
    columns = {
        "Method": [run.method.title for run in runs],
        "Accuracy": [percent(run.accuracy.confusion.overall) for run in runs],
        "95% interval": [" to ".join(map(percent, run.accuracy.interval)) for run in runs],
        "Macro-F1": [percent(run.accuracy.confusion.macro_f1) for run in runs],
        "Nodes": [whole(run.model.predictor.nodes) for run in runs],
        "Training time (s)": [decimal(run.fit_seconds) for run in runs],
        "Mapping speed (million pixels/s)": [
            decimal(e.pixels_per_second / 1e6, 1) for e in entries
        ],
    }
    method = caption(
        f"All were {how_measured(first)}. Times are for one fit and one thread. A lead is "
        "beyond the noise if it holds in 97.5% of resamples of the polygons."
    )
    f1: Columns = {run.method.key.upper(): map(percent, run.accuracy.confusion.f1) for run in runs}
    advice = (
        "Where a lead is within the noise, choose by speed, or by the classes that matter most."
    )
    content = [
        tag("p", verdict(entries), class_="lead"),
        section("The methods on the same folds", table([*columns], zip(*columns.values())), method),
        section("F1 of each class", class_table(first.accuracy.legend, f1)),
        next_steps([advice, *scarce_classes(first.study)], first.study.notes),
    ]
    return page(f"Methods compared: {first.study.scene.title}", content, provenance)
