"""How a set of reference points was drawn, and so what each point stands for."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..labels import LabelRecord, Labels, Legend, number_in
from ..wording import counted, feature_ids, quoted

OWN_STRATA = "The points are a stratified sample of this map's classes."
OTHER_STRATA = "The points were drawn for another map, so their own strata and weights are used."
ASSUMED_STRATA = (
    "The points have no 'stratum' and 'weight' fields, so they are assumed to be random within "
    "each class of this map. If they were picked by eye, the intervals do not hold."
)
AREA_TOLERANCE = 0.02


@dataclass(frozen=True)
class SampleDesign:
    """Each point's stratum and weight, and the `hectares` of the map that they all stand for."""

    strata: Array
    weights: Array
    hectares: float
    basis: str
    notes: list[str]

    @classmethod
    def of(
        cls,
        points: list[LabelRecord],
        labels: Labels,
        mapped: Array,
        legend: Legend,
        areas: Array,
        pixel_hectares: float,
    ) -> SampleDesign:
        """The design of some points. `mapped` is the map's class at each, and `areas` the hectares
        of its classes.
        """
        weights, basis, notes = np.ones(len(points)), ASSUMED_STRATA, []
        covered = float(areas.sum())
        if any(p.stratum is not None for p in points) and any(p.weight is not None for p in points):
            strata, weights = _declared(points, labels)
            covered = _area_covered(weights, mapped >= 0, covered, pixel_hectares)
            own = all(
                k >= 0 and number_in(p.stratum) == legend.codes[k] for p, k in zip(points, mapped)
            )
            if own and (covered == areas.sum() or _only_points_are_missing(points, areas[mapped])):
                basis, covered = OWN_STRATA, float(areas.sum())
            else:
                basis = OTHER_STRATA
        if basis != OTHER_STRATA:
            strata = np.where(mapped < 0, len(legend), mapped)
            weights = weights / np.bincount(strata, weights)[strata] * np.append(areas, 0)[strata]
            if len(unsampled := np.setdiff1d(np.flatnonzero(areas), mapped)):
                covered -= areas[unsampled].sum()
                notes.append(
                    f"No point lies on {quoted(legend.names[at] for at in unsampled)} in the map, "
                    f"so the estimates leave out those {areas[unsampled].sum():,.1f} ha."
                )
        elif covered < areas.sum():
            notes.append(
                f"The points' weights add up to only {covered:,.1f} of the map's "
                f"{areas.sum():,.1f} ha, so the estimates describe only that part. Draw points for "
                "the whole map, and keep the unlabelled ones in the layer."
            )
        if lone := np.count_nonzero(np.bincount(strata[mapped >= 0]) == 1):
            notes.append(
                "The intervals are too narrow: there is only one point in "
                f"{counted(lone, 'stratum', 'strata')}. Add points there."
            )
        return cls(strata, weights, covered, basis, notes)


def _declared(points: list[LabelRecord], labels: Labels) -> tuple[Array, Array]:
    """Points that were left unlabelled pass their weight to the rest of their stratum."""
    if lacking := [point.id for point in points if not _weight(point)]:
        raise UserError(
            f"In '{labels.title}', {feature_ids(lacking)} lack a stratum or a positive weight, so "
            "they are not part of the random sample. Remove them."
        )
    drawn: Counter[object] = Counter()
    labelled: Counter[object] = Counter()
    for record in labels.records:
        drawn.update({record.stratum: _weight(record)})
        if str("" if record.label is None else record.label).strip():
            labelled.update({record.stratum: _weight(record)})
    if unlabelled := [str(key) for key, total in drawn.items() if total and key not in labelled]:
        raise UserError(
            f"No point of stratum {quoted(unlabelled)} in '{labels.title}' is labelled, so part "
            "of the map would go unmeasured. Label some."
        )
    strata = np.unique([str(point.stratum) for point in points], return_inverse=True)[1]
    return strata, np.array([_weight(p) * drawn[p.stratum] / labelled[p.stratum] for p in points])


def _area_covered(weights: Array, on_map: Array, hectares: float, pixel_hectares: float) -> float:
    """All the map's hectares, unless the weights, read as hectares, clearly fall short."""
    total = weights[on_map].sum()
    slack = AREA_TOLERANCE * total + 3 * np.sqrt((weights[~on_map] ** 2).sum())
    # Other tools give weights in pixels, square kilometres or shares.
    in_other_units = np.array([hectares / pixel_hectares, hectares / 100, 1])
    if total + slack >= hectares or (np.abs(in_other_units - total) <= slack).any():
        return hectares
    return float(total)


def _only_points_are_missing(points: list[LabelRecord], stratum_areas: Array) -> bool:
    """Whether each weight divides its class's area on this map, as it did when it was drawn."""
    drawn = stratum_areas / [_weight(point) for point in points]
    return bool(np.abs(drawn - drawn.round()).max() < 1e-6)


def _weight(record: LabelRecord) -> float:
    weight = number_in(record.weight) or 0.0
    return weight if record.stratum is not None and 0 < weight < np.inf else 0.0
