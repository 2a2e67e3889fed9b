"""Fill: a value that stands for no data, though the file does not declare it.

A pixel is fill if all of an image's bands hold the same marker value. In 16-bit and float imagery
no sensor gives that. In 8-bit imagery shadows and roofs do, so black or white is a marker only if
it runs a long way along the image's edge.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from osgeo import gdal_array

from ..arrays import Array
from ..grid import Window
from .raster import Raster

MARKERS = (0, -9999, -32768, 32767, 65535)
MOST_WITNESSES = 8
EDGE_PROBES = 512
# A collar runs for this share of the shorter side, or else for so many pixels.
COLLAR_SHARE, COLLAR_PIXELS = 0.25, 200


@dataclass(frozen=True)
class Fill:
    """An image's marker values. `witnesses` hold its bands, also those that are not in use."""

    markers: tuple[float, ...]
    witnesses: tuple[Raster, ...]

    def find(
        self, raster: Raster, values: Array, missing: Array | None, read: Callable[[Raster], Array]
    ) -> dict[float, Array]:
        """The pixels of each marker among a raster's stored values, unless they are `missing`
        anyway.

        `read` gives a witness's values.
        """
        low, high = np.fmin.reduce(values[0], None).item(), np.fmax.reduce(values[0], None).item()
        found = {}
        for marker in (each for each in self.markers if low <= each <= high):
            if all((marker, marker) in band.nodata for band in raster.bands):
                continue
            marked = (values == marker).all(axis=0)
            if missing is not None:
                marked &= ~missing.all(axis=0)
            for witness in self.witnesses:
                if witness != raster and marked.any():
                    marked &= (read(witness) == marker).all(axis=0)
            if marked.any():
                found[marker] = marked
        return found


def find_fills(rasters: list[Raster]) -> list[Fill | None]:
    """Each raster's fill. One band's zeros may be data, so a file a band is judged as one image."""
    images: list[list[Raster]] = []
    for raster in rasters:
        alike = (
            each for each in images if _is_band_of(raster, each[0]) and len(rasters[0].bands) == 1
        )
        if (image := next(alike, None)) is None:
            images.append(image := [])
        image.append(raster)
    fills = {id(each): fill for image in images for fill in [_fill(image)] for each in image}
    return [fills[id(raster)] for raster in rasters]


def fill_is_labelled(on_fill: Array, classes: Array, groups: Array) -> bool:
    """Whether fill is data after all: most of one class's polygons lie on it."""
    _, first, groups = np.unique(groups, return_index=True, return_inverse=True)
    mostly = np.bincount(groups, on_fill) > np.bincount(groups) / 2
    return (
        np.count_nonzero(np.bincount(classes[first], mostly) > np.bincount(classes[first]) / 2) == 1
    )


def fill_note(title: str, marker: float) -> str:
    """What to tell the user of fill that was met."""
    return (
        f"'{title}' has a border or patches that are {marker:g} in every band, but does not "
        "declare that as nodata. Such pixels are treated as nodata."
    )


def _is_band_of(raster: Raster, other: Raster) -> bool:
    alike = len(raster.bands) == len(other.bands) == 1 and raster.data_type == other.data_type
    return alike and raster.grid.matches(other.grid)


def _fill(image: list[Raster]) -> Fill | None:
    first, witnesses = image[0], tuple(image[:MOST_WITNESSES])
    if len(image) == len(first.bands) == 1:
        return None
    dtype = np.dtype(gdal_array.GDALTypeCodeToNumericTypeCode(first.data_type))
    if dtype.itemsize == 1 or first.bands[0].levels:
        collars = _collars(witnesses)
        return Fill(collars, witnesses) if collars else None
    limits = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else ()
    return Fill(tuple({*MARKERS, *limits}), witnesses)


def _collars(image: tuple[Raster, ...]) -> tuple[float, ...]:
    """Black and white, each if it runs a long way along the edge."""
    height, width = image[0].grid.whole.shape
    step = int(np.clip(min(height, width) // EDGE_PROBES, 1, COLLAR_PIXELS // 4))
    edges = [Window(0, 0, 1, width), Window(0, width - 1, height, 1)]
    edges += [Window(height - 1, 0, 1, width), Window(0, 0, height, 1)]

    def around(raster: Raster) -> Array:
        """(bands, pixels) clockwise, with -1 where a pixel is declared missing."""
        dataset, parts = raster.source.open(), []
        for turn, edge in enumerate(edges):
            values, missing = raster.read(dataset, edge, step)
            values = np.where(False if missing is None else missing, -1, values.astype(int))
            parts.append(values.reshape(len(values), -1)[:, :: 1 if turn < 2 else -1])
        return np.hstack(parts)

    ring = np.tile(np.vstack([around(raster) for raster in image]), 2)
    long_way = min(COLLAR_SHARE * min(height, width), COLLAR_PIXELS) / step

    def longest_run(marker: int) -> int:
        return np.diff(np.flatnonzero(np.r_[True, (ring != marker).any(axis=0), True])).max() - 1

    return tuple(marker for marker in (0, 255) if longest_run(marker) >= long_way)
