"""Scores pixels with models that have not seen them, through the same path as the map."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Array, softmax
from ..grid import Window
from ..labels import LabelledPixels
from ..methods import Method
from ..model import Calibration, ClassResponses, Predictor, fit_sharpness
from ..progress import Progress
from ..scene import SceneReader
from ..study import Study
from ..tiling import Visit, Workers, by_cell
from .fit import fit_predictor
from .folds import NEVER_SCORED, Folds

CLUSTER_SIDES = (128, 256, 2**30)
# Scoring a window costs about as much as this many more pixels.
CALL_PIXELS = 10_000


@dataclass(frozen=True)
class HeldOut:
    """The result of cross-validation: each fold's predictor, and what they show together.

    `support` is (classes, samples), NaN for those that no fold scores. `alone` has the scores
    of each pixel by its own values.
    """

    predictors: list[Predictor]
    support: Array
    alone: Array
    calibration: Calibration


def cross_validate(study: Study, method: Method, folds: Folds, progress: Progress) -> HeldOut:
    """Fit a predictor for each fold, and score the fold with it."""
    samples, settings, count = study.samples, study.settings, len(folds.training)
    scores = np.zeros((len(study.legend), len(samples.classes)), np.float32)
    predictors = []
    for fold, training in enumerate(folds.training):
        part = progress.part(0.9 * fold / count, 0.9 * (fold + 1) / count)
        predictor = fit_predictor(study, method, training, [settings.seed, fold + 1], part)[0]
        own = folds.scored_by == fold
        scores[:, own] = predictor.classifier.scores(samples.features[:, own])
        predictors.append(predictor)

    usable = samples.trainable & (folds.scored_by != NEVER_SCORED)
    usual = Calibration.usual(settings.context)

    def calibrate(scores: Array, chosen: Array, usual: float) -> float:
        polygons = len(np.unique(samples.groups[chosen]))
        return fit_sharpness(scores[:, chosen], samples.classes[chosen], polygons, usual)

    def calibration(chosen: Array) -> Calibration:
        sharpness = calibrate(scores, chosen, usual.sharpness)
        posteriors = softmax(scores[:, chosen] * np.float32(sharpness))
        responses = ClassResponses.measure(
            posteriors, samples.classes[chosen], samples.groups[chosen]
        )
        return Calibration(sharpness, responses=responses)

    for fold, predictor in enumerate(predictors):
        # Not even the calibration sees the fold that it is scored on.
        predictor = replace(predictor, calibration=calibration(usable & (folds.scored_by != fold)))
        predictors[fold] = predictor.with_priors(settings.priors, samples.survey)
    scored, support = folds.scored_by != NEVER_SCORED, np.full_like(scores, np.nan)
    if scored.any():
        pixels, part = study.pixels.subset(scored), progress.part(0.9, 1)
        support[:, scored] = support_at(study, predictors, pixels, folds.scored_by[scored], part)
    final = usual.final_sharpness
    if settings.context and predictors:
        final = calibrate(predictors[0].log_odds(support), usable, final)
    return HeldOut(predictors, support, scores, replace(calibration(usable), final_sharpness=final))


def support_at(
    study: Study,
    predictors: list[Predictor],
    pixels: LabelledPixels,
    which: Array,
    progress: Progress,
) -> Array:
    """What the map of predictor `which` would hold at each pixel. NaN where it would be nodata."""
    scene, spec, classes = study.scene, study.samples.spec, len(study.legend)

    def score(reader: SceneReader, at: Visit) -> Array:
        rows, cols = at.rows + at.window.row, at.cols + at.window.col
        patch = spec.compute(reader, predictors[0].reach(spec, at.window))
        valid = patch.valid[rows - patch.window.row, cols - patch.window.col]
        found = np.full((classes, len(rows)), np.nan, np.float32)
        for index, predictor in enumerate(predictors):
            reach, mine = partial(predictor.reach, spec), (which[at.indices] == index) & valid
            for own, window in _clusters(np.flatnonzero(mine), rows, cols, reach):
                support = predictor.support(patch.part(reach(window)), window)
                found[:, own] = support[:, rows[own] - window.row, cols[own] - window.col]
        return found

    depth, workers = 2 * spec.load + predictors[0].depth, Workers(study.settings.threads)
    tiling = scene.tiling(depth, workers, halo=predictors[0].halo(spec))
    return tiling.visit(pixels.rows, pixels.cols, partial(SceneReader, scene), score, progress)


def _clusters(
    chosen: Array, rows: Array, cols: Array, reach: Callable[[Window], Window]
) -> list[tuple[Array, Window]]:
    """The chosen pixels with a window around them: all in one, or in clusters if that is less."""
    options = [
        [
            (chosen[own], Window.around(rows[chosen[own]], cols[chosen[own]]))
            for own in by_cell(rows[chosen], cols[chosen], side, side)
        ]
        for side in CLUSTER_SIDES
    ]
    return min(options, key=lambda parts: sum(reach(at).size + CALL_PIXELS for _, at in parts))
