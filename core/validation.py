"""Scores pixels with models that have not seen them, through the same path as the map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Array
from .calibration import fit_sharpness
from .folds import NEVER_SCORED, Folds
from .grid import Window
from .methods import History, Method
from .model import Predictor
from .pixels import Pixels
from .progress import Progress
from .samples import Sampler
from .scene import SceneReader
from .study import Study

USUAL_SHARPNESS = 1.0
USUAL_SHARPNESS_AFTER_SMOOTHING = 0.42


@dataclass(frozen=True)
class HeldOut:
    """`evidence` is (classes, pixels) of the study, NaN for those that no fold scores."""

    predictors: list[Predictor]
    evidence: Array
    sharpness: float
    final_sharpness: float


def fit_predictor(
    study: Study, method: Method, chosen: Array, stream: int, progress: Progress
) -> tuple[Predictor, History]:
    rng = np.random.default_rng([study.settings.seed, stream])
    data, shares = study.training_set(chosen, rng)
    classifier, history = method.fit(data, rng, progress)
    return Predictor(classifier, study.recipe.context, shares, shares), history


def cross_validate(study: Study, method: Method, folds: Folds, progress: Progress) -> HeldOut:
    pixels, count = study.pixels, len(folds.training)
    scores = np.zeros((len(study.legend), len(pixels)), np.float32)
    predictors = []
    for fold, training in enumerate(folds.training):
        fitting = progress.part(0.9 * fold / count, 0.9 * (fold + 1) / count)
        predictors.append(fit_predictor(study, method, training, fold + 1, fitting)[0])
        own = folds.scored_by == fold
        scores[:, own] = predictors[fold].classifier.scores(study.features[:, own])

    usable = study.trainable & (folds.scored_by != NEVER_SCORED)

    def calibrate(scores: Array, chosen: Array, usual: float) -> float:
        polygons = len(np.unique(pixels.groups[chosen]))
        return fit_sharpness(scores[:, chosen], pixels.classes[chosen], polygons, usual)

    # Not even the calibration sees the fold that it is scored on.
    predictors = [
        replace(
            predictor,
            sharpness=calibrate(scores, usable & (folds.scored_by != fold), USUAL_SHARPNESS),
        ).with_priors(study.settings.priors, study.survey)
        for fold, predictor in enumerate(predictors)
    ]
    evidence = evidence_at(study, predictors, pixels, folds.scored_by, progress.part(0.9, 1))
    final = 1.0
    if study.recipe.context:
        final = calibrate(np.log(evidence), usable, USUAL_SHARPNESS_AFTER_SMOOTHING)
    return HeldOut(predictors, evidence, calibrate(scores, usable, USUAL_SHARPNESS), final)


def evidence_at(
    study: Study, predictors: Sequence[Predictor], pixels: Pixels, which: Array, progress: Progress
) -> Array:
    """What the map of predictor `which` would hold at each pixel. NaN where it would be nodata."""
    shape = (len(study.legend), len(pixels))
    if not predictors:
        return np.full(shape, np.nan, np.float32)
    margin = predictors[0].margin
    halo = study.recipe.margin + margin

    def score(reader: SceneReader, window: Window, own: Array, rows: Array, cols: Array) -> Array:
        patch = study.recipe.compute(reader, window, halo)[0]
        rows, cols = rows + halo, cols + halo
        found = np.full((shape[0], len(own)), np.nan, np.float32)
        for index, predictor in enumerate(predictors):
            mine = (which[own] == index) & patch.valid[rows, cols]
            if mine.any():
                part, places = patch.around(rows[mine], cols[mine], margin)
                found[:, mine] = predictor.evidence(part)[:, places]
        return found

    depth = 2 * study.recipe.rows + predictors[0].depth
    sampler = Sampler(study.scene, study.settings.threads)
    return sampler.visit(pixels.rows, pixels.cols, depth, score, progress)
