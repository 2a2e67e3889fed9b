"""Gives each label its class: by a legend made from the layer, or by matching a map's."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..wording import listed, quoted, skipped
from .layer import Labels
from .legend import (
    LARGEST_CODE,
    MOST_CLASSES,
    Key,
    Legend,
    class_key,
    clean_name,
    folded,
    label_text,
    number_in,
)
from .palette import colours_for

UNLABELLED = -1
MANY_FEATURES = 30


@dataclass(frozen=True)
class EncodedLabels:
    """A layer with a legend. `classes` has each record's index in it, or UNLABELLED."""

    labels: Labels
    legend: Legend
    classes: Array
    notes: list[str]


def encode_labels(labels: Labels) -> EncodedLabels:
    """A training layer with the legend that its labels make."""
    keys, spellings, notes = _read(labels)
    _check_class_count(labels, keys, spellings)
    words = [str(key) for key in spellings if number_in(key) is None]
    numeric = not words
    if words and len(words) < len(spellings):
        notes.append(
            f"Field '{labels.field}' of '{labels.title}' mixes numbers with text "
            f"({quoted(words)}), so the numbers are taken as names and get new codes."
        )
    ordered = sorted(
        spellings, key=lambda key: _code(key, labels) if numeric else folded(label_text(key))
    )
    codes = [_code(key, labels) for key in ordered] if numeric else range(1, len(ordered) + 1)
    given: dict[Key | None, Counter[str]] = defaultdict(Counter)
    for key, record in zip(keys, labels.records):
        if name := label_text(record.name):
            given[key][name] += 1
    names = []
    for key in ordered:
        names.append(_commonest(given[key] or spellings[key]))
        if len({folded(name) for name in given[key]}) > 1:
            notes.append(
                f"Class {label_text(key)} has several names ({quoted(sorted(given[key]))}). "
                f"It is one class, called '{names[-1]}'."
            )
    chosen = {class_key(value): colour for value, colour in labels.colours}
    colours = colours_for(names, [chosen.get(key) for key in ordered])
    classes = _indices(keys, {key: index for index, key in enumerate(ordered)})
    return EncodedLabels(labels, Legend(tuple(codes), tuple(names), colours), classes, notes)


def match_labels(labels: Labels, legend: Legend) -> EncodedLabels:
    """A reference layer matched to a legend by code or name, which its other classes extend."""
    keys, spellings, notes = _read(labels)
    by_code: dict[Key | None, int] = {float(code): at for at, code in enumerate(legend.codes)}
    # Names come first, since a class called "2" may well have been given the code 1.
    named = [class_key(name) for name in legend.names]
    known = by_code | {key: index for index, key in enumerate(named)}
    if shared := [label_text(key) for key in spellings if named.count(key) > 1]:
        raise UserError(
            f"Several classes of the map are called {quoted(shared)}, so field "
            f"'{labels.field}' of '{labels.title}' is ambiguous. Choose a field of class codes."
        )
    if coded := sorted(by_code[key] for key in spellings if key in by_code and key not in named):
        pairs = listed(f"{legend.codes[at]} = '{legend.names[at]}'" for at in coded)
        notes.append(f"The numbers in '{labels.title}' are read as the map's codes: {pairs}.")
    extra = sorted((key for key in spellings if key not in known), key=label_text)
    if len(extra) == len(spellings):
        raise UserError(
            f"No value in field '{labels.field}' of '{labels.title}' is a class of the map. It "
            f"holds {quoted(map(label_text, extra))}, and the map has the names "
            f"{quoted(legend.names)} and the codes {listed(legend.codes)}. Choose "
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
        notes.append(
            f"'{labels.title}' has classes that the map lacks: {quoted(names[len(legend) :])}."
        )
    colours = colours_for(names, [*legend.colours, *[None] * len(extra)])
    return EncodedLabels(
        labels, Legend(tuple(codes), tuple(names), colours), _indices(keys, known), notes
    )


def _read(labels: Labels) -> tuple[list[Key | None], dict[Key, Counter[str]], list[str]]:
    keys = [class_key(record.label) for record in labels.records]
    spellings: dict[Key, Counter[str]] = defaultdict(Counter)
    for value, count in Counter(record.label for record in labels.records).items():
        if (key := class_key(value)) is not None:
            spelling = label_text(key) if isinstance(key, float) else str(value)
            spellings[key][spelling] += count
    if garbled := [key for key in spellings if "\ufffd" in str(key)]:
        raise UserError(
            f"Layer '{labels.title}' was loaded with the wrong text encoding: field "
            f"'{labels.field}' holds {quoted(map(str, garbled))}. Set the encoding in the "
            "layer's properties, or save the file as UTF-8."
        )
    if not spellings:
        raise UserError(
            f"Layer '{labels.title}' has no feature with a value in field '{labels.field}'. Fill "
            "it in, choose another field, or check the layer's selection and filter."
        )
    empty = (record.id for record, key in zip(labels.records, keys) if key is None)
    notes = skipped(labels.title, empty, f"no value in field '{labels.field}'")
    notes += [
        f"The spellings {quoted(sorted(counts))} are one class, '{_commonest(counts)}'."
        for counts in spellings.values()
        if len(counts) > 1
    ]
    return keys, spellings, notes


def _commonest(spellings: Counter[str]) -> str:
    cleaned = Counter(map(clean_name, spellings.elements()))
    return min(cleaned, key=lambda name: (-cleaned[name], name))


def _indices(keys: Sequence[Key | None], known: dict[Key | None, int]) -> Array:
    return np.array([UNLABELLED if key is None else known[key] for key in keys], np.int64)


def _code(key: Key, labels: Labels) -> int:
    if isinstance(key, str) or key % 1 != 0 or abs(key) > LARGEST_CODE:
        raise UserError(
            f"Field '{labels.field}' of '{labels.title}' holds {label_text(key)}, a fractional or "
            f"very large value. Class codes are whole numbers within ±{LARGEST_CODE:,}. Choose the "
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
            f"{where} has only one class, {quoted(map(_commonest, spellings.values()))}. "
            "Label at least two classes, or check the layer's selection and filter."
        )
    # A layer dissolved by class also has one feature for each, but those have many parts.
    many = 10 if labels.field.lower() in ("fid", "id", "objectid", "gid") else MANY_FEATURES
    if many < len(spellings) == len(keys) - keys.count(None) and not labels.has_many_parts():
        raise UserError(
            f"{where} has a different value on each of its {len(spellings)} features, so it looks "
            "like an identifier. Choose the field that holds the classes."
        )
