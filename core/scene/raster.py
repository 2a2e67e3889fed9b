"""One raster file: its bands, and every way in which it can say that a pixel is missing."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from osgeo import gdal, gdal_array, osr

from ..arrays import Array
from ..errors import UserError
from ..grid import Grid, Window
from .decoded import DecodedCopy
from .source import RasterLike, RasterSource

MOST_BANDS = 2000
# Larger values, such as -3.4e38 and -9.2e18, are nodata markers whether declared or not.
LARGEST_VALUE = 1e18
# As QGIS places a picture that has no georeferencing.
PLAIN_PICTURE = (0.0, 1.0, 0.0, 0.0, 0.0, -1.0)
ALPHA_SAMPLES = 2000
CHIPS_ACROSS = 5
TRUE_COLOUR = (gdal.GCI_RedBand, gdal.GCI_GreenBand, gdal.GCI_BlueBand)


@dataclass(frozen=True)
class Band:
    """One band of a file. `nodata` lists the ranges (lowest, highest) of stored values that are
    missing.
    """

    number: int
    name: str
    colour: int
    scale: float
    offset: float
    nodata: tuple[tuple[float, float], ...]
    mask_owner: int  # the band whose mask band applies, or 0
    bad: bool  # by ENVI's list
    levels: tuple[int, ...] = ()  # of one colour, for each entry of a colour table


@dataclass(frozen=True)
class Raster:
    """The description of a file. It can go to any thread or machine."""

    source: RasterSource
    grid: Grid
    bands: tuple[Band, ...]
    data_type: int
    in_strips: bool
    band_count: int
    files: tuple[str, ...]
    alpha_bands: tuple[int, ...]
    notes: tuple[str, ...]
    decoded: DecodedCopy | None = field(compare=False)

    @classmethod
    def describe(cls, source: RasterLike) -> Raster:
        """The description of a raster. One with no usable values is refused."""
        if not isinstance(source, RasterSource):
            source = RasterSource(os.fspath(source))
        dataset = source.open()
        with source.reading():
            bands = _usable_bands(dataset, source.title)
            grid = _grid(dataset, source)
            tagged = [b for b in bands if b.GetColorInterpretation() == gdal.GCI_AlphaBand]
            alphas = [b.GetBand() for b in tagged if _is_clear_or_opaque(b, bands[0], grid)]
            data = [band for band in bands if band.GetBand() not in alphas] or bands
            notes = tuple(
                f"Band {band.GetBand()} of '{source.title}' is tagged as alpha but holds many "
                "values, so it is used as a band."
                for band in tagged
                if band.GetBand() not in alphas
            )
            good = re.findall(r"[\d.e+-]+", dataset.GetMetadataItem("bbl", "ENVI") or "")
            bad = [number for number, flag in enumerate(good, 1) if not float(flag)]
            described = tuple(_describe_band(band, source, band.GetBand() in bad) for band in data)
            files = _files(dataset)
            decoded = DecodedCopy.if_worthwhile(source, dataset, files)
            layout = (_common_type(data), _is_striped(dataset, files), len(bands))
        return cls(source, grid, described, *layout, files, tuple(alphas), notes, decoded)

    @property
    def title(self) -> str:
        """The name to call it by."""
        return self.source.title

    @property
    def striped(self) -> bool:
        """Whether to read a pixel is to read its row."""
        return self.in_strips and not self.decoded

    @property
    def decoded_bytes(self) -> int:
        """The size that its decoded copy can reach. That has all the file's `band_count`."""
        values = self.grid.whole.size * self.band_count * bool(self.decoded)
        return values * gdal.GetDataTypeSize(self.data_type) // 8

    @property
    def bytes_per_pixel(self) -> int:
        """The size of a pixel's stored values."""
        return len(self.bands) * gdal.GetDataTypeSize(self.data_type) // 8

    @property
    def largest_value(self) -> float:
        """The largest size that a value can have, by its data type."""
        if gdal.GetDataTypeName(self.data_type).startswith("Float"):
            return np.inf
        stored = 2.0 ** gdal.GetDataTypeSize(self.data_type)
        return max((stored * abs(band.scale) + abs(band.offset) for band in self.bands), default=0)

    def band_title(self, band: Band) -> str:
        """The name to call a band by."""
        return f"{self.title}, band {band.number}" + (f" ({band.name})" if band.name else "")

    def with_bands(self, places: Sequence[int]) -> Raster:
        """The raster with only the bands at these places, in this order."""
        return replace(self, bands=tuple(self.bands[place] for place in places))

    def decoded_once(self) -> Raster:
        """The raster, read through a temporary copy if it is compressed."""
        return replace(self, decoded=self.decoded or DecodedCopy.if_compressed(self.source))

    def in_colour(self) -> Raster:
        """The raster as its red, green and blue, if its one band is indices into a colour table."""
        dataset, band = self.source.open(), self.bands[0]
        table = dataset.GetRasterBand(band.number).GetColorTable()
        if len(self.bands) > 1 or not table or np.isinf(self.largest_value):
            return self
        *levels, alphas = zip(*map(table.GetColorEntry, range(table.GetCount())))
        clear = tuple((index, index) for index, alpha in enumerate(alphas) if not alpha)
        band = replace(band, scale=1.0, offset=0.0, nodata=band.nodata + clear)
        colours = zip(("red", "green", "blue"), TRUE_COLOUR, levels)
        return replace(
            self, bands=tuple(replace(band, name=n, colour=c, levels=v) for n, c, v in colours)
        )

    def read(
        self, dataset: gdal.Dataset, window: Window, step: int = 1
    ) -> tuple[Array, Array | None]:
        """Stored values, (bands, rows, cols), and which of them are missing, if any.

        A `step` above 1 thins the window.
        """
        height, width = -(-window.height // step), -(-window.width // step)
        place = (window.col, window.row, window.width, window.height)
        size = {"buf_xsize": width, "buf_ysize": height}
        numbers = [band.number for band in self.bands]
        numbers += self.alpha_bands
        with self.source.reading():
            if self.decoded:
                values = self.decoded.read(window, numbers, self.data_type)[:, ::step, ::step]
            else:
                values = dataset.ReadAsArray(
                    *place, band_list=numbers, buf_type=self.data_type, **size
                )
            masks = {
                owner: dataset.GetRasterBand(owner).GetMaskBand().ReadAsArray(*place, **size)
                for owner in {band.mask_owner for band in self.bands} - {0}
            }
        values, alphas = np.split(values.reshape(-1, height, width), [len(self.bands)])
        missing = None
        if (
            values.dtype.kind == "f"
            or masks
            or len(alphas)
            or any(band.nodata for band in self.bands)
        ):
            missing = self._marked_missing(values)
            for index, band in enumerate(self.bands):
                if band.mask_owner:
                    missing[index] |= masks[band.mask_owner] == 0
            for alpha in alphas:
                missing |= alpha == 0
        for layer, band in zip(values, self.bands):
            if band.levels:
                layer[:] = np.take(band.levels, layer, mode="clip")
        return values, missing if missing is not None and missing.any() else None

    def sweep(self) -> Iterator[Array]:
        """The values that are not missing, window by window, for a search that may stop early."""
        dataset = self.source.open()
        for window in _sweep(dataset, self.grid.whole):
            values, missing = self.read(dataset, window)
            yield values if missing is None else values[~missing]

    def _marked_missing(self, values: Array) -> Array:
        if values.dtype.kind == "f":
            missing = ~(np.abs(values) < LARGEST_VALUE)
        else:
            missing = np.zeros(values.shape, bool)
        lowest, highest = values.min(), values.max()
        for index, band in enumerate(self.bands):
            for low, high in band.nodata:
                if not (high < lowest or low > highest):
                    missing[index] |= (values[index] >= low) & (values[index] <= high)
        return missing


def _usable_bands(dataset: gdal.Dataset, title: str) -> list[gdal.Band]:
    if dataset.RasterCount == 0:
        parts = ", ".join(name for name, _ in dataset.GetSubDatasets()[:5])
        raise UserError(f"Raster '{title}' has no bands. Pick one of its subdatasets: {parts}.")
    if dataset.RasterCount > MOST_BANDS:
        raise UserError(
            f"Raster '{title}' has {dataset.RasterCount:,} bands, and the limit is "
            f"{MOST_BANDS:,}. Export the bands that you need with 'Rearrange bands'."
        )
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    if any(gdal.DataTypeIsComplex(band.DataType) for band in bands):
        raise UserError(
            f"Raster '{title}' holds complex values. Convert it to amplitude or intensity first."
        )
    return bands


def _describe_band(band: gdal.Band, source: RasterSource, bad: bool) -> Band:
    number = band.GetBand()
    scale, offset = band.GetScale() or 1.0, band.GetOffset() or 0.0
    ranges = [sorted(ends) for ends in source.nodata.get(number, ())]
    if (scale, offset) != (1, 0):  # QGIS shows scaled values, and takes nodata in those terms
        ranges = [sorted(round((end - offset) / scale, 3) for end in ends) for ends in ranges]
    declared = band.GetNoDataValue()
    if declared is not None and number not in source.bands_without_declared_nodata:
        ranges.append([declared, declared])
    limits = np.array(ranges, float).reshape(-1, 2).clip(-1e38, 1e38)
    limits = limits[~np.isnan(limits).any(axis=1)]
    if gdal_array.GDALTypeCodeToNumericTypeCode(band.DataType) == np.float32:
        limits = limits.astype(np.float32)  # as the file rounds -9999.9
    flags = band.GetMaskFlags()
    if flags & (gdal.GMF_ALL_VALID | gdal.GMF_ALPHA) or flags == gdal.GMF_NODATA:
        mask_owner = 0
    else:
        mask_owner = 1 if flags & gdal.GMF_PER_DATASET else number
    # Whole numbers compare with integer pixels as they are, with no conversion.
    nodata = tuple(
        (int(low), int(high)) if low == high and abs(low) < 2**31 and low % 1 == 0 else (low, high)
        for low, high in limits.tolist()
    )
    name, colour = band.GetDescription().strip(), band.GetColorInterpretation()
    return Band(number, name, colour, scale, offset, nodata, mask_owner, bad)


def _grid(dataset: gdal.Dataset, source: RasterSource) -> Grid:
    transform = dataset.GetGeoTransform(can_return_null=True) or PLAIN_PICTURE
    unrectified = dataset.GetGCPCount() or any(map(dataset.GetMetadata, ("RPC", "GEOLOCATION")))
    if unrectified and np.array_equal(np.abs(transform), np.abs(PLAIN_PICTURE)):
        raise UserError(
            f"Raster '{source.title}' is placed only by control points, RPCs or arrays of "
            "coordinates, so a map on its grid would have no place. Run 'Warp (reproject)' on it."
        )
    crs = dataset.GetProjection() if source.crs is None else source.crs
    # A netCDF file in degrees needs no grid mapping.
    units = (text for key, text in dataset.GetMetadata().items() if key.endswith("#units"))
    if not crs and any(re.fullmatch("degrees?_?e(ast)?", text.lower()) for text in units):
        crs = osr.GetWellKnownGeogCSAsWKT("WGS84")
    return Grid(dataset.RasterXSize, dataset.RasterYSize, tuple(transform), crs)


def _sweep(dataset: gdal.Dataset, whole: Window) -> Iterator[Window]:
    """A few chips from all over, and then everything, with GDAL's cache kept small."""
    yield from whole.chips(CHIPS_ACROSS, 32)
    for strip in whole.split(256, whole.width):
        yield from strip.split(256, 4096)
        dataset.FlushCache()


def _is_clear_or_opaque(alpha: gdal.Band, first: gdal.Band, grid: Grid) -> bool:
    """Judged where the first band shows an image, which may be a narrow strip."""
    found: list[Array] = []
    for window in _sweep(alpha.GetDataset(), grid.whole):
        place = (window.col, window.row, window.width, window.height)
        values, image = alpha.ReadAsArray(*place), first.ReadAsArray(*place)
        if values is None or image is None:
            break
        found.append(values[(values > 0) & (image != image[0, 0])])
        if sum(map(len, found)) >= ALPHA_SAMPLES and len(found) >= CHIPS_ACROSS**2:
            break
    values = np.concatenate([*found, []])
    # A feathered edge leaves a few values between the two.
    return not len(values) or np.mean(values == values.max()) > 0.7


def _files(dataset: gdal.Dataset) -> tuple[str, ...]:
    """GDAL lists a virtual raster's parts, but not their parts."""
    files = list(dataset.GetFileList() or ())
    for file in files:  # which grows on the way
        if file != files[0] and file.lower().endswith(".vrt") and os.path.isfile(file):
            files += [
                part
                for part in map(os.path.normpath, RasterSource(file).open().GetFileList())
                if part not in files
            ]
    return tuple(files)


def _common_type(bands: Sequence[gdal.Band]) -> int:
    """The data type that holds the values of all the bands."""
    types = {gdal_array.GDALTypeCodeToNumericTypeCode(band.DataType) for band in bands}
    common = np.result_type(*types)
    if common == np.float16:
        return gdal.GDT_Float32
    if common == np.int64 and len(types) > 1:  # GDAL 3.3 has no Int64, and 3.6 rounds a VRT's
        return gdal.GDT_Float64
    return gdal_array.NumericTypeCodeToGDALTypeCode(common)


def _is_striped(dataset: gdal.Dataset, files: tuple[str, ...]) -> bool:
    """Whether to read a pixel is to read its row. A virtual raster reads as its parts do."""
    stored = dataset
    if dataset.GetDriver().ShortName == "VRT" and len(files) > 1:
        with suppress(UserError):  # a part may be a file of raw numbers
            stored = RasterSource(files[-1]).open()
    return bool(
        stored.RasterCount and stored.GetRasterBand(1).GetBlockSize()[0] >= dataset.RasterXSize
    )
