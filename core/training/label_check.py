"""Finds labels that disagree with the others, and says how well the classes can be told apart."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, winners
from ..progress import Progress
from ..study import Study
from .cross_validation import HeldOut, cross_validate
from .folds import Folds

SUSPECT_BELOW = 0.5
PLAINLY_OTHER = 0.02
ROUNDS = 3
IMPORTANCE_SAMPLES = 1500
SEPARABILITY_BANDS = 12


@dataclass(frozen=True)
class Verdict:
    """The finding on one labelled feature.

    `resembles` is the class that most of a feature's pixels were taken for.
    """

    label: str
    pixels: int
    accuracy: float
    resembles: str
    suspect: bool


@dataclass(frozen=True)
class LabelCheck:
    """The findings on a training layer.

    `verdicts` are by feature id. `means` and `deviations` are (classes, spectral bands).
    """

    study: Study
    verdicts: dict[int, Verdict]
    means: Array
    deviations: Array
    separability: Array
    importance: dict[str, float]


def check_labels(study: Study, progress: Progress) -> LabelCheck:
    """A verdict on each labelled feature, from models that have not seen it."""
    pixels, names = study.pixels, study.legend.names
    owners, owner_of = np.unique(study.shapes.records[pixels.shapes], return_inverse=True)
    own_class = np.zeros(len(owners), np.int64)
    own_class[owner_of] = pixels.classes
    dealt, suspect = Folds.deal(study, score_all=True), np.zeros(len(owners), bool)
    for turn in range(ROUNDS):
        progress.say(f"Scoring each feature with models that have not seen it, round {turn + 1}")
        # Wrong labels teach wrong lessons, so later rounds do not learn from the suspects.
        folds = _without(dealt, suspect[owner_of], pixels.classes)
        part = progress.part(0.9 * turn / ROUNDS, 0.9 * (turn + 1) / ROUNDS)
        held_out = cross_validate(study, study.settings.method, folds, part)
        scored = ~np.isnan(held_out.support[0])
        votes, alone = np.zeros((2, len(owners), len(names)), np.int64)
        for counts, scores in ((votes, held_out.support), (alone, held_out.alone)):
            np.add.at(counts, (owner_of[scored], winners(scores[:, scored])), 1)
        sizes, own = votes.sum(axis=1), (np.arange(len(owners)), own_class)
        # Neighbours with the same wrong label share a context, and would vouch for each other.
        votes = np.where((alone[own] < PLAINLY_OTHER * sizes)[:, None], alone, votes)
        right = votes[own]
        before, suspect = suspect, right < SUSPECT_BELOW * sizes
        if np.array_equal(before, suspect):
            break
    verdicts = {
        study.shapes.labels.records[owners[at]].id: Verdict(
            names[own_class[at]],
            int(sizes[at]),
            float(right[at] / sizes[at]),
            names[votes[at].argmax()],
            bool(suspect[at]),
        )
        for at in np.flatnonzero(sizes)
    }
    verdicts |= _contradicted(study)
    spec, spectral = study.samples.spec, slice(study.scene.spectral_bands)
    members = [study.samples.features[:, pixels.classes == index] for index in range(len(names))]
    values = [spec.scaling.undo(own[: spec.bands])[spectral] for own in members]
    return LabelCheck(
        study,
        verdicts,
        np.array([own.mean(axis=1) for own in values]),
        np.array([own.std(axis=1) for own in values]),
        jeffries_matusita([own[spectral] for own in members]),
        _importance(study, folds, held_out, progress.part(0.9, 1)),
    )


def jeffries_matusita(classes: list[Array]) -> Array:
    """The distances between Gaussians fitted to each (bands, pixels): 0 if alike, 2 if apart."""
    if len(classes[0]) > SEPARABILITY_BANDS:  # with more bands than pixels, all look apart
        axes = np.linalg.eigh(np.cov(np.hstack(classes)))[1][:, -SEPARABILITY_BANDS:]
        classes = [axes.T @ own for own in classes]
    ridge = 1e-4 * np.eye(len(classes[0]))
    means = np.array([own.mean(axis=1, dtype=float) for own in classes])
    spreads = np.array([np.cov(own, bias=True) + ridge for own in classes])
    sizes, distances = np.linalg.slogdet(spreads)[1], []
    for mean, spread, size in zip(means, spreads, sizes):
        both, gaps = (spread + spreads) / 2, (mean - means)[..., None]
        apart = (gaps * np.linalg.solve(both, gaps)).sum(axis=(1, 2)) / 8
        distances.append(apart + np.linalg.slogdet(both)[1] / 2 - (size + sizes) / 4)
    return 2 * (1 - np.exp(-np.clip(distances, 0, None)))


def _contradicted(study: Study) -> dict[int, Verdict]:
    """Features that mostly lie under a feature of another class, and so cannot be scored."""
    shapes, names = study.shapes, study.label_names
    own, rival = study.contested
    rivals = dict(zip(shapes.records[own].tolist(), shapes.classes[rival].tolist()))
    classes = dict(zip(shapes.records[own].tolist(), shapes.classes[own].tolist()))
    lost, kept = (
        np.bincount(shapes.records[each], minlength=len(shapes.labels.records))
        for each in (own, study.pixels.shapes)
    )
    return {
        shapes.labels.records[at].id: Verdict(
            names[classes[at]],
            int(lost[at] + kept[at]),
            float(kept[at] / (lost[at] + kept[at])),
            names[rivals[at]],
            True,
        )
        for at in np.flatnonzero(lost > kept).tolist()
    }


def _without(folds: Folds, suspect: Array, classes: Array) -> Folds:
    """Leave the suspects out of training, except where nothing else is left of their class."""
    training = [
        chosen & (~suspect | ~np.isin(classes, classes[chosen & ~suspect]))
        for chosen in folds.training
    ]
    return replace(folds, training=np.array(training, bool).reshape(folds.training.shape))


def _importance(
    study: Study, folds: Folds, held_out: HeldOut, progress: Progress
) -> dict[str, float]:
    """The held-out accuracy per pixel that is lost when an input is shuffled among all labels."""
    rng = np.random.default_rng(study.settings.seed)
    inputs = defaultdict(list)
    for row, name in enumerate(study.samples.spec.names(study.scene)):
        inputs[name].append(row)
    lost, total = np.zeros(len(inputs)), 0
    for fold in progress.over(range(len(held_out.predictors))):
        chosen = rng.permutation(np.flatnonzero(folds.scored_by == fold))[:IMPORTANCE_SAMPLES]
        features, truth = study.samples.features[:, chosen], study.pixels.classes[chosen]
        donors = study.samples.features[:, rng.integers(len(study.pixels), size=len(chosen))]
        scores = held_out.predictors[fold].classifier.scores
        right = np.count_nonzero(winners(scores(features)) == truth)
        for index, rows in enumerate(inputs.values()):
            progress.check()
            kept, features[rows] = features[rows], donors[rows]
            lost[index] += right - np.count_nonzero(winners(scores(features)) == truth)
            features[rows] = kept
        total += len(chosen)
    return {title: float(count / max(total, 1)) for title, count in zip(inputs, lost)}
