"""Turns a window of a scene into the features that a classifier sees."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arrays import Array, product
from .errors import UserError
from .grid import Window
from .methods.base import principal_axes
from .neighbourhood import TEXTURE_MARGIN, terrain, texture
from .scene import Scene, SceneReader

TEXTURE_LAYERS = 8
MOST_CATEGORIES = 200
# In standard deviations. Beyond it a value says no more, and its square could overflow.
WILDEST_VALUE = 1e4


@dataclass(frozen=True)
class Patch:
    """`features` is (features + 1, pixels), float32. `valid` gives the shape, (rows, cols)."""

    features: Array
    valid: Array

    @property
    def layers(self) -> Array:
        return self.features.reshape(-1, *self.valid.shape)

    def around(self, rows: Array, cols: Array, margin: int) -> tuple[Patch, Array]:
        """A smaller patch that has some pixels with their margins, and their places in it."""
        side, box = 2 * margin + 1, Window.around(rows, cols).grown(margin)
        numbers = np.arange(self.valid.size).reshape(self.valid.shape)
        if len(rows) * side**2 < box.size:  # scattered, so their squares are stacked
            squares = np.lib.stride_tricks.sliding_window_view(numbers, (side, side))
            taken = squares[rows - margin, cols - margin].reshape(-1, side)
            places = np.arange(len(rows)) * side**2 + side**2 // 2
        else:
            taken = numbers[box.row : box.bottom, box.col : box.right]
            places = (rows - box.row) * box.width + cols - box.col
        return Patch(self.features.take(taken.ravel(), axis=1), self.valid.ravel()[taken]), places


@dataclass(frozen=True)
class Recipe:
    """How features are made. In order they are:

    - each band, and the DEM, as (value - `centre`) * `gain`
    - with `terrain`, slope and aspect
    - for each categorical raster, an indicator of each code in `categories`, or else, where the
      code is unknown, its entry in `category_shares`
    - with `context`, local means and then local log variances, of the bands or, if there are
      any, of their `components`
    - a row of ones.
    """

    centre: Array
    gain: Array
    terrain: bool
    categories: tuple[Array, ...]
    category_shares: tuple[Array, ...]
    context: bool
    components: Array

    @classmethod
    def fit(cls, scene: Scene, values: Array, codes: Array, context: bool) -> Recipe:
        """From the labelled pixels' `values`, (bands, pixels), and categorical `codes`."""
        centre = values.mean(axis=1)
        standard = (values - centre[:, None]) / values.std(axis=1, keepdims=True)
        # Signed by the skew, so that any linear rescaling of a band gives the same features.
        sign = np.where((standard * standard * standard).mean(axis=1) < -1e-6, -1, 1)
        spectral = (standard * sign[:, None])[: len(values) - scene.has_terrain]
        components = np.empty((0, len(spectral)), np.float32)
        if context and len(spectral) > TEXTURE_LAYERS:
            variances, axes = principal_axes(spectral)
            scaled = axes / np.sqrt(np.maximum(variances, 1e-4))[:, None]
            components = scaled[:TEXTURE_LAYERS].astype(np.float32)
        counted = [np.unique(row[~np.isnan(row)], return_counts=True) for row in codes]
        for layer, (seen, _) in zip(scene.categorical, counted):
            if len(seen) > MOST_CATEGORIES:
                raise UserError(
                    f"Categorical raster '{layer.raster.title}' has {len(seen):,} different values "
                    f"under the labels, and the limit is {MOST_CATEGORIES}. If it holds "
                    "measurements, give it as an extra raster."
                )
        return cls(
            centre,
            sign / values.std(axis=1),
            scene.has_terrain,
            tuple(seen for seen, _ in counted),
            tuple(counts / counts.sum() for _, counts in counted),
            context,
            components,
        )

    @property
    def bands(self) -> int:
        return len(self.centre)

    @property
    def spectral_bands(self) -> int:
        return self.bands - self.terrain

    @property
    def texture_rows(self) -> slice:
        first = self.bands + 2 * self.terrain + sum(map(len, self.categories))
        layers = len(self.components) or self.spectral_bands
        return slice(first, first + 2 * layers * self.context)

    @property
    def rows(self) -> int:
        return self.texture_rows.stop + 1

    @property
    def margin(self) -> int:
        return TEXTURE_MARGIN if self.context else int(self.terrain)

    def band_values(self, features: Array) -> Array:
        """Back from (features, pixels) to the bands' own units."""
        return features[: self.bands] / self.gain[:, None] + self.centre[:, None]

    def rows_by_input(self, scene: Scene) -> list[tuple[str, list[int]]]:
        """The features that come from each input, under its title."""
        inputs = [(title, [row]) for row, title in enumerate(scene.band_titles)]
        inputs += [("Slope", [self.bands]), ("Aspect", [self.bands + 1])] * self.terrain
        row = len(inputs)
        for layer, seen in zip(scene.categorical, self.categories):
            inputs.append((layer.raster.title, list(range(row, row + len(seen)))))
            row += len(seen)
        around = list(range(self.rows))[self.texture_rows]
        if len(self.components):
            return [*inputs, ("Texture of all bands", around)]
        for band in range(len(around) // 2):
            inputs[band][1].extend(around[band :: self.spectral_bands])
        return inputs

    def compute(
        self, reader: SceneReader, window: Window, halo: int, counted: Array | None = None
    ) -> tuple[Patch, Array]:
        """The patch of the window and a halo, of which the outer `margin` pixels are junk.

        Also counts the window's pixels, or those `counted`, that each band and last the
        exclusion mask leave out.
        """
        grown, scene = window.grown(halo), reader.scene
        layers = np.empty((self.rows, *grown.shape), np.float32)
        bands, own = layers[: self.bands], window.slices_in(grown)
        valid = np.zeros(grown.shape, bool)
        valid[grown.overlap(scene.grid.whole).slices_in(grown)] = True
        lost = np.zeros(self.bands + 1, np.int64)

        def count(gaps: Array) -> int:
            return int(np.count_nonzero(gaps[own] if counted is None else gaps[own] & counted))

        missing = reader.measurements(grown, self.centre, self.gain, bands)
        if missing is not None:
            valid &= ~missing.any(axis=0)
            lost[:-1] = [count(band) for band in missing]
        if scene.exclude:
            excluded = reader.excluded(grown)
            valid &= ~excluded
            lost[-1] = count(excluded)
        if not valid.all():
            np.copyto(bands, 0, where=~valid)
        largest = max(layer.raster.largest_value for layer in scene.layers)
        can_be_wild = largest * np.abs(self.gain).max() > WILDEST_VALUE
        if can_be_wild and max(-bands.min(), bands.max()) > WILDEST_VALUE:
            bands.clip(-WILDEST_VALUE, WILDEST_VALUE, out=bands)

        row = self.bands
        if self.terrain:
            metres = bands[-1] / np.float32(self.gain[-1])
            layers[row], layers[row + 1] = terrain(metres, valid, scene.ground.steps(grown))
            row += 2
        for codes, seen, shares in zip(
            reader.categories(grown), self.categories, self.category_shares
        ):
            indicators = layers[row : row + len(seen)]
            np.equal(codes, seen[:, None, None], out=indicators)
            np.copyto(indicators, shares[:, None, None], "same_kind", ~indicators.any(axis=0))
            row += len(seen)
        features = layers.reshape(self.rows, -1)
        if self.context:
            spectral = features[: self.spectral_bands]
            if len(self.components):
                spectral = product(self.components, spectral)
            texture(spectral, valid, *np.split(features[self.texture_rows], 2))
        features[-1] = 1
        return Patch(features, valid), lost
