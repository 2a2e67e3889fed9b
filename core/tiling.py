"""Cuts a grid into pieces of work, and runs them in order with few results in memory.

A window is what numpy works on at once. A block is the windows that one task reads through one
open file, so its size bounds GDAL's cache without any global setting.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from .arrays import Array, position_keys
from .grid import Window
from .pools import thread_pool
from .progress import Progress

Task = TypeVar("Task")
Result = TypeVar("Result")
Reader = TypeVar("Reader")

WINDOW_SIDE = 512
WINDOW_VALUES = 20_000_000
BLOCK_BYTES = 32 * 2**20
STRIP_BYTES = 80 * 2**20
LARGEST_REUSED_BYTES = 31 * 2**20
# What all threads together may hold. A window's float takes this many bytes with its temporaries,
# and GDAL caches whole tiles.
MEMORY, WORKING_BYTES, CACHED_TILE = 700 * 2**20, 7, 256


@dataclass(frozen=True)
class Workers:
    """The threads or the cluster that work is given to.

    Args:
        count: The number of threads, or about how many workers the executor has.
        executor: Any `concurrent.futures` executor, to use in place of threads.
    """

    count: int = os.cpu_count() or 1
    executor: Executor | None = None

    def run(
        self, job: Callable[[Task], Result], tasks: Sequence[Task], progress: Progress
    ) -> Iterator[Result]:
        """The job's result for each task, in order."""
        # Once it has freed this much at once, glibc keeps a window's memory for the next window.
        np.empty(LARGEST_REUSED_BYTES, np.uint8)
        with ExitStack() as stack:
            executor = self.executor or stack.enter_context(thread_pool(self.count))
            pending: deque[Future[Result]] = deque()
            stack.callback(lambda: [future.cancel() for future in pending])
            for done in range(len(tasks)):
                ahead = tasks[done + len(pending) : done + self.count + 2]
                pending.extend(executor.submit(job, task) for task in ahead)
                while wait([pending[0]], timeout=0.1).not_done:
                    progress.check()
                progress.reach((done + 1) / len(tasks))
                yield pending.popleft().result()


class Visit(NamedTuple):
    """The visited pixels in one window: their indices among all, and their places within it."""

    window: Window
    indices: Array
    rows: Array
    cols: Array


@dataclass(frozen=True)
class Tiling:
    """A grid cut into blocks of windows, and the workers that go through them.

    `window` and `block` are (height, width). Windows do not depend on outputs or on workers.
    """

    whole: Window
    window: tuple[int, int]
    block: tuple[int, int]
    workers: Workers

    @classmethod
    def plan(
        cls,
        whole: Window,
        striped: bool,
        read: int,
        depth: int,
        written: int,
        workers: Workers,
        halo: int = 0,
    ) -> Tiling:
        """The tiling for so many bytes `read` and `written`, and `depth` floats held, a pixel.

        Each window is worked on with a `halo`. There are no more threads than MEMORY has room for.
        """
        side = WINDOW_SIDE
        while side > 64:
            # A window that is mostly halo wastes time, so only a want of memory leads to one.
            most = WINDOW_VALUES if side >= 4 * halo else MEMORY // WORKING_BYTES
            if side <= halo or (side + 2 * halo) ** 2 * depth <= most:
                break
            side //= 2
        # The more threads, the smaller each one's block.
        room = BLOCK_BYTES // max(min(workers.count, 8) // 2, 1)
        each_a_few = whole.size // (3 * workers.count)
        if striped:
            height = side
            while height > max(32, halo) and (height + 2 * halo) * whole.width * read > STRIP_BYTES:
                height //= 2
            window = (height, side**2 // height)
            across = -(-min(whole.width * height, room // written, each_a_few) // side**2)
            block = (height, window[1] * max(across, 1))
        else:
            count = max(1, min(room // (read + written), each_a_few, 2**21) // side**2)
            down = int(count**0.5)
            window, block = (side, side), (side * down, side * (count // down))
        cached = (block[0] + 2 * halo + CACHED_TILE) * (
            whole.width if striped else block[1] + 2 * halo + CACHED_TILE
        )
        working = (window[0] + 2 * halo) * (window[1] + 2 * halo) * depth * WORKING_BYTES
        each = working + cached * read + 2 * block[0] * block[1] * written
        if not workers.executor:
            workers = Workers(int(np.clip(MEMORY // each, 1, workers.count)))
        return cls(whole, window, block, workers)

    def blocks(self) -> list[list[Window]]:
        """The windows of each block."""
        return [block.split(*self.window) for block in self.whole.split(*self.block)]

    def visit(
        self,
        rows: Array,
        cols: Array,
        open_reader: Callable[[], Reader],
        visitor: Callable[[Reader, Visit], Array],
        progress: Progress,
    ) -> Array:
        """What the visitor finds at some pixels, window by window, joined as (values, pixels)."""

        def visit_block(windows: list[Array]) -> Array:
            reader, found = open_reader(), []
            for own in windows:
                progress.check()
                window = Window.around(rows[own], cols[own])
                visit = Visit(window, own, rows[own] - window.row, cols[own] - window.col)
                found.append(visitor(reader, visit))
            return np.hstack(found)

        blocks = [
            [members[own] for own in by_cell(rows[members], cols[members], *self.window)]
            for members in by_cell(rows, cols, *self.block)
        ]
        joined = np.hstack(list(self.workers.run(visit_block, blocks, progress)))
        order = np.concatenate([own for windows in blocks for own in windows])
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return joined.take(places, axis=-1)


def by_cell(rows: Array, cols: Array, height: int, width: int) -> list[Array]:
    """The indices of the pixels in each cell that has any."""
    cells = position_keys(rows // height, cols // width)
    order = np.argsort(cells, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(cells[order])) + 1) if len(order) else []
