"""Trains a model on all the labels, and measures it on pixels that it has not seen."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..assessment import NODATA, UNCLASSIFIED, Accuracy
from ..labels import Labels, encode_labels
from ..methods import History, Method
from ..model import Model
from ..progress import SILENT, Progress
from ..scene import Scene
from ..study import Settings, Study
from .cross_validation import cross_validate, support_at
from .fit import fit_model
from .folds import NEVER_SCORED, Folds


@dataclass(frozen=True)
class Training:
    """A trained `model`, with the `study` that it learnt from and its `accuracy` on unseen pixels.

    `correct` and `groups` describe each pixel that was put to the test. `clusters` counts each
    class's groups, with points that lie close together as one, and `held_out` is whether any of
    them was scored in the folds.
    """

    study: Study
    method: Method
    model: Model
    history: History
    accuracy: Accuracy
    folds: int
    correct: Array
    groups: Array
    fit_seconds: float
    clusters: Array
    held_out: Array


def train(
    scene: Scene,
    labels: Labels,
    settings: Settings = Settings(),
    validation: Labels | None = None,
    progress: Progress = SILENT,
) -> Training:
    """A model of a scene's classes, and its accuracy.

    Args:
        scene: From `Scene.open`.
        labels: Polygons or points with their classes, as from `Labels.read`.
        settings: The method and the other choices.
        validation: Independent labels that give the accuracy in place of cross-validation.
        progress: Where to report to.
    """
    study = Study.prepare(
        scene, encode_labels(labels), validation, settings, progress.part(0, 0.15)
    )
    return train_method(study, settings.method, progress.part(0.15, 1))


def train_method(study: Study, method: Method, progress: Progress) -> Training:
    """Cross-validate a method, fit it to all the labels, and measure its accuracy."""
    pixels, folds = study.pixels, Folds.deal(study)
    progress.say(f"{method.title}: training on {len(study.legend)} classes, {len(pixels):,} pixels")
    # Calibration needs the folds even where a validation layer gives the accuracy.
    held_out = cross_validate(study, method, folds, progress.part(0, 0.8))
    started = time.perf_counter()
    model, history = fit_model(study, method, held_out.calibration, progress.part(0.8, 0.97))
    seconds = time.perf_counter() - started

    if study.validation:
        legend, pixels = study.validation.legend, study.validation.pixels
        part = progress.part(0.97, 1)
        support = support_at(study, [model.predictor], pixels, np.zeros(len(pixels)), part)
    else:
        scored = folds.scored_by != NEVER_SCORED
        pixels = replace(pixels, groups=folds.groups).subset(scored)
        legend, support = study.legend, held_out.support[:, scored]
    mapped = model.predictor.decide(support, study.settings.min_confidence).astype(np.int64)
    mapped[mapped == len(support)] = UNCLASSIFIED
    mapped[np.isnan(support[0])] = NODATA
    accuracy = Accuracy.measure(legend, mapped, pixels.classes, pixels.groups)
    correct, groups = (mapped == pixels.classes)[mapped != NODATA], pixels.groups[mapped != NODATA]
    classes = len(study.legend)
    return Training(
        *(study, method, model, history, accuracy, len(folds.training), correct, groups, seconds),
        replace(study.pixels, groups=folds.groups).group_counts(classes),
        np.isin(np.arange(classes), study.pixels.classes[folds.scored_by != NEVER_SCORED]),
    )
