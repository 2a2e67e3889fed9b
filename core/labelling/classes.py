"""The classes that a user labels with: those in a layer's style, and those in its features."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..assessment import Transitions
from ..errors import UserError
from ..labels import MOST_CLASSES, Legend, Value, class_key, clean_name, colours_for, label_text


@dataclass(frozen=True)
class LabelClass:
    """One class. `values` are its spellings in the layer, and new labels get the first."""

    values: tuple[Value, ...]
    name: str
    colour: str
    count: int = 0

    @property
    def key(self) -> Value:
        """What all its spellings share."""
        return class_key(self.values[0])


@dataclass(frozen=True)
class ClassList:
    """Classes in the order of their keys on the keyboard. A `numeric` field holds only codes."""

    classes: tuple[LabelClass, ...] = ()
    numeric: bool = False

    @classmethod
    def of(
        cls,
        values: Iterable[Value],
        names: Sequence[tuple[Value, str]],
        colours: Sequence[tuple[Value, str]],
        numeric: bool,
    ) -> ClassList:
        """The classes that a layer `names`, in that order, and then the rest of its `values`."""
        counts = Counter(values)
        spellings: dict[Value, list[Value]] = {class_key(value): [] for value, _ in names}
        listed = {value: None for value, _ in names if label_text(value)}
        for value in sorted(counts, key=_alphabetical):
            spellings.setdefault(class_key(value), []).append(value)
        spellings.pop(None, None)
        if len(spellings) > MOST_CLASSES:
            raise UserError(
                f"That field has {len(spellings):,} different values, and the limit is "
                f"{MOST_CLASSES} classes. Choose the field that holds the classes."
            )
        for value in listed:
            own = spellings[class_key(value)]
            own += [] if own else [value]
        shown = {class_key(value): clean_name(name) for value, name in reversed(names)}
        coded = all(isinstance(key, float) for key in spellings)
        # As on the map, text is the name of its class.
        titles = [
            (coded and shown.get(key)) or label_text(own[0]) for key, own in spellings.items()
        ]
        given = {class_key(value): colour for value, colour in colours}
        looks = colours_for(titles, [given.get(key) for key in spellings])
        classes = (
            LabelClass(tuple(own), title, colour, sum(counts[value] for value in own))
            for own, title, colour in zip(spellings.values(), titles, looks)
        )
        return cls(tuple(classes), numeric)

    @property
    def coded(self) -> bool:
        """Whether labels hold numbers, so that names are kept in the style alone."""
        keys = [each.key for each in self.classes]
        return self.numeric or (bool(keys) and all(isinstance(key, float) for key in keys))

    def find(self, value: Value) -> LabelClass | None:
        """The class that a value belongs to."""
        return next((each for each in self.classes if each.key == class_key(value)), None)

    def named(self, name: str) -> LabelClass | None:
        """The class with this name, in any case."""
        return next((c for c in self.classes if class_key(c.name) == class_key(name)), None)

    def with_new(self, name: str) -> ClassList:
        """The list with one more class at its end."""
        if len(self.classes) >= MOST_CLASSES:
            raise UserError(f"The limit is {MOST_CLASSES} classes. Merge some.")
        value: Value = clean_name(name)
        if self.coded:
            codes, typed = [int(float(each.key or 0)) for each in self.classes], class_key(name)
            is_free = isinstance(typed, float) and typed not in codes
            code = int(float(typed or 0)) if is_free else max([0, *codes]) + 1
            value = code if self.numeric else str(code)
        names, colours = [c.name for c in self.classes], [c.colour for c in self.classes]
        colour = colours_for([*names, name], [*colours, None])[-1]
        new = LabelClass((value,), clean_name(name), colour)
        return replace(self, classes=(*self.classes, new))

    def renamed(self, old: LabelClass, name: str) -> LabelClass:
        """A class with another name, which is also its value unless that is a code."""
        name = clean_name(name)
        return replace(old, name=name, values=old.values if self.coded else (name,))

    def swapped(self, old: LabelClass, new: LabelClass | None) -> ClassList:
        """The list with another class in the place of one, or without it."""
        classes = (new if each.key == old.key else each for each in self.classes)
        return replace(self, classes=tuple(filter(None, classes)))


def _alphabetical(value: Value) -> tuple[float, str]:
    key = class_key(value)
    return (key if isinstance(key, float) else float("inf")), f"{key} {value}"


def reference_classes(
    listed: Sequence[tuple[Value, str]],
    legend: Legend | None,
    looks: Iterable[tuple[str, str]],
    used: Iterable[Value],
    known: ClassList,
    numeric: bool,
) -> ClassList:
    """The classes to label reference points with. Those that are `known` keep their order.

    They are a map's `legend`, or else those `listed` in a drop-down, and then any others `used`.
    `looks` pairs names with the colours that the map gives them.
    """
    if legend and (transitions := Transitions.of(legend)):
        listed = [(name, name) for name in transitions.classes]
    elif legend:
        listed = list(zip(legend.codes if numeric else legend.names, legend.names))
    order = {class_key(each.name): at for at, each in enumerate(known.classes)}
    listed = sorted(listed, key=lambda pair: order.get(class_key(pair[1]), len(order)))
    looks = [*((each.name, each.colour) for each in known.classes), *looks]
    by_name = {class_key(name): colour for name, colour in looks}
    colours = [(v, by_name[class_key(name)]) for v, name in listed if class_key(name) in by_name]
    return ClassList.of(used, listed, colours, numeric)
