"""Deals whole polygons into folds, since the pixels of one polygon are near copies."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Array, deal_groups
from ..labels import NEAR_COPY_DISTANCE, LabelledPixels
from ..study import Study

FOLDS = 5
# With so many, fewer folds lose nothing, and each fold costs up to one whole map.
MANY_GROUPS, FEWER_FOLDS = 2000, 3
NEVER_SCORED = -1


@dataclass(frozen=True)
class Folds:
    """The division of the samples for cross-validation.

    `scored_by` gives each pixel's fold. `training` is (folds, pixels): what each learns.
    """

    scored_by: Array
    training: Array

    @classmethod
    def deal(cls, study: Study) -> Folds:
        """Folds of whole groups, class by class. A class's only polygon is cut in two."""
        pixels, rng = study.pixels, np.random.default_rng(study.settings.seed)
        count = FOLDS if len(np.unique(pixels.groups)) < MANY_GROUPS else FEWER_FOLDS
        turns = deal_groups(pixels.classes, pixels.groups, partial(_halves, pixels), rng)
        # Each class goes on where the last left off, which keeps the folds even.
        dealt = np.zeros(len(study.legend) + 1, np.int64)
        np.maximum.at(dealt, pixels.classes + 1, turns + 1)
        folds = np.where(turns < 0, NEVER_SCORED, (dealt.cumsum()[pixels.classes] + turns) % count)
        trainable = study.samples.trainable
        training = [_apart_from(folds == at, pixels, trainable) for at in range(folds.max() + 1)]
        return cls(folds, np.array(training, bool).reshape(-1, len(pixels)))


def _halves(pixels: LabelledPixels, members: Array) -> Array:
    """A lone polygon is cut across its longer side."""
    rows, cols = pixels.rows[members], pixels.cols[members]
    order = np.lexsort((cols, rows) if np.ptp(rows) >= np.ptp(cols) else (rows, cols))
    return order.argsort() * 2 // len(order)


def _apart_from(scored: Array, pixels: LabelledPixels, trainable: Array) -> Array:
    """The other pixels, less near copies of those scored, unless a class goes."""
    places = np.column_stack([pixels.rows, pixels.cols])
    others = trainable & ~scored
    tree = KDTree(places[scored], balanced_tree=False)
    apart, reach = others.copy(), NEAR_COPY_DISTANCE + 0.5
    apart[others] = np.isinf(tree.query(places[others], p=np.inf, distance_upper_bound=reach)[0])
    return apart | (others & ~np.isin(pixels.classes, pixels.classes[apart]))
