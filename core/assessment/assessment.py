"""Measures any class map against reference points or polygons."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..labels import Labels, Shapes, reference_pixels
from ..progress import SILENT, Progress
from .class_map import ClassMap
from .confusion import Accuracy, Confusion
from .design import SampleDesign
from .estimates import Estimates, estimate
from .pairing import Pairing, pairings
from .points import Points

MOST_PIXELS = 2_000_000

POLYGONS = (
    "Reference polygons are not a probability sample, so the figures describe the polygons only, "
    "and the areas are pixel counts with no intervals."
)


@dataclass(frozen=True)
class Assessment:
    """A map's accuracy and areas.

    `counts` is the sample as it is. `estimates` weights it by area, where that is valid.
    `design` says how it was drawn, and `is_random` whether it is known to be a probability sample.
    """

    map_title: str
    counts: Accuracy
    mapped_hectares: Array
    estimates: Estimates | None
    design: str
    is_random: bool
    notes: list[str]

    @property
    def confusion(self) -> Confusion:
        """The confusion matrix that the headline figures come from."""
        return self.estimates.shares if self.estimates else self.counts.confusion

    @property
    def hectares(self) -> Array:
        """(classes, 4): each area with its intervals, as in Estimates, or with NaN."""
        if self.estimates:
            return self.estimates.hectares
        return np.outer(self.mapped_hectares, [1, np.nan, np.nan, np.nan])


@dataclass(frozen=True)
class _Sample:
    """The reference's pixels. `strata` is the map's own class at each, and `mapped` and `reference`
    are classes of the pairing. `points` is None for polygons.
    """

    pairing: Pairing
    points: Points | None
    strata: Array
    mapped: Array
    reference: Array
    groups: Array
    notes: list[str]


def assess(class_map: ClassMap, labels: Labels, progress: Progress = SILENT) -> Assessment:
    """The accuracy and areas of a map, from reference points or polygons."""
    title, fitting = class_map.raster.title, pairings(class_map, labels)
    samples = (
        _sample(class_map, pairing, progress.part(at / len(fitting), (at + 1) / len(fitting)))
        for at, pairing in enumerate(fitting)
    )
    # Where two columns hold the same codes in another order, only the places can tell which fits.
    sample = max(samples, key=lambda each: np.count_nonzero(each.mapped == each.reference))
    notes = [*class_map.notes, *sample.notes]
    if not (sample.mapped >= 0).any():
        raise UserError(
            f"No feature of '{labels.title}' labels a classified pixel of '{title}'. Check that "
            f"they belong together. {' '.join(notes)}"
        )

    legend = sample.pairing.reference.legend
    hectares = np.bincount(sample.pairing.map_classes, class_map.hectares, len(legend))
    kept = np.union1d(np.flatnonzero(hectares), sample.reference)
    legend, hectares = legend.subset(kept), hectares[kept]
    mapped = np.where(sample.mapped < 0, sample.mapped, np.searchsorted(kept, sample.mapped))
    reference = np.searchsorted(kept, sample.reference)
    counts = Accuracy.measure(legend, mapped, reference, sample.groups)
    if sample.points is None:
        return Assessment(title, counts, hectares, None, POLYGONS, False, notes)
    design = SampleDesign.of(sample.points, sample.strata, class_map)
    measured = hectares.sum() - design.unmeasured
    estimates = estimate(mapped, reference, design.strata, design.weights, len(legend), measured)
    estimates = estimates.with_unseen(design.unseen)
    # A stratum with no point could be of any class.
    widened = estimates.hectares + np.array([0, 0, 0, design.unmeasured])
    estimates = replace(estimates, hectares=widened)
    notes += design.notes
    return Assessment(title, counts, hectares, estimates, design.basis, design.is_random, notes)


def _sample(class_map: ClassMap, pairing: Pairing, progress: Progress) -> _Sample:
    matched, raster = pairing.reference, class_map.raster
    shapes = Shapes.place(matched.labels, matched.classes, raster.grid, raster.title)
    points = Points.of(shapes, matched.classes) if shapes.is_point.all() else None
    if points:
        rows, cols, reference = points.rows, points.cols, points.classes
        groups, notes = np.arange(len(rows)), points.notes
    else:
        labelled = reference_pixels(shapes, MOST_PIXELS, progress.part(0, 0.5))
        pixels, notes = labelled.pixels, labelled.notes
        rows, cols, reference, groups = pixels.rows, pixels.cols, pixels.classes, pixels.groups
    strata = class_map.classes_at(rows, cols, progress.part(0.5, 1))
    mapped = np.where(strata < 0, strata, pairing.map_classes[strata.clip(0)])
    notes = [*matched.notes, *shapes.notes, *notes]
    return _Sample(pairing, points, strata, mapped, reference, groups, notes)
