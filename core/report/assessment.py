"""The report of a map's accuracy and areas."""

from ..arrays import Array
from ..assessment import Assessment, Estimates
from .classification import class_accuracies, confusion_counts, confusion_heat_map
from .markup import Columns, Markup, caption, class_table, figures, hectares, percent, section, tag
from .page import Provenance, next_steps, page
from .summary import assessment_result, confusions


def assessment_report(assessment: Assessment, provenance: Provenance = Provenance()) -> str:
    """The HTML page of an assessment."""
    counts, estimates, confusion = assessment.counts, assessment.estimates, assessment.confusion
    closing = (
        "Publish the estimated areas with their intervals, not the mapped areas. Four times the "
        "points would about halve the intervals."
        if assessment.is_random
        else "For figures that are known to hold for the whole map, use 'Create reference points' "
        "and label those."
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
        unit = caption("Per cent of the map's area.")
        content.append(section("Confusion matrix in area shares", shares, unit))
    return page(f"Accuracy and areas: {assessment.map_title}", content, provenance)


def _estimates(assessment: Assessment, estimates: Estimates) -> Markup:
    def with_interval(share: Array) -> str:
        value, _, low, high = map(percent, share)
        return f"{value} ({low} to {high})" if share[0] >= 0 else "–"

    areas, _, lows, highs = estimates.hectares.T
    columns: Columns = {
        "Mapped area (ha)": map(hectares, assessment.mapped_hectares),
        "Estimated area (ha)": map(hectares, areas),
        "95% interval (ha)": map(hectares, lows, highs),
        "User's accuracy": map(with_interval, estimates.users),
        "Producer's accuracy": map(with_interval, estimates.producers),
    }
    source = (
        "Stratified estimates by Olofsson et al. (2014). Their 95% intervals are widened to allow "
        "for errors that no point happened to meet."
    )
    listing = class_table(assessment.counts.legend, columns)
    return section("Areas and accuracies", listing, caption(source))


def _pixel_counts(assessment: Assessment) -> Markup:
    counts, areas = assessment.counts, map(hectares, assessment.mapped_hectares)
    listing = class_table(counts.legend, {"Mapped area (ha), a pixel count": areas})
    return section("Areas and accuracies", listing, class_accuracies(counts))
