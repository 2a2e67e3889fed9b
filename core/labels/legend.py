"""Classes: their codes, names and colours, from labels as people type them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Union

from .layer import Value

Key = Union[float, str]

MOST_CLASSES = 255
LARGEST_CODE = 2**31 - 1
# A decimal comma is read as one, except before three digits, where it may group thousands.
NUMBER = re.compile(r"[+-]?(\d+(\.\d*|,\d\d?|,\d{4,})?|\.\d+)")
INVISIBLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff\u200b\ufeff\ufffe\uffff]+")


@dataclass(frozen=True)
class Legend:
    """The classes of a map, in order. Colours are "#rrggbb"."""

    codes: tuple[int, ...]
    names: tuple[str, ...]
    colours: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def subset(self, indices: Iterable[int]) -> Legend:
        """The legend of some classes, in the given order."""
        rows = list(zip(self.codes, self.names, self.colours))
        return Legend(*zip(*(rows[index] for index in indices)))


def number_in(value: Value) -> float | None:
    """The number that a value is or spells, if any."""
    text = label_text(value)
    is_number = text and (isinstance(value, float) or NUMBER.fullmatch(text))
    return float(text.replace(",", ".")) if is_number else None


def clean_name(name: str) -> str:
    """A name without invisible characters or outer spaces, in one Unicode form."""
    return unicodedata.normalize("NFC", INVISIBLE.sub(" ", name)).strip()


def label_text(value: Value) -> str:
    """A label as text, which is empty for none."""
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.15g}"
    return "" if value is None else clean_name(str(value))


def folded(text: str) -> str:
    """The text without differences of case or of Unicode form."""
    return unicodedata.normalize("NFKC", text.casefold()).casefold()


@lru_cache(maxsize=1024, typed=True)
def class_key(value: Value) -> Key | None:
    """What two spellings of one class share: a number, or folded text. None for an empty label."""
    number = number_in(value)
    # As text, 1.1 and 1.10 are different entries of a nomenclature.
    if number is not None and (isinstance(value, float) or number % 1 == 0):
        return number
    return folded(label_text(value)) or None
