"""Measures any class map against reference points or polygons."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..labels import Labels, Shapes, match_labels, reference_pixels
from ..progress import SILENT, Progress
from .class_map import ClassMap
from .confusion import Accuracy, Confusion
from .design import SampleDesign
from .estimates import Estimates, estimate

MOST_PIXELS = 2_000_000

POLYGONS = (
    "Reference polygons are not a probability sample, so the figures describe the polygons only, "
    "and the areas are pixel counts with no intervals."
)


@dataclass(frozen=True)
class Assessment:
    """A map's accuracy and areas.

    `counts` is the sample as it is. `estimates` weights it by area, where that is valid.
    """

    map_title: str
    counts: Accuracy
    mapped_hectares: Array
    estimates: Estimates | None
    design: str
    notes: list[str]

    @property
    def confusion(self) -> Confusion:
        """The confusion matrix that the headline figures come from."""
        return self.estimates.shares if self.estimates else self.counts.confusion

    @property
    def hectares(self) -> Array:
        """(classes, 2): each area, and the half-width of its interval or NaN."""
        if self.estimates:
            return self.estimates.hectares
        return np.column_stack([self.mapped_hectares, self.mapped_hectares * np.nan])


def assess(class_map: ClassMap, labels: Labels, progress: Progress = SILENT) -> Assessment:
    """The accuracy and areas of a map, from reference points or polygons."""
    title = class_map.raster.title
    matched = match_labels(labels, class_map.legend)
    shapes = Shapes.place(labels, matched.classes, class_map.raster.grid, title)
    notes = [*class_map.notes, *matched.notes, *shapes.notes]
    are_points = shapes.is_point.all()
    if are_points:  # each counts, also where two share a pixel
        (rows, cols), reference = shapes.boxes[:, :2].T, shapes.classes
        groups = np.arange(len(rows))
    else:
        labelled = reference_pixels(shapes, MOST_PIXELS, progress.part(0, 0.5))
        pixels = labelled.pixels
        rows, cols, reference, groups = pixels.rows, pixels.cols, pixels.classes, pixels.groups
        notes += labelled.notes
    mapped = class_map.classes_at(rows, cols, progress.part(0.5, 1))
    if not (mapped >= 0).any():
        raise UserError(
            f"No feature of '{labels.title}' labels a classified pixel of '{title}'. Check that "
            f"they belong together. {' '.join(notes)}"
        )

    hectares = np.pad(class_map.hectares, (0, len(matched.legend) - len(class_map.legend)))
    kept = np.union1d(np.flatnonzero(hectares), reference)
    legend, hectares = matched.legend.subset(kept), hectares[kept]
    mapped = np.where(mapped < 0, mapped, np.searchsorted(kept, mapped))
    reference = np.searchsorted(kept, reference)
    counts = Accuracy.measure(legend, mapped, reference, groups)
    if not are_points:
        return Assessment(title, counts, hectares, None, POLYGONS, notes)
    points = [labels.records[index] for index in shapes.records]
    pixel_hectares = class_map.hectares.sum() / class_map.pixels.sum()
    design = SampleDesign.of(points, labels, mapped, legend, hectares, pixel_hectares)
    estimates = estimate(
        mapped, reference, design.strata, design.weights, len(legend), design.hectares
    )
    return Assessment(title, counts, hectares, estimates, design.basis, notes + design.notes)
