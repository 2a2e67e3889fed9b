"""Features at chosen pixels, through the same windows as the map."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import Array, values_at
from ..progress import Progress
from ..scene import Scene, SceneReader, survey_places
from ..tiling import Visit, Workers, by_cell
from .context import Context, is_aerial
from .spec import FeatureSpec

CONTEXT_PIXELS, CONTEXT_VALUES = 16_000, 2_000_000
MOST_TILES, TILE_SIDE = 32, 256


def features_at(
    spec: FeatureSpec, scene: Scene, rows: Array, cols: Array, workers: Workers, progress: Progress
) -> Array:
    """The `spec.depth` features of some pixels, and below them any of their cells.

    The last row is 0 for a missing pixel, else 1.
    """

    def read(reader: SceneReader, at: Visit) -> Array:
        patch = spec.compute(reader, at.window)
        top, left = (each.start for each in at.window.slices_in(patch.window))
        rows, cols = at.rows + top, at.cols + left
        found = [values_at(patch.layers, rows, cols)]
        if cells := patch.cells:
            found.append(values_at(cells.features, rows // cells.side, cols // cells.side))
        return np.vstack(found) * patch.valid[rows, cols]

    tiling = scene.tiling(spec.load, workers, halo=spec.margin)
    return tiling.visit(rows, cols, partial(SceneReader, scene), read, progress)


def survey(spec: FeatureSpec, scene: Scene, workers: Workers, progress: Progress) -> Array:
    """What `features_at` gives for valid pixels from all over the scene, at a bounded cost."""
    rows, cols = survey_places(scene.grid.whole, spec.depth + spec.cell_depth, quick=True)
    features = features_at(spec, scene, rows, cols, workers, progress)
    return features[:, features[-1] > 0]


def with_context(
    spec: FeatureSpec, scene: Scene, labelled: Array, workers: Workers, progress: Progress
) -> FeatureSpec:
    """The features with a context, fitted all over the scene and as much at `labelled` pixels.

    Those are (2, pixels) of rows and columns. They matter where most of a scene is sea or cloud.
    """
    side = Context.side
    count = min(CONTEXT_PIXELS, CONTEXT_VALUES // spec.depth) // (2 * side**2)
    tiles = by_cell(labelled[0], labelled[1], TILE_SIDE, TILE_SIDE)
    if len(tiles) > MOST_TILES:  # each costs a reading
        labelled = labelled[:, np.concatenate(tiles[:: -(-len(tiles) // MOST_TILES) | 1])]
    rows, cols = np.hstack(
        [
            _thinned(each, count)
            for each in (survey_places(scene.grid.whole, 1, quick=True), labelled)
        ]
    )
    second, down, across = np.indices((2, side, side))
    rows = np.add.outer(rows - rows % side, down).clip(max=scene.grid.height - 1)
    cols = np.add.outer(cols - cols % side, across + side * second).clip(max=scene.grid.width - 1)
    bands = replace(spec, stages=(), context=None)
    found = features_at(bands, scene, rows.ravel(), cols.ravel(), workers, progress)
    found = found.reshape(-1, *rows.shape)
    context = Context.fit(found[: scene.spectral_bands], found[-1] > 0, is_aerial(scene))
    return replace(spec, context=context)


def _thinned(places: Array, count: int) -> Array:
    """About `count` of them at most. An odd step does not keep to the same columns of the chips."""
    return places[:, :: places.shape[1] // count | 1]
