"""Builds HTML in which anything that is not markup is escaped."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from ..arrays import Array
from ..labels import Legend

Columns = dict[str, Iterable[object]]


class Markup(str):
    """Text that is already HTML."""


def join(parts: Iterable[object]) -> Markup:
    """The parts as one piece of HTML, with plain text escaped."""
    return Markup("".join(p if isinstance(p, Markup) else escape(str(p)) for p in parts))


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """An element. As attributes, `class_` stands for class and `text_anchor` for text-anchor."""
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
    )
    closing = "" if name in ("img", "meta") else f"</{name}>"
    return Markup(f"<{name}{listed}>{join(children)}{closing}")


def section(heading: str, *content: object) -> Markup:
    """A section with its heading."""
    return tag("section", tag("h2", heading), *content)


def on_screen(*content: object) -> Markup:
    """What is for the analyst, and is left off the printed page."""
    return tag("div", *content, class_="screen")


def caption(text: str) -> Markup:
    """The small print under a table or a chart."""
    return tag("p", text, class_="caption")


def bullets(items: Iterable[object]) -> Markup:
    """A list."""
    return tag("ul", *(tag("li", item) for item in items))


def table(headings: Sequence[object], rows: Iterable[Sequence[object]], kind: str = "") -> Markup:
    """A table. `kind` is its CSS class."""
    head = tag("thead", tag("tr", *(tag("th", heading) for heading in headings)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("table", head if headings else "", body, class_=kind)


def class_table(legend: Legend, columns: Columns, total: Sequence[object] = ()) -> Markup:
    """A table with a row for each class, from its columns under their headings. `total` has
    the first cells of a last row.
    """
    labels = (class_label(legend, index) for index in range(len(legend)))
    rows = list(zip(labels, *columns.values()))
    if total:
        rows.append(("Total", *total, *[""] * (len(columns) - len(total))))
    return table(("Class", *columns), rows, "totalled" if total else "")


def figures(*pairs: tuple[str, str]) -> Markup:
    """The headline numbers, each with its label."""
    cards = (tag("div", tag("b", value), tag("span", label)) for value, label in pairs)
    return tag("div", *cards, class_="figures")


def class_label(legend: Legend, index: int) -> Markup:
    """A class's colour and name."""
    swatch = tag("span", class_="swatch", style=f"background:{legend.colours[index]}")
    return join([swatch, tag("bdi", legend.names[index])])


def percent(share: float) -> str:
    """A share in per cent. Only what is faultless shows as 100%."""
    return "–" if math.isnan(share) else f"{0.999 if 0.999 < share < 1 - 1e-9 else share:.1%}"


def whole(count: Any) -> str:
    """A count, with its thousands marked."""
    return f"{count:,}"


def decimal(value: float, places: int = 2) -> str:
    """A number, or a dash for NaN."""
    return "–" if math.isnan(value) else f"{value:,.{places}f}".replace("-", "−")


def hectares(*area: float, total: float = 0) -> str:
    """An area, or the two ends of a range. What is not nothing never shows as 0.

    The areas in a table give their `total`, so that they get the same decimals.
    """
    most = max(map(abs, area))
    size = total or 10 * most
    places = 0 if size >= 10_000 else 1 if size >= 1000 else 2
    if 0 < most < max(10.0**-places, 0.1):
        places = 1 - math.floor(math.log10(most))
    return " to ".join(decimal(each, places) for each in area)


def with_interval(area: Array, total: float) -> str:
    """An estimate of hectares, with its interval in brackets."""
    value, low, high = hectares(area[0], area[2], area[3], total=total).split(" to ")
    return f"{value} ({low} to {high})"
