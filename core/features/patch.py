"""The features of one window."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..arrays import Array
from ..grid import Window
from .cells import Cells

WORTH_A_COPY = 0.75


@dataclass(frozen=True)
class Patch:
    """The features of a `window`, as (features + 1, pixels) of float32, and any context's `cells`.

    `valid` is (rows, cols). `certainty` is below 1 for a pixel whose gaps were filled.
    `missing` marks the pixels that each band lacks, and `excluded` those under the cloud
    mask. Each of these three is None if it has nothing to say.
    """

    window: Window
    features: Array
    valid: Array
    certainty: Array | None = None
    missing: Array | None = None
    excluded: Array | None = None
    cells: Cells | None = None

    @property
    def layers(self) -> Array:
        """The features as (features + 1, rows, cols)."""
        return self.features.reshape(-1, *self.valid.shape)

    def part(self, window: Window) -> Patch:
        """The features of a window within this one, and perhaps a little more."""
        window = window.aligned(self.cells.side if self.cells else 1)
        if window.width > WORTH_A_COPY * self.window.width:  # whole rows need none
            window = replace(window, col=self.window.col, width=self.window.width)
        rows, cols = place = window.slices_in(self.window)
        features = self.layers[:, rows, cols].reshape(len(self.features), -1)
        certainty = None if self.certainty is None else self.certainty[place]
        cells = self.cells and self.cells.part(place)
        return Patch(window, features, self.valid[place], certainty, cells=cells)
