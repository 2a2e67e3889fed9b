"""The report of the change between two maps."""

from functools import partial

import numpy as np

from ..maps import Change
from . import charts
from .map_figure import map_figure
from .markup import (
    Columns,
    Markup,
    caption,
    class_label,
    class_table,
    figures,
    hectares,
    join,
    percent,
    section,
    table,
    tag,
)
from .page import Provenance, next_steps, page

MOST_TRANSITIONS = 20
LARGEST_MATRIX = 20
PIXEL_COUNTS = (
    "These are pixel counts, in which both maps' errors add up: a pixel that is wrong in either "
    "map shows as change. So they are not estimates of the true change."
)
ADVICE = (
    "To publish the change, run 'Create reference points' on the change map, give each point its "
    "class before and after, and run 'Assess map accuracy and areas'."
)


def change_result(change: Change) -> str:
    """The mapped change, in a sentence."""
    changed, total = change.changed_hectares, change.hectares.sum()
    return (
        f"The maps differ on {hectares(changed)} ha, or {percent(changed / total)} of the "
        f"{hectares(total)} ha that both cover."
    )


def change_report(change: Change, provenance: Provenance = Provenance(), title: str = "") -> str:
    """The HTML page of a change."""
    changed, total = change.changed_hectares, change.hectares.sum()
    headings = ("Before (ha)", "After (ha)", "Gain (ha)", "Loss (ha)", "Net (ha)")
    in_table = partial(hectares, total=total)
    balance: Columns = {name: map(in_table, row) for name, row in zip(headings, change.balance)}
    totals = list(map(in_table, (total, total, changed, changed)))
    dates = f"Before is '{change.titles[0]}', and after is '{change.titles[1]}'."
    if change.min_hectares:
        dates += f" Patches of change under {change.min_hectares:g} ha count as unchanged."
    content = [
        tag("p", change_result(change), class_="lead"),
        tag("p", PIXEL_COUNTS),
        figures(
            (f"{hectares(changed)} ha", "Mapped as changed"),
            (percent(changed / total), "Of the area"),
            (f"{hectares(total)} ha", "Compared"),
        ),
        next_steps([ADVICE], change.notes),
        section("Where it changed", map_figure(change.picture)),
        section("Gain and loss", class_table(change.legend, balance, totals), caption(dates)),
        _largest(change) if changed else Markup(),
        _matrix(change) if len(change.legend) <= LARGEST_MATRIX else Markup(),
    ]
    return page(title or f"Change: {change.titles[0]} to {change.titles[1]}", content, provenance)


def _largest(change: Change) -> Markup:
    moved, shown = change.hectares * (1 - np.eye(len(change.legend))), change.picture.legend
    order = np.argsort(-moved, axis=None, kind="stable")[: np.count_nonzero(moved)]
    total = change.hectares.sum()
    rows = [
        (
            class_label(shown, shown.codes.index(change.codes.flat[cell])),
            hectares(moved.flat[cell], total=total),
            percent(moved.flat[cell] / moved.sum()),
        )
        for cell in order[:MOST_TRANSITIONS]
    ]
    if len(rest := order[MOST_TRANSITIONS:]):
        area = moved.flat[rest].sum()
        rows.append(
            (
                join([f"{len(rest):,} more"]),
                hectares(area, total=total),
                percent(area / moved.sum()),
            )
        )
    return section("Largest changes", table(("Change", "Area (ha)", "Share of all change"), rows))


def _matrix(change: Change) -> Markup:
    moved = change.hectares * (1 - np.eye(len(change.legend)))
    total = change.hectares.sum()
    texts = [
        [hectares(area, total=total) if area else "0" for area in row] for row in change.hectares
    ]
    shades = np.sqrt(moved / (moved.max() or 1))
    matrix = charts.heat_map(change.legend, texts, shades * 0, shades, ("From", "To"))
    return section("From and to", matrix, caption("Hectares. Larger changes are darker."))
