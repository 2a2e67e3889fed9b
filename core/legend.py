"""Classes: their codes, names and colours, from labels as people type them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Union

import numpy as np

from . import notes
from .arrays import Array
from .errors import UserError
from .labels import Labels, Value
from .palette import colours_for

Key = Union[float, str]

MOST_CLASSES = 255
LARGEST_CODE = 2**31 - 1
UNLABELLED = -1
MANY_FEATURES = 30
# A decimal comma is read as one, except before three digits, where it may group thousands.
NUMBER = re.compile(r"[+-]?(\d+(\.\d*|,\d\d?|,\d{4,})?|\.\d+)")
INVISIBLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff\u200b\ufeff\ufffe\uffff]+")


@dataclass(frozen=True)
class Legend:
    codes: tuple[int, ...]
    names: tuple[str, ...]
    colours: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def subset(self, indices: Iterable[int]) -> Legend:
        rows = list(zip(self.codes, self.names, self.colours))
        return Legend(*zip(*(rows[index] for index in indices)))


@dataclass(frozen=True)
class Classified:
    """Each feature's index in the legend, or UNLABELLED."""

    legend: Legend
    classes: Array
    notes: list[str]


def classify_labels(labels: Labels) -> Classified:
    """The legend of a training layer."""
    keys, spellings, said = _read(labels)
    _check_class_count(labels, keys, spellings)
    words = [str(key) for key in spellings if number_in(key) is None]
    numeric = not words
    if words and len(words) < len(spellings):
        said.append(
            f"Field '{labels.field}' of '{labels.title}' mixes numbers with text "
            f"({notes.quoted(words)}), so the numbers are taken as names and get new codes."
        )
    ordered = sorted(
        spellings, key=lambda key: _code(key, labels) if numeric else _fold(_text(key))
    )
    codes = [_code(key, labels) for key in ordered] if numeric else range(1, len(ordered) + 1)
    given: dict[Key | None, Counter[str]] = defaultdict(Counter)
    for key, feature in zip(keys, labels.features):
        if name := _text(feature.name):
            given[key][name] += 1
    names = []
    for key in ordered:
        names.append(_commonest(given[key] or spellings[key]))
        if len({_fold(name) for name in given[key]}) > 1:
            said.append(
                f"Class {_text(key)} has several names ({notes.quoted(sorted(given[key]))}). "
                f"It is one class, called '{names[-1]}'."
            )
    chosen = {_key(value): colour for value, colour in labels.colours}
    colours = colours_for(names, [chosen.get(key) for key in ordered])
    classes = _indices(keys, {key: index for index, key in enumerate(ordered)})
    return Classified(Legend(tuple(codes), tuple(names), colours), classes, said)


def match_labels(labels: Labels, legend: Legend) -> Classified:
    """Match a reference layer to a legend by code or name, and extend the legend by the rest."""
    keys, spellings, said = _read(labels)
    by_code: dict[Key | None, int] = {float(code): at for at, code in enumerate(legend.codes)}
    # Names come first, since a class called "2" may well have been given the code 1.
    named = [_key(name) for name in legend.names]
    known = by_code | {key: index for index, key in enumerate(named)}
    if shared := [_text(key) for key in spellings if named.count(key) > 1]:
        raise UserError(
            f"Several classes of the map are called {notes.quoted(shared)}, so field "
            f"'{labels.field}' of '{labels.title}' is ambiguous. Choose a field of class codes."
        )
    if coded := sorted(by_code[key] for key in spellings if key in by_code and key not in named):
        pairs = notes.listed(f"{legend.codes[at]} = '{legend.names[at]}'" for at in coded)
        said.append(f"The numbers in '{labels.title}' are read as the map's codes: {pairs}.")
    extra = sorted((key for key in spellings if key not in known), key=_text)
    if len(extra) == len(spellings):
        raise UserError(
            f"No value in field '{labels.field}' of '{labels.title}' is a class of the map. It "
            f"holds {notes.quoted(map(_text, extra))}, and the map has the names "
            f"{notes.quoted(legend.names)} and the codes {notes.listed(legend.codes)}. Choose "
            "the field that holds these."
        )
    _check_limit(labels, len(spellings))
    codes, names = list(legend.codes), list(legend.names)
    numbered = [_code(key, labels) for key in extra if isinstance(key, float)]
    for key in extra:
        known[key] = len(codes)
        codes.append(int(key) if isinstance(key, float) else max(codes + numbered) + 1)
        names.append(_commonest(spellings[key]))
    if extra:
        said.append(
            f"'{labels.title}' has classes that the map lacks: "
            f"{notes.quoted(names[len(legend) :])}."
        )
    colours = colours_for(names, [*legend.colours, *[None] * len(extra)])
    return Classified(Legend(tuple(codes), tuple(names), colours), _indices(keys, known), said)


