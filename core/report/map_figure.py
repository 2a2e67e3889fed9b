"""A class map as a figure, with its key, a scale bar, its CRS and any zones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from osgeo import ogr

from ..arrays import Array
from ..assessment import NO_CLASS, MapPicture, Transitions, ZoneAreas
from ..grid import Grid
from ..labels import rgb
from ..scene import PixelSize
from ..wording import roughly
from . import charts
from .markup import Markup, caption, join, tag

WIDTH, HEIGHT = 720, 480
MOST_IN_KEY = 40
MOST_NAMED_ZONES, MOST_DRAWN_ZONES = 30, 2000


def map_figure(picture: MapPicture, zones: Sequence[ZoneAreas] = ()) -> Markup:
    """The figure of a map, in the proportions that it has on the ground."""
    grid, legend = picture.grid, picture.legend
    pixel = PixelSize.of(grid).sides
    metres = pixel * (grid.width, grid.height)
    width, height = size = (metres * min((WIDTH, HEIGHT) / metres)).round(1)
    colours = np.full((3, NO_CLASS + 1), 255, np.uint8)
    colours[:, : len(legend)] = np.transpose([rgb(colour) for colour in legend.colours])
    classes = picture.classes[::-1] if grid.transform[5] > 0 else picture.classes
    address = charts.data_address(np.ascontiguousarray(colours[:, classes]), "png")
    frame = {"width": width, "height": height}
    content = [tag("image", href=address, preserveAspectRatio="none", **frame)]
    if len(zones) <= MOST_DRAWN_ZONES:
        content += _outlines(zones, grid, size)
    parts = [
        tag("svg", *content, **frame, style=f"width:{width}px"),
        tag("rect", **frame, fill="none", stroke=charts.INK, stroke_width=0.5),
        *(_scale_bar(metres[0] / width, height) if grid.crs else ()),
    ]
    box = f"{(width - WIDTH) / 2 - 1} -1 {WIDTH + 2} {height + 30}"
    drawing = tag("svg", *parts, viewBox=box, class_="map", role="img", aria_label="The map")
    counts = np.bincount(picture.classes.ravel(), minlength=NO_CLASS)[: len(legend)]
    if transitions := Transitions.of(legend):
        counts += transitions.is_change * picture.classes.size  # change comes first
    shown = np.sort(np.argsort(-counts, kind="stable")[:MOST_IN_KEY])
    sides = " × ".join(dict.fromkeys(roughly(side, 3) for side in pixel))
    facts = f"{_crs(grid)} Pixels of {sides} m."
    if (picture.classes == NO_CLASS).any():
        facts += " White has no class, and is left out of the figures."
    if len(shown) < len(legend):
        facts += f" The key has {len(shown)} of the {len(legend)} classes."
    return join([drawing, charts.key(legend.subset(shown)), caption(facts)])


def _crs(grid: Grid) -> str:
    if not grid.crs:
        return "The map has no CRS, so its units are taken for metres."
    reference = grid.reference
    authority, code = reference.GetAuthorityName(None), reference.GetAuthorityCode(None)
    detail = f"{authority}:{code}" if code else reference.GetAttrValue("PROJECTION") or "no code"
    return f"CRS: {reference.GetName()} ({detail.replace('_', ' ')})."


def _scale_bar(metres_per_unit: float, top: float) -> list[Markup]:
    metres, label = charts.round_distance(metres_per_unit * WIDTH / 5)
    length = round(metres / metres_per_unit, 1)
    return [
        tag("path", d=f"M0 {top + 12}v6h{length}v-6", fill="none", stroke="#000"),
        tag("text", label, x=length + 6, y=top + 20),
    ]


def _outlines(zones: Sequence[ZoneAreas], grid: Grid, size: Array) -> Iterator[Markup]:
    def placed(points: Sequence[Sequence[float]]) -> Array:
        cols, rows = grid.to_pixels(*np.array(points).T[:2])
        rows = grid.height - rows if grid.transform[5] > 0 else rows
        return (np.column_stack([cols / grid.width, rows / grid.height]) * size).round(1)

    unit = np.hypot(grid.transform[1], grid.transform[4]) * grid.width / size[0]
    names = []
    for zone in zones:
        parts = (ogr.CreateGeometryFromWkb(wkb).Simplify(unit / 2) for wkb in zone.wkbs)
        shapes = [part for part in parts if part.GetDimension() == 2 and not part.IsEmpty()]
        for shape in shapes:
            boundary = ogr.ForceToMultiLineString(shape.Boundary())
            for ring in boundary:
                line = " ".join(f"{x},{y}" for x, y in placed(ring.GetPoints()))
                for colour, width in (("#fff", 2.5), ("#000", 1)):
                    yield tag(
                        "polyline", points=line, fill="none", stroke=colour, stroke_width=width
                    )
        if shapes and len(zones) <= MOST_NAMED_ZONES:
            [(x, y)] = placed(max(shapes, key=ogr.Geometry.GetArea).PointOnSurface().GetPoints())
            names.append(tag("text", zone.name, x=x, y=y, text_anchor="middle"))
    yield from names
