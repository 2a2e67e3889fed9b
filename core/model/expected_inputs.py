"""The layers and bands that a model expects, and how a new scene is matched to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import UserError, require
from ..scene import AlignedRaster, Raster, Scene
from ..wording import counted, listed, quoted
from .dated_bands import match_dates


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

    def match(self, layer: AlignedRaster, gaps: bool) -> tuple[AlignedRaster, str] | None:
        """The layer with the model's bands in the model's order, and a note.

        It is None if the layer does not fit. With `gaps`, a stack of dates may lack half of
        them.
        """
        raster, note = layer.raster, ""
        if (
            len(self.bands) == 1 and raster.bands[0].levels
        ):  # trained on its values, not its colours
            raster = Raster.describe(raster.source)
        names = tuple(band.name for band in raster.bands)
        places: Sequence[int | None] = _order(self.bands, names)
        if sorted(map(str.casefold, names)) == sorted(map(str.casefold, self.bands)):
            moved = places != list(range(len(names)))
            note = f"The bands of '{raster.title}' are in another order: matched by name." * moved
        elif dated := match_dates(self.bands, names):
            lacking = [self.bands[at] for at in self.used if dated[at] is None]
            if len(lacking) > len(self.used) / 2 * gaps:
                return None
            places, note = dated, f"The bands of '{raster.title}' are matched by the time of year."
            note += f" It has none like {quoted(lacking)}, which count as gaps." * bool(lacking)
        elif len(names) != len(self.bands):
            return None
        elif all(self.bands + names):
            note = (
                f"The bands of '{raster.title}' ({quoted(names)}) are not named as the model's "
                f"({quoted(self.bands)}), so they are matched by position."
            )
        absent = replace(raster.bands[0], nodata=((-np.inf, np.inf),))
        bands = tuple(
            absent if (at := places[own]) is None else raster.bands[at] for own in self.used
        )
        fill = None if self.fill_is_data or raster is not layer.raster else layer.fill
        return replace(layer, raster=replace(raster, bands=bands), fill=fill), note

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
        everything = np.ones(len(scene.band_titles), bool)
        given = ExpectedInputs.of(scene, everything, [False] * len(scene.layers))
        order = [0, *(1 + at for at in _order(self.extra_names, given.extra_names))]
        order += range(len(order), len(scene.layers))
        coded = _order(self.categorical, given.categorical)
        layers = [scene.layers[at] for at in order]
        matched = [own.match(layer, scene.gaps) for own, layer in zip(self.layers, layers)]
        alike = (given.has_dem, len(layers), len(coded)) == (
            self.has_dem,
            len(self.layers),
            len(self.categorical),
        )
        if not alike or not all(matched):
            raise UserError(
                f"The inputs do not fit the model. It expects {self.describe()}. It was given "
                f"{given.describe()}. Give it the same layers and bands as it was trained on."
            )
        fitted, notes = zip(*filter(None, matched))
        categorical = tuple(scene.categorical[at] for at in coded)
        return replace(scene, layers=fitted, categorical=categorical), [*filter(None, notes)]


def _order(expected: Sequence[str], given: Sequence[str]) -> list[int]:
    """Where each expected name is among those given, if they are the same distinct names."""
    wanted, names = [name.casefold() for name in expected], [name.casefold() for name in given]
    if sorted(wanted) == sorted(set(names)) == sorted(names):
        return [names.index(name) for name in wanted]
    return list(range(len(given)))
