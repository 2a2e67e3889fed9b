"""Deals whole groups into folds, since the pixels of one polygon are near copies.

Points come in clusters, which flatter a model in the same way. So they are joined into groups until
each is about as far from its training labels as the map's pixels are (Milà et al., 2022).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from ..arrays import Array, deal_groups, position_hash
from ..labels import LabelledPixels
from ..study import Study

FOLDS = 5
# With so many, fewer folds lose nothing, and each fold costs up to one whole map.
MANY_GROUPS, FEWER_FOLDS = 2000, 3
NEVER_SCORED = -1
# In pixels. Labels this close share most of their surroundings.
NEAR_COPY_DISTANCE = 2
# Distances are compared at these quantiles. The radii that are tried are multiples of the last.
QUANTILES = (0.5, 0.75)
RADII = (0.25, 0.375, 0.5, 0.75, 1.0)
CLASS_APART = 1e7
PROBES = 1000
TOO_MANY_TO_SCORE, ENOUGH_SCORED, FEWEST_SCORED = 4000, 1250, 10
MOST_TURNS, SCORED_SIDE = 10, 256


@dataclass(frozen=True)
class Folds:
    """The division of the samples for cross-validation.

    `scored_by` gives each sample's fold, and `groups` which were kept together. `training` is
    (folds, samples): what each fold's model learns from.
    """

    scored_by: Array
    groups: Array
    training: Array

    @classmethod
    def deal(cls, study: Study, score_all: bool = False) -> Folds:
        """Folds of whole groups, class by class. A class's only group is cut in two.

        Of many thousand groups a random part is scored, unless `score_all`.
        """
        pixels, groups, trainable = study.pixels, study.samples.groups, study.samples.trainable
        points = np.bincount(groups)[groups] == 1
        folds = _dealt(study, groups)
        if points.any():
            wanted = _distance_of_the_map(study)
            for share in RADII:
                if (_distance_of_the_folds(pixels, folds, points) >= wanted).all():
                    break
                groups = _joined(pixels, groups, points, share * wanted[-1])
                folds = _dealt(study, groups)
        training = [
            _apart_from(folds == at, points, pixels, trainable) for at in range(folds.max() + 1)
        ]
        scored = folds
        if not score_all:
            scored = _affordable(
                _without_lone_clusters(folds, groups, points, pixels), groups, pixels
            )
        return cls(scored, groups, np.array(training, bool).reshape(-1, len(pixels)))


def _dealt(study: Study, groups: Array) -> Array:
    pixels, rng = study.pixels, np.random.default_rng(study.settings.seed)
    count = FOLDS if len(np.unique(groups)) < MANY_GROUPS else FEWER_FOLDS
    turns = deal_groups(pixels.classes, groups, partial(_halves, pixels), rng)
    # Each class goes on where the last left off, which keeps the folds even.
    dealt = np.zeros(len(study.legend) + 1, np.int64)
    np.maximum.at(dealt, pixels.classes + 1, turns + 1)
    return np.where(turns < 0, NEVER_SCORED, (dealt.cumsum()[pixels.classes] + turns) % count)


def _without_lone_clusters(
    folds: Array, groups: Array, points: Array, pixels: LabelledPixels
) -> Array:
    """The folds, in which a class is never scored if it is one cluster of points.

    Its halves would only find each other. They are scored if most samples would go.
    """
    counts = replace(pixels, groups=groups).group_counts(pixels.classes.max() + 1)
    lone = points & (counts == 1)[pixels.classes]
    return np.where(lone, NEVER_SCORED, folds) if lone.mean() < 0.5 else folds


def _affordable(folds: Array, groups: Array, pixels: LabelledPixels) -> Array:
    """The folds, in which a random part is never scored if the groups are very many.

    To score a fold is to map all around it. So each part of the scene then takes one fold's turn,
    or none. More are scored if that would leave a class too few.
    """
    _, first, places = np.unique(groups, return_index=True, return_inverse=True)
    if len(first) < TOO_MANY_TO_SCORE:
        return folds
    luck = position_hash(pixels.rows[first] // SCORED_SIDE, pixels.cols[first] // SCORED_SIDE)
    classes, count = pixels.classes[first], folds.max() + 1
    fewest = np.minimum(np.bincount(classes), FEWEST_SCORED)
    for turns in range(max(count, min(len(first) // ENOUGH_SCORED, MOST_TURNS)), count - 1, -1):
        drawn = (luck * turns).astype(int) == folds[first]
        if (np.bincount(classes, drawn) >= fewest).all():
            return np.where(drawn[places], folds, NEVER_SCORED)
    return folds


def _places(pixels: LabelledPixels) -> Array:
    """(pixels, 3), in which only pixels of one class are near each other."""
    return np.column_stack([pixels.rows, pixels.cols, pixels.classes * CLASS_APART])


def _distance_of_the_map(study: Study) -> Array:
    """How far the map's pixels are from the nearest label."""
    tree = cKDTree(_places(study.pixels)[:, :2], balanced_tree=False)
    return np.quantile(tree.query(study.surveyed.T)[0], QUANTILES)


def _distance_of_the_folds(pixels: LabelledPixels, folds: Array, points: Array) -> Array:
    """How far the scored points are from the nearest training label of their class."""
    places, distances = _places(pixels), [np.empty(0)]
    for fold in range(folds.max() + 1):
        scored = places[points & (folds == fold)]
        tree = cKDTree(places[folds != fold], balanced_tree=False)
        distances.append(tree.query(scored[:: len(scored) // PROBES + 1])[0])
    found = np.concatenate(distances)
    return np.quantile(found, QUANTILES) if len(found) else np.array(np.inf)


def _joined(pixels: LabelledPixels, groups: Array, points: Array, radius: float) -> Array:
    """The groups, with points of one class joined where they are within a radius."""
    # One point stands for each small cell, or a dense cluster would have too many pairs.
    cell = max(radius / 4, 1)
    cells, owners = np.unique(_places(pixels)[points] // cell, axis=0, return_inverse=True)
    pairs = cKDTree(cells).query_pairs(radius / cell, output_type="ndarray").T
    graph = coo_matrix((np.ones(pairs.shape[1], bool), tuple(pairs)), (len(cells),) * 2)
    joined = groups.copy()
    joined[points] = (
        groups.max() + 1 + connected_components(graph, directed=False)[1][owners.ravel()]
    )
    return joined


def _halves(pixels: LabelledPixels, members: Array) -> Array:
    """A lone polygon is cut across its longer side."""
    rows, cols = pixels.rows[members], pixels.cols[members]
    order = np.lexsort((cols, rows) if np.ptp(rows) >= np.ptp(cols) else (rows, cols))
    return order.argsort() * 2 // len(order)


def _apart_from(scored: Array, points: Array, pixels: LabelledPixels, trainable: Array) -> Array:
    """The other pixels, less near copies of the scored polygons' pixels, unless a class goes."""
    places = np.column_stack([pixels.rows, pixels.cols])
    others = trainable & ~scored
    tree = cKDTree(places[scored & ~points], balanced_tree=False)
    apart, reach = others.copy(), NEAR_COPY_DISTANCE + 0.5
    apart[others] = np.isinf(tree.query(places[others], p=np.inf, distance_upper_bound=reach)[0])
    return apart | (others & ~np.isin(pixels.classes, pixels.classes[apart]))
