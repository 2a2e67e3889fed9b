"""Independent labels, which give the accuracy in place of cross-validation."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..labels import (
    EncodedLabels,
    LabelledPixels,
    Labels,
    Legend,
    Shapes,
    covered,
    match_labels,
    reference_pixels,
)
from ..progress import Progress
from ..scene import Scene
from ..wording import counted

MOST_VALUES = 8_000_000


@dataclass(frozen=True)
class ValidationLabels:
    """The pixels of a validation layer. Their legend begins with the training legend."""

    title: str
    legend: Legend
    pixels: LabelledPixels

    def with_first(self, trained: Array) -> ValidationLabels:
        """The same, with the classes that were trained on first in the legend."""
        order = np.concatenate([trained, np.setdiff1d(self.pixels.classes, trained)])
        places = np.zeros(len(self.legend), np.int64)
        places[order] = np.arange(len(order))
        pixels = replace(self.pixels, classes=places[self.pixels.classes])
        return ValidationLabels(self.title, self.legend.subset(order), pixels)


def set_aside(
    validation: Labels,
    encoded: EncodedLabels,
    scene: Scene,
    training: LabelledPixels,
    progress: Progress,
) -> tuple[ValidationLabels, LabelledPixels, list[str]]:
    """The validation layer's pixels, the training pixels that are not under it, and notes."""
    legend = encoded.legend
    matched = match_labels(validation, legend, aliases=encoded.spellings)
    shapes = Shapes.place(validation, matched.classes, scene.grid, scene.title)
    burnt = reference_pixels(shapes, MOST_VALUES // max(len(legend), 8), progress)
    if not len(burnt.pixels):
        raise UserError(f"Layer '{validation.title}' labels no pixel. {' '.join(burnt.notes)}")
    notes = [*matched.notes, *shapes.notes, *burnt.notes]
    under = covered(shapes, burnt.pixels, training.rows, training.cols)
    if under.any():
        notes.append(
            f"Did not train on {counted(under.sum(), 'pixel')} that also lie under the "
            f"validation layer '{validation.title}'. Draw the two layers in different places."
        )
    apart = training.subset(~under)
    return ValidationLabels(validation.title, matched.legend, burnt.pixels), apart, notes
