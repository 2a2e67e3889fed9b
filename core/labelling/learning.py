"""The two steps that follow an edit: a quick fit, and later a review of the labels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..labels import Labels, encode_labels
from ..model import Calibration, Model
from ..progress import Progress
from ..scene import Scene
from ..study import Settings, Study
from ..training import check_labels, fit_model, train_method

# A smaller label is an answer to a hard question, which other labels are expected to get wrong.
FEWEST_SUSPECT_PIXELS = 10


@dataclass(frozen=True)
class Suspect:
    """A label, as WKB, that `resembles` another class. Both classes are as the legend has them."""

    wkb: bytes
    label: str
    resembles: str


@dataclass(frozen=True)
class Review:
    """The `model` that `classify` would make, and its accuracy if any label could be held out.

    `suspects` is None until the labels have been checked.
    """

    model: Model
    accuracy: float | None
    suspects: list[Suspect] | None = None


def quick_fit(
    scene: Scene,
    labels: Labels,
    calibration: Calibration | None,
    threads: int,
    progress: Progress,
    seed: int = 0,
) -> tuple[Study, Model]:
    """A model with the default settings. It takes an earlier model's `calibration` on trust."""
    settings = Settings(seed=seed, threads=threads)
    study = Study.prepare(scene, encode_labels(labels), None, settings, progress.part(0, 0.4))
    return study, fit_model(study, settings.method, calibration, progress.part(0.4, 1))[0]


def review(study: Study, progress: Progress) -> Iterator[Review]:
    """The review of a study, first without its suspects and then with them, worst first."""
    training = train_method(study, study.settings.method, progress)
    accuracy = float(training.correct.mean()) if len(training.correct) else None
    yield Review(training.model, accuracy)
    shapes = {record.id: record.wkb or b"" for record in study.shapes.labels.records}
    verdicts = sorted(check_labels(study, progress).verdicts.items(), key=lambda p: p[1].accuracy)
    suspects = [
        Suspect(shapes[record], verdict.label, verdict.resembles)
        for record, verdict in verdicts
        if verdict.suspect and verdict.pixels >= FEWEST_SUSPECT_PIXELS
    ]
    yield Review(training.model, accuracy, suspects)