def number_in(value: Value) -> float | None:
    text = _text(value)
    is_number = text and (isinstance(value, float) or NUMBER.fullmatch(text))
    return float(text.replace(",", ".")) if is_number else None


def clean_name(name: str) -> str:
    return unicodedata.normalize("NFC", INVISIBLE.sub(" ", name)).strip()


def _text(value: Value) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.15g}"
    return "" if value is None else clean_name(str(value))


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text.casefold()).casefold()


@lru_cache(maxsize=1024, typed=True)
def _key(value: Value) -> Key | None:
    """What two spellings of one class share: a number, or folded text. None for an empty label."""
    number = number_in(value)
    # As text, 1.1 and 1.10 are different entries of a nomenclature.
    if number is not None and (isinstance(value, float) or number % 1 == 0):
        return number
    return _fold(_text(value)) or None


def _read(labels: Labels) -> tuple[list[Key | None], dict[Key, Counter[str]], list[str]]:
    keys = [_key(feature.label) for feature in labels.features]
    spellings: dict[Key, Counter[str]] = defaultdict(Counter)
    for value, count in Counter(feature.label for feature in labels.features).items():
        if (key := _key(value)) is not None:
            spelling = _text(key) if isinstance(key, float) else str(value)
            spellings[key][spelling] += count
    if garbled := [key for key in spellings if "\ufffd" in str(key)]:
        raise UserError(
            f"Layer '{labels.title}' was loaded with the wrong text encoding: field "
            f"'{labels.field}' holds {notes.quoted(map(str, garbled))}. Set the encoding in the "
            "layer's properties, or save the file as UTF-8."
        )
    if not spellings:
        raise UserError(
            f"Layer '{labels.title}' has no feature with a value in field '{labels.field}'. Fill "
            "it in, choose another field, or check the layer's selection and filter."
        )
    empty = (feature.id for feature, key in zip(labels.features, keys) if key is None)
    said = notes.skipped(labels.title, empty, f"no value in field '{labels.field}'")
    said += [
        f"The spellings {notes.quoted(sorted(counts))} are one class, '{_commonest(counts)}'."
        for counts in spellings.values()
        if len(counts) > 1
    ]
    return keys, spellings, said


def _commonest(spellings: Counter[str]) -> str:
    cleaned = Counter(map(clean_name, spellings.elements()))
    return min(cleaned, key=lambda name: (-cleaned[name], name))


def _indices(keys: Sequence[Key | None], known: dict[Key | None, int]) -> Array:
    return np.array([UNLABELLED if key is None else known[key] for key in keys], np.int64)


def _code(key: Key, labels: Labels) -> int:
    if isinstance(key, str) or key % 1 != 0 or abs(key) > LARGEST_CODE:
        raise UserError(
            f"Field '{labels.field}' of '{labels.title}' holds {_text(key)}, a fractional or very "
            f"large value. Class codes are whole numbers within ±{LARGEST_CODE:,}. Choose the "
            "field that holds the classes."
        )
    return int(key)


def _check_limit(labels: Labels, classes: int) -> None:
    if classes > MOST_CLASSES:
        raise UserError(
            f"Field '{labels.field}' of '{labels.title}' has {classes:,} different values, and "
            f"the limit is {MOST_CLASSES} classes. Choose the field that holds the classes."
        )


def _check_class_count(
    labels: Labels, keys: list[Key | None], spellings: dict[Key, Counter[str]]
) -> None:
    where = f"Field '{labels.field}' of '{labels.title}'"
    _check_limit(labels, len(spellings))
    if len(spellings) == 1:
        raise UserError(
            f"{where} has only one class, {notes.quoted(map(_commonest, spellings.values()))}. "
            "Label at least two classes, or check the layer's selection and filter."
        )
    # A layer dissolved by class also has one feature for each, but those have many parts.
    many = 10 if labels.field.lower() in ("fid", "id", "objectid", "gid") else MANY_FEATURES
    if many < len(spellings) == len(keys) - keys.count(None) and not labels.has_many_parts():
        raise UserError(
            f"{where} has a different value on each of its {len(spellings)} features, so it looks "
            "like an identifier. Choose the field that holds the classes."
        )
