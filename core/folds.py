"""Deals whole polygons into folds, since the pixels of one polygon are near copies."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from .arrays import Array
from .neighbourhood import TEXTURE_MARGIN
from .pixels import Pixels

FOLDS = 5
# With so many, fewer folds lose nothing, and each fold costs up to one whole map.
MANY_GROUPS, FEWER_FOLDS = 2000, 3
NEVER_SCORED = -1


@dataclass(frozen=True)
class Folds:
    """`scored_by` gives each pixel's fold. `training` is (folds, pixels): what each learns."""

    scored_by: Array
    training: Array

    @classmethod
    def deal(cls, pixels: Pixels, trainable: Array, rng: np.random.Generator) -> Folds:
        folds = np.full(len(pixels), NEVER_SCORED)
        dealt, count = 0, FOLDS if len(np.unique(pixels.groups)) < MANY_GROUPS else FEWER_FOLDS
        for index in np.unique(pixels.classes):
            members = np.flatnonzero(pixels.classes == index)
            groups = np.unique(pixels.groups[members], return_inverse=True)[1]
            if not groups.any():
                groups = _halves(pixels.rows[members], pixels.cols[members])
            if len(np.unique(groups[trainable[members]])) > 1:
                # Each class goes on where the last left off, which keeps the folds even.
                folds[members] = (dealt + rng.permutation(groups.max() + 1)[groups]) % count
                dealt += int(groups.max()) + 1
        training = [
            _apart_from(folds == fold, pixels, trainable) for fold in range(folds.max() + 1)
        ]
        return cls(folds, np.array(training, bool).reshape(-1, len(pixels)))


def _halves(rows: Array, cols: Array) -> Array:
    """A lone polygon is cut across its longer side."""
    order = np.lexsort((cols, rows) if np.ptp(rows) >= np.ptp(cols) else (rows, cols))
    return order.argsort() * 2 // len(order)


def _apart_from(scored: Array, pixels: Pixels, trainable: Array) -> Array:
    """The other pixels, less those whose texture window reaches the scored, unless a class goes."""
    places = np.column_stack([pixels.rows, pixels.cols])
    others = trainable & ~scored
    tree = KDTree(places[scored], balanced_tree=False)
    apart = others.copy()
    apart[others] = np.isinf(
        tree.query(places[others], p=np.inf, distance_upper_bound=TEXTURE_MARGIN + 0.5)[0]
    )
    return apart | (others & ~np.isin(pixels.classes, pixels.classes[apart]))
