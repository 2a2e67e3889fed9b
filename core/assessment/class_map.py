"""Anyone's class map: its legend and the area of each class, read window by window."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from osgeo import gdal

from ..arrays import Array
from ..errors import UserError
from ..grid import Window
from ..labels import LARGEST_CODE, MOST_CLASSES, Legend, clean_name, colours_for
from ..progress import Progress
from ..scene import PixelSize, Raster, RasterLike, tally
from ..tiling import Tiling, Visit, Workers
from .confusion import NODATA, UNCLASSIFIED

Style = Mapping[int, tuple[str, str]]

NOT_CLASSES = ("unclassified", "nodata", "no data")
NO_CODE = np.iinfo(np.int64).min


@dataclass(frozen=True)
class ClassMap:
    """A class map that has been read through once.

    The legend has each code that is named or present. `pixels` is (windows, classes).
    """

    raster: Raster
    pixel_size: PixelSize
    tiling: Tiling
    legend: Legend
    windows: list[Window]
    pixels: Array
    hectares: Array
    notes: list[str]

    @classmethod
    def survey(
        cls, source: RasterLike, style: Style, workers: Workers, progress: Progress
    ) -> ClassMap:
        """The map in a raster. `style` gives names and colours by code, where the file has none."""
        raster = Raster.describe(source)
        if len(raster.bands) > 1:
            raise UserError(
                f"Raster '{raster.title}' has {len(raster.bands)} bands, so it is not a class map. "
                "Choose a raster with one band of class codes."
            )
        pixel_size, read = PixelSize.of(raster.grid), raster.bytes_per_pixel
        tiling = Tiling.plan(raster.grid.whole, raster.striped, read, 8, 1, workers)

        def count(block: list[Window]) -> list[tuple[Window, Array, Array, Array]]:
            dataset = raster.source.open()
            return [(w, *_count(raster, dataset, w, pixel_size)) for w in block]

        counts, hectares = {}, Counter[int]()
        for results in workers.run(count, tiling.blocks(), progress):
            for window, codes, pixels, areas in results:
                counts[window] = dict(zip(codes.tolist(), pixels.tolist()))
                hectares.update(dict(zip(codes.tolist(), areas.tolist())))
            _check_codes(raster, np.array(list(hectares)))
        legend = _legend(raster, set(hectares), style)
        if not hectares.keys() & legend.codes:
            raise UserError(f"Map '{raster.title}' has no classified pixel. Choose another map.")
        table = np.array([[own.get(code, 0) for code in legend.codes] for own in counts.values()])
        areas = np.array([hectares[code] for code in legend.codes], float)
        no_crs = f"'{raster.title}' has no CRS: areas take its units for metres."
        notes = [] if raster.grid.crs else [no_crs]
        return cls(raster, pixel_size, tiling, legend, list(counts), table, areas, notes)

    def classes_at(self, rows: Array, cols: Array, progress: Progress) -> Array:
        """Each pixel's index in the legend, or NODATA, or UNCLASSIFIED."""

        def look_up(dataset: gdal.Dataset, at: Visit) -> Array:
            return self.codes(dataset, at.window)[at.rows, at.cols]

        codes = self.tiling.visit(rows, cols, self.raster.source.open, look_up, progress)
        return np.select(
            [codes == NO_CODE, ~np.isin(codes, self.legend.codes)],
            [NODATA, UNCLASSIFIED],
            np.searchsorted(self.legend.codes, codes),
        )

    def codes(self, dataset: gdal.Dataset, window: Window) -> Array:
        """The codes in a window, and NO_CODE on nodata."""
        values, missing = self.raster.read(dataset, window)
        if missing is None:
            return values[0]
        return np.where(missing[0], NO_CODE, np.where(missing[0], 0, values[0]).astype(np.int64))


def _count(
    raster: Raster, dataset: gdal.Dataset, window: Window, pixel_size: PixelSize
) -> tuple[Array, Array, Array]:
    """The codes in a window, with their pixels and hectares."""
    [values], missing = raster.read(dataset, window)
    present = values if missing is None else values[~missing[0]]
    if not present.size:
        return np.empty(0, int), np.empty(0, int), np.empty(0)
    if values.dtype == np.uint8 and present.max() < 255:
        codes, indices = np.arange(int(present.max()) + 1), values
    else:
        codes = np.unique(present)
        _check_codes(raster, codes)
        indices = np.searchsorted(codes, values)
    if missing is not None:
        indices[missing[0]] = len(codes)
    pixels, areas = tally(indices, len(codes), pixel_size.hectares(window))
    return codes[pixels > 0].astype(np.int64), pixels[pixels > 0], areas[pixels > 0]


def _check_codes(raster: Raster, codes: Array) -> None:
    if len(codes) > MOST_CLASSES or (codes % 1).any() or (np.abs(codes * 1.0) > LARGEST_CODE).any():
        raise UserError(
            f"Raster '{raster.title}' is not a class map: it holds fractions or very large values, "
            f"or more than the limit of {MOST_CLASSES} classes. Choose a raster of class codes."
        )


def _legend(raster: Raster, present: set[int], style: Style) -> Legend:
    dataset = raster.source.open()
    band = dataset.GetRasterBand(raster.bands[0].number)
    names = {code: name for code, (name, _) in style.items()}
    # The table first: asking for it is what makes GDAL read a GeoTIFF's category names.
    in_table = _attribute_names(band.GetDefaultRAT())
    stored = [*enumerate(band.GetCategoryNames() or ()), *in_table]
    names.update({code: name for code, name in stored if name.strip()})
    names = {code: clean_name(name) for code, name in names.items()}
    named = {code for code, name in names.items() if name and name != str(code)}
    codes = sorted(present | named if len(present | named) <= MOST_CLASSES else present)
    codes = [code for code in codes if names.get(code, "").lower() not in NOT_CLASSES]
    labels = tuple(names.get(code) or str(code) for code in codes)
    colours = colours_for(labels, [style[code][1] if code in style else None for code in codes])
    return Legend(tuple(codes), labels, colours)


def _attribute_names(table: gdal.RasterAttributeTable | None) -> list[tuple[int, str]]:
    if table is None:
        return []
    columns = range(table.GetColumnCount())
    texts = [at for at in columns if table.GetTypeOfCol(at) == gdal.GFT_String]
    texts.sort(key=lambda at: table.GetUsageOfCol(at) != gdal.GFU_Name)
    values = [
        at
        for at in columns
        if table.GetUsageOfCol(at) in (gdal.GFU_MinMax, gdal.GFU_Min)
        or table.GetNameOfCol(at).lower() == "value"
    ]
    return [
        (
            table.GetValueAsInt(row, values[0]) if values else row,
            table.GetValueAsString(row, texts[0]),
        )
        for row in range(table.GetRowCount() if texts else 0)
    ]
