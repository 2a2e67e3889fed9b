"""A temporary plain copy of a raster that is slow to read in pieces, so that it is decoded once.

Training, the survey and every window's halo would each decode the same tile of JPEG 2000 again, and
a compressed stream from its start. Other compression is worth a copy only when it is read again and
again.
"""

from __future__ import annotations

import itertools
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from osgeo import gdal

from ..arrays import Array
from ..errors import UserError
from ..grid import Window
from .source import RasterSource

# The formats whose pixels are one stream.
STREAMS = ("PNG", "JPEG", "GIF")
ARCHIVES = ("/vsizip/", "/vsigzip/", "/vsi7z/", "/vsirar/")
JPEG_2000 = (".jp2", ".j2k")
LEAST_ROWS, TALL_BLOCK, TILE_SIDE = 256, 2048, 1024
VALUES_AT_ONCE = 2**22
REREAD_SIDE, LEAST_REREAD_BYTES, MOST_REREAD_BYTES = 512, 16 * 2**20, 512 * 2**20


class DecodedCopy:
    """The parts of a raster that have been decoded, as files of raw values. Any thread may read it.

    Parts are decoded when they are first wanted or, for a stream, `in_order` up to that one. The
    files go when the copy does. Sent to another machine, it arrives as None.
    """

    def __init__(
        self, source: RasterSource, whole: Window, part: tuple[int, int], in_order: bool
    ) -> None:
        self._source, self._whole, self._shape, self._in_order = source, whole, part, in_order
        self._folder = tempfile.mkdtemp(prefix="neural-landcover-")
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._locks: dict[Window | None, threading.Lock] = {}
        self._done: dict[Window, tuple[str, np.dtype]] = {}
        self._stream: gdal.Dataset | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()

    @classmethod
    def if_worthwhile(
        cls, source: RasterSource, dataset: gdal.Dataset, files: Sequence[str]
    ) -> DecodedCopy | None:
        """An empty copy, if the raster's format calls for one."""
        whole, band = (
            Window(0, 0, dataset.RasterYSize, dataset.RasterXSize),
            dataset.GetRasterBand(1),
        )
        (width, height), driver = band.GetBlockSize(), dataset.GetDriver().ShortName
        if whole.size <= LEAST_ROWS**2:
            return None
        if any(file.lower().endswith(JPEG_2000) for file in files):
            tile = (height, width) if min(height, width) >= TILE_SIDE else (TILE_SIDE, TILE_SIDE)
            return cls(source, whole, tile, False)
        compressed = driver == "GTiff" and dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE")
        # GDAL shows one strip of bytes as single rows, of which only the first has a place.
        one_strip = (
            compressed and height == 1 and not band.GetMetadataItem("BLOCK_OFFSET_0_1", "TIFF")
        )
        zipped = any(file.startswith(ARCHIVES) for file in files)
        if (
            zipped
            or one_strip
            or driver in STREAMS
            or (compressed and height >= TALL_BLOCK and width >= whole.width)
        ):
            return cls(source, whole, (-(-LEAST_ROWS // height) * height, whole.width), True)
        return None

    @classmethod
    def if_compressed(cls, source: RasterSource) -> DecodedCopy | None:
        """An empty copy of a compressed raster, in small parts that are whole blocks."""
        dataset = source.open()
        if not dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE"):
            return None
        block = dataset.GetRasterBand(1).GetBlockSize()
        width, height = (-(-REREAD_SIDE // side) * side for side in block)
        whole = Window(0, 0, dataset.RasterYSize, dataset.RasterXSize)
        return cls(source, whole, (height, width), False)

    def read(self, window: Window, numbers: list[int], data_type: int) -> Array:
        """Some bands' (bands, rows, cols) in a window. `data_type` is the same in every call."""
        height, width = self._shape
        values: Array = np.empty(0)
        top, left = window.row // height * height, window.col // width * width
        for row, col in itertools.product(
            range(top, window.bottom, height), range(left, window.right, width)
        ):
            part = Window(row, col, height, width).overlap(self._whole)
            with self._using_the_folder():
                path, dtype = self._decoded(part, data_type)
                stored = np.asarray(np.memmap(path, dtype, "r")).reshape(-1, *part.shape)
            if not values.size:  # GDAL 3.6 has no type for signed bytes, so only a part can tell
                values = np.empty((len(numbers), *window.shape), dtype)
            to, of = (part.overlap(window).slices_in(each) for each in (window, part))
            for layer, number in zip(values, numbers):
                layer[to] = stored[number - 1][of]
        return values

    def _decoded(self, part: Window, data_type: int) -> tuple[str, np.dtype]:
        if part not in self._done:
            with self._locks.setdefault(None if self._in_order else part, threading.Lock()):
                if self._in_order:
                    self._stream = self._stream or self._source.open()
                    for each in self._whole.split(*self._shape)[
                        len(self._done) : part.row // self._shape[0] + 1
                    ]:
                        self._decode(self._stream, each, data_type)
                    if part.bottom == self._whole.bottom:
                        self._stream = None
                elif part not in self._done:
                    self._decode(self._source.open(), part, data_type)
        return self._done[part]

    def _decode(self, dataset: gdal.Dataset, part: Window, data_type: int) -> None:
        path = os.path.join(self._folder, f"{part.row}-{part.col}")
        numbers = list(range(1, dataset.RasterCount + 1))
        # Bands that are stored together are read together, or GDAL may decode them for each.
        together = dataset.GetMetadataItem("INTERLEAVE", "IMAGE_STRUCTURE") == "PIXEL"
        groups = [numbers] if together else [[number] for number in numbers]
        slabs = part.split(max(VALUES_AT_ONCE // (part.width * len(groups[0])), 1), part.width)
        with open(path, "wb") as file:
            for group, slab in itertools.product(groups, slabs):
                place = (slab.col, slab.row, slab.width, slab.height)
                with self._source.reading():
                    values = dataset.ReadAsArray(*place, band_list=group, buf_type=data_type)
                for number, layer in zip(group, values.reshape(len(group), -1)):
                    rows_before = (number - 1) * part.height + slab.row - part.row
                    file.seek(rows_before * part.width * layer.itemsize)
                    file.write(layer.data)
        dataset.FlushCache()
        self._done[part] = path, values.dtype

    @contextmanager
    def _using_the_folder(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UserError(
                f"Raster '{self._source.title}' cannot be decoded into the temporary folder "
                f"'{tempfile.gettempdir()}': {error.strerror}. Make room there and choose the "
                "raster again, or export it as a tiled GeoTIFF."
            ) from None


def is_worth_rereading(size: int) -> bool:
    """Whether copies of so many bytes in all repay their writing, and leave the disk ample room."""
    room = shutil.disk_usage(tempfile.gettempdir()).free
    return LEAST_REREAD_BYTES <= size <= min(MOST_REREAD_BYTES, room / 4)
