"""Features at chosen pixels, through the same windows as the map."""

from functools import partial

import numpy as np

from ..arrays import Array
from ..progress import Progress
from ..scene import Scene, SceneReader
from ..tiling import Visit, Workers
from .spec import FeatureSpec

SURVEY_CHIPS_ACROSS = 16
SURVEY_CHIP_SIDE = 16
SURVEY_VALUES = 2_000_000


def features_at(
    spec: FeatureSpec, scene: Scene, rows: Array, cols: Array, workers: Workers, progress: Progress
) -> Array:
    """The (features + 1, pixels) of some pixels. The last row is 0 for a missing one, else 1."""

    def read(reader: SceneReader, at: Visit) -> Array:
        patch = spec.compute(reader, at.window.grown(spec.margin))
        rows, cols = at.rows + spec.margin, at.cols + spec.margin
        return patch.layers[:, rows, cols] * patch.valid[rows, cols]

    tiling = scene.tiling(spec.depth, workers)
    return tiling.visit(rows, cols, partial(SceneReader, scene), read, progress)


def survey(spec: FeatureSpec, scene: Scene, workers: Workers, progress: Progress) -> Array:
    """The features of valid pixels from all over the scene, at a cost that its size bounds."""
    chips = scene.grid.whole.chips(SURVEY_CHIPS_ACROSS, SURVEY_CHIP_SIDE)
    places = np.hstack([np.mgrid[c.row : c.bottom, c.col : c.right].reshape(2, -1) for c in chips])
    rows, cols = places[:, :: places.shape[1] * spec.depth // SURVEY_VALUES | 1]
    features = features_at(spec, scene, rows, cols, workers, progress)
    return features[:, features[-1] > 0]
