"""Runs several methods on the same folds, and says whether they really differ."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..assessment import resampled_interval
from ..grid import Window
from ..methods import Method
from ..model import Model
from ..progress import Progress
from ..scene import SceneReader
from ..study import Study
from .training import Training, train_method

TIMED_SIDE = 256


@dataclass(frozen=True)
class ComparedMethod:
    """One method's part in a comparison.

    `clearly_behind` is whether the best method's lead is beyond the noise of the sample.
    """

    training: Training
    pixels_per_second: float
    clearly_behind: bool


def compare(study: Study, methods: Sequence[Method], progress: Progress) -> list[ComparedMethod]:
    """Each method's accuracy and speed, on the same folds."""
    share = 1 / len(methods)
    trainings = [
        train_method(study, method, progress.part(done * share, (done + 1) * share))
        for done, method in enumerate(methods)
    ]
    best = max(trainings, key=lambda training: training.correct.sum())
    return [
        ComparedMethod(each, _speed(study, each.model), _leads(best, each)) for each in trainings
    ]


def verdict(entries: Sequence[ComparedMethod]) -> str:
    """The best method, and whether it really is, in a sentence."""
    if not entries[0].training.accuracy.scored:
        return "The methods cannot be compared: no labelled pixel could be held out."
    best = max(entries, key=lambda entry: entry.training.correct.sum())
    level = [e.training.method.title for e in entries if e is not best and not e.clearly_behind]
    opening = f"{best.training.method.title} scores highest"
    if not level:
        return f"{opening}, and its lead over each of the others is beyond the noise."
    rivals = "all the others" if len(level) == len(entries) - 1 else " and ".join(level)
    return f"{opening}, but its lead over {rivals} is within the noise of these labels."


def _leads(best: Training, other: Training) -> bool:
    """By a bootstrap of polygons, paired so that it is blind to polygons that are hard for both."""
    if len(np.unique(best.groups)) < 2:
        return False
    return resampled_interval(best.correct * 1.0 - other.correct, best.groups)[0] > 0


def _speed(study: Study, model: Model) -> float:
    """On one thread, from reading to classes, on a window of the scene that has data."""
    whole, reader = study.scene.grid.whole, SceneReader(study.scene)
    middle = len(study.pixels) // 2
    spot = Window(int(study.pixels.rows[middle]), int(study.pixels.cols[middle]), 1, 1)
    window = spot.grown(TIMED_SIDE // 2).overlap(whole)
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        model.map_window(reader, window)
        seconds.append(time.perf_counter() - started)
    return window.size / min(seconds)
