"""Scores pixels with models that have not seen them, through the same path as the map."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Array
from ..labels import LabelledPixels
from ..methods import Method
from ..model import Calibration, Predictor, fit_sharpness
from ..progress import Progress
from ..scene import SceneReader
from ..study import Study
from ..tiling import Visit, Workers
from .fit import fit_predictor
from .folds import NEVER_SCORED, Folds


@dataclass(frozen=True)
class HeldOut:
    """The result of cross-validation: each fold's predictor, and what they show together.

    `support` is (classes, samples), NaN for those that no fold scores.
    """

    predictors: list[Predictor]
    support: Array
    calibration: Calibration


def cross_validate(study: Study, method: Method, folds: Folds, progress: Progress) -> HeldOut:
    """Fit a predictor for each fold, and score the fold with it."""
    samples, settings, count = study.samples, study.settings, len(folds.training)
    scores = np.zeros((len(study.legend), len(samples.classes)), np.float32)
    predictors = []
    for fold, training in enumerate(folds.training):
        part = progress.part(0.9 * fold / count, 0.9 * (fold + 1) / count)
        predictor = fit_predictor(samples, method, training, [settings.seed, fold + 1], part)[0]
        own = folds.scored_by == fold
        scores[:, own] = predictor.classifier.scores(samples.features[:, own])
        predictors.append(predictor)

    usable = samples.trainable & (folds.scored_by != NEVER_SCORED)
    smoothed = bool(samples.spec.texture)
    usual = Calibration.usual(smoothed)

    def calibrate(scores: Array, chosen: Array, usual: float) -> float:
        polygons = len(np.unique(samples.groups[chosen]))
        return fit_sharpness(scores[:, chosen], samples.classes[chosen], polygons, usual)

    for fold, predictor in enumerate(predictors):
        # Not even the calibration sees the fold that it is scored on.
        sharpness = calibrate(scores, usable & (folds.scored_by != fold), usual.sharpness)
        predictor = replace(predictor, calibration=Calibration(sharpness))
        predictors[fold] = predictor.with_priors(settings.priors, samples.survey)
    support = support_at(study, predictors, study.pixels, folds.scored_by, progress.part(0.9, 1))
    final = calibrate(np.log(support), usable, usual.final_sharpness) if smoothed else 1.0
    return HeldOut(
        predictors, support, Calibration(calibrate(scores, usable, usual.sharpness), final)
    )


def support_at(
    study: Study,
    predictors: list[Predictor],
    pixels: LabelledPixels,
    which: Array,
    progress: Progress,
) -> Array:
    """What the map of predictor `which` would hold at each pixel. NaN where it would be nodata."""
    scene, spec, classes = study.scene, study.samples.spec, len(study.legend)
    if not predictors:
        return np.full((classes, len(pixels)), np.nan, np.float32)
    margin = predictors[0].margin
    halo = spec.margin + margin

    def score(reader: SceneReader, at: Visit) -> Array:
        patch = spec.compute(reader, at.window.grown(halo))
        rows, cols = at.rows + halo, at.cols + halo
        found = np.full((classes, len(rows)), np.nan, np.float32)
        for index, predictor in enumerate(predictors):
            mine = (which[at.indices] == index) & patch.valid[rows, cols]
            if mine.any():
                part, places = patch.around(rows[mine], cols[mine], margin)
                found[:, mine] = predictor.support(part)[:, places]
        return found

    tiling = scene.tiling(2 * spec.depth + predictors[0].depth, Workers(study.settings.threads))
    return tiling.visit(pixels.rows, pixels.cols, partial(SceneReader, scene), score, progress)
