"""Wording that the notes, refusals and reports share."""

import os
import re
from collections.abc import Iterable
from typing import SupportsInt

from .errors import shows_secret_of, without_secrets

LISTED = 8


def counted(count: SupportsInt, noun: str, plural: str = "") -> str:
    """A count with its noun, such as "1,200 pixels"."""
    return f"{int(count):,} {noun if int(count) == 1 else plural or noun + 's'}"


def roughly(number: float, digits: int) -> str:
    """A number to so many significant digits, such as "12,000" for two."""
    return f"{float(f'{number:.{digits}g}'):,g}"


def listed(items: Iterable[object]) -> str:
    """The first few items, and how many more there are."""
    texts = [str(item) for item in items]
    more = f" and {len(texts) - LISTED:,} more" if len(texts) > LISTED else ""
    return ", ".join(texts[:LISTED]) + more


def quoted(names: Iterable[str]) -> str:
    """The first few names, in quotes."""
    return listed(f"'{name}'" for name in names)


def title_of(address: str, name: str = "") -> str:
    """What to call a layer: its name, unless that gives away a secret, or else its file's name."""
    if name and not shows_secret_of(address, name):
        return without_secrets(name)
    public = without_secrets(address)
    return os.path.basename(public if public == address else re.split(r"[?|]", public)[0])


def feature_ids(ids: Iterable[int]) -> str:
    """A count of features with their ids, such as "3 features (ids 7, 9, 12)"."""
    unique = sorted({int(each) for each in ids})
    return f"{counted(len(unique), 'feature')} (id{'s' * (len(unique) != 1)} {listed(unique)})"


def skipped(layer: str, ids: Iterable[int], reason: str) -> list[str]:
    """A note that some features were skipped, if there are any."""
    ids = list(ids)
    return [f"Skipped {feature_ids(ids)} of '{layer}': {reason}."] if ids else []
