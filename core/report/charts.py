"""Charts as inline SVG, heat maps as tables, and pictures as data."""

from __future__ import annotations

import base64
import uuid
from collections.abc import Callable, Sequence

import numpy as np
from osgeo import gdal, gdal_array

from ..arrays import Array
from ..labels import Legend
from .markup import Markup, class_label, join, table, tag

WIDTH, HEIGHT = 720, 300
LEFT, RIGHT, TOP, BOTTOM = 70, 704, 12, 252
INK, GRID = "#55616e", "#e1e6ea"
GOOD, BAD = "0,114,178", "213,94,0"
ROOMY_CLASSES, ROOMY_LETTERS = 10, 100
ROW, LONGEST_NAME = 24, 44


def line_chart(
    x: Array,
    curves: Array,
    colours: Sequence[str],
    labels: tuple[str, str],
    mark: float | None = None,
    spreads: Array | None = None,
) -> Markup:
    """An SVG chart. `mark` is the x of a dashed line. `spreads` shade a band about each curve."""
    reach = np.zeros_like(curves) if spreads is None else spreads
    y_ticks = _ticks(
        min((curves - reach).min(), 0 if spreads is None else np.inf), (curves + reach).max()
    )
    x_span = (x[0], max(x[-1], x[0] + 1))

    def across(values: Array | float) -> Array:
        return np.round(np.interp(values, x_span, (LEFT, RIGHT)), 1)

    def up(values: Array | float) -> Array:
        return np.round(np.interp(values, y_ticks[[0, -1]], (BOTTOM, TOP)), 1)

    def path(x: Array, y: Array) -> str:
        return " ".join(f"{a},{b}" for a, b in zip(across(x), up(y)))

    parts = []
    for tick in y_ticks:
        parts.append(tag("line", x1=LEFT, x2=RIGHT, y1=up(tick), y2=up(tick), stroke=GRID))
        parts.append(_text(f"{tick:,.6g}", LEFT - 8, up(tick) + 4, "end"))
    for tick in _ticks(*x_span):
        if x_span[0] <= tick <= x_span[1] and tick % 1 == 0:
            parts.append(_text(f"{tick:,g}", across(tick), BOTTOM + 18))
    parts.append(_text(labels[0], (LEFT + RIGHT) / 2, HEIGHT - 8))
    parts.append(_text(labels[1], -(TOP + BOTTOM) / 2, 12, transform="rotate(-90)"))
    for curve, spread, colour in zip(curves, reach, colours):
        if spreads is not None and len(curves) <= ROOMY_CLASSES:
            band = f"{path(x, curve + spread)} {path(x[::-1], (curve - spread)[::-1])}"
            parts.append(tag("polygon", points=band, fill=colour, opacity=0.14))
    for curve, colour in zip(curves, colours):
        line = path(x, curve) if len(x) > 1 else path(np.array(x_span), curve.repeat(2))
        # A thin dark edge keeps pale classes visible.
        parts.append(tag("polyline", points=line, fill="none", stroke="#0007", stroke_width=3.2))
        parts.append(tag("polyline", points=line, fill="none", stroke=colour, stroke_width=2))
    if mark is not None:
        at = across(mark)
        parts.append(tag("line", x1=at, x2=at, y1=TOP, y2=BOTTOM, stroke=INK, stroke_dasharray=4))
    return tag("svg", *parts, viewBox=f"0 0 {WIDTH} {HEIGHT}", role="img", aria_label=labels[1])


def area_chart(legend: Legend, mapped: Array, estimated: Array) -> Markup:
    """A bar for each class's area, with its interval and a mark at its pixel count.

    `estimated` is (classes, 4), as in Estimates.
    """
    ticks, bottom = _ticks(0, np.nanmax([*mapped, *estimated[:, 3]])), ROW * len(legend) + 4
    names = [n if len(n) <= LONGEST_NAME else f"{n[: LONGEST_NAME - 1]}…" for n in legend.names]
    left = 16 + 6.6 * max(map(len, names))

    def across(value: float) -> float:
        return round(float(np.interp(value, ticks[[0, -1]], (left, RIGHT - 20))), 1)

    parts = [_text("Hectares", (left + RIGHT) / 2, bottom + 34)]
    for tick in ticks:
        parts.append(tag("line", x1=across(tick), x2=across(tick), y1=0, y2=bottom, stroke=GRID))
        parts.append(_text(f"{tick:,.10g}", across(tick), bottom + 16))
    for at, (value, _, low, high) in enumerate(estimated):
        y, fill = ROW * (at + 0.5), legend.colours[at]
        bar = {"x": left, "y": y - 8, "width": round(across(value) - left, 1), "height": 16}
        parts.append(_text(names[at], left - 8, y + 4, "end"))
        parts.append(tag("rect", **bar, fill=fill, fill_opacity=0.7, stroke="#0004"))
        if not np.isnan(low):
            whisker = f"M{across(low)} {y - 5}v10m0 -5H{across(high)}m0 -5v10"
            parts.append(tag("path", d=whisker, fill="none", stroke="#000", stroke_width=1.5))
            parts.append(
                tag("circle", cx=across(mapped[at]), cy=y, r=3, fill="#fff", stroke="#000")
            )
    return tag("svg", *parts, viewBox=f"0 0 {WIDTH} {bottom + 40}", role="img", aria_label="Areas")


