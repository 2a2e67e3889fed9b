"""The report of a map's accuracy and areas."""

from __future__ import annotations

from ..areas.assessment import Assessment
from ..areas.estimates import Estimates
from .classification import class_accuracies, confusion_counts, confusion_heat_map
from .markup import Markup, caption, class_label, figures, hectares, percent, section, table, tag
from .page import Run, next_steps, page
from .summary import assessment_result, confusions


def assessment_report(assessment: Assessment, run: Run = Run()) -> str:
    counts, estimates, confusion = assessment.counts, assessment.estimates, assessment.confusion
    closing = (
        "Publish the estimated areas with their intervals, not the mapped areas. Four times the "
        "points would halve the intervals."
        if estimates
        else "For areas with intervals, use 'Create reference points' and label those."
    )
    content = [
        tag("p", assessment_result(assessment), class_="lead"),
        tag("p", assessment.design),
        figures(
            (percent(confusion.overall), "Overall accuracy"),
            (percent(confusion.quantity_disagreement), "Quantity disagreement: wrong amounts"),
            (percent(confusion.allocation_disagreement), "Allocation disagreement: wrong places"),
        ),
        next_steps([*confusions(counts.legend, confusion), closing], assessment.notes),
        _estimates(assessment, estimates) if estimates else _pixel_counts(assessment),
        section("Confusion matrix in counts", confusion_counts(counts)),
    ]
    if estimates:
        texts = [
            [f"{100 * share:.1f}" if share else "0" for share in row] for row in confusion.matrix
        ]
        shares = confusion_heat_map(counts, confusion.matrix, texts)
        content.append(
            section(
                "Confusion matrix in area shares", shares, caption("Per cent of the map's area.")
            )
        )
    return page(f"Accuracy and areas: {assessment.map_title}", content, run)


def _estimates(assessment: Assessment, estimates: Estimates) -> Markup:
    columns = zip(
        assessment.mapped_hectares, estimates.hectares, estimates.users, estimates.producers
    )
    rows = [
        (
            class_label(assessment.counts.legend, index),
            hectares(mapped),
            hectares(*area),
            *(" ± ".join(map(percent, pair)) if pair[0] >= 0 else "–" for pair in accuracies),
        )
        for index, (mapped, area, *accuracies) in enumerate(columns)
    ]
    headings = (
        "Class",
        "Mapped area (ha)",
        "Estimated area (ha)",
        "User's accuracy",
        "Producer's accuracy",
    )
    source = (
        "95% intervals by the stratified estimators of Olofsson et al. (2014). They are too narrow "
        "where an error that does occur has no point in the sample."
    )
    return section("Areas and accuracies", table(headings, rows), caption(source))


def _pixel_counts(assessment: Assessment) -> Markup:
    rows = [
        (class_label(assessment.counts.legend, index), hectares(area))
        for index, area in enumerate(assessment.mapped_hectares)
    ]
    areas = table(("Class", "Mapped area (ha), a pixel count"), rows)
    return section("Areas and accuracies", areas, class_accuracies(assessment.counts))
