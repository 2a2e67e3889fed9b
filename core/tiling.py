"""Cuts a grid into pieces of work, and runs them in order with few results in memory.

A window is what numpy works on at once. A block is the windows that one task reads through one
open file, so its size bounds GDAL's cache without any global setting.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from .arrays import Array
from .files.raster import Raster
from .grid import Window
from .progress import Progress

Task = TypeVar("Task")
Result = TypeVar("Result")

WINDOW_SIDE = 512
WINDOW_VALUES = 20_000_000
BLOCK_BYTES = 32 * 2**20
STRIP_BYTES = 80 * 2**20


@dataclass(frozen=True)
class Workers:
    """Who does the work: `count` threads, or any executor with about that many workers."""

    count: int = os.cpu_count() or 1
    executor: Executor | None = None

    def run(
        self, job: Callable[[Task], Result], tasks: Sequence[Task], progress: Progress
    ) -> Iterator[Result]:
        with ExitStack() as stack:
            executor = self.executor or stack.enter_context(ThreadPoolExecutor(self.count))
            pending: deque[Future[Result]] = deque()
            stack.callback(lambda: [future.cancel() for future in pending])
            for done in range(len(tasks)):
                ahead = tasks[done + len(pending) : done + self.count + 2]
                pending.extend(executor.submit(job, task) for task in ahead)
                while wait([pending[0]], timeout=0.1).not_done:
                    progress.check()
                progress.reach((done + 1) / len(tasks))
                yield pending.popleft().result()


@dataclass(frozen=True)
class Tiling:
    """`window` and `block` are (height, width). Windows do not depend on outputs or on workers."""

    whole: Window
    window: tuple[int, int]
    block: tuple[int, int]

    @classmethod
    def plan(
        cls, rasters: Sequence[Raster], depth: int, workers: Workers, output_bytes: int = 1
    ) -> Tiling:
        """`depth` is about how many float32 values each pixel of a window needs."""
        whole, side = rasters[0].grid.whole, WINDOW_SIDE
        while side > 64 and side**2 * depth > WINDOW_VALUES:
            side //= 2
        input_bytes = sum(raster.bytes_per_pixel for raster in rasters)
        each_a_few = whole.size // (3 * workers.count)
        if rasters[0].striped:
            height = side
            while height > 32 and height * whole.width * input_bytes > STRIP_BYTES:
                height //= 2
            width = side**2 // height
            across = -(
                -min(whole.width * height, BLOCK_BYTES // output_bytes, each_a_few) // side**2
            )
            return cls(whole, (height, width), (height, width * max(across, 1)))
        count = max(
            1, min(BLOCK_BYTES // (input_bytes + output_bytes), each_a_few, 2**21) // side**2
        )
        down = int(count**0.5)
        return cls(whole, (side, side), (side * down, side * (count // down)))

    def blocks(self) -> list[Window]:
        return self.whole.split(*self.block)

    def windows(self, block: Window) -> list[Window]:
        return block.split(*self.window)

    def gather(self, rows: Array, cols: Array) -> list[list[Array]]:
        """The indices of some pixels, block by block and window by window."""
        return [
            [members[own] for own in by_cell(rows[members], cols[members], *self.window)]
            for members in by_cell(rows, cols, *self.block)
        ]


def by_cell(rows: Array, cols: Array, height: int, width: int) -> list[Array]:
    """The indices of the pixels in each cell that has any."""
    cells = (rows // height << 32) + cols // width
    order = np.argsort(cells, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(cells[order])) + 1) if len(order) else []
