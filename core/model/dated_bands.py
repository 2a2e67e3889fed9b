"""Matches the bands of a stack of dates to those of another year's, by their names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..arrays import Array

# As `prepare_imagery` names them: "red 2019-12-01", "red 2019-12", or a year and a season.
DATED = re.compile(
    r"(.*?)[ _]*(?<![^\W_])((?:19|20)\d\d)(?:-(0[1-9]|1[0-2])(?:-([0-3]\d))?|[ -]+(\D+))"
)
NEAR_DAYS = 16
NO_MATCH = 1e6


class DatedBand(NamedTuple):
    """A band's name taken apart. `kind` has the season in it. `day` is of the year, or 0."""

    kind: str
    year: int
    month: int
    day: float

    @classmethod
    def of(cls, name: str) -> DatedBand | None:
        """The parts of a name, if it is a band and a date."""
        if not (found := DATED.fullmatch(name.casefold())):
            return None
        band, year, month, day, season = found.groups("")
        within = (int(month) - 1) * 30.44 + int(day or 15) if month else 0
        return cls(f"{band} {season}", int(year), int(month or 0), within)


def match_dates(expected: Sequence[str], given: Sequence[str]) -> list[int | None] | None:
    """The place of each expected band among those given: the same band at that time of the year.

    It is None for a band with no match. The result is None unless all the names are dated.
    """
    wanted, offered = (
        [band for band in map(DatedBand.of, names) if band] for names in (expected, given)
    )
    if (len(wanted), len(offered)) != (len(expected), len(given)):
        return None

    def columns(bands: list[DatedBand]) -> tuple[Array, ...]:
        kinds, years, months, days = map(np.array, zip(*bands))
        return kinds, months, days, (since := 365.25 * years + days) - since.min()

    (kind, month, day, since), other = (each[:, None] for each in columns(wanted)), columns(offered)
    apart = np.abs((day - other[2] + 182.6) % 365.25 - 182.6)
    fits = (kind == other[0]) & ((month == other[1]) | (apart <= NEAR_DAYS))
    # The time since the first date keeps the years of a long series in order.
    costs = np.where(fits, apart + np.abs(since - other[3]) / 10, NO_MATCH)
    pairs = {row: col for row, col in zip(*linear_sum_assignment(costs)) if fits[row, col]}
    return [int(pairs[row]) if row in pairs else None for row in range(len(wanted))]
