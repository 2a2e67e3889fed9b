"""Builds HTML in which anything that is not markup is escaped."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from html import escape

from ..legend import Legend


class Markup(str):
    """Text that is already HTML."""


def join(parts: Iterable[object]) -> Markup:
    return Markup("".join(p if isinstance(p, Markup) else escape(str(p)) for p in parts))


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """In attribute names, `class_` stands for class and `text_anchor` for text-anchor."""
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
    )
    closing = "" if name in ("img", "meta") else f"</{name}>"
    return Markup(f"<{name}{listed}>{join(children)}{closing}")


def section(heading: str, *content: object) -> Markup:
    return tag("section", tag("h2", heading), *content)


def caption(text: str) -> Markup:
    return tag("p", text, class_="caption")


def bullets(items: Iterable[object]) -> Markup:
    return tag("ul", *(tag("li", item) for item in items))


def table(headings: Sequence[object], rows: Iterable[Sequence[object]], kind: str = "") -> Markup:
    head = tag("thead", tag("tr", *(tag("th", heading) for heading in headings)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("table", head if headings else "", body, class_=kind)


def figures(*pairs: tuple[str, str]) -> Markup:
    """The headline numbers, each with its label."""
    cards = (tag("div", tag("b", value), tag("span", label)) for value, label in pairs)
    return tag("div", *cards, class_="figures")


def class_label(legend: Legend, index: int) -> Markup:
    swatch = tag("span", class_="swatch", style=f"background:{legend.colours[index]}")
    return join([swatch, tag("bdi", legend.names[index])])


def percent(share: float) -> str:
    """Only what is faultless shows as 100%."""
    return "–" if math.isnan(share) else f"{0.999 if 0.999 < share < 1 - 1e-9 else share:.1%}"


def decimal(value: float, places: int = 2) -> str:
    return "–" if math.isnan(value) else f"{value:,.{places}f}"


def hectares(*area: float) -> str:
    """An area, or an area and its margin."""
    places = 0 if area[0] >= 1000 else 1 if area[0] >= 10 else 2
    return " ± ".join(decimal(each, places) for each in area)
