"""Writes a stack, a few bands at a time, so that memory does not grow with the dates."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..files import RasterContent, RasterWriter
from ..grid import Window
from ..pools import thread_pool
from ..progress import SILENT, Progress
from ..tiling import Workers
from .dates import When
from .mosaic import Composed, compose
from .natural_colour import colour_bands, stretched_style
from .search import MADE_BY
from .stack import Stack
from .unpacking import Scratch

TILE_SIDE = 256
# The values that one thread and that all threads hold at once, over all the dates of a median.
TASK_VALUES, ALL_VALUES = 2**21, 2**24
SAMPLED_PIXELS = 20_000
UNPACKING_SHARE = 0.6


@dataclass(frozen=True)
class DateCover:
    """The pixels of one date that are clear, and that are cloud or shadow or in their buffer."""

    when: When
    clear: int
    cloudy: int
    flagged: bool

    def describe(self) -> str:
        """How cloudy it is, for the log."""
        name, seen = self.when.label or "The image", self.clear + self.cloudy
        if not seen:
            return f"{name} has no data here."
        if not self.flagged:
            return f"{name} has data in {seen:,} pixels, and no cloud mask."
        share = self.cloudy / seen
        return f"{name} is {share:.1%} cloud and shadow, with {self.clear:,} clear pixels."


@dataclass(frozen=True)
class Prepared:
    """What was learnt while a stack was written."""

    covers: list[DateCover]
    notes: list[str]


def write_stack(
    stack: Stack, path: Path, threads: int = Workers.count, progress: Progress = SILENT
) -> Prepared:
    """Write the GeoTIFF and its style.

    The scratch files go beside it, since a system's temporary folder may be in memory.
    """
    encoding, names = stack.encoding, [band.name for band in stack.bands]
    content = RasterContent(
        encoding.dtype,
        encoding.nodata,
        names,
        conversion=(encoding.scale, encoding.offset),
        tags=dict([MADE_BY]),
    )
    tally = _Tally(stack)
    # Whatever happens, the work ends before its files are deleted.
    with TemporaryDirectory(dir=path.parent) as folder, thread_pool(threads) as pool:
        workers = Workers(threads, pool)
        scratch = Scratch(stack, Path(folder))

        def job(task: tuple[int, Window]) -> Composed:
            return compose(scratch, stack.bands[task[0]], task[1])

        with RasterWriter(path, stack.grid, content, sparse=True, threads=threads) as writer:
            for batch in scratch.batches():
                part = progress.part(batch[0] / len(names), (batch[-1] + 1) / len(names))
                scratch.unpack(batch, workers, part.part(0, UNPACKING_SHARE))
                tasks = [(at, window) for at in batch for window in _windows(stack, at, threads)]
                results = workers.run(job, tasks, part.part(UNPACKING_SHARE, 1))
                for (place, window), composed in zip(tasks, results):
                    writer.write(window, composed.values[None], first=place + 1)
                    tally.add(place, window, composed)
            shown = tally.clearest()
            if len(shown) > 1:
                writer.set_colours([place + 1 for place in shown])
    style = stretched_style(stack, shown, [tally.sample(place) for place in shown])
    path.with_suffix(".qml").write_text(style, encoding="utf-8")
    return Prepared(tally.covers(), scratch.notes())


def _windows(stack: Stack, place: int, threads: int) -> list[Window]:
    """The windows in which a band has data. They are whole tiles of the GeoTIFF."""
    band, values = stack.bands[place], min(TASK_VALUES, ALL_VALUES // threads)
    tiles = max(1, values // (len(band.dates) * TILE_SIDE**2))
    down = math.isqrt(tiles)
    windows = stack.grid.whole.split(down * TILE_SIDE, tiles // down * TILE_SIDE)
    covered = {tile.window for tile in band.tiles}
    return [window for window in windows if any(window.overlap(each).size for each in covered)]


class _Tally:
    """What is learnt while the bands are written: their cloud, and samples for the stretch."""

    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self._shown = colour_bands(list(stack.products[0].layers))
        self._counts = [np.zeros((len(band.dates), 2), np.int64) for band in stack.bands]
        self._samples: dict[int, list[Array]] = defaultdict(list)

    def add(self, place: int, window: Window, composed: Composed) -> None:
        self._counts[place] += composed.counts
        if self.stack.bands[place].band in self._shown:
            wanted = SAMPLED_PIXELS * window.size / self.stack.grid.whole.size
            values = composed.values[~self.stack.encoding.is_missing(composed.values)]
            self._samples[place].append(values[:: math.ceil(window.size / wanted)].copy())

    def sample(self, place: int) -> Array:
        return np.concatenate(self._samples[place] or [np.empty(0)])

    def clearest(self) -> list[int]:
        """The places of the bands to show: those of the period with the most data."""
        bands = self.stack.bands
        if not any(counts[:, 0].any() for counts in self._counts):
            raise UserError(
                "No pixel is clear, so nothing was written. "
                f"{' '.join(cover.describe() for cover in self.covers())} Add other dates, or "
                "change the extent or the cloud buffer."
            )
        best = max(self._samples, key=lambda place: len(self.sample(place)))
        own = {band.band: at for at, band in enumerate(bands) if band.period == bands[best].period}
        return [own[name] for name in self._shown]

    def covers(self) -> list[DateCover]:
        return [
            DateCover(when, clear, cloudy, any(tile.product.clouds for tile in tiles))
            for band, counts in zip(self.stack.bands, self._counts)
            if band.band == self._shown[0]
            for (when, tiles), (clear, cloudy) in zip(band.dates.items(), counts.tolist())
        ]
