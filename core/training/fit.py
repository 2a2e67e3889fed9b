"""One fit, with no cross-validation."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..methods import History, Method
from ..model import Calibration, Model, Predictor, Smoothing
from ..progress import SILENT, Progress
from ..study import SampleTable, Study


def fit_predictor(
    samples: SampleTable, method: Method, chosen: Array, seed: list[int], progress: Progress
) -> tuple[Predictor, History]:
    """An uncalibrated predictor, from the chosen samples."""
    rng = np.random.default_rng(seed)
    data, shares = samples.training_set(chosen, rng)
    classifier, history = method.fit(data, rng, progress)
    return Predictor(
        classifier, Smoothing() if samples.spec.texture else None, shares, shares
    ), history


def fit_model(
    study: Study,
    method: Method,
    calibration: Calibration | None = None,
    progress: Progress = SILENT,
) -> tuple[Model, History]:
    """A model from all the labels. Without a `calibration` it gets the usual one."""
    samples, settings, spec = study.samples, study.settings, study.samples.spec
    predictor, history = fit_predictor(
        samples, method, samples.trainable, [settings.seed, 0], progress
    )
    calibration = calibration or Calibration.usual(smoothed=bool(predictor.smoothing))
    predictor = replace(predictor, calibration=calibration).with_priors(
        settings.priors, samples.survey
    )
    known = samples.training_range
    return Model(
        method.key, study.legend, study.inputs, spec, predictor, settings.priors, known
    ), history
