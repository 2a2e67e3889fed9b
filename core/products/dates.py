"""When imagery was taken: dates in names, and the periods that dates are grouped in."""

from __future__ import annotations

import calendar
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from enum import Enum

YEAR, MONTH, DAY = r"(19[5-9]\d|20\d\d)", r"(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
# Not between underscores or after a padded month, where one digit more often counts bands or tiles,
# nor after the v of a version.
SHORT_MONTH, SHORT_DAY = r"(0?[1-9]|1[0-2])", r"(0?[1-9]|[12]\d|3[01])"
UNPADDED_DAY = re.compile(rf"{YEAR}[-.](\d[-.]\d|\d\d[-.]\d(?!\d))|(?<!\d)\d[-.]\d\d?[-.]{YEAR}")
LENGTH_UNIT = r"[ck]?m(?![a-z\d])"
MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(MONTHS.split(), 1)
    for spelling in (name, name[:3])
}
MONTH_NAME = rf"(?<![a-z])({'|'.join(MONTH_NUMBERS)})(?![a-z])"
# The most exact first. The letters say what the groups are: j is the day of the year.
FORMS = (
    (rf"{YEAR}[-_./]{MONTH}[-_./]{DAY}", "ymd"),
    (rf"{YEAR}[-.](?!0){SHORT_MONTH}[-.]{SHORT_DAY}(?!\.\d)", "ymd"),
    (rf"{YEAR}-?{MONTH}-?{DAY}(?:T?\d{{6}}|T?\d{{4}})?", "ymd"),
    (rf"{DAY}[-_. ]?{MONTH_NAME}[-_. ]?{YEAR}", "dmy"),
    (rf"{DAY}[-_.]{MONTH}[-_.]{YEAR}", "dmy"),
    (rf"{MONTH}[-_.]{DAY}[-_.]{YEAR}", "mdy"),
    (rf"(?<!v){SHORT_DAY}[-.]{SHORT_MONTH}[-.]{YEAR}", "dmy"),
    (rf"(?<!v){SHORT_MONTH}[-.]{SHORT_DAY}[-.]{YEAR}", "mdy"),
    (rf"(?:(?<![a-z])a|doy){YEAR}([0-3]\d\d)", "yj"),
    (rf"{YEAR}([0-3]\d\d)T\d{{6}}", "yj"),
    (rf"{YEAR}[-_./]?{MONTH}", "ym"),
    (rf"{YEAR}[-_./]([1-9]|1[0-2])", "ym"),
    (rf"{YEAR}[-_./ ]?{MONTH_NAME}", "ym"),
    (rf"{MONTH_NAME}[-_. ]?{YEAR}", "my"),
    (YEAR, "y"),
)
# Named by their months, which holds in both hemispheres.
SEASONS = ("DJF", "MAM", "JJA", "SON")


class Composite(Enum):
    """What becomes of several dates."""

    DATES = "keep the dates"
    MEDIAN = "one median"
    MONTHS = "a median for each month"
    SEASONS = "a median for each season"


@dataclass(frozen=True, order=True)
class When:
    """A day, a month or a year from `first` to `last`, or only a `step` in a series, or nothing."""

    first: date = date.min
    step: int = 0
    last: date = date.max
    label: str = ""

    @classmethod
    def of(cls, year: int, month: int = 0, day: int = 0) -> When:
        """A day, or with parts left out a month or a year."""
        first, end = date(year, month or 1, day or 1), month or 12
        last = date(year, end, day or calendar.monthrange(year, end)[1])
        return cls(first, 0, last, first.isoformat()[: 10 if day else 7 if month else 4])

    @classmethod
    def on(cls, text: str) -> When:
        """The day that a time stamp starts with, such as 2023-08-18T10:00 or 20230818."""
        digits = text.replace("-", "")
        return cls.of(int(digits[:4]), int(digits[4:6]), int(digits[6:8]))

    @property
    def is_dated(self) -> bool:
        """Whether it has a place in the calendar."""
        return self.first != date.min

    def period(self, composite: Composite) -> str | None:
        """The label of the period that it belongs to. None if it is too vague to say."""
        if composite in (Composite.DATES, Composite.MEDIAN):
            return self.label if composite is Composite.DATES else ""
        year, month = self.first.year, self.first.month
        if (year, month) != (self.last.year, self.last.month):
            return None
        if composite is Composite.MONTHS:
            return f"{year}-{month:02}"
        return f"{year + (month == 12)}-{SEASONS[month // 3 % 4]}"


@dataclass(frozen=True)
class DateRange:
    """The days to keep, with both ends."""

    start: date = date.min
    end: date = date.max

    def holds(self, when: When) -> bool:
        """Whether any day of that time is in the range."""
        return when.first <= self.end and when.last >= self.start


ANY_DATE = DateRange()


def split_dates(names: Sequence[str]) -> list[tuple[When, str]] | None:
    """Each name's date and what is left of the name, if all have a date in the same form.

    One form for all keeps band 10 of `scene_2000_10`, beside `scene_2000_20`, from being October.
    """
    for pattern, fields in FORMS:
        found = [_split(name, pattern, fields) for name in names]
        if all(found):
            return [each for each in found if each]
    return None


def _split(name: str, pattern: str, fields: str) -> tuple[When, str] | None:
    bounded = re.compile(rf"(?<!\d){pattern}(?!\d|{LENGTH_UNIT})", re.IGNORECASE)
    for match in bounded.finditer(name):
        numbers = (MONTH_NUMBERS.get(text.lower()) or int(text) for text in match.groups())
        parts = dict(zip(fields, numbers))
        with suppress(ValueError):  # such as 30 February
            when = When.of(parts["y"], parts.get("m", 0), parts.get("d", 0))
            if "j" in parts:
                when = When.on((when.first + timedelta(parts["j"] - 1)).isoformat())
            return when, bounded.sub("_", name)
    return None
