"""A scene: the input raster and its side layers on one grid, read by window."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..errors import UserError
from ..grid import Grid
from ..tiling import Tiling, Workers, by_cell
from .alignment import AlignedRaster, AlignedReader
from .decoded import REREAD_SIDE, is_worth_rereading
from .fill import find_fills
from .pixel_size import PixelSize
from .quality import is_excluded, read_as_mask
from .raster import MOST_BANDS, Raster
from .source import RasterLike

# Neighbouring tiles share less than this of their area.
TILE_OVERLAP = 0.2
MOSTLY_EXCLUDED = 0.95
MUCH_FINER = 2


@dataclass(frozen=True)
class Scene:
    """An image and its side layers, seen on the image's grid. It holds no file open.

    `layers` hold measurements: the input raster, the extra rasters, and last the DEM if any.

    `chosen_bands` are the places, among the input raster's bands, that training may use.
    """

    layers: tuple[AlignedRaster, ...]
    has_dem: bool
    categorical: tuple[AlignedRaster, ...]
    exclude: AlignedRaster | None
    chosen_bands: tuple[int, ...]
    pixel_size: PixelSize
    notes: tuple[str, ...]
    gaps: bool

    @classmethod
    def open(
        cls,
        image: RasterLike,
        bands: Sequence[int] = (),
        extra: Sequence[RasterLike] = (),
        dem: RasterLike | None = None,
        categorical: Sequence[RasterLike] = (),
        exclude: RasterLike | None = None,
        gaps: bool = True,
    ) -> Scene:
        """The scene of some rasters. Each is a path that GDAL opens, or a RasterSource.

        Args:
            image: The raster whose grid the map has.
            bands: The numbers of its bands to use, from 1. Without them all are used.
            extra: More bands or dates, on any grid.
            dem: Heights in metres.
            categorical: Rasters of codes.
            exclude: A cloud mask.
            gaps: Whether a pixel that lacks some bands is classified from the rest, or is nodata.
        """
        spectral = [Raster.describe(source).in_colour() for source in (image, *extra)]
        first = spectral[0]
        if (count := sum(len(raster.bands) for raster in spectral)) > MOST_BANDS:
            raise UserError(
                f"The rasters have {count:,} bands together, and the limit is {MOST_BANDS:,}. "
                "Leave some of the extra rasters out."
            )

        def single(source: RasterLike, coded: bool) -> AlignedRaster:
            return _aligned(Raster.describe(source).with_bands([0]), first, coded)

        fills = find_fills(spectral)
        layers = [replace(_aligned(r, first), fill=fill) for r, fill in zip(spectral, fills)]
        notes = _coarseness(layers)
        layers += [] if dem is None else [single(dem, False)]
        coded = tuple(single(source, True) for source in categorical)
        mask = None if exclude is None else _cloud_mask(exclude, layers[0])
        for layer in (*layers, *coded, *filter(None, [mask])):
            notes += layer.raster.notes
            if not layer.raster.grid.crs:
                notes.append(
                    f"'{layer.raster.title}' has no CRS: coordinates are taken as they are."
                )
            if layer.quality and layer.quality.title:
                notes.append(
                    f"'{layer.raster.title}' is read as {layer.quality.title}: cloud, cirrus, "
                    "shadow and fill are excluded."
                )
        chosen, pixel_size = _band_places(first, bands), PixelSize.of(first.grid)
        return cls(
            tuple(layers), dem is not None, coded, mask, chosen, pixel_size, tuple(notes), gaps
        )

    @property
    def grid(self) -> Grid:
        """The image's grid."""
        return self.layers[0].grid

    @property
    def title(self) -> str:
        """The image's name."""
        return self.layers[0].raster.title

    @property
    def rasters(self) -> list[Raster]:
        """All the rasters, of every kind."""
        layers = [*self.layers, *self.categorical, *filter(None, [self.exclude])]
        return [layer.raster for layer in layers]

    @property
    def files(self) -> list[str]:
        """All the files that the rasters are read from."""
        return [file for raster in self.rasters for file in raster.files]

    @cached_property
    def band_titles(self) -> list[str]:
        """The name of each band of the `layers`."""
        return [
            layer.raster.band_title(band) for layer in self.layers for band in layer.raster.bands
        ]

    @property
    def has_terrain(self) -> bool:
        """Whether a DEM is in use."""
        return self.has_dem and bool(self.layers[-1].raster.bands)

    @property
    def spectral_bands(self) -> int:
        """The number of bands, without the DEM."""
        return len(self.band_titles) - self.has_terrain

    def has_data(self, missing: Array) -> Array:
        """Which pixels can be classified, given which of their bands are missing."""
        return ~(missing[: self.spectral_bands].all(axis=0) if self.gaps else missing.any(axis=0))

    def with_bands(self, places: Sequence[Sequence[int]]) -> Scene:
        """The scene with the given bands of each layer, in the given order."""
        layers = (
            replace(a, raster=a.raster.with_bands(own)) for a, own in zip(self.layers, places)
        )
        return replace(self, layers=tuple(layers))

    def without_fill(self, chosen: Sequence[bool]) -> Scene:
        """The scene with the fill of the chosen layers taken as data."""
        layers = (
            replace(a, fill=None) if is_data else a for a, is_data in zip(self.layers, chosen)
        )
        return replace(self, layers=tuple(layers))

    def for_training_at(self, rows: Array, cols: Array) -> Scene:
        """The scene, with its compressed layers decoded once if labelled pixels lie all over it.

        Training reads around them three times, and then the map reads everything.
        """
        parts = len(self.grid.whole.split(REREAD_SIDE, REREAD_SIDE))
        if 2 * len(by_cell(rows, cols, REREAD_SIDE, REREAD_SIDE)) <= parts:
            return self
        layers = tuple(replace(a, raster=a.raster.decoded_once()) for a in self.layers)
        size = sum(layer.raster.decoded_bytes for layer in layers)
        return replace(self, layers=layers) if is_worth_rereading(size) else self

    def by_layer(self, values: Array) -> list[Array]:
        """An array with a row for each band, split into a part for each of the `layers`."""
        return np.split(values, np.cumsum([len(layer.raster.bands) for layer in self.layers])[:-1])

    def tiling(self, depth: int, workers: Workers, written: int = 1, halo: int = 0) -> Tiling:
        """How to go through the scene, with `depth` floats held and bytes `written` a pixel."""
        read = sum(raster.bytes_per_pixel for raster in self.rasters)
        return Tiling.plan(
            self.grid.whole, self.rasters[0].striped, read, depth, written, workers, halo
        )


