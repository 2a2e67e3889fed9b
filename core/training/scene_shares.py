"""What a model makes of its own training scene, for later scenes to be compared with."""

from dataclasses import replace

import numpy as np

from ..labels import LabelledPixels
from ..model import Model
from ..progress import SILENT, Progress
from ..scene import survey_places
from .cross_validation import support_at
from .training import Training

# Up to this size every part of a scene is looked at. A larger one is only sampled in chips.
SMALL_SCENE = 1024**2
PIXELS = 40_000


def with_scene_shares(training: Training, progress: Progress = SILENT) -> Model:
    """The trained model, with each class's share of a sample of the training scene."""
    model, whole = training.model, training.study.scene.grid.whole
    if whole.size <= SMALL_SCENE:
        step = int(np.ceil(np.sqrt(whole.size / PIXELS)))
        rows, cols = np.mgrid[: whole.height : step, : whole.width : step].reshape(2, -1)
    else:
        rows, cols = survey_places(whole, len(model.legend))
    first = np.zeros(len(rows), np.int64)
    pixels = LabelledPixels(rows, cols, first, first, first)
    support = support_at(training.study, [model.predictor], pixels, first, progress)
    classes = support[:, ~np.isnan(support[0])].argmax(axis=0)
    if not len(classes):
        return model
    shares = np.bincount(classes, minlength=len(model.legend)) / len(classes)
    return replace(model, scene_shares=tuple(shares.round(4).tolist()))
