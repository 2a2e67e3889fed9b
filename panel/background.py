"""Work that is done off the main thread, so that the interface never waits for it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future, wait
from functools import partial
from threading import Event
from typing import Any

from ..algorithms.shared.main_thread import on_main_thread
from ..core.errors import UserError
from ..core.pools import thread_pool
from ..core.progress import Progress

Job = Callable[[Progress], Iterable[Any]]


class Lane:
    """One thread, which does its jobs in turn. Nothing more is heard of a job that was cancelled.

    `refused` gets the message of a UserError, which stays in `problem` until the next cancel.
    `ended` is called after each job. Like a job's `deliver`, both are called on the main thread.
    """

    def __init__(
        self, refused: Callable[[str], object], ended: Callable[[], object] = lambda: None
    ) -> None:
        self._refused, self._ended, self.problem = refused, ended, ""
        self._cancelled, self._jobs = Event(), 0
        self._thread: Executor | None = None
        self._released: list[Executor] = []
        self._last: Future[None] | None = None
        self._inbox: deque[tuple[Event, Callable[[], None]]] = deque()

    @property
    def busy(self) -> bool:
        """Whether a job that is still wanted has yet to end."""
        return self._jobs > 0

    def add(self, job: Job, deliver: Callable[[Any], None]) -> None:
        """Do a job after the others, and deliver each result that it gives."""
        cancelled = self._cancelled

        def send(call: Callable[[], None]) -> None:
            self._inbox.append((cancelled, call))
            on_main_thread(self._deliver)

        def work() -> None:
            progress = Progress(cancelled=cancelled.is_set)
            progress.check()
            for result in job(progress):
                send(partial(deliver, result))

        self._jobs += 1
        self._thread = self._thread or thread_pool(1)
        # Not a callback of the future, which for a quick job would come before its results.
        self._last = self._thread.submit(send, partial(self._end, self._thread.submit(work)))

    def replace(self, job: Job, deliver: Callable[[Any], None]) -> None:
        """Do a job in the place of all the others."""
        self.cancel()
        self.add(job, deliver)

    def finish(self, seconds: float | None = None) -> None:
        """Wait for the jobs, or for so long at most, and deliver what they have given."""
        wait([self._last] if self._last else [], seconds)
        self._deliver()

    def cancel(self) -> None:
        """Cancel all the jobs so far."""
        self._cancelled.set()
        self._cancelled, self._jobs, self.problem = Event(), 0, ""

    def close(self, join: bool) -> None:
        """Cancel the jobs and let the thread end. A later job starts another."""
        self.cancel()
        self._released += filter(None, [self._thread])
        self._thread = None
        for thread in self._released:
            thread.shutdown(join)

    def _deliver(self) -> None:
        while self._inbox:
            cancelled, call = self._inbox.popleft()
            if not cancelled.is_set():
                call()

    def _end(self, done: Future[None]) -> None:
        self._jobs -= 1
        try:
            done.result()
        except UserError as error:
            self.problem = str(error)
            self._refused(self.problem)
        finally:
            self._ended()