def _aligned(raster: Raster, image: Raster, coded: bool = False) -> AlignedRaster:
    layer = AlignedRaster.of(raster, image.grid, coded)
    if layer.same_grid:
        return layer
    under = layer.pixels_under()
    shared = max(
        under / raster.grid.whole.size, under / max(layer.density, 1e-12) / image.grid.whole.size
    )
    if not under or (len(raster.bands) == len(image.bands) > 1 and shared < TILE_OVERLAP):
        raise UserError(
            f"Raster '{raster.title}' {'hardly overlaps' if under else 'does not overlap'} "
            f"'{image.title}'. It covers {raster.grid.describe()}, and '{image.title}' covers "
            f"{image.grid.describe()}. Check the layer and its CRS. To join neighbouring tiles "
            "into one image, use 'Prepare imagery' (prepare_imagery)."
        )
    return layer


def _coarseness(layers: list[AlignedRaster]) -> list[str]:
    """A note, if the image is much coarser than an extra raster."""
    finest, image = max(layers, key=lambda layer: layer.density), layers[0].raster
    note = (
        f"The map has the pixel size of '{image.title}', which is {finest.density**0.5:.2g} times "
        f"as coarse as '{finest.raster.title}'. For a finer map, choose that as the image."
    )
    return [note] if finest.density > MUCH_FINER else []


def _cloud_mask(source: RasterLike, image: AlignedRaster) -> AlignedRaster:
    raster, quality = read_as_mask(Raster.describe(source))
    mask = replace(_aligned(raster, image.raster, coded=True), quality=quality)
    readers = AlignedReader(mask), AlignedReader(image)
    chips = image.grid.whole.chips(16, 16)
    shown = excluded = np.int64(0)
    # Spread out from the start, since a little clear sky ends the search.
    for at in np.random.default_rng(0).permutation(len(chips)):
        cloud, bands = (reader.values(chips[at]) for reader in readers)
        has_data = ~np.isnan(bands).all(axis=0)
        shown, excluded = (
            shown + has_data.sum(),
            excluded + (is_excluded(cloud[0]) & has_data).sum(),
        )
        if shown - excluded > (1 - MOSTLY_EXCLUDED) * sum(chip.size for chip in chips):
            return mask
    if excluded > MOSTLY_EXCLUDED * shown:
        raise UserError(
            f"Cloud mask '{raster.title}' excludes {excluded / shown:.0%} of the image. A mask is "
            "0 where the sky is clear. A quality band is decoded if its file or band has SCL, "
            "QA_PIXEL or UDM2 in its name. Check the mask, or choose a clearer scene."
        )
    return mask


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
