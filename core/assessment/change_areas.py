"""The true change, and each class's gain and loss, from a sample of a change map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .estimates import WeightedPoints
from .transitions import Transitions


@dataclass(frozen=True)
class ChangeAreas:
    """Hectares of change, each an axis of four as in Estimates.

    `is_change` marks the map's classes that are change. `balance` has the gain, the loss and the
    net of each land-cover class. It is empty if the map pools its smallest transitions.
    """

    is_change: Array
    total: Array
    balance: dict[str, tuple[Array, Array, Array]]

    @classmethod
    def of(cls, transitions: Transitions, points: WeightedPoints) -> ChangeAreas:
        """The change that points show."""
        balance = {}
        for name in transitions.classes if all(transitions.pairs) else ():
            loss, gain = (points.area_of(transitions.involving(name, date)) for date in (0, 1))
            balance[name] = (gain, loss, _difference(gain, loss))
        return cls(transitions.is_change, points.area_of(transitions.is_change), balance)


def _difference(gain: Array, loss: Array) -> Array:
    """The intervals' arms add in squares, each with the arm that pulls the same way."""
    net = gain[0] - loss[0]
    down, up = np.hypot(gain[2:] - gain[0], loss[:1:-1] - loss[0])
    return np.array([net, np.hypot(gain[1], loss[1]), net - down, net + up])
