"""The fields of output layers, and their text made safe for spreadsheets."""

from collections.abc import Iterable
from typing import Any

from qgis.core import QgsField, QgsFields, QgsVectorLayer

from ...core.labels import number_in

FIELD_TYPES = {int: "integer", float: "double", str: "string"}


def make_fields(columns: Iterable[tuple[str, type]], first: Iterable[QgsField] = ()) -> QgsFields:
    """The fields `first`, and then the named and typed `columns`. A name that is taken gets a
    number.
    """
    fields = QgsFields()
    for field in first:
        fields.append(field)
    for name, kind in columns:
        taken = {"fid", *(each.lower() for each in fields.names())}
        names = (f"{name} {count}" if count > 1 else name for count in range(1, len(taken) + 2))
        fields.append(_field(next(each for each in names if each.lower() not in taken), kind))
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
