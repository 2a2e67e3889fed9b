"""A vector layer as plain values, in the CRS of the raster that it goes with."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import NamedTuple, Union

from osgeo import gdal, ogr, osr

from ..errors import UserError, gdal_failures
from ..grid import Grid, describe_extent
from ..wording import quoted, title_of

Value = Union[str, int, float, None]
ID_FIELDS = ("fid", "id", "objectid", "gid")


class LabelRecord(NamedTuple):
    """One feature of a vector layer.

    `wkb` is empty if there is no geometry, and None if it has no place in the raster's CRS.
    """

    id: int
    wkb: bytes | None
    label: Value = None
    name: Value = None
    stratum: Value = None
    weight: Value = None


@dataclass(frozen=True)
class Labels:
    """A vector layer's features, with the class of each in `field`.

    `extent` describes the layer in its own CRS. `colours` pairs labels with "#rrggbb", and
    `names` pairs them with what the layer shows in their place. `fields` are all that it has.
    """

    title: str
    field: str
    records: list[LabelRecord]
    extent: str
    has_crs: bool = True
    colours: tuple[tuple[Value, str], ...] = ()
    names: tuple[tuple[Value, str], ...] = ()
    fields: tuple[str, ...] = ()

    @classmethod
    def read(
        cls,
        path: str | os.PathLike[str],
        grid: Grid,
        field: str = "",
        name_field: str = "",
        layer: str | int = 0,
        where: str | None = None,
    ) -> Labels:
        """The labels in a file, for use without QGIS.

        Args:
            path: Any vector file that GDAL reads.
            grid: The grid of the scene, whose CRS the geometries are brought into.
            field: The field of class names or codes.
            name_field: A field of names for numeric classes.
            layer: The layer's name or place in the file.
            where: An SQL filter.
        """
        title = title_of(os.fspath(path))
        with gdal_failures(f"Layer '{title}' cannot be read."):
            dataset = gdal.OpenEx(os.fspath(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
            source = dataset and dataset.GetLayer(layer)
            if source is None:
                raise UserError(f"'{title}' has no layer {layer!r}.")
            names = [definition.name for definition in source.schema]
            columns = find_columns(title, names, field, name_field)
            source.SetAttributeFilter(where)
            crs = source.GetSpatialRef()
            to_grid = crs and grid.crs and osr.CoordinateTransformation(crs, grid.reference)
            records = []
            for record in source:
                geometry = record.GetGeometryRef()
                if geometry and to_grid:
                    geometry.Transform(to_grid)
                values = (None if column is None else record[column] for column in columns)
                wkb = bytes(geometry.ExportToIsoWkb()) if geometry else b""
                records.append(LabelRecord(record.GetFID(), wkb, *values))
            bounds = source.GetExtent(can_return_null=True) or (0, 0, 0, 0)
        west, east, south, north = bounds
        extent = describe_extent(west, east, south, north, crs.GetName() if crs else "")
        return cls(title, field, records, extent, crs is not None, fields=tuple(names))

    def choose_another_field(self) -> str:
        """The advice for a `field` that cannot be the classes."""
        others = quoted(n for n in self.fields if n.lower() not in (*ID_FIELDS, self.field.lower()))
        return f"Choose the field that holds the classes{f' from {others}' * bool(others)}."

    def has_many_parts(self) -> bool:
        """Whether most features are multipart, with more parts than one."""
        shapes = [ogr.CreateGeometryFromWkb(f.wkb) for f in self.records if f.wkb]
        several = [s for s in shapes if "MULTI" in s.GetGeometryName() and s.GetGeometryCount() > 1]
        return 2 * len(several) > len(shapes)


def find_columns(title: str, names: list[str], field: str, name_field: str) -> list[int | None]:
    """The columns of a record's label, name, stratum and weight."""
    columns = {name.strip().lower(): column for column, name in enumerate(names)}
    columns.update({name: column for column, name in enumerate(names)})
    found = [columns.get(name, columns.get(name.strip().lower())) for name in (field, name_field)]
    for name, column in zip((field, name_field), found):
        if name and column is None:
            has = quoted(names) or "no fields. A CSV file needs its headings in its first row"
            raise UserError(f"Layer '{title}' has no field '{name}'. It has {has}.")
    return [*found, columns.get("stratum"), columns.get("weight")]
