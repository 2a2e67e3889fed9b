"""One window of one band: each date's tiles masked and joined, and the median of the dates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..grid import Window
from .clouds import CLEAR, CLOUD, UNSEEN
from .stack import StackBand, Tile
from .unpacking import Scratch


@dataclass(frozen=True)
class Composed:
    """A window's stored values. `counts` is (dates, 2): the pixels that are clear, and cloudy."""

    values: Array
    counts: Array


def compose(scratch: Scratch, band: StackBand, window: Window) -> Composed:
    """A window of a band of the stack."""
    encoding = scratch.stack.encoding
    dates = encoding.empty((len(band.dates), *window.shape))
    counts = [
        _mosaic(scratch, tiles, band.band, window, out)
        for tiles, out in zip(band.dates.values(), dates)
    ]
    return Composed(encoding.median(dates) if len(dates) > 1 else dates[0], np.array(counts))


def _mosaic(
    scratch: Scratch, tiles: list[Tile], band: str, window: Window, out: Array
) -> tuple[int, int]:
    """Fill `out` with the first clear value at each pixel. Returns the clear and cloudy pixels."""
    empty, cloudy = np.ones(window.shape, bool), np.zeros(window.shape, bool)
    for tile in tiles:
        part = window.overlap(tile.window)
        place = part.slices_in(window)
        if not part.size or not empty[place].any():
            continue
        values = scratch.values(tile.product.layers[band], part)
        usable = ~scratch.stack.encoding.is_missing(values) & empty[place]
        if tile.product.clouds:
            flags, averaged = scratch.flags(tile.product.clouds, part)
            cloudy[place] |= usable & (flags == CLOUD)
            # A large pixel is the mean of what was seen, so Landsat 7's stripes do not spread.
            usable &= flags <= (UNSEEN if averaged else CLEAR)
        np.copyto(out[place], values, where=usable)
        empty[place] &= ~usable
    return int(np.count_nonzero(~empty)), int(np.count_nonzero(cloudy & empty))
