"""The order in which a user is asked about places."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import position_hash
from ..training import Suggestion

BATCH = 12
ANSWERS_TO_A_BATCH = 6
FEWEST_WAITING = 3


class Question(NamedTuple):
    """A place, and the model's class for it as its legend has it. That is empty with no model."""

    place: Suggestion
    guess: str


@dataclass
class Questions:
    """A queue that is refilled as the model learns. The first of the `waiting` is being asked."""

    waiting: list[Question] = field(default_factory=list)
    past: list[Question] = field(default_factory=list)
    _past_at_refill: int = 0

    @property
    def current(self) -> Question | None:
        """The question that is being asked."""
        return self.waiting[0] if self.waiting else None

    @property
    def asked(self) -> list[Suggestion]:
        """The places that the user has seen."""
        return [each.place for each in self.past + self.waiting[:1]]

    def wants_more(self, has_learnt: bool) -> bool:
        """Whether it is time for a new batch. `has_learnt` is whether the model has changed."""
        is_stale = len(self.past) - self._past_at_refill >= ANSWERS_TO_A_BATCH
        return len(self.waiting) <= FEWEST_WAITING or (has_learnt and is_stale)

    def refill(self, places: Sequence[Suggestion], names: Sequence[str]) -> None:
        """Put a new batch in the place of all but the current question."""
        seen = {(each.row, each.col) for each in self.asked}
        self.waiting[1:] = [
            Question(each, "" if each.guess is None else names[each.guess])
            for each in places
            if (each.row, each.col) not in seen
        ]
        self._past_at_refill = len(self.past)

    def advance(self) -> None:
        """Go on to the next question."""
        self.past.append(self.waiting.pop(0))

    def go_back(self) -> None:
        """Ask the last question again."""
        self.waiting.insert(0, self.past.pop())


def blind_order(ids: Sequence[int]) -> list[int]:
    """Reference points in an order that says nothing of their strata, and is the same each time.

    Those that are labelled by the time a user stops are then a random part of the sample.
    """
    numbers = np.array(ids, np.int64)
    return numbers[position_hash(numbers * 0, numbers).argsort()].tolist()