def key(legend: Legend) -> Markup:
    """The classes' colours and names, in a line."""
    return tag(
        "p", *(tag("span", class_label(legend, at)) for at in range(len(legend))), class_="key"
    )


def bar_chart(
    headings: tuple[str, str], values: dict[str, float], show: Callable[[float], str]
) -> Markup:
    """A table with a bar for each value."""
    longest = max([*values.values(), 1e-9])

    def bar(value: float) -> Markup:
        size = f"width:{max(value, 0) / longest * 16:.1f}rem;background:rgb({GOOD})"
        return join([tag("span", class_="swatch", style=size), show(value)])

    return table(headings, [(name, bar(value)) for name, value in values.items()], "text")


def heat_map(
    legend: Legend, texts: list[list[str]], good: Array, bad: Array, axes: tuple[str, str]
) -> Markup:
    """A class-by-class table. `good` and `bad`, from 0 to 1, shade its cells blue and orange."""
    each = range(len(legend))
    dense = len(legend) > ROOMY_CLASSES or sum(map(len, legend.names)) > ROOMY_LETTERS

    def cell(row: int, col: int) -> Markup:
        colour, level = (GOOD, good[row, col]) if good[row, col] else (BAD, bad[row, col])
        if not level:
            return tag("td", texts[row][col], class_="zero" if texts[row][col] == "0" else "")
        return tag(
            "td", texts[row][col], style=f"background:rgba({colour},{0.08 + 0.5 * level:.2f})"
        )

    # Many names do not fit across the page, so the columns then go by the rows' numbers.
    columns = [
        tag("th", at + 1 if dense else class_label(legend, at), title=legend.names[at])
        for at in each
    ]
    head = tag(
        "thead",
        tag("tr", tag("th"), tag("th", axes[1], colspan=len(legend), class_="axis")),
        tag("tr", tag("th", axes[0], class_="axis"), *columns),
    )
    rows = (
        tag(
            "tr",
            tag("th", f"{row + 1} " * dense, class_label(legend, row), class_="row"),
            *(cell(row, col) for col in each),
        )
        for row in each
    )
    grid = tag("table", head, tag("tbody", *rows), class_="matrix" + " dense" * dense)
    return tag("div", grid, class_="scroll")


def picture(colours: Array, title: str, kind: str, metres_across: float = 0) -> Markup:
    """A figure of (3, rows, cols) of bytes, as a "png" or "jpeg" inside the page.

    It has a scale bar if its width on the ground is given.
    """
    image, scale = tag("img", src=data_address(colours, kind), alt=title), Markup()
    if metres_across:
        metres, label = round_distance(metres_across / 3)
        bar = tag("div", tag("span", label), style=f"width:{metres / metres_across:.1%}")
        scale = tag(
            "div", bar, class_="scale", style=f"--aspect:{colours.shape[2] / colours.shape[1]:.3f}"
        )
    return tag("figure", image, scale, tag("figcaption", title))


def round_distance(most: float) -> tuple[float, str]:
    """The metres and the label of a scale bar that is no longer than so many metres."""
    # The half is for just under a power of ten, where the logarithm rounds up.
    steps = np.array([0.5, 1, 2, 5]) * 10 ** np.floor(np.log10(most))
    metres = steps[steps <= most].max()
    return metres, f"{metres / 1000:,g} km" if metres >= 1000 else f"{metres:g} m"


def data_address(colours: Array, kind: str) -> str:
    """(3, rows, cols) of bytes as an address that holds the picture itself."""
    path = f"/vsimem/{uuid.uuid4().hex}.{kind}"
    gdal.GetDriverByName(kind).CreateCopy(path, gdal_array.OpenArray(colours))
    file = gdal.VSIFOpenL(path, "rb")
    encoded = base64.b64encode(gdal.VSIFReadL(1, gdal.VSIStatL(path).size, file)).decode()
    gdal.VSIFCloseL(file)
    gdal.Unlink(path)
    return f"data:image/{kind};base64,{encoded}"


def _text(words: str, x: object, y: object, anchor: str = "middle", **more: object) -> Markup:
    return tag("text", words, x=x, y=y, text_anchor=anchor, fill=INK, **more)


def _ticks(low: float, high: float) -> Array:
    rough = (high - low or abs(high) or 1) / 6
    step = next(s for s in np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough)) if s >= rough)
    first = np.floor(low / step)
    return np.arange(first, max(np.ceil(high / step), first + 1) + 1) * step
