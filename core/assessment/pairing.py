"""Finds the column of a map's attribute table that a reference layer's labels come from."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..labels import EncodedLabels, Labels, Legend, class_key, count_matches, match_labels
from .class_map import ClassMap


@dataclass(frozen=True)
class Pairing:
    """A reference layer with a legend, and the index in it of each of the map's classes."""

    reference: EncodedLabels
    map_classes: Array


def pairings(class_map: ClassMap, labels: Labels) -> list[Pairing]:
    """The pairings that match most labels. The map's own names and codes come first."""
    legend = class_map.legend
    views = {heading: _view(legend, column) for heading, column in class_map.columns.items()}
    fits = {heading: count_matches(labels, view, False) for heading, (view, _) in views.items()}
    own = count_matches(labels, legend, True)
    best = max([own, *fits.values()])
    # On a map of one class, such as forest, the nodata value is how a reference says "not that".
    blanks = class_map.not_classes if len(legend) > 1 else ()
    found = []
    if own == best:
        found.append(Pairing(match_labels(labels, legend, True, blanks), np.arange(len(legend))))
    for heading, (view, map_classes) in views.items():
        is_numeric = any(isinstance(class_key(name), float) for name in view.names)
        # Names that were corrected in the layer beat the table's, if they fit as well.
        if fits[heading] < best or (own == best and not is_numeric) or not best:
            continue
        matched = match_labels(labels, view, False, blanks)
        if is_numeric and len(view) == len(legend):
            names = (*legend.names, *matched.legend.names[len(legend) :])
            matched = replace(matched, legend=replace(matched.legend, names=names))
        note = f"'{labels.title}' is matched by column '{heading}' of the map's attribute table."
        found.append(Pairing(replace(matched, notes=[note, *matched.notes]), map_classes))
    return found


def _view(legend: Legend, column: dict[int, str]) -> tuple[Legend, Array]:
    """The legend as a column names it, and each class's index there. Equal entries are one."""
    names = [column.get(code, "").strip() or name for code, name in zip(legend.codes, legend.names)]
    keys = [class_key(name) for name in names]
    firsts, indices = np.unique([keys.index(key) for key in keys], return_inverse=True)
    return replace(legend, names=tuple(names)).subset(firsts), indices
