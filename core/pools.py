"""The pools of threads that the plugin works on."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

from osgeo import gdal

# These versions cache a reprojection with the state of the thread that used it. They crash when
# that thread has ended and a new one gets its id.
THREADS_MUST_LAST = 3_10_00_00 <= int(gdal.VersionInfo()) < 3_10_03_00

_idle: defaultdict[tuple[int, int], list[ThreadPoolExecutor]] = defaultdict(list)


def thread_pool(count: int) -> Executor:
    """A pool of so many threads, which may call GDAL."""
    return LastingPool(count) if THREADS_MUST_LAST else ThreadPoolExecutor(count)


class LastingPool(Executor):
    """A pool whose threads go to a later pool when it is shut down, and never end."""

    def __init__(self, count: int) -> None:
        self._shelf = _idle[os.getpid(), count]  # a forked process has none of these threads
        self._unfinished: set[Future[Any]] = set()
        try:
            self._threads = self._shelf.pop()
        except IndexError:
            self._threads = ThreadPoolExecutor(count)

    def submit(self, job: Callable[..., Any], /, *given: Any, **named: Any) -> Future[Any]:
        future = self._threads.submit(job, *given, **named)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        # Threads that are still busy are not passed on, or a job could wait for its own thread.
        if wait:
            futures.wait(self._unfinished.copy())
            self._shelf.append(self._threads)
            self._shelf = []  # so that a second shutdown does not lend them twice
