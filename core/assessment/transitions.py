"""The classes of a change map, whose names say what a place was and what it became."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..labels import PLACEHOLDERS, Labels, Legend, Value, class_key, label_text, shown_names
from ..wording import feature_ids, quoted

ARROW, UNCHANGED = " → ", " (unchanged)"
# For the smallest transitions, where there are more than a map can have classes.
OTHER_CHANGE, OTHER_UNCHANGED = "Other change", "Other unchanged land"
DATE_FIELDS = ("before", "after")

# How many have a stratum each, and from what share of their kind. A class of unchanged land that
# shared a few points with others would get a far worse area than its pixel count.
OWN_CHANGES, OWN_UNCHANGED = (5, 0.05), (12, 0.0)


def transition_name(before: str, after: str) -> str:
    """The name of a change map's class."""
    before, after = (name.replace("→", "->") for name in (before, after))
    return before + UNCHANGED if before == after else before + ARROW + after


@dataclass(frozen=True)
class Transitions:
    """The class before and after for each class of a change map, or None for the two others."""

    pairs: list[tuple[str, str] | None]
    is_change: Array

    @classmethod
    def of(cls, legend: Legend) -> Transitions | None:
        """The transitions that a legend names, or None if it is not a change map's."""
        pairs = list(map(_pair, legend.names))
        others = {name for name, pair in zip(legend.names, pairs) if not pair}
        if not any(pairs) or others - {OTHER_CHANGE, OTHER_UNCHANGED}:
            return None
        changed = [
            pair[0] != pair[1] if pair else name == OTHER_CHANGE
            for name, pair in zip(legend.names, pairs)
        ]
        return cls(pairs, np.array(changed))

    @property
    def classes(self) -> list[str]:
        """The land-cover classes of either date."""
        return sorted({name for pair in self.pairs for name in pair or ()}, key=str.casefold)

    def involving(self, name: str, date: int) -> Array:
        """Which transitions are a class's loss, for date 0, or its gain, for date 1."""
        return self.is_change & [bool(pair and pair[date] == name) for pair in self.pairs]

    def strata(self, hectares: Array) -> Array:
        """The class that heads each class's stratum. The main transitions have their own. The
        other changes share one, and so does the rest of the unchanged land.
        """
        heads = np.arange(len(hectares))
        for kind, (most, share) in (
            (self.is_change, OWN_CHANGES),
            (~self.is_change, OWN_UNCHANGED),
        ):
            members = np.flatnonzero(kind)[np.argsort(-hectares[kind], kind="stable")]
            large = hectares[members[:most]] >= share * hectares[kind].sum()
            rest = members[np.count_nonzero(large) :]
            heads[rest] = rest[:1]
        return heads

    def labelled(self, labels: Labels) -> Labels:
        """A layer labelled by transition, from one whose `label` is the class before, and whose
        `name` is the class after. A record that lacks either has no label.
        """
        known = {class_key(name): name for name in self.classes}
        shown = shown_names(labels)

        def name_of(value: Value) -> str:
            key = class_key(value := shown.get(class_key(value), value))
            if key is None or (key in PLACEHOLDERS and key not in known):
                return ""
            if isinstance(key, float) and not any(isinstance(each, float) for each in known):
                raise UserError(
                    f"'{labels.title}' gives the class {label_text(value)} by a code, but the two "
                    f"dates' maps need not share their codes. Use the names {quoted(self.classes)}."
                )
            return known.setdefault(key, label_text(value))

        pairs = [(name_of(record.label), name_of(record.name)) for record in labels.records]
        halves = [r.id for r, pair in zip(labels.records, pairs) if any(pair) and not all(pair)]
        if halves and not any(before == after != "" for before, after in pairs):
            raise UserError(
                f"In '{labels.title}', {feature_ids(halves)} have a class for one date only, and "
                "none is unchanged. Give each point both classes, also where they are the same."
            )
        records = []
        for record, pair in zip(labels.records, pairs):
            label = transition_name(*pair) if all(pair) else None
            if label and None in self.pairs and pair not in self.pairs:
                label = OTHER_UNCHANGED if pair[0] == pair[1] else OTHER_CHANGE
            records.append(record._replace(label=label, name=None))
        return replace(labels, records=records, colours=(), names=())


def _pair(name: str) -> tuple[str, str] | None:
    before, arrow, after = name.partition(ARROW)
    if arrow:
        return before, after
    return (name.removesuffix(UNCHANGED),) * 2 if name.endswith(UNCHANGED) else None
