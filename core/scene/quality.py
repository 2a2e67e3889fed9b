"""Cloud masks: which values of a mask, or of a product's quality band, leave a pixel out."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from .raster import Raster


@dataclass(frozen=True)
class QualityCode:
    """The meaning of a mask's values, for a file or a band whose name matches `pattern`.

    A pixel is excluded if it holds one of the `codes`, or has one of the `bits` set. With neither,
    any value but 0 excludes it. `nodata` is whether a pixel that has no value is excluded.
    """

    title: str
    pattern: str = ""
    codes: tuple[int, ...] = ()
    bits: int = 0
    nodata: bool = True

    def excluded(self, values: Array, missing: Array | None = None) -> Array:
        """Which of the stored values stand for cloud, cirrus, shadow or fill."""
        if missing is not None:
            return np.where(missing, self.nodata, self.excluded(np.where(missing, 0, values)))
        if self.bits:
            return values.astype(np.uint16) & self.bits != 0
        return np.isin(values, self.codes) if self.codes else values != 0

    def is_named(self, name: str) -> bool:
        """Whether a file's or a band's name says that it holds this code."""
        return bool(re.search(f"(?<![a-z])({self.pattern})(?![a-z])", name.lower()))


NON_ZERO = QualityCode("", nodata=False)
SCL = QualityCode("Sentinel-2's scene classes", "scl", codes=(0, 1, 3, 8, 9, 10))
QA_PIXEL = QualityCode("Landsat's QA_PIXEL", "qa.pixel", bits=0b11111)
# Its first band is 1 where the sky is clear.
UDM2 = QualityCode("Planet's UDM2", "udm2|^clear$", codes=(0,))


def read_as_mask(raster: Raster) -> tuple[Raster, QualityCode]:
    """The band of a raster that is its cloud mask, and the meaning of its values."""
    names = [raster.title, *map(os.path.basename, raster.files[:1])]
    for code in (SCL, QA_PIXEL, UDM2):
        named = [place for place, band in enumerate(raster.bands) if code.is_named(band.name)]
        if named or any(map(code.is_named, names)):
            band = raster.with_bands(named[:1] or [0])
            # A mask of 0 and 1 that was made from a quality band often keeps its name.
            if code is UDM2 or _holds(band, lambda values: (values > 1) & (values != 255)):
                return band, code
    band = raster.with_bands([0])
    # Where all else is 0, nodata is the only value that can stand for cloud.
    only_nodata = not _holds(band, lambda values: values != 0) and _holds(band, np.isfinite)
    return band, replace(NON_ZERO, nodata=only_nodata)


def is_excluded(shares: Array) -> Array:
    """Which pixels have any cloud, from the share of each that a mask excludes."""
    return shares > 1e-6  # less is a neighbour's sliver, left by rounding


def _holds(raster: Raster, test: Callable[[Array], Array]) -> bool:
    return any(test(values).any() for values in raster.sweep())
