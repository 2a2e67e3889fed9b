"""The report of a map's accuracy and areas."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..arrays import Array
from ..assessment import Assessment, ChangeAreas, Estimates, ZoneAreas
from ..labels import Legend
from ..wording import counted
from . import charts
from .classification import ACCURACIES, class_accuracies, confusion_counts, confusion_heat_map
from .map_figure import map_figure
from .markup import (
    Columns,
    Markup,
    caption,
    class_table,
    figures,
    hectares,
    join,
    on_screen,
    percent,
    section,
    table,
    tag,
    with_interval,
)
from .page import Provenance, next_steps, page
from .summary import assessment_result, confusions

MOST_BARS = 20
LARGEST_PRINTED_MATRIX = 20
MOST_ZONE_TABLES = 300
BETTER_MAP = (
    "For a better map, label more where those classes meet, but not at these points, and classify "
    "again. The same points can assess the new map."
)
SOURCE = (
    "Stratified estimates by Olofsson et al. (2014), which correct the pixel counts for the map's "
    "errors. Their 95% intervals are widened to allow for errors that no point happened to meet."
)


def assessment_report(
    assessment: Assessment, provenance: Provenance = Provenance(), title: str = ""
) -> str:
    """The HTML page of an assessment."""
    counts, confusion, change = assessment.counts, assessment.confusion, assessment.change
    closing = (
        "Publish the estimated areas with their intervals, not the mapped areas. Four times the "
        "points would about halve the intervals."
        if assessment.is_random
        else "For figures that are known to hold for the whole map, use 'Create reference points' "
        "and label those."
    )
    scope = "Accuracy of the whole map" if assessment.is_random else "Accuracy on the reference"
    sample = "Reference points" if assessment.estimates else "Reference pixels"
    total, worst = assessment.mapped_hectares.sum(), confusions(counts.legend, confusion)
    content = [
        tag("p", assessment_result(assessment), class_="lead"),
        tag("p", assessment.design),
        figures(
            *([(f"{hectares(change.total[0])} ha", "Estimated change")] if change else []),
            (percent(confusion.overall), scope),
            (f"{hectares(total)} ha", "Mapped in all"),
            (f"{counts.scored:,}", sample),
        ),
        next_steps([closing, *worst, *[BETTER_MAP] * bool(worst)], assessment.notes),
        section("The map", map_figure(assessment.picture, assessment.zones)),
        _balance(change, total) if change and change.balance else Markup(),
        _areas(assessment),
        _zones(counts.legend, assessment.zones) if assessment.zones else Markup(),
        _accuracies(assessment),
        _matrices(assessment),
    ]
    return page(title or f"Accuracy and areas: {assessment.map_title}", content, provenance)


def _areas(assessment: Assessment) -> Markup:
    legend, mapped, areas = (
        assessment.counts.legend,
        assessment.mapped_hectares,
        assessment.hectares,
    )
    # Unchanged land would dwarf the change.
    wanted = assessment.change.is_change if assessment.change else np.ones(len(legend), bool)
    order = np.argsort(-areas[:, 0], kind="stable")
    largest, chart = order[wanted[order]][:MOST_BARS], Markup()
    if len(largest):
        words = "Bars are pixel counts, which include the map's errors."
        if assessment.estimates:
            words = "Bars are estimates, lines their 95% intervals, and circles the pixel counts."
        bars = charts.area_chart(legend.subset(largest), mapped[largest], areas[largest])
        chart = tag("div", bars, caption(words), class_="together")
    source = caption(SOURCE) if assessment.estimates else ""
    return section("Areas", chart, _area_table(legend, mapped, areas), source)


def _area_table(legend: Legend, mapped: Array, areas: Array) -> Markup:
    values, _, lows, highs = areas.T
    shares, shown = map(percent, values / values.sum()), partial(hectares, total=mapped.sum())
    if np.isnan(lows).all():
        counts: Columns = {"Mapped area (ha), a pixel count": map(shown, mapped), "Share": shares}
        return class_table(legend, counts, [shown(mapped.sum())])
    columns: Columns = {
        "Mapped area (ha)": map(shown, mapped),
        "Estimated area (ha)": map(shown, values),
        "95% interval (ha)": map(shown, lows, highs),
        "Share": shares,
    }
    return class_table(legend, columns, [shown(mapped.sum()), shown(values.sum())])


def _balance(change: ChangeAreas, total: float) -> Markup:
    rows = [
        (name, *(with_interval(area, total) for area in areas))
        for name, areas in change.balance.items()
    ]
    listing = table(("Class", "Gain (ha)", "Loss (ha)", "Net (ha)"), rows)
    return section("Gain and loss", listing, caption("Estimates, with their 95% intervals."))


def _zones(legend: Legend, zones: list[ZoneAreas]) -> Markup:
    parts = []
    for zone in zones[:MOST_ZONE_TABLES]:
        basis = zone.caveat or f"From {counted(zone.points, 'point')}."
        if zone.unmapped and zone.mapped_hectares.any():
            basis += f" {zone.unmapped:.0%} of the zone is off the map or has no class."
        content = [tag("h3", zone.name), caption(basis)]
        if len(found := np.flatnonzero(zone.mapped_hectares + zone.hectares[:, 0])):
            areas = (zone.mapped_hectares[found], zone.hectares[found])
            content.append(_area_table(legend.subset(found), *areas))
        parts.append(tag("div", *content, class_="together"))
    if len(zones) > MOST_ZONE_TABLES:
        parts.append(caption(f"The table of class areas has all {len(zones):,} zones."))
    return section("Areas by zone", *parts)


def _accuracies(assessment: Assessment) -> Markup:
    confusion, estimates = assessment.confusion, assessment.estimates
    listing = (
        _estimated_accuracies(assessment.counts.legend, estimates)
        if estimates
        else class_accuracies(assessment.counts)
    )
    kinds = (
        f"The errors are {percent(confusion.quantity_disagreement)} in the classes' amounts "
        f"(quantity disagreement), and {percent(confusion.allocation_disagreement)} in their "
        "places (allocation disagreement)."
    )
    return section("Accuracy of each class", listing, tag("p", kinds))


def _estimated_accuracies(legend: Legend, estimates: Estimates) -> Markup:
    def share_with_interval(share: Array) -> str:
        value, _, low, high = map(percent, share)
        return f"{value} ({low} to {high})" if share[0] >= 0 else "–"

    columns: Columns = {
        "User's accuracy": map(share_with_interval, estimates.users),
        "Producer's accuracy": map(share_with_interval, estimates.producers),
    }
    return join([class_table(legend, columns), caption(ACCURACIES)])


def _matrices(assessment: Assessment) -> Markup:
    counts, matrix = assessment.counts, assessment.confusion.matrix
    parts = [section("Confusion matrix in counts", confusion_counts(counts))]
    if assessment.estimates:
        texts = [[f"{100 * share:.1f}" if share else "0" for share in row] for row in matrix]
        shares, unit = confusion_heat_map(counts, matrix, texts), "Per cent of the map's area."
        parts.append(section("Confusion matrix in area shares", shares, caption(unit)))
    return join(parts) if len(matrix) <= LARGEST_PRINTED_MATRIX else on_screen(*parts)
