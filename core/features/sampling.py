"""Features at chosen pixels, through the same windows as the map."""

from functools import partial

from ..arrays import Array
from ..progress import Progress
from ..scene import Scene, SceneReader, survey_places
from ..tiling import Visit, Workers
from .spec import FeatureSpec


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
    rows, cols = survey_places(scene.grid.whole, spec.depth)
    features = features_at(spec, scene, rows, cols, workers, progress)
    return features[:, features[-1] > 0]
