"""Matches a reference layer's labels to the classes of a map."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from ..errors import UserError
from ..wording import listed, quoted, skipped
from .encoding import (
    NO_AND_YES,
    EncodedLabels,
    check_limit,
    code_of,
    commonest,
    indices_of,
    read_keys,
    shown_names,
)
from .layer import Labels
from .legend import Key, Legend, class_key, label_text
from .palette import colours_for

# What people and programs put where there is no label yet, or none can be given.
PLACEHOLDERS = frozenset(
    {-1, -9, -99, -999, -9999, -32768, "na", "n/a", "n.a.", "#n/a", "nan", "null", "-", "?"}
    | {"nodata", "no data", "no_data", "unknown", "unclassified", "unlabelled", "unlabeled"}
)


def match_labels(
    labels: Labels,
    legend: Legend,
    by_code: bool = True,
    not_classes: Collection[float] = (),
    aliases: Sequence[str] = (),
) -> EncodedLabels:
    """A reference layer matched to a legend by name or code, which its other classes extend.

    A placeholder or one of `not_classes` is no label, unless the legend has it. `aliases` has
    another name for each of the legend's classes.
    """
    keys, spellings, notes = read_keys(labels)
    known, shown = _known(labels, spellings, legend, by_code), shown_names(labels)
    for at, key in enumerate(map(class_key, aliases)):
        if isinstance(key, str) and key in spellings:
            known[key] = at
    named = [class_key(name) for name in legend.names]
    if shared := [label_text(key) for key in spellings if named.count(key) > 1]:
        raise UserError(
            f"Several classes of the map are called {quoted(shared)}, so field "
            f"'{labels.field}' of '{labels.title}' is ambiguous. Choose a field of class codes."
        )
    if coded := sorted(
        at for key, at in known.items() if key == legend.codes[at] and key not in named
    ):
        pairs = listed(f"{legend.codes[at]} = '{legend.names[at]}'" for at in coded)
        notes.append(f"The numbers in '{labels.title}' are read as the map's codes: {pairs}.")
    unknown = sorted((key for key in spellings if key not in known), key=label_text)
    if not known:
        raise UserError(
            f"No value in field '{labels.field}' of '{labels.title}' is a class of the map. It "
            f"holds {quoted(map(label_text, unknown))}, and the map has the names "
            f"{quoted(legend.names)} and the codes {listed(legend.codes)}. Choose "
            "the field that holds these."
        )
    check_limit(labels, len(spellings))
    blank = {
        key: commonest(spellings[key])
        for key in unknown
        if key in not_classes or not PLACEHOLDERS.isdisjoint([key, class_key(shown.get(key))])
    }
    unlabelled = (record.id for record, key in zip(labels.records, keys) if key in blank)
    notes += skipped(labels.title, unlabelled, f"{quoted(blank.values())} is taken as no label")
    extra = [key for key in unknown if key not in blank]
    codes, names = list(legend.codes), list(legend.names)
    numbered = [code_of(key, labels) for key in extra if isinstance(key, float)]
    for key in extra:
        known[key] = len(codes)
        is_free = isinstance(key, float) and key not in codes
        codes.append(int(key) if is_free else max(codes + numbered) + 1)
        names.append(shown.get(key) or commonest(spellings[key]))
    if extra:
        notes.append(
            f"'{labels.title}' has classes that the map lacks: {quoted(names[len(legend) :])}."
        )
    colours = colours_for(names, [*legend.colours, *[None] * len(extra)])
    extended = Legend(tuple(codes), tuple(names), colours)
    return EncodedLabels(labels, extended, indices_of(keys, known), notes)


def count_matches(labels: Labels, legend: Legend, by_code: bool) -> int:
    """The number of a layer's different labels that are classes of a legend."""
    keys = {class_key(label) for label in {record.label for record in labels.records}}
    return len(_known(labels, [key for key in keys if key is not None], legend, by_code))


def _known(
    labels: Labels, keys: Iterable[Key], legend: Legend, by_code: bool
) -> dict[Key | None, int]:
    """The index in the legend of each key that has one."""
    coded: dict[Key | None, int] = {code: at for at, code in enumerate(legend.codes) if by_code}
    if coded.keys() == {0, 1}:
        coded |= {word: coded[code] for pair in NO_AND_YES for code, word in enumerate(pair)}
    # Names come first, since a class called "2" may well have been given the code 1.
    named = {class_key(name): at for at, name in enumerate(legend.names)}
    direct = coded | named
    shown = {key: class_key(name) for key, name in shown_names(labels).items()}
    found = {key: direct.get(key, named.get(label_text(key))) for key in keys}
    by_shown = {key: named.get(shown[key]) for key in found if key in shown}
    # If the names that the layer shows contradict the map's codes, its codes are its own.
    if any(at is not None and at != found[key] for key, at in by_shown.items()):
        found |= {key: named.get(key) if at is None else at for key, at in by_shown.items()}
    return {key: at for key, at in found.items() if at is not None}
