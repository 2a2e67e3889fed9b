"""What features a model has, and how they are made from a window of a scene."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Optional, Union

import numpy as np

from ..arrays import Array
from ..grid import Window
from ..scene import Readings, Scene, SceneReader
from .categories import Categories
from .context import Context
from .gaps import Gaps
from .patch import Patch
from .scaling import WILDEST_VALUE, Scaling
from .terrain import Terrain
from .texture import Texture

# A stage adds `depth` features, each named for its input, from what lies within `margin` pixels.
# It is a frozen dataclass, whose fields are its form in the model file.
Stage = Union[Terrain, Categories, Texture]


@dataclass(frozen=True)
class FeatureSpec:
    """How a pixel's features are made.

    In order they are the scaled bands and DEM, what each of the `stages` adds, and last a 1.
    With `context`, cells of pixels have features too. `gaps` is None only in a model of format 1,
    until it meets a scene.
    """

    scaling: Scaling
    gaps: Optional[Gaps]
    stages: tuple[Stage, ...]
    context: Optional[Context] = None

    @classmethod
    def fit(
        cls, scene: Scene, labelled: Readings, classes: Array, surveyed: Readings
    ) -> FeatureSpec:
        """The features for what lies under the labels, and all over the scene."""
        scaling = Scaling.fit(labelled.bands, surveyed.bands, scene.spectral_bands)
        bands = scaling.apply(labelled.bands)
        gaps = Gaps.fit(
            np.hstack([scaling.apply(surveyed.bands), bands[:, :: len(classes) // 5000 + 1]])
        )
        gaps.fill(bands, np.isnan(bands))
        stages: list[Stage] = [Terrain(float(scaling.gain[-1]))] if scene.has_terrain else []
        stages += [Categories.fit(scene, layer, own) for layer, own in enumerate(labelled.codes)]
        return cls(scaling, gaps.for_classes(bands, classes), tuple(stages))

    @property
    def bands(self) -> int:
        """The number of bands, with the DEM."""
        return len(self.scaling.gain)

    @property
    def depth(self) -> int:
        """The number of features, with the last 1."""
        return self.bands + sum(stage.depth for stage in self.stages) + 1

    @property
    def cell_depth(self) -> int:
        """The number of a cell's features, with the last 1, or 0 without context."""
        return self.depth + self.context.depth if self.context else 0

    @property
    def load(self) -> int:
        """About how many float32 values a window holds for each pixel."""
        return self.depth + (self.cell_depth // self.context.side**2 if self.context else 0)

    @property
    def margin(self) -> int:
        """How far from a pixel, or from its cell, the features look."""
        widest = max((stage.margin for stage in self.stages), default=0)
        return widest + (self.context.margin if self.context else 0)

    def names(self, scene: Scene) -> list[str]:
        """The input that each feature comes from."""
        return scene.band_titles + [name for stage in self.stages for name in stage.names(scene)]

    def scaled(self, values: Array) -> Array:
        """The first features, from (bands, pixels) in their own units and NaN in their gaps."""
        bands = self.scaling.apply(values)
        if self.gaps:
            self.gaps.fill(bands, np.isnan(bands))
        return bands

    def compute(self, reader: SceneReader, window: Window) -> Patch:
        """The features of a window, in a patch that also has a margin of junk."""
        side = self.context.side if self.context else 1
        window = window.aligned(side).grown(self.margin).aligned(side)
        scene, layers = reader.scene, np.empty((self.depth, *window.shape), np.float32)
        bands, valid = layers[: self.bands], np.zeros(window.shape, bool)
        valid[window.overlap(scene.grid.whole).slices_in(window)] = True
        missing = self.scaling.read(reader, window, bands)
        excluded = reader.excluded(window) if scene.exclude else None
        if missing is not None:
            valid &= scene.has_data(missing)
        if excluded is not None:
            valid &= ~excluded
        if not valid.all():
            np.copyto(bands, 0, where=~valid)
        partial = None if missing is None else missing & valid
        if partial is not None:
            np.copyto(bands, 0, where=partial)
        largest = max(layer.raster.largest_value for layer in scene.layers)
        can_be_wild = largest * np.abs(self.scaling.gain).max() > WILDEST_VALUE
        if can_be_wild and max(-bands.min(), bands.max()) > WILDEST_VALUE:
            bands.clip(-WILDEST_VALUE, WILDEST_VALUE, out=bands)

        features, row = layers.reshape(self.depth, -1), self.bands
        certainty = None
        if self.gaps and partial is not None and partial.any():
            certainty = self.gaps.fill(features[:row], partial.reshape(row, -1)).reshape(
                window.shape
            )
        for stage in self.stages:
            own = features[row : row + stage.depth]
            so_far = Patch(window, features[: self.bands], valid, missing=missing)
            stage.compute(reader, window, so_far, own)
            row += stage.depth
        features[-1] = 1
        patch = Patch(window, features, valid, certainty, missing, excluded)
        return replace(patch, cells=self.context.compute(patch)) if self.context else patch
