"""Reads a scene at chosen pixels, through the same windows and features as the map."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .features import Recipe
from .grid import Window
from .progress import Progress
from .scene import Scene, SceneReader
from .tiling import Tiling, Workers

SURVEY_CHIPS_ACROSS = 16
SURVEY_CHIP_SIDE = 16
SURVEY_VALUES = 2_000_000

# Takes a window, the indices of the pixels in it, and their rows and columns within it.
Visitor = Callable[[SceneReader, Window, Array, Array, Array], Array]


@dataclass(frozen=True)
class Sampler:
    scene: Scene
    threads: int

    def visit(
        self, rows: Array, cols: Array, depth: int, visitor: Visitor, progress: Progress
    ) -> Array:
        """Join what the visitor gives for each window with any of the pixels: (values, pixels)."""

        def visit_block(windows: list[Array]) -> Array:
            reader, found = SceneReader(self.scene), []
            for own in windows:
                progress.check()
                window = Window.around(rows[own], cols[own])
                found.append(
                    visitor(reader, window, own, rows[own] - window.row, cols[own] - window.col)
                )
            return np.hstack(found)

        workers = Workers(self.threads)
        blocks = Tiling.plan(self.scene.rasters, depth, workers).gather(rows, cols)
        joined = np.hstack(list(workers.run(visit_block, blocks, progress)))
        order = np.concatenate([own for windows in blocks for own in windows])
        return joined.take(order.argsort(), axis=1)

    def values(self, rows: Array, cols: Array, progress: Progress) -> tuple[Array, Array, Array]:
        """Band values and categorical codes, NaN where missing, and whether each is excluded."""
        bands = len(self.scene.band_titles)

        def read(reader: SceneReader, window: Window, _: Array, rows: Array, cols: Array) -> Array:
            values = np.empty((bands, *window.shape))
            missing = reader.measurements(window, np.zeros(bands), np.ones(bands), values)
            found = values[:, rows, cols]
            if missing is not None:
                found[missing[:, rows, cols]] = np.nan
            others = [*reader.categories(window), reader.excluded(window)]
            return np.vstack([found, *(layer[rows, cols] for layer in others)])

        table = self.visit(rows, cols, 3 * bands, read, progress)
        return table[:bands], table[bands:-1], table[-1] > 0

    def features(self, recipe: Recipe, rows: Array, cols: Array, progress: Progress) -> Array:
        """(features + 1, pixels). The last row, else all ones, is 0 for a missing pixel."""

        def read(reader: SceneReader, window: Window, _: Array, rows: Array, cols: Array) -> Array:
            patch = recipe.compute(reader, window, recipe.margin)[0]
            place = (rows + recipe.margin, cols + recipe.margin)
            return patch.layers[(slice(None), *place)] * patch.valid[place]

        return self.visit(rows, cols, recipe.rows, read, progress)

    def survey(self, recipe: Recipe, progress: Progress) -> Array:
        """The features of valid pixels from all over the scene, at a cost that its size bounds."""
        chips = self.scene.grid.whole.chips(SURVEY_CHIPS_ACROSS, SURVEY_CHIP_SIDE)
        places = np.hstack(
            [np.mgrid[c.row : c.bottom, c.col : c.right].reshape(2, -1) for c in chips]
        )
        step = places.shape[1] * recipe.rows // SURVEY_VALUES | 1
        features = self.features(recipe, places[0, ::step], places[1, ::step], progress)
        return features[:, features[-1] > 0]
