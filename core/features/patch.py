"""The features of one window."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..grid import Window


@dataclass(frozen=True)
class Patch:
    """The features of a window, as (features + 1, pixels) of float32.

    `valid` is (rows, cols). `certainty` is below 1 for a pixel whose gaps were filled.
    `missing` marks the pixels that each band lacks, and `excluded` those under the cloud
    mask. Each of these three is None if it has nothing to say.
    """

    features: Array
    valid: Array
    certainty: Array | None = None
    missing: Array | None = None
    excluded: Array | None = None

    @property
    def layers(self) -> Array:
        """The features as (features + 1, rows, cols)."""
        return self.features.reshape(-1, *self.valid.shape)

    def around(self, rows: Array, cols: Array, margin: int) -> tuple[Patch, Array]:
        """A smaller patch that has some pixels with their margins, and their places in it."""
        side, box = 2 * margin + 1, Window.around(rows, cols).grown(margin)
        numbers = np.arange(self.valid.size).reshape(self.valid.shape)
        if len(rows) * side**2 < box.size:  # scattered, so their squares are stacked
            squares = np.lib.stride_tricks.sliding_window_view(numbers, (side, side))
            taken = squares[rows - margin, cols - margin].reshape(-1, side)
            places = np.arange(len(rows)) * side**2 + side**2 // 2
        else:
            taken = numbers[box.row : box.bottom, box.col : box.right]
            places = (rows - box.row) * box.width + cols - box.col
        certainty = None if self.certainty is None else self.certainty[taken.ravel()]
        features = self.features.take(taken.ravel(), axis=1)
        return Patch(features, self.valid.ravel()[taken], certainty), places
