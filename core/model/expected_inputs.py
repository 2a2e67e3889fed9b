"""The layers and bands that a model expects, and how a new scene is matched to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import UserError, require
from ..scene import AlignedRaster, Raster, Scene
from ..wording import counted, listed, quoted


@dataclass(frozen=True)
class ExpectedLayer:
    """One raster that a model was trained on.

    `bands` names every band, with "" for no name. `used` are places among them.
    """

    name: str
    bands: tuple[str, ...]
    used: tuple[int, ...]
    fill_is_data: bool

    def __post_init__(self) -> None:
        require(all(0 <= at < len(self.bands) for at in self.used), "it uses an unknown band")
        require(len(set(self.used)) == len(self.used), "it uses a band twice")

    def describe(self) -> str:
        """The layer and its bands, for a message."""
        names = f": {listed(self.bands)}" if all(self.bands) else ""
        return f"'{self.name}' ({counted(len(self.bands), 'band')}{names})"


@dataclass(frozen=True)
class ExpectedInputs:
    """The rasters that a model was trained on. `layers` are in a Scene's order."""

    layers: tuple[ExpectedLayer, ...]
    has_dem: bool
    categorical: tuple[str, ...]
    pixel_metres: float

    @classmethod
    def of(cls, scene: Scene, used: Array, fill_is_data: Sequence[bool]) -> ExpectedInputs:
        """The inputs of a scene. `used` marks bands across all of its layers."""
        layers = tuple(
            ExpectedLayer(
                r.title, tuple(b.name for b in r.bands), tuple(np.flatnonzero(own).tolist()), data
            )
            for r, own, data in zip(scene.rasters, scene.by_layer(used), fill_is_data)
        )
        categorical = tuple(layer.raster.title for layer in scene.categorical)
        return cls(layers, scene.has_dem, categorical, scene.pixel_size.pixel_metres)

    @property
    def extra_names(self) -> list[str]:
        """The names of the extra rasters."""
        return [layer.name for layer in self.layers[1 : len(self.layers) - self.has_dem]]

    def describe(self) -> str:
        """All the inputs, for a message."""
        first, *extra = self.layers[: len(self.layers) - self.has_dem]
        parts = [f"an input raster like {first.describe()}"]
        parts += [f"an extra raster like {layer.describe()}" for layer in extra]
        parts += ["a DEM"] * self.has_dem
        parts += [f"a categorical raster like '{name}'" for name in self.categorical]
        return ", ".join(parts)

    def match(self, scene: Scene) -> tuple[Scene, list[str]]:
        """The scene with the model's bands in the model's order, and notes on how they matched."""
        scene = replace(
            scene,
            layers=(
                *map(_as_trained, scene.layers, self.layers),
                *scene.layers[len(self.layers) :],
            ),
        )
        everything = np.ones(len(scene.band_titles), bool)
        given = ExpectedInputs.of(scene, everything, [False] * len(scene.layers))
        order = [0, *(1 + at for at in _order(self.extra_names, given.extra_names))]
        order += range(len(order), len(scene.layers))
        coded = _order(self.categorical, given.categorical)
        found = [given.layers[at] for at in order]
        if (
            [len(layer.bands) for layer in found] != [len(layer.bands) for layer in self.layers]
            or given.has_dem != self.has_dem
            or len(coded) != len(self.categorical)
        ):
            raise UserError(
                f"The inputs do not fit the model. It expects {self.describe()}. It was given "
                f"{given.describe()}. Give it the same layers and bands as it was trained on."
            )
        notes, places = [], []
        for expected, layer in zip(self.layers, found):
            bands = _order(expected.bands, layer.bands)
            places.append([bands[place] for place in expected.used])
            if bands != sorted(bands):
                notes.append(f"The bands of '{layer.name}' are in another order: matched by name.")
            elif all(expected.bands + layer.bands) and expected.bands != layer.bands:
                notes.append(
                    f"The bands of '{layer.name}' ({quoted(layer.bands)}) are not named as the "
                    f"model's ({quoted(expected.bands)}), so they are matched by position."
                )
        layers = tuple(scene.layers[at] for at in order)
        categorical = tuple(scene.categorical[at] for at in coded)
        scene = replace(scene, layers=layers, categorical=categorical).with_bands(places)
        return scene.without_fill([layer.fill_is_data for layer in self.layers]), notes


def _as_trained(layer: AlignedRaster, expected: ExpectedLayer) -> AlignedRaster:
    """The layer with its colour table undone, if the model was trained on a single band."""
    if len(expected.bands) == 1 and layer.raster.bands[0].levels:
        return replace(layer, raster=Raster.describe(layer.raster.source), fill=None)
    return layer


def _order(expected: Sequence[str], given: Sequence[str]) -> list[int]:
    """Where each expected name is among those given, if they are the same distinct names."""
    wanted, names = [name.casefold() for name in expected], [name.casefold() for name in given]
    if sorted(wanted) == sorted(set(names)) == sorted(names):
        return [names.index(name) for name in wanted]
    return list(range(len(given)))
