"""A trained model, and one window mapped with it in memory."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..features import FeatureSpec, Gaps, Patch
from ..grid import Slices, Window
from ..labels import Legend
from ..scene import Readings, Scene, SceneReader
from ..tiling import Tiling, Workers
from .expected_inputs import ExpectedInputs
from .predictor import Predictor
from .priors import Priors
from .training_range import TrainingRange


@dataclass(frozen=True)
class MappedWindow:
    """A window's map. `classes` are indices, and the number of classes where there is none.

    `valid` is where it has data and `support` is (classes, rows, cols). `patch` also holds a halo,
    within which the window lies at `own`.
    """

    classes: Array
    valid: Array
    support: Array
    patch: Patch
    own: Slices


@dataclass(frozen=True)
class Model:
    """All that it takes to map a scene. `priors` are those that apply unless others are chosen.

    `scene_shares` has each class's share of the training scene's map, if that was measured.
    """

    method: str
    legend: Legend
    inputs: ExpectedInputs
    spec: FeatureSpec
    predictor: Predictor
    priors: Priors
    training_range: TrainingRange
    scene_shares: tuple[float, ...] = ()

    def completed(self, survey: Readings) -> Model:
        """The model with the statistics that its file lacked, from a survey of the scene to map."""
        if self.spec.gaps or not len(survey.excluded):
            return self
        gaps = Gaps.fit(self.spec.scaling.apply(survey.bands))
        return replace(self, spec=replace(self.spec, gaps=gaps))

    def tiling(self, scene: Scene, workers: Workers, written: int = 1) -> Tiling:
        """How to go through a scene with this model, with so many bytes `written` a pixel."""
        depth = self.spec.load + self.predictor.depth
        return scene.tiling(depth, workers, written, self.predictor.halo(self.spec))

    def map_window(
        self, reader: SceneReader, window: Window, min_confidence: float = 0.0
    ) -> MappedWindow:
        """The map of one window of a scene that `inputs` has matched."""
        reach = self.predictor.reach(self.spec, window)
        patch = self.spec.compute(reader, reach)
        own = window.slices_in(patch.window)
        valid = patch.valid[own]
        if valid.any():
            support = self.predictor.support(patch.part(reach), window)
        else:
            support = np.ones((len(self.legend), *window.shape), np.float32)
        classes = self.predictor.decide(support, min_confidence)
        if not valid.all():
            np.copyto(classes, len(self.legend), where=~valid)
        return MappedWindow(classes, valid, support, patch, own)
