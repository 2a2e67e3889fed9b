"""What a class map's values are called, and which of them are classes."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

from osgeo import gdal, ogr

from ..errors import gdal_failures
from ..labels import MOST_CLASSES, Legend, clean_name, colours_for, number_in
from ..scene import Raster

Style = Mapping[int, tuple[str, str]]
# By a column's heading, its text for each code.
Columns = dict[str, dict[int, str]]

NOT_CLASSES = ("unclassified", "nodata", "no data")
NOT_LABELS = re.compile(r"count|histogram|red|green|blue|alpha|opacity|[rgba]|oid_?", re.I)


@dataclass(frozen=True)
class MapNames:
    """The names of a map's values. `listed` has the codes in the legend that gives the names."""

    names: dict[int, str]
    listed: set[int]
    style: Style
    columns: Columns

    @classmethod
    def read(cls, raster: Raster, style: Style) -> MapNames:
        """The names in the style, and else in the attribute table or the category names."""
        dataset = raster.source.open()
        band = dataset.GetRasterBand(raster.bands[0].number)
        # The table first: asking for it is what makes GDAL read a GeoTIFF's category names.
        columns, in_table = _attribute_table(band.GetDefaultRAT() or _arcgis_table(raster))
        entries = [*enumerate(band.GetCategoryNames() or ()), *in_table.items()]
        stored = {code: clean_name(name) for code, name in entries if clean_name(name)}
        shown = {
            code: clean_name(label)
            for code, (label, _) in style.items()
            if clean_name(label) and code not in (number_in(label), _ungrouped(label))
        }
        # QGIS's own style for a file with names lists every entry of its colour table.
        listed = {*stored, *shown} if stored else set(style if shown else ())
        # It may also label them by a column of other codes.
        words = {code: name for code, name in shown.items() if number_in(name) is None}
        return cls(shown | stored | words, listed, style, columns)

    def legend(self, hectares: Mapping[int, float], title: str) -> tuple[Legend, list[str]]:
        """The legend of a map with these areas by code, and a note on each value left out."""
        present = set(hectares)
        named = {code for code, name in self.names.items() if name != str(code)}
        dropped = {
            code: f"it is called '{name}'"
            for code, name in self.names.items()
            if name.lower() in NOT_CLASSES
        }
        # A style that picks out a class or two says nothing of the rest.
        if len(present & self.listed) >= max(len(present - self.listed), 2):
            dropped |= dict.fromkeys(present - self.listed, "the map's legend leaves it out")
        notes = [
            f"The value {code} covers {hectares[code]:,.2f} ha of '{title}' "
            f"({hectares[code] / sum(hectares.values()):.1%}). It is not a class and is in no "
            f"figure, since {dropped[code]}. To count it, give it a class name in the style."
            for code in sorted(present & dropped.keys())
        ]
        everything = present | named if len(present | named) <= MOST_CLASSES else present
        codes = sorted(everything - dropped.keys())
        names = tuple(self.names.get(code, str(code)) for code in codes)
        given = [self.style[code][1] if code in self.style else None for code in codes]
        return Legend(tuple(codes), names, colours_for(names, given)), notes


def _ungrouped(label: str) -> int | None:
    """The whole number in a label such as "1,000", as QGIS writes it for the user's locale."""
    is_grouped = re.fullmatch(r"-?\d{1,3}(\W\d{3})+", label)
    return int(re.sub(r"[^-\d]", "", label)) if is_grouped else None


def _arcgis_table(raster: Raster) -> gdal.RasterAttributeTable | None:
    """The attribute table that ArcGIS keeps beside a raster, which GDAL reads only from 3.11."""
    path = f"{raster.source.path}.vat.dbf"
    if not os.path.isfile(path):
        return None
    table = gdal.RasterAttributeTable()
    with gdal_failures(f"The attribute table of '{raster.title}' cannot be read."):
        store = gdal.OpenEx(path, gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        for layer in [store.GetLayer()] if store else ():
            for field in layer.schema:
                kind = gdal.GFT_String if field.type == ogr.OFTString else gdal.GFT_Real
                table.CreateColumn(field.name, kind, gdal.GFU_Generic)
            for row, record in enumerate(layer):
                for at in range(record.GetFieldCount()):
                    table.SetValueAsString(row, at, record.GetFieldAsString(at))
    return table


def _attribute_table(table: gdal.RasterAttributeTable | None) -> tuple[Columns, dict[int, str]]:
    """The columns that could label classes, and the one that is most likely their names."""
    if table is None:
        return {}, {}
    every, rows = range(table.GetColumnCount()), range(table.GetRowCount())
    values = [
        at
        for at in every
        if table.GetUsageOfCol(at) in (gdal.GFU_MinMax, gdal.GFU_Min)
        or table.GetNameOfCol(at).lower() == "value"
    ]
    codes = [table.GetValueAsInt(row, values[0]) if values else row for row in rows]
    texts = {
        at: {code: table.GetValueAsString(row, at) for row, code in enumerate(codes)}
        for at in every
        if table.GetUsageOfCol(at) in (gdal.GFU_Generic, gdal.GFU_Name)
        and at not in values
        and not NOT_LABELS.fullmatch(table.GetNameOfCol(at))
    }
    names = [at for at in texts if table.GetTypeOfCol(at) == gdal.GFT_String]
    names.sort(
        key=lambda at: (
            table.GetUsageOfCol(at) != gdal.GFU_Name,
            all(number_in(text) is not None for text in texts[at].values()),
        )
    )
    return {table.GetNameOfCol(at): texts[at] for at in texts}, texts[names[0]] if names else {}
