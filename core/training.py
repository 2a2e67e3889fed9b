"""Trains a model on all the labels, and measures it on pixels that it has not seen."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

import numpy as np

from .accuracy import NODATA, UNCLASSIFIED, Accuracy
from .arrays import Array
from .drift import Familiar
from .folds import NEVER_SCORED, Folds
from .labels import Labels
from .methods import History, Method
from .model import Model, Predictor, decide
from .progress import SILENT, Progress
from .scene import Scene
from .study import Settings, Study
from .validation import cross_validate, evidence_at, fit_predictor

FAMILIAR_SAMPLES = 20_000


@dataclass(frozen=True)
class Training:
    """`correct` and `groups` describe each pixel that was put to the test."""

    study: Study
    method: Method
    model: Model
    history: History
    accuracy: Accuracy
    folds: int
    correct: Array
    groups: Array
    fit_seconds: float


def train(
    scene: Scene,
    labels: Labels,
    settings: Settings = Settings(),
    validation: Labels | None = None,
    progress: Progress = SILENT,
) -> Training:
    study = Study.prepare(scene, labels, validation, settings, progress.part(0, 0.15))
    return train_method(study, settings.method, deal_folds(study), progress.part(0.15, 1))


def deal_folds(study: Study) -> Folds:
    return Folds.deal(study.pixels, study.trainable, np.random.default_rng(study.settings.seed))


def train_method(study: Study, method: Method, folds: Folds, progress: Progress) -> Training:
    settings, pixels = study.settings, study.pixels
    progress.say(f"{method.title}: training on {len(study.legend)} classes, {len(pixels):,} pixels")
    # Calibration needs the folds even where a validation layer gives the accuracy.
    held_out = cross_validate(study, method, folds, progress.part(0, 0.8))
    started = time.perf_counter()
    predictor, history = fit_predictor(study, method, study.trainable, 0, progress.part(0.8, 0.97))
    seconds = time.perf_counter() - started
    predictor = replace(
        predictor, sharpness=held_out.sharpness, final_sharpness=held_out.final_sharpness
    ).with_priors(settings.priors, study.survey)

    if study.reference:
        legend, pixels = study.reference.legend, study.reference.pixels
        evidence = evidence_at(
            study, [predictor], pixels, np.zeros(len(pixels)), progress.part(0.97, 1)
        )
    else:
        scored = folds.scored_by != NEVER_SCORED
        legend, pixels, evidence = study.legend, pixels.subset(scored), held_out.evidence[:, scored]
    mapped = _mapped(predictor, evidence, settings.min_confidence)
    accuracy = Accuracy.measure(legend, mapped, pixels.classes, pixels.groups)

    bands = slice(study.recipe.bands)
    labelled = study.features[bands, :: len(study.pixels) // FAMILIAR_SAMPLES + 1]
    familiar = Familiar.fit(study.survey[bands], labelled)
    model = Model(
        method.key, study.legend, study.inputs, study.recipe, predictor, settings.priors, familiar
    )
    correct, groups = (mapped == pixels.classes)[mapped != NODATA], pixels.groups[mapped != NODATA]
    return Training(
        study, method, model, history, accuracy, len(folds.training), correct, groups, seconds
    )


def _mapped(predictor: Predictor, evidence: Array, min_confidence: float) -> Array:
    mapped = decide(predictor, evidence, min_confidence).astype(np.int64)
    mapped[mapped == len(evidence)] = UNCLASSIFIED
    mapped[np.isnan(evidence[0])] = NODATA
    return mapped
