"""What a product flags as cloud, shadow or fill, and the buffer around cloud and shadow."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Union

import numpy as np
from osgeo import gdal, ogr

from ..arrays import Array
from ..errors import gdal_failures
from ..grid import Grid, Window
from ..labels import burn
from ..scene import QA_PIXEL, SCL, QualityCode, Raster
from .decoding import decode

# In this order, so that the maximum over a larger pixel is cloud if any part is.
CLEAR, UNSEEN, CLOUD = 0, 1, 2
# The part of each code that is fill or a defect, and so needs no buffer.
NOT_SEEN = {SCL: replace(SCL, codes=(0, 1)), QA_PIXEL: replace(QA_PIXEL, bits=0b1)}


@dataclass(frozen=True)
class QualityBands:
    """Bands of flags, such as SCL. A pixel is left out if any of them says so."""

    raster: Raster
    code: QualityCode

    @property
    def grid(self) -> Grid:
        """The grid of the flags."""
        return self.raster.grid

    def flags(self, within: Window) -> Iterator[tuple[Window, Array]]:
        """CLEAR, UNSEEN or CLOUD for each pixel, piece by piece."""
        for window, values, missing in decode(self.raster, within):
            flags = self.code.excluded(values, missing).any(axis=0) * np.uint8(CLOUD)
            if unseen := NOT_SEEN.get(self.code):
                flags[unseen.excluded(values, missing)[0]] = UNSEEN
            yield window, flags


@dataclass(frozen=True)
class CloudOutlines:
    """Clouds as polygons in WKB, as Sentinel-2 L1C had them before baseline 04.00."""

    grid: Grid
    polygons: tuple[bytes, ...]

    @classmethod
    def from_gml(cls, text: str, title: str, grid: Grid) -> CloudOutlines:
        """The polygons of a mask. GDAL's GML driver would write a schema beside the file."""
        with gdal_failures(f"The cloud mask of '{title}' is damaged.", "Download it again."):
            gdal.ParseXMLString(text)
            found = re.findall(r"<gml:Polygon\b.*?</gml:Polygon>", text, re.DOTALL)
            shapes = [ogr.CreateGeometryFromGML(each) for each in found]
        return cls(grid, tuple(bytes(shape.ExportToWkb()) for shape in shapes))

    def flags(self, within: Window) -> Iterator[tuple[Window, Array]]:
        """CLEAR or CLOUD for each pixel, piece by piece."""
        for window in within.split(2048, 2048):
            burnt = burn(self.polygons, [CLOUD] * len(self.polygons), self.grid.part(window))
            yield window, (burnt == CLOUD) * np.uint8(CLOUD)


Clouds = Union[QualityBands, CloudOutlines]


def buffered(flags: Array, reach: tuple[float, float]) -> Array:
    """The flags, with cloud grown in place by an ellipse that reaches so many (rows, columns).

    Its cost grows with the radius, where scipy's dilation grows with the square of it.
    """
    wide, half_width = flags == CLOUD, 0
    if not wide.any():
        return flags
    grown, (down, across) = np.zeros_like(wide), reach
    for shift in range(min(int(down), len(flags) - 1), -1, -1):
        while half_width < int(across * math.sqrt(1 - (shift and shift / down) ** 2)):
            wide[:, 1:] |= wide[:, :-1]
            wide[:, :-1] |= wide[:, 1:]
            half_width += 1
        grown[shift:] |= wide[: len(wide) - shift]
        grown[: len(wide) - shift] |= wide[shift:]
    flags[grown & (flags == CLEAR)] = CLOUD
    return flags
