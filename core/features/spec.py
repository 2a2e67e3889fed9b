"""What features a model has, and how they are made from a window of a scene."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Union

import numpy as np

from ..arrays import Array, Layout
from ..errors import require
from ..grid import Window
from ..scene import Scene, SceneReader
from .categories import Categories
from .patch import Patch
from .terrain import Terrain
from .texture import Texture

# In standard deviations. Beyond it a value says no more, and its square could overflow.
WILDEST_VALUE = 1e4

# A stage adds `depth` features, each named for its input, from what lies within `margin` pixels.
# It is a frozen dataclass, whose fields are its form in the model file.
Stage = Union[Terrain, Categories, Texture]


@dataclass(frozen=True)
class FeatureSpec:
    """How a pixel's features are made.

    In order they are each band and the DEM, as (value - `centre`) * `gain`, then what each of the
    `stages` adds, and last a 1.
    """

    centre: Array
    gain: Array
    stages: tuple[Stage, ...]

    layout: ClassVar[Layout] = {"centre": ("bands",), "gain": ("bands",)}
    precise: ClassVar[tuple[str, ...]] = ("centre", "gain")

    def __post_init__(self) -> None:
        require(np.abs(self.gain).min() > 1e-30, "a band has no scale")

    @classmethod
    def fit(cls, scene: Scene, values: Array, codes: Array, context: bool) -> FeatureSpec:
        """The features for the labelled pixels' `values`, (bands, pixels), and their `codes`."""
        centre = values.mean(axis=1)
        standard = (values - centre[:, None]) / values.std(axis=1, keepdims=True)
        # Signed by the skew, so that any linear rescaling of a band gives the same features.
        sign = np.where((standard * standard * standard).mean(axis=1) < -1e-6, -1, 1)
        gain = sign / values.std(axis=1)
        stages: list[Stage] = [Terrain(float(gain[-1]))] if scene.has_terrain else []
        stages += [Categories.fit(scene, layer, own) for layer, own in enumerate(codes)]
        if context:
            stages.append(Texture.fit((standard * sign[:, None])[: scene.spectral_bands]))
        return cls(centre, gain, tuple(stages))

    @property
    def bands(self) -> int:
        """The number of bands, with the DEM."""
        return len(self.centre)

    @property
    def depth(self) -> int:
        """The number of features, with the last 1."""
        return self.bands + sum(stage.depth for stage in self.stages) + 1

    @property
    def margin(self) -> int:
        """How far from a pixel its features look."""
        return max((stage.margin for stage in self.stages), default=0)

    @property
    def texture(self) -> Texture | None:
        """The texture stage, which comes last, if the model has context."""
        return next((stage for stage in self.stages[-1:] if isinstance(stage, Texture)), None)

    def names(self, scene: Scene) -> list[str]:
        """The input that each feature comes from."""
        return scene.band_titles + [name for stage in self.stages for name in stage.names(scene)]

    def band_values(self, features: Array) -> Array:
        """The bands in their own units again, from (features, pixels)."""
        return features[: self.bands] / self.gain[:, None] + self.centre[:, None]

    def compute(self, reader: SceneReader, window: Window) -> Patch:
        """The features of a window. Those within `margin` of its edge are junk."""
        scene, layers = reader.scene, np.empty((self.depth, *window.shape), np.float32)
        bands, valid = layers[: self.bands], np.zeros(window.shape, bool)
        valid[window.overlap(scene.grid.whole).slices_in(window)] = True
        missing = reader.measurements(window, self.centre, self.gain, bands)
        excluded = reader.excluded(window) if scene.exclude else None
        if missing is not None:
            valid &= ~missing.any(axis=0)
        if excluded is not None:
            valid &= ~excluded
        if not valid.all():
            np.copyto(bands, 0, where=~valid)
        largest = max(layer.raster.largest_value for layer in scene.layers)
        can_be_wild = largest * np.abs(self.gain).max() > WILDEST_VALUE
        if can_be_wild and max(-bands.min(), bands.max()) > WILDEST_VALUE:
            bands.clip(-WILDEST_VALUE, WILDEST_VALUE, out=bands)

        features, row = layers.reshape(self.depth, -1), self.bands
        for stage in self.stages:
            own = features[row : row + stage.depth]
            stage.compute(reader, window, Patch(features[: self.bands], valid), own)
            row += stage.depth
        features[-1] = 1
        return Patch(features, valid, missing, excluded)
