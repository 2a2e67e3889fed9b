"""Wording that the notes, refusals and reports share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import SupportsInt

LISTED = 8


def counted(count: SupportsInt, noun: str, plural: str = "") -> str:
    return f"{int(count):,} {noun if int(count) == 1 else plural or noun + 's'}"


def listed(items: Iterable[object]) -> str:
    texts = [str(item) for item in items]
    more = f" and {len(texts) - LISTED:,} more" if len(texts) > LISTED else ""
    return ", ".join(texts[:LISTED]) + more


def quoted(names: Iterable[str]) -> str:
    return listed(f"'{name}'" for name in names)


def features(ids: Iterable[int]) -> str:
    """Such as "3 features (ids 7, 9, 12)"."""
    unique = sorted({int(each) for each in ids})
    return f"{counted(len(unique), 'feature')} (id{'s' * (len(unique) != 1)} {listed(unique)})"


def skipped(layer: str, ids: Iterable[int], reason: str) -> list[str]:
    """A note, if there are any ids."""
    ids = list(ids)
    return [f"Skipped {features(ids)} of '{layer}': {reason}."] if ids else []
