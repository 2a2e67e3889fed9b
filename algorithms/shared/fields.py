"""The fields of output layers, with areas rounded and text made safe for spreadsheets."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np
from qgis.core import QgsField, QgsFields, QgsVectorLayer

from ...core.arrays import Array
from ...core.grid import Grid
from ...core.labels import number_in
from ...core.report import plain_number
from ...core.scene import SQUARE_METRES_PER_HECTARE, PixelSize

FIELD_TYPES = {int: "integer", float: "double", str: "string"}
RESERVED = {".gpkg": ("fid", "geom"), ".sqlite": ("ogc_fid", "geometry")}


def make_fields(columns: Iterable[tuple[str, type]], first: Sequence[QgsField] = ()) -> QgsFields:
    """The fields `first`, and then the named and typed `columns`. A name that is taken gets a
    number.
    """
    fields = [*first, *(_field(name, kind) for name, kind in columns)]
    # A new column is never a GeoPackage's key.
    has_key = any(field.name().lower() == "fid" for field in first)
    return _named_apart(fields, [] if has_key else ["fid"])


def keyed_fields(fields: QgsFields, keys: Sequence[Any] | None, suffix: str) -> QgsFields:
    """The fields, clear of the names that a database file keeps for its key and its geometry.

    `keys` are the values of a first field that has the key's name. It stays the key if they are
    unique, which those of merged layers often are not. QGIS 3.44 fails on a key anywhere else.
    """
    key, geometry = RESERVED[suffix]
    is_key = keys is not None and len(keys) == len({k for k in keys if type(k) is int and k >= 0})
    return _named_apart(list(fields), [geometry] if is_key else [key, geometry])


def _named_apart(given: Sequence[QgsField], reserved: Iterable[str]) -> QgsFields:
    fields, taken = QgsFields(), set(reserved)
    wanted = {field.name().lower() for field in given}
    for field in map(QgsField, given):
        if (name := field.name()).lower() in taken:
            names = (f"{name} {number}" for number in count(2))
            field.setName(next(each for each in names if each.lower() not in taken | wanted))
        taken.add(field.name().lower())
        fields.append(field)
    return fields


def _field(name: str, kind: type) -> QgsField:
    # QgsField takes a QVariant type in 3.22, and deprecates that in 3.38. This suits all versions.
    template = QgsVectorLayer(f"None?field=template:{FIELD_TYPES[kind]}", "", "memory")
    field = template.fields().at(0)
    field.setName(name)
    field.setLength(0)
    field.setPrecision(0)
    return field


def inert(value: Any) -> Any:
    """The value, with an apostrophe before text that a spreadsheet would run as a formula."""
    runs = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@", "of:="))
    return f"'{value}" if runs and number_in(value) is None else value


def inert_fields(fields: QgsFields) -> QgsFields:
    """The fields, with names that a spreadsheet would not run."""
    renamed = [QgsField(field) for field in fields]
    for field in renamed:
        field.setName(inert(field.name()))
    return make_fields([], renamed)


def hectare_places(grid: Grid) -> int:
    """The decimals of a hectare that keep a count of the grid's pixels: 4 for 10 m or 30 m."""
    pixel = PixelSize.of(grid).pixel_metres ** 2 / SQUARE_METRES_PER_HECTARE
    return max(2, 2 - math.floor(math.log10(pixel) + 1e-9))


def rounded(areas: Array, places: int) -> list[float | None]:
    """Areas for a table, with None for NaN."""
    return [plain_number(area + 0.0) for area in areas.round(places)]


def rounded_parts(areas: Array, places: int) -> list[float | None]:
    """The parts of a whole, rounded so that they still add up to it."""
    return rounded(np.diff(areas.cumsum().round(places), prepend=0), places)
