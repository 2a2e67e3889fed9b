"""Writes a raster block by block, in the format that its extension names."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array

from ..arrays import Array
from ..errors import UserError, gdal_failures
from ..grid import Grid, Window
from ..labels import Legend, rgb
from ..scene import TRUE_COLOUR
from .styles import map_style

OVERVIEWS_FROM_PIXELS = 100_000_000
TILE_SIDE = 256
# An ENVI header lists names between braces and commas, and has no way to escape them.
ENVI_SAFE = str.maketrans(",{}\r\n", ";()  ")

# Formats that keep every value and the grid: the driver, its options, and the types it holds.
ANY_TYPE = ("uint8", "uint16", "int16", "uint32", "int32", "float32")
FORMATS = {
    ".tif": ("GTiff", [], (*ANY_TYPE, "float64")),
    ".tiff": ("GTiff", [], (*ANY_TYPE, "float64")),
    ".img": ("HFA", ["COMPRESSED=YES"], ("uint8", "uint16", "float32")),
    ".dat": ("ENVI", ["SUFFIX=ADD"], ANY_TYPE),
    ".bsq": ("ENVI", ["SUFFIX=ADD"], ANY_TYPE),
    ".png": ("PNG", [], ("uint8", "uint16")),
    ".gpkg": ("GPKG", ["TILE_FORMAT=PNG"], ("uint8",)),
}
if int(gdal.VersionInfo()) < 3_06_00_00:
    del FORMATS[".gpkg"]  # it would be read as four bands of colour, without the codes


@dataclass(frozen=True)
class RasterContent:
    """A description of what an output raster holds. With a legend it is a class map.

    `conversion` is the scale and offset of imagery, whose neighbouring values are close.
    """

    dtype: np.dtype
    nodata: float | None
    band_names: Sequence[str]
    style: str = ""
    legend: Legend | None = None
    conversion: tuple[float, float] | None = None
    tags: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of_classes(cls, legend: Legend) -> RasterContent:
        """A class map, in the smallest type that has room for the codes and for nodata."""
        fitting = (np.iinfo(name) for name in ANY_TYPE[:-1])
        limits = next(
            t for t in fitting if t.min <= min(legend.codes) and max(legend.codes) <= t.max
        )
        choices = (limits.min, *range(limits.max, limits.max - 256, -1))
        nodata = next(value for value in choices if value not in legend.codes)
        return cls(limits.dtype, nodata, ["Class"], map_style(legend), legend)


def check_format(path: str | os.PathLike[str], dtype: np.dtype | None = None) -> None:
    """Refuse a file name whose format cannot hold the data type."""
    usable = [end for end, (_, _, types) in FORMATS.items() if dtype is None or dtype.name in types]
    if Path(path).suffix.lower() not in usable:
        raise UserError(
            f"'{Path(path).name}' is not in a format that can hold this output exactly. End its "
            f"name in one of {', '.join(usable)}."
        )


class RasterWriter:
    """A context that writes one raster. `tile` divides the blocks that will come, so that each tile
    is written once. `threads` compress the tiles.
    """

    def __init__(
        self,
        path: Path,
        grid: Grid,
        content: RasterContent,
        tile: tuple[int, int] = (TILE_SIDE, TILE_SIDE),
        sparse: bool = False,
        threads: int = 1,
    ) -> None:
        check_format(path, content.dtype)
        self.path, self.grid, self.content = path, grid, content
        self._driver, self._options, _ = FORMATS[path.suffix.lower()]
        self._tiff = path if self._driver == "GTiff" else path.with_name(f"{path.name}.tif")
        self._factors: list[int] = []
        if grid.whole.size > OVERVIEWS_FROM_PIXELS and self._driver == "GTiff":
            self._factors = [2**n for n in range(2, 16) if max(grid.whole.shape) >> n >= TILE_SIDE]
        self._row = 0
        options = [
            *("TILED=YES", "INTERLEAVE=BAND", "COMPRESS=DEFLATE", "ZLEVEL=1", "BIGTIFF=IF_SAFER"),
            f"BLOCKYSIZE={min(tile[0], TILE_SIDE)}",
            f"BLOCKXSIZE={min(tile[1], TILE_SIDE)}",
            f"SPARSE_OK={sparse}",
            f"NUM_THREADS={threads}",
            f"PREDICTOR={2 if content.conversion and content.dtype.kind != 'f' else 1}",
            *["PHOTOMETRIC=MINISBLACK"] * bool(content.conversion),
        ]
        data_type = gdal_array.NumericTypeCodeToGDALTypeCode(content.dtype)
        with self._writing():
            self._dataset = gdal.GetDriverByName("GTiff").Create(
                str(self._tiff),
                grid.width,
                grid.height,
                len(content.band_names),
                data_type,
                options,
            )
        with self._writing():
            self._describe(grid.place(self._dataset))
            if self._factors:
                # Left empty and filled as blocks come. Built afterwards, they fill GDAL's cache.
                self._dataset.BuildOverviews("NONE", self._factors)

    def __enter__(self) -> RasterWriter:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is not None:
            with suppress(UserError):
                self._close()
            return
        self._close()
        if self._tiff != self.path:
            self._convert()
        if self.content.style:
            self.path.with_suffix(".qml").write_text(self.content.style, encoding="utf-8")

    def write(self, window: Window, values: Array, first: int = 1) -> None:
        """Write a block of (bands, rows, cols), from band `first` on. Blocks come row by row."""
        with self._writing():
            if window.row < self._row:  # the next band has begun
                self._dataset.FlushCache()
            for number, layer in enumerate(values, first):
                band = self._dataset.GetRasterBand(number)
                band.WriteArray(layer, window.col, window.row)
                band.FlushCache()
                for level, factor in enumerate(self._factors):
                    overview, tile_rows = band.GetOverview(level), TILE_SIDE * factor
                    if window.row // tile_rows > self._row // tile_rows:
                        overview.FlushCache()
                    coarse, places = window.thinned(factor)
                    if coarse.size:
                        overview.WriteArray(layer[places], coarse.col, coarse.row)
        self._row = window.row

    def set_colours(self, numbers: Sequence[int]) -> None:
        """Tag three bands as red, green and blue, for programs that do not read the style."""
        with self._writing():
            for number, colour in zip(numbers, TRUE_COLOUR):
                self._dataset.GetRasterBand(number).SetColorInterpretation(colour)

    def _close(self) -> None:
        with self._writing():
            try:
                # With exceptions on, a failure in the destructor is lost. GDAL 3.6 has no Close.
                if hasattr(self._dataset, "Close"):
                    # If Close raises, GDAL 3.10 closes the file again, and QGIS crashes.
                    with gdal.ExceptionMgr(useExceptions=False):
                        self._dataset.Close()
                else:
                    self._dataset.FlushCache()
            finally:
                self._dataset = None

    def _writing(self) -> AbstractContextManager[None]:
        return gdal_failures(
            f"'{self.path.name}' cannot be written.",
            "Earlier outputs are unchanged. Check that the disk has room.",
        )

    def _describe(self, dataset: gdal.Dataset) -> None:
        safe = ENVI_SAFE if self._driver == "ENVI" else {}
        for number, name in enumerate(self.content.band_names, 1):
            dataset.GetRasterBand(number).SetDescription(name.translate(safe))
            if self.content.nodata is not None:
                dataset.GetRasterBand(number).SetNoDataValue(float(self.content.nodata))
            if self.content.conversion and self.content.conversion != (1, 0):
                dataset.GetRasterBand(number).SetScale(self.content.conversion[0])
                dataset.GetRasterBand(number).SetOffset(self.content.conversion[1])
        for key, text in self.content.tags.items():
            dataset.SetMetadataItem(key, text)
        if self.content.legend:
            band = dataset.GetRasterBand(1)
            _attach_legend(band, self.content.legend, self._driver == "HFA")
            if safe and (names := band.GetCategoryNames()):
                band.SetCategoryNames([name.translate(safe) for name in names])

    def _convert(self) -> None:
        with self._writing():
            driver = gdal.GetDriverByName(self._driver)
            self._dataset = driver.CreateCopy(
                str(self.path), gdal.Open(str(self._tiff)), options=self._options
            )
        self._close()
        with self._writing():
            gdal.GetDriverByName("GTiff").Delete(str(self._tiff))


def _attach_legend(band: gdal.Band, legend: Legend, row_by_code: bool) -> None:
    """Erdas Imagine needs `row_by_code`, since its attribute table is also its colour table."""
    table = gdal.RasterAttributeTable()
    table.CreateColumn("Value", gdal.GFT_Integer, gdal.GFU_MinMax)
    table.CreateColumn("Class", gdal.GFT_String, gdal.GFU_Name)
    for name, usage in (("Red", gdal.GFU_Red), ("Green", gdal.GFU_Green), ("Blue", gdal.GFU_Blue)):
        table.CreateColumn(name, gdal.GFT_Integer, usage)
    classes = dict(zip(legend.codes, zip(legend.names, legend.colours)))
    every_code = range(max(legend.codes) + 1)
    for row, code in enumerate(every_code if row_by_code else legend.codes):
        name, colour = classes.get(code, ("", "#000000"))
        table.SetValueAsInt(row, 0, code)
        table.SetValueAsString(row, 1, name)
        for column, level in enumerate(rgb(colour), 2):
            table.SetValueAsInt(row, column, level)
    if band.DataType == gdal.GDT_Byte:
        colours = gdal.ColorTable()
        for code, colour in zip(legend.codes, legend.colours):
            colours.SetColorEntry(code, (*rgb(colour), 255))
        band.SetColorTable(colours)
        band.SetCategoryNames([classes[code][0] if code in classes else "" for code in every_code])
    band.SetDefaultRAT(table)
