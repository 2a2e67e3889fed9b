"""Which of a stack's bands are shown, and how they are stretched."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..files import image_style
from .product import TOP_OF_ATMOSPHERE
from .stack import Stack

PERCENTILES = (2, 98)
# The air alone is brighter, so lower values are noise in the fill.
DARKEST_HAZE = 0.005


def colour_bands(names: Sequence[str]) -> list[str]:
    """The names of the red, green and blue bands, or of one band to show in grey."""
    by_code = {re.sub(r"^(sr_)?b0*", "b", name.lower()): name for name in names}
    # Sentinel-2 and Landsat 8 start with a coastal band. Landsat 4 to 7's band 6 is not optical.
    starts_with_blue = "b1" in by_code and len(names) < 8 and not {"b6", "b8"} & by_code.keys()
    for codes in (("red", "green", "blue"), () if starts_with_blue else ("b4", "b3", "b2")):
        if codes and by_code.keys() >= set(codes):
            return [by_code[code] for code in codes]
    if len(names) < 3:
        return [names[0]]
    is_picture = list(names) == ["band1", "band2", "band3"]
    return list(names if is_picture else names[2::-1])


def stretched_style(stack: Stack, places: Sequence[int], samples: Sequence[Array]) -> str:
    """The style that shows the bands at these places, given samples of their stored values."""
    scale, offset = stack.encoding.scale, stack.encoding.offset
    values = [each.astype(float) * scale + offset for each in samples]
    if (quantity := stack.products[0].quantity) == TOP_OF_ATMOSPHERE:
        values = [each[each > DARKEST_HAZE] for each in values]
    ends = [np.percentile(each, PERCENTILES) if each.size else (0, 1) for each in values]
    lows, highs = np.array(ends, float).T
    if quantity:
        # One contrast for all keeps the hues true. Haze lifts the darkest ground, most in blue.
        lows *= quantity == TOP_OF_ATMOSPHERE
        highs = lows + (highs - lows).max()
    highs = np.where(highs > lows, highs, lows + 1)
    return image_style(list(zip((place + 1 for place in places), lows, highs)))
