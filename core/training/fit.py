"""One fit, with no cross-validation."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..methods import History, Method
from ..model import Calibration, Model, Predictor, Smoothing
from ..progress import SILENT, Progress
from ..study import Study


def fit_predictor(
    study: Study, method: Method, chosen: Array, seed: list[int], progress: Progress
) -> tuple[Predictor, History]:
    """An uncalibrated predictor, from the chosen samples."""
    rng = np.random.default_rng(seed)
    data, cells = study.samples.training_set(chosen, rng), study.samples.context_set(chosen, rng)
    shares = data.shares(method.flattens)
    classifier, history = method.fit(data, rng, progress.part(0, 0.5 if cells else 1))
    if not cells:
        return Predictor(classifier, None, None, shares, shares), history
    for_context, history = method.fit(cells, rng, progress.part(0.5, 1))
    smoothing = Smoothing.usual(study.scene, float(study.settings.smoothing))
    return Predictor(classifier, for_context, smoothing, shares, shares), history


def fit_model(
    study: Study,
    method: Method,
    calibration: Calibration | None = None,
    progress: Progress = SILENT,
) -> tuple[Model, History]:
    """A model from all the labels. Without a `calibration` it gets the usual one."""
    samples, settings, spec = study.samples, study.settings, study.samples.spec
    predictor, history = fit_predictor(
        study, method, samples.trainable, [settings.seed, 0], progress
    )
    calibration = calibration or Calibration.usual(smoothed=bool(predictor.smoothing))
    predictor = replace(predictor, calibration=calibration).with_priors(
        settings.priors, samples.survey
    )
    known = samples.training_range
    return Model(
        method.key, study.legend, study.inputs, spec, predictor, settings.priors, known
    ), history
