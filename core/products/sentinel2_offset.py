"""Whether a Sentinel-2 product's counts still hold the 1,000 that ESA adds from baseline 04.00.

Catalogues that convert the files may have taken it off, and their metadata may not say so.
"""

from __future__ import annotations

import re

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..scene import Raster
from .sensors import MSI
from .sentinel2_metadata import HARMONISED_NAME, Metadata

OFFSET = -1000.0
FIRST_BASELINE, FIRST_DAY = 400, "20220125"
ESA_ORDER = ("B1", "B2", "B3", "B4", "B5", "B6", "B7", "B8", "B8A", "B9", "B10", "B11", "B12")
# With the offset in, these shares of a band would be below -0.01 and -0.05 in reflectance.
TOO_DARK = ((900, 0.03), (500, 0.002))
# The bands in which vegetation, and then water, are darkest.
DARKEST = ("red", "blue", "swir2", "nir")
SAMPLE_SIDE = 256
ESA_FILE = re.compile(r"/GRANULE/|\.jp2$")


def conversions(
    metadata: Metadata, rasters: dict[str, Raster]
) -> tuple[dict[str, tuple[float, float]], list[str]]:
    """The scale and offset that give each band's reflectance, and any notes."""
    has_offset, notes = _has_offset(metadata, rasters)
    declared = {
        MSI.bands.get(code): (metadata.offsets or {}).get(index, OFFSET)
        for index, code in enumerate(ESA_ORDER)
    }
    scale = 1 / metadata.counts_per_unit
    return {name: (scale, scale * declared[name] * has_offset) for name in rasters}, notes


def _has_offset(metadata: Metadata, rasters: dict[str, Raster]) -> tuple[bool, list[str]]:
    title, baseline = metadata.title, metadata.baseline
    made_with_it: bool | None
    if metadata.offsets is not None:
        made_with_it = bool(metadata.offsets)
    elif baseline is not None:
        made_with_it = baseline >= FIRST_BASELINE
    else:  # older dates were processed again with the offset, so an early date proves nothing
        made_with_it = metadata.day >= FIRST_DAY or None
    if made_with_it is False:
        return False, []
    if made_with_it and all(ESA_FILE.search(each.source.path) for each in rasters.values()):
        return True, []
    telling = [rasters[name] for name in DARKEST if name in rasters] or list(rasters.values())
    if any(_is_too_dark(_sample(raster)) for raster in telling):
        return False, []
    harmonised = re.fullmatch(HARMONISED_NAME, title)
    if metadata.offset_applied or (harmonised and not made_with_it):
        return False, []
    if made_with_it and not harmonised:
        return True, []
    if metadata.offset_applied is False or _declares(telling[0]):
        return True, [
            f"The offset of 1,000 is taken off '{title}', since its metadata says that it is still "
            "there and no dark ground says otherwise. Earth Search is sometimes wrong on this."
        ]
    raise UserError(
        f"'{title}' is ambiguous: nothing says whether its values hold Sentinel-2's offset of "
        "1,000, and it has no dark ground to tell by. Put its STAC item (JSON) or its "
        "MTD_MSIL2A.xml or MTD_MSIL1C.xml in its folder."
    )


def _declares(raster: Raster) -> bool:
    return raster.bands[0].offset < 0


def _is_too_dark(counts: Array) -> bool:
    return any(np.count_nonzero(counts < level) > share * len(counts) for level, share in TOO_DARK)


def _sample(raster: Raster) -> Array:
    """Counts from all over a band, without decoding all of a large one."""
    dataset = raster.source.open()
    band, whole = dataset.GetRasterBand(1), raster.grid.whole
    with raster.source.reading():
        if band.GetOverviewCount() or whole.size <= (8 * SAMPLE_SIDE) ** 2:
            height, width = (min(side, SAMPLE_SIDE) for side in whole.shape)
            parts = [band.ReadAsArray(buf_xsize=width, buf_ysize=height)]
        else:
            parts = [band.ReadAsArray(c.col, c.row, c.width, c.height) for c in whole.chips(4, 64)]
    counts = np.concatenate([part.ravel() for part in parts])
    return counts[counts > 0]
