"""Gives each label its class, by a legend made from the layer."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..wording import quoted, skipped
from .layer import ID_FIELDS, Labels
from .legend import (
    LARGEST_CODE,
    MOST_CLASSES,
    Key,
    Legend,
    class_key,
    clean_name,
    folded,
    label_text,
)
from .palette import colours_for

UNLABELLED = -1
MANY_FEATURES = 30
NO_AND_YES = (("false", "true"), ("no", "yes"), ("n", "y"))

Spellings = dict[Key, Counter[str]]


@dataclass(frozen=True)
class EncodedLabels:
    """A layer with a legend. `classes` has each record's index in it, or UNLABELLED.

    For a training layer, `spellings` has what its field holds for each class, as text.
    """

    labels: Labels
    legend: Legend
    classes: Array
    notes: list[str]
    spellings: tuple[str, ...] = ()


def encode_labels(labels: Labels) -> EncodedLabels:
    """A training layer with the legend that its labels make."""
    keys, spellings, notes = read_keys(labels)
    _check_class_count(labels, keys, spellings)
    words = [key for key in spellings if isinstance(key, str)]
    if words and len(words) < len(spellings):
        notes.append(
            f"Field '{labels.field}' of '{labels.title}' mixes numbers with text "
            f"({quoted(words)}), so the numbers are taken as names and get new codes."
        )
    ordered = sorted(
        spellings, key=lambda key: folded(label_text(key)) if words else code_of(key, labels)
    )
    first = 0 if tuple(ordered) in NO_AND_YES else 1
    codes = [first + at if words else code_of(key, labels) for at, key in enumerate(ordered)]
    # Text stays the name of its class, since that is all that a reference can be matched by.
    shown = {} if words and first else shown_names(labels)
    given: dict[Key | None, Counter[str]] = defaultdict(Counter)
    for key, record in zip(keys, labels.records):
        if name := label_text(record.name):
            given[key][name] += 1
    names = []
    for key in ordered:
        names.append(
            commonest(given[key]) if given[key] else shown.get(key) or commonest(spellings[key])
        )
        if len({folded(name) for name in given[key]}) > 1:
            notes.append(
                f"Class {label_text(key)} has several names ({quoted(sorted(given[key]))}). "
                f"It is one class, called '{names[-1]}'."
            )
    chosen = {class_key(value): colour for value, colour in labels.colours}
    wanted = [chosen.get(key) for key in ordered]
    # Classes that are told apart by pattern alone would make a map of one colour.
    colours = colours_for(names, wanted if len(set(wanted)) > 1 else [None] * len(names))
    classes = indices_of(keys, {key: index for index, key in enumerate(ordered)})
    legend = Legend(tuple(codes), tuple(names), colours)
    return EncodedLabels(
        labels, legend, classes, notes, tuple(commonest(spellings[key]) for key in ordered)
    )


def read_keys(labels: Labels) -> tuple[list[Key | None], Spellings, list[str]]:
    """Each record's key, how often each key is spelt in each way, and notes."""
    keys = [class_key(record.label) for record in labels.records]
    spellings: Spellings = defaultdict(Counter)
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
        f"The spellings {quoted(sorted(counts))} are one class, '{commonest(counts)}'."
        for counts in spellings.values()
        if len(counts) > 1
    ]
    return keys, spellings, notes


def shown_names(labels: Labels) -> dict[Key | None, str]:
    """The name that the layer shows for each key. A name that several share is a group's."""
    names = {
        class_key(value): clean_name(name)
        for value, name in labels.names
        if isinstance(class_key(name), str) and class_key(name) != class_key(value)
    }
    uses = Counter(names.values())
    return {key: name for key, name in names.items() if uses[name] == 1}


def commonest(spellings: Counter[str]) -> str:
    """The spelling that most features have."""
    cleaned = Counter(map(clean_name, spellings.elements()))
    return min(cleaned, key=lambda name: (-cleaned[name], name))


def indices_of(keys: Sequence[Key | None], known: dict[Key | None, int]) -> Array:
    """The index of each key, or UNLABELLED."""
    return np.array([known.get(key, UNLABELLED) for key in keys], np.int64)


def code_of(key: Key, labels: Labels) -> int:
    """The code that a number stands for. A fraction is refused."""
    if isinstance(key, str) or key % 1 != 0 or abs(key) > LARGEST_CODE:
        raise UserError(
            f"Field '{labels.field}' of '{labels.title}' holds {label_text(key)}, a fractional or "
            f"very large value. Class codes are whole numbers within ±{LARGEST_CODE:,}. Choose the "
            "field that holds the classes, or store classes such as 1.1 in a text field."
        )
    return int(key)


def check_limit(labels: Labels, classes: int) -> None:
    """Refuse too many classes."""
    if classes > MOST_CLASSES:
        raise UserError(
            f"Field '{labels.field}' of '{labels.title}' has {classes:,} different values, and "
            f"the limit is {MOST_CLASSES} classes. {labels.choose_another_field()}"
        )


def _check_class_count(labels: Labels, keys: list[Key | None], spellings: Spellings) -> None:
    where = f"Field '{labels.field}' of '{labels.title}'"
    check_limit(labels, len(spellings))
    if len(spellings) == 1:
        raise UserError(
            f"{where} has only one class, {quoted(map(commonest, spellings.values()))}. "
            "Add an 'other' class with examples of everything else in the image, or check the "
            "layer's selection and filter."
        )
    # A layer dissolved by class also has one feature for each, but those have many parts.
    many = 10 if labels.field.lower() in ID_FIELDS else MANY_FEATURES
    if many < len(spellings) == len(keys) - keys.count(None) and not labels.has_many_parts():
        raise UserError(
            f"{where} has a different value on each of its {len(spellings)} features, so it looks "
            f"like an identifier. {labels.choose_another_field()}"
        )
