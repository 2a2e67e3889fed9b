"""Measures any class map against reference points or polygons."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from . import notes
from .accuracy import Accuracy, Confusion
from .arrays import Array
from .class_map import ClassMap
from .errors import UserError
from .estimates import Estimates, estimate
from .labels import Feature, Labels
from .legend import Legend, match_labels, number_in
from .pixels import labelled_pixels
from .progress import SILENT, Progress
from .shapes import Shapes

MOST_PIXELS = 2_000_000

POLYGONS = (
    "Reference polygons are not a probability sample, so the figures describe the polygons only, "
    "and the areas are pixel counts with no intervals."
)
OWN_STRATA = "The points are a stratified sample of this map's classes."
OTHER_STRATA = "The points were drawn for another map. Their strata and weights keep them valid."
ASSUMED_STRATA = (
    "The points have no 'stratum' and 'weight' fields, so they are assumed to be random within "
    "each class of this map. If they were picked by eye, the intervals do not hold."
)


@dataclass(frozen=True)
class Assessment:
    """`counts` is the sample as it is. `estimates` weights it by area, where that is valid."""

    map_title: str
    reference_title: str
    counts: Accuracy
    mapped_hectares: Array
    estimates: Estimates | None
    design: str
    notes: list[str]

    @property
    def confusion(self) -> Confusion:
        return self.estimates.shares if self.estimates else self.counts.confusion

    @property
    def hectares(self) -> Array:
        """(classes, 2): each area, and the half-width of its interval or NaN."""
        if self.estimates:
            return self.estimates.hectares
        return np.column_stack([self.mapped_hectares, self.mapped_hectares * np.nan])


def assess(class_map: ClassMap, labels: Labels, progress: Progress = SILENT) -> Assessment:
    title = class_map.raster.title
    matched = match_labels(labels, class_map.legend)
    shapes = Shapes.place(labels, matched.classes, class_map.raster.grid, title)
    said = [*class_map.notes, *matched.notes, *shapes.notes]
    are_points = shapes.is_point.all()
    if are_points:  # each counts, also where two share a pixel
        (rows, cols), reference = shapes.boxes[:, :2].T, shapes.classes
        groups = np.arange(len(rows))
    else:
        pixels, burnt = labelled_pixels(shapes, MOST_PIXELS, progress.part(0, 0.5))
        rows, cols, reference, groups = pixels.rows, pixels.cols, pixels.classes, pixels.groups
        said += burnt
    mapped = class_map.classes_at(rows, cols, progress.part(0.5, 1))
    if not (mapped >= 0).any():
        raise UserError(
            f"No feature of '{labels.title}' labels a classified pixel of '{title}'. Check that "
            f"they belong together. {' '.join(said)}"
        )

    hectares = np.pad(class_map.hectares, (0, len(matched.legend) - len(class_map.legend)))
    kept = np.union1d(np.flatnonzero(hectares), reference)
    legend, hectares = matched.legend.subset(kept), hectares[kept]
    mapped = np.where(mapped < 0, mapped, np.searchsorted(kept, mapped))
    reference = np.searchsorted(kept, reference)
    counts = Accuracy.measure(legend, mapped, reference, groups)
    if not are_points:
        return Assessment(title, labels.title, counts, hectares, None, POLYGONS, said)
    points = [labels.features[index] for index in shapes.features]
    strata, weights, design = _design(points, labels, mapped, legend, hectares)
    covered = hectares.sum()
    if design != OTHER_STRATA and len(unsampled := np.setdiff1d(np.flatnonzero(hectares), mapped)):
        covered -= hectares[unsampled].sum()
        said.append(
            f"No point lies on {notes.quoted(legend.names[at] for at in unsampled)} in the map, so "
            f"the estimates leave out those {hectares[unsampled].sum():,.1f} ha. Add points there."
        )
    if lone := np.count_nonzero(np.bincount(strata[mapped >= 0]) == 1):
        said.append(
            f"The intervals are too narrow: there is only one point in "
            f"{notes.counted(lone, 'stratum', 'strata')}. Add points there."
        )
    estimates = estimate(mapped, reference, strata, weights, len(legend), covered)
    return Assessment(title, labels.title, counts, hectares, estimates, design, said)


def _design(
    points: list[Feature], labels: Labels, mapped: Array, legend: Legend, hectares: Array
) -> tuple[Array, Array, str]:
    """Each point's stratum and weight, and how they were found."""
    weights, design = np.ones(len(points)), ASSUMED_STRATA
    if any(p.stratum is not None for p in points) and any(p.weight is not None for p in points):
        weights = np.array([_weight(point) for point in points])
        if not weights.all():
            lacking = (point.id for point, weight in zip(points, weights) if not weight)
            raise UserError(
                f"In '{labels.title}', {notes.features(lacking)} lack a stratum or a positive "
                "weight, so they are not part of the random sample. Remove them."
            )
        design = OWN_STRATA
        if any(k < 0 or number_in(p.stratum) != legend.codes[k] for p, k in zip(points, mapped)):
            return *_declared_strata(points, weights, labels), OTHER_STRATA
    strata = np.where(mapped < 0, len(legend), mapped)
    totals = np.bincount(strata, weights)[strata]
    return strata, weights / totals * np.append(hectares, 0)[strata], design


def _declared_strata(points: list[Feature], weights: Array, labels: Labels) -> tuple[Array, Array]:
    """Points that were left unlabelled pass their weight to the rest of their stratum."""
    drawn: dict[object, float] = {}
    labelled: dict[object, float] = {}
    for feature in labels.features:
        drawn[feature.stratum] = drawn.get(feature.stratum, 0) + _weight(feature)
        if str("" if feature.label is None else feature.label).strip():
            labelled[feature.stratum] = labelled.get(feature.stratum, 0) + _weight(feature)
    if unlabelled := [str(key) for key, total in drawn.items() if total and key not in labelled]:
        raise UserError(
            f"No point of stratum {notes.quoted(unlabelled)} in '{labels.title}' is labelled, so "
            "part of the map would go unmeasured. Label some."
        )
    strata = np.unique([str(point.stratum) for point in points], return_inverse=True)[1]
    return strata, weights * [drawn[p.stratum] / labelled[p.stratum] for p in points]


def _weight(feature: Feature) -> float:
    weight = number_in(feature.weight) or 0.0
    return weight if feature.stratum is not None and 0 < weight < np.inf else 0.0
