"""A scene: the input raster and its side layers on one grid, read by window."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Union

import numpy as np

from .arrays import Array
from .errors import UserError
from .files.alignment import Aligned, AlignedReader
from .files.raster import MOST_BANDS, Raster, Source
from .grid import Grid, Window
from .ground import Ground

RasterLike = Union[Source, str, "os.PathLike[str]"]

BORDER_WITNESSES = 7


@dataclass(frozen=True)
class Scene:
    """`layers` hold measurements: the input raster, the extra rasters, and last the DEM if any.

    `chosen_bands` are the places, among the input raster's bands, that training may use.
    """

    layers: tuple[Aligned, ...]
    has_dem: bool
    categorical: tuple[Aligned, ...]
    exclude: Aligned | None
    chosen_bands: tuple[int, ...]
    ground: Ground
    notes: tuple[str, ...]

    @classmethod
    def open(
        cls,
        image: RasterLike,
        bands: Sequence[int] = (),
        extra: Sequence[RasterLike] = (),
        dem: RasterLike | None = None,
        categorical: Sequence[RasterLike] = (),
        exclude: RasterLike | None = None,
    ) -> Scene:
        """`bands` are band numbers of `image`, from 1. Without them all are used."""
        first = Raster.describe(image)
        notes: list[str] = []

        def aligned(raster: Raster, interpolated: bool) -> Aligned:
            layer = Aligned.of(raster, first.grid, interpolated)
            if not layer.same_grid and not layer.overlaps():
                raise UserError(
                    f"Raster '{raster.title}' does not overlap '{first.title}'. It covers "
                    f"{raster.grid.describe()}, and '{first.title}' covers "
                    f"{first.grid.describe()}. Check the layer and its CRS."
                )
            notes.extend(raster.notes)
            if not raster.grid.crs:
                notes.append(f"'{raster.title}' has no CRS: coordinates are taken as they are.")
            return layer

        def single(source: RasterLike, interpolated: bool) -> Aligned:
            return aligned(Raster.describe(source).with_bands([0]), interpolated)

        spectral = [first, *map(Raster.describe, extra)]
        if (count := sum(len(raster.bands) for raster in spectral)) > MOST_BANDS:
            raise UserError(
                f"The rasters have {count:,} bands together, and the limit is {MOST_BANDS:,}. "
                "Leave some of the extra rasters out."
            )
        layers = [aligned(raster, True) for raster in _with_border_fill(spectral)]
        if dem is not None:
            layers.append(single(dem, True))
        coded = tuple(single(source, False) for source in categorical)
        mask = None if exclude is None else single(exclude, False)
        chosen = _band_places(first, bands)
        ground = Ground.of(first.grid)
        return cls(tuple(layers), dem is not None, coded, mask, chosen, ground, tuple(notes))

    @property
    def grid(self) -> Grid:
        return self.layers[0].grid

    @property
    def title(self) -> str:
        return self.layers[0].raster.title

    @property
    def rasters(self) -> list[Raster]:
        layers = [*self.layers, *self.categorical, *filter(None, [self.exclude])]
        return [layer.raster for layer in layers]

    @property
    def files(self) -> list[str]:
        return [file for raster in self.rasters for file in raster.files]

    @cached_property
    def band_titles(self) -> list[str]:
        return [
            layer.raster.band_title(band) for layer in self.layers for band in layer.raster.bands
        ]

    @property
    def has_terrain(self) -> bool:
        return self.has_dem and bool(self.layers[-1].raster.bands)

    def with_bands(self, places: Sequence[Sequence[int]]) -> Scene:
        """Keep the given bands of each layer, in the given order."""
        return self._with([layer.raster.with_bands(p) for layer, p in zip(self.layers, places)])

    def without_fill(self) -> Scene:
        return self._with([replace(layer.raster, fill=None) for layer in self.layers])

    def fill_notes(self) -> list[str]:
        return [
            f"'{raster.title}' has a border that is {raster.fill:g} in every band, but does not "
            "declare it as nodata. Such pixels are treated as nodata."
            for raster in self.rasters
            if raster.fill is not None
        ]

    def _with(self, rasters: list[Raster]) -> Scene:
        layers = (replace(layer, raster=raster) for layer, raster in zip(self.layers, rasters))
        return replace(self, layers=tuple(layers))


class SceneReader:
    """Holds a scene's files open for one thread. Windows may reach past the grid's edge."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._layers = [AlignedReader(layer) for layer in scene.layers if layer.raster.bands]
        self._categorical = [AlignedReader(layer) for layer in scene.categorical]
        self._exclude = scene.exclude and AlignedReader(scene.exclude)

    def measurements(self, window: Window, centre: Array, gain: Array, out: Array) -> Array | None:
        """Fill `out`, (bands, rows, cols), as AlignedReader.read does, within the grid only."""
        inside = window.overlap(self.scene.grid.whole)
        rows, cols = inside.slices_in(window)
        missing, first = None, 0
        for reader in self._layers:
            bands = slice(first, first + len(reader.raster.bands))
            absent = reader.read(inside, centre[bands], gain[bands], out[bands, rows, cols])
            if absent is not None:
                missing = np.zeros(out.shape, bool) if missing is None else missing
                missing[bands, rows, cols] = absent
            first = bands.stop
        return missing

    def categories(self, window: Window) -> list[Array]:
        """Each categorical raster's codes, NaN where it has none."""
        return [self._codes(reader, window) for reader in self._categorical]

    def excluded(self, window: Window) -> Array:
        if not self._exclude:
            return np.zeros(window.shape, bool)
        return np.abs(self._codes(self._exclude, window)) > 0

    def _codes(self, reader: AlignedReader, window: Window) -> Array:
        inside = window.overlap(self.scene.grid.whole)
        codes = np.full(window.shape, np.nan)
        part = codes[inside.slices_in(window)][None]
        missing = reader.read(inside, np.zeros(1), np.ones(1), part)
        if missing is not None:
            part[missing] = np.nan
        return codes


def _with_border_fill(rasters: list[Raster]) -> list[Raster]:
    """One band's zeros may be data. An image that comes as a file a band is judged as a whole."""
    singles = [raster for raster in rasters if len(raster.bands) == 1]
    shared = None
    if len(rasters[0].bands) == 1 and len(singles) > 1:
        fills = {raster.border_fill() for raster in singles}
        shared = fills.pop() if len(fills) == 1 else None

    def marked(raster: Raster) -> Raster:
        if len(raster.bands) > 1:
            return replace(raster, fill=raster.border_fill())
        if shared is None:
            return raster
        others = (each for each in singles if each is not raster and each.grid.matches(raster.grid))
        return replace(raster, fill=shared, other_bands=tuple(islice(others, BORDER_WITNESSES)))

    return [marked(raster) for raster in rasters]


def _band_places(raster: Raster, numbers: Sequence[int]) -> tuple[int, ...]:
    known = [band.number for band in raster.bands]
    if unknown := sorted(set(numbers) - {*known, *raster.alpha_bands}):
        raise UserError(
            f"Raster '{raster.title}' has no band {unknown[0]}. Choose from 1 to {known[-1]}. "
            "On the command line, repeat BANDS for each band."
        )
    places = tuple(place for place, number in enumerate(known) if not numbers or number in numbers)
    if not places:
        raise UserError(f"Only the alpha band of '{raster.title}' is chosen. Choose other bands.")
    return places
