"""Progress, messages and cancelling for long jobs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from .errors import UserError

Item = TypeVar("Item")


def _ignore(_: object) -> None:
    return None


@dataclass(frozen=True)
class Progress:
    """A job's link to its caller. `show` gets the share of the whole job that is done."""

    show: Callable[[float], None] = _ignore
    say: Callable[[str], None] = _ignore
    cancelled: Callable[[], bool] = bool
    start: float = 0.0
    end: float = 1.0

    def check(self) -> None:
        """Stop the job if it was cancelled."""
        if self.cancelled():
            raise UserError("Cancelled. No output was written or changed.")

    def reach(self, share: float) -> None:
        """Report that a share of this part is done."""
        self.check()
        self.show(self._overall(share))

    def part(self, start: float, end: float) -> Progress:
        """The progress of a step that spans two shares of this one."""
        return replace(self, start=self._overall(start), end=self._overall(end))

    def over(self, items: Sequence[Item]) -> Iterator[Item]:
        """The items, with a report before each."""
        for done, item in enumerate(items):
            self.reach(done / len(items))
            yield item

    def _overall(self, share: float) -> float:
        return self.start + share * (self.end - self.start)


SILENT = Progress()
