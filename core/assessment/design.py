"""How a set of reference points was drawn, and so what each point stands for."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..labels import LabelRecord, Value, class_key, label_text, number_in
from ..wording import counted, feature_ids, quoted
from .class_map import ClassMap
from .coverage import Gap, find_gap
from .points import Points
from .reference_sample import stratified

OWN_STRATA = "The points are a stratified sample of this map's classes."
OTHER_STRATA = "The points were drawn for another map, so their own strata and weights are used."
ASSUMED_STRATA = (
    "The points have no 'stratum' and 'weight' fields, so they are assumed to be random within "
    "each class of this map. If they were picked by eye, the figures do not hold for the map."
)
# A stratum of no more points than this can lose them all by chance, if it is so small a share.
FEW_POINTS, MOST_LEFT_OUT = 10, 0.02
# The intervals allow for this many unseen points, so weights may fall short by as much.
UNSEEN_POINTS = 2
UNIT_TOLERANCE = 0.02
# With more than this share unlabelled, points with no design are an unfinished sample.
UNFINISHED = 0.1


@dataclass(frozen=True)
class SampleDesign:
    """Each point's stratum and weight, and in `basis` how they are known.

    `unmeasured` is the hectares of the small strata that have no labelled point. `unseen` is the
    share of the map that points with no design, such as those of a field trip, leave out.
    """

    strata: Array
    weights: Array
    unmeasured: float
    unseen: float
    basis: str
    notes: list[str]

    @property
    def is_random(self) -> bool:
        """Whether the points are known to be a probability sample."""
        return self.basis != ASSUMED_STRATA

    @classmethod
    def of(cls, points: Points, mapped: Array, class_map: ClassMap) -> SampleDesign:
        """The design of points that lie on the map's classes `mapped`. A sample that leaves out
        part of the map is refused.
        """
        records = points.records
        is_declared = any(p.stratum is not None for p in records) and any(
            p.weight is not None for p in records
        )
        if is_declared:
            codes, class_map = np.array(class_map.legend.codes), stratified(class_map)
            mapped = np.where(mapped < 0, mapped, class_map.classes_of(codes)[mapped.clip(0)])
        areas, on_map, notes = class_map.hectares, mapped >= 0, []
        basis, weights, gap, unmeasured = ASSUMED_STRATA, np.ones(len(mapped)), None, 0.0
        unsampled = np.setdiff1d(np.flatnonzero(areas), mapped)
        if is_declared:
            drawn = _Drawn.of(points, class_map)
            strata, weights, unmeasured = drawn.strata, drawn.weights, drawn.unlabelled
            basis = OWN_STRATA if drawn.is_own(mapped, class_map) else OTHER_STRATA
            gap = drawn.lost_stratum(basis == OWN_STRATA, unsampled, class_map)
            if basis == OTHER_STRATA and drawn.has_lost_points:
                strata = np.zeros_like(strata)
                notes.append(
                    f"The weights in '{points.title}' add up to less than the map, so points are "
                    "taken to have been deleted at random. That widens the intervals."
                )
        placed = (points.rows[on_map], points.cols[on_map], mapped[on_map])
        gap = (
            find_gap(class_map, *placed, weights[on_map] if basis == OTHER_STRATA else None) or gap
        )
        if gap:
            lack = f"{gap.share:.1%} of map '{class_map.raster.title}' has too few labelled points"
            is_unfinished = len(points.labelled) < (1 - UNFINISHED) * len(points.drawn)
            if basis != ASSUMED_STRATA or is_unfinished:
                raise UserError(
                    f"The points of '{points.title}' do not cover the map: {lack}, in {gap.where}. "
                    "Label the points there, restore any that were deleted or filtered out, or "
                    "draw new ones with 'Create reference points'. To assess only a part, clip "
                    "the map to it."
                )
            notes.append(
                f"The points are not a random sample: {lack}, in {gap.where}. The intervals allow "
                "for anything there."
            )
        if basis != OTHER_STRATA:
            strata = np.where(on_map, mapped, len(areas))
            weights = weights / np.bincount(strata, weights)[strata] * np.append(areas, 0)[strata]
            unmeasured = float(areas[unsampled].sum())
        if unmeasured:
            names = quoted(class_map.legend.names[at] for at in unsampled)
            if basis == OTHER_STRATA:
                names = f"stratum {quoted(drawn.bare)}"
            notes.append(
                f"No point lies on {names} in the "
                f"map, so the estimates leave out those {unmeasured:,.2f} ha, and each area's "
                "interval reaches that much higher."
            )
        if len(lone := np.flatnonzero(on_map & (np.bincount(strata, on_map)[strata] == 1))):
            names = quoted(
                label_text(records[at].stratum)
                if basis == OTHER_STRATA
                else class_map.legend.names[mapped[at]]
                for at in lone
            )
            notes.append(
                "The intervals may be too narrow: there is only one point in "
                f"{counted(len(lone), 'stratum', 'strata')}, {names}: "
                f"{feature_ids(records[at].id for at in lone)}. Add points there."
            )
        return cls(strata, weights, unmeasured, gap.share if gap else 0, basis, notes)


@dataclass(frozen=True)
class _Drawn:
    """The design that a layer's `stratum` and `weight` fields declare.

    Unlabelled points pass their weight to the rest of their stratum, or else it is `unlabelled`,
    and the stratum is `bare`. `by_stratum` has the weights of all points as drawn, and `missing`
    is the map's hectares that these leave unaccounted for.
    """

    records: list[LabelRecord]
    strata: Array
    weights: Array
    by_stratum: list[Array]
    unlabelled: float
    bare: list[str]
    missing: float

    @classmethod
    def of(cls, points: Points, class_map: ClassMap) -> _Drawn:
        if lacking := [point.id for point in points.records if not _weight(point)]:
            raise UserError(
                f"In '{points.title}', {feature_ids(lacking)} lack a stratum or a positive weight, "
                "so they are not part of the random sample. Remove them."
            )
        drawn: dict[Value, list[float]] = {}
        for record in points.drawn:
            if weight := _weight(record):
                drawn.setdefault(class_key(record.stratum), []).append(weight)
        labelled: Counter[Value] = Counter()
        for record in points.labelled:
            labelled.update({class_key(record.stratum): _weight(record)})
        totals = {key: sum(own) for key, own in drawn.items()}
        total, hectares = sum(totals.values()), class_map.hectares.sum()
        bare = [key for key in drawn if not labelled[key]]
        unlabelled = sum(totals[key] for key in bare) / total
        if sum(len(drawn[key]) > FEW_POINTS for key in bare) or unlabelled > MOST_LEFT_OUT:
            raise UserError(
                f"No point of stratum {quoted(map(label_text, bare))} in '{points.title}' is "
                "labelled, so part of the map would go unmeasured. Label some."
            )
        keys = [class_key(point.stratum) for point in points.records]
        strata = np.unique([str(key) for key in keys], return_inverse=True)[1]
        weights = [_weight(p) * totals[k] / labelled[k] for p, k in zip(points.records, keys)]
        by_stratum = [np.array(own) for own in drawn.values()]
        # Other tools give weights in pixels, square kilometres or shares.
        units = np.array([class_map.pixels.sum(), hectares / 100, 1])
        # In degrees, a weight depends on its pixel, so their sum is itself an estimate.
        noise = 5 * np.sqrt(sum(own.var() * len(own) for own in by_stratum))
        in_other_units = np.isclose(total, units, UNIT_TOLERANCE).any()
        missing = 0 if in_other_units else max(hectares * (1 - 1e-6) - total - noise, 0)
        table = (strata, np.array(weights), by_stratum)
        return cls(
            points.records, *table, unlabelled * hectares, list(map(label_text, bare)), missing
        )

    @property
    def has_lost_points(self) -> bool:
        return self.missing > UNSEEN_POINTS * np.concatenate(self.by_stratum).mean()

    def is_own(self, mapped: Array, class_map: ClassMap) -> bool:
        """Whether the strata are this map's classes, and of the sizes that they have here."""
        codes = class_map.legend.codes
        if any(k < 0 or number_in(p.stratum) != codes[k] for p, k in zip(self.records, mapped)):
            return False
        counts = class_map.hectares[mapped] / [_weight(point) for point in self.records]
        uneven = any(np.ptp(own) for own in self.by_stratum)
        return (
            not self.missing
            or uneven
            or bool((abs(counts / counts.round().clip(1) - 1) < 1e-3).all())
        )

    def lost_stratum(self, is_own: bool, unsampled: Array, class_map: ClassMap) -> Gap | None:
        """The part of the map whose points are gone, where the fields show that."""
        pixels, hectares = class_map.pixels.sum(axis=0), class_map.hectares.sum()
        if is_own:
            lost = unsampled[pixels[unsampled] > FEW_POINTS]
            names = quoted(class_map.legend.names[at] for at in lost)
            share = class_map.hectares[lost].sum() / hectares
            return Gap(f"class {names}", share) if self.missing and len(lost) else None
        if not self.has_lost_points:
            return None
        # A stratum that has all its points weighs a whole number of pixels. Points deleted at
        # random spoil that in the large strata, except by `luck`.
        intact, luck = 0.0, 1.0
        for own in self.by_stratum:
            sums = own.cumsum() * pixels.sum() / hectares
            is_whole = np.abs(sums - sums.round()) < 1e-4 + 1e-11 * sums
            if is_whole[-1] or np.ptp(own):
                intact += own.sum()
                luck *= is_whole.mean() if is_whole[-1] else 1
        share = self.missing / hectares
        if intact > 0.8 * (hectares - self.missing) and (share < 0.1 or luck < 1e-4):
            return Gap(f"{self.missing:,.1f} ha that no point's weight stands for", share)
        return None


def _weight(record: LabelRecord) -> float:
    weight = number_in(record.weight) or 0.0
    return weight if class_key(record.stratum) is not None and 0 < weight < np.inf else 0.0
