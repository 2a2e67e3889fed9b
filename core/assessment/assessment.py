"""Measures any class map against reference points or polygons."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..labels import Labels, Shapes, reference_pixels
from ..progress import SILENT, Progress
from ..wording import quoted
from .change_areas import ChangeAreas
from .class_map import ClassMap
from .confusion import Accuracy, Confusion
from .design import SampleDesign
from .estimates import Estimates, WeightedPoints
from .pairing import Pairing, pairings
from .picture import MapPicture
from .points import Points
from .transitions import Transitions
from .zones import ZoneAreas, Zones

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
    `change` is for a change map with estimates.
    """

    map_title: str
    counts: Accuracy
    mapped_hectares: Array
    estimates: Estimates | None
    design: str
    is_random: bool
    notes: list[str]
    picture: MapPicture
    zones: list[ZoneAreas]
    change: ChangeAreas | None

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
    rows: Array
    cols: Array
    strata: Array
    mapped: Array
    reference: Array
    groups: Array
    notes: list[str]


def assess(
    class_map: ClassMap, labels: Labels, progress: Progress = SILENT, zones: Labels | None = None
) -> Assessment:
    """The accuracy and areas of a map and of its `zones`, from reference points or polygons."""
    share = 0.3 if zones else 1
    progress, zoning = progress.part(0, share), progress.part(share, 1)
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
    transitions = Transitions.of(legend)
    points, estimates, change, basis, is_random = None, None, None, POLYGONS, False
    if sample.points:
        design = SampleDesign.of(sample.points, sample.strata, class_map)
        sizes = (hectares.sum() - design.unmeasured, design.unmeasured, design.unseen)
        points = WeightedPoints(mapped, reference, design.strata, design.weights, *sizes)
        estimates, basis, is_random = points.estimates(len(legend)), design.basis, design.is_random
        notes += design.notes
        if transitions:
            change = ChangeAreas.of(transitions, points)
    by_zone = []
    if zones:
        spots = slice(None if points else 0)
        surveyed = Zones.survey(zones, class_map, sample.rows[spots], sample.cols[spots], zoning)
        own = np.searchsorted(kept, sample.pairing.map_classes)
        heads = transitions.strata(hectares) if transitions else np.arange(len(legend))
        by_zone = surveyed.areas(own, heads, points)
        notes += surveyed.notes
        bare = [zone.name for zone in by_zone if zone.caveat and zone.mapped_hectares.any()]
        if bare and points and not points.unseen:
            notes.append(
                f"There are too few points for an estimate in {quoted(bare)} of '{zones.title}', "
                "so the areas there are pixel counts. Draw more points, or join zones."
            )
    figures = (counts, hectares, estimates, basis, is_random, notes)
    return Assessment(title, *figures, class_map.picture, by_zone, change)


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
    return _Sample(pairing, points, rows, cols, strata, mapped, reference, groups, notes)
