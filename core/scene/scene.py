"""A scene: the input raster and its side layers on one grid, read by window."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..errors import UserError
from ..grid import Grid
from ..tiling import Tiling, Workers
from .alignment import AlignedRaster
from .fill import find_fills
from .pixel_size import PixelSize
from .raster import MOST_BANDS, Raster
from .source import RasterLike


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
        """The scene of some rasters. Each is a path that GDAL opens, or a RasterSource.

        Args:
            image: The raster whose grid the map has.
            bands: The numbers of its bands to use, from 1. Without them all are used.
            extra: More bands or dates, on any grid.
            dem: Heights in metres.
            categorical: Rasters of codes.
            exclude: A cloud mask.
        """
        first = Raster.describe(image)
        notes: list[str] = []

        def aligned(raster: Raster, interpolated: bool) -> AlignedRaster:
            layer = AlignedRaster.of(raster, first.grid, interpolated)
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

        def single(source: RasterLike, interpolated: bool) -> AlignedRaster:
            return aligned(Raster.describe(source).with_bands([0]), interpolated)

        spectral = [first, *map(Raster.describe, extra)]
        if (count := sum(len(raster.bands) for raster in spectral)) > MOST_BANDS:
            raise UserError(
                f"The rasters have {count:,} bands together, and the limit is {MOST_BANDS:,}. "
                "Leave some of the extra rasters out."
            )
        layers = [replace(aligned(r, True), fill=f) for r, f in zip(spectral, find_fills(spectral))]
        if dem is not None:
            layers.append(single(dem, True))
        coded = tuple(single(source, False) for source in categorical)
        mask = None if exclude is None else single(exclude, False)
        chosen = _band_places(first, bands)
        pixel_size = PixelSize.of(first.grid)
        return cls(tuple(layers), dem is not None, coded, mask, chosen, pixel_size, tuple(notes))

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

    def with_bands(self, places: Sequence[Sequence[int]]) -> Scene:
        """The scene with the given bands of each layer, in the given order."""
        layers = (
            replace(a, raster=a.raster.with_bands(own)) for a, own in zip(self.layers, places)
        )
        return replace(self, layers=tuple(layers))

    def without_fill(self) -> Scene:
        """The scene with its fill taken as data."""
        return replace(self, layers=tuple(replace(layer, fill=None) for layer in self.layers))

    def fill_notes(self) -> list[str]:
        """A note for each layer that has fill."""
        return [layer.fill.note(layer.raster.title) for layer in self.layers if layer.fill]

    def tiling(self, depth: int, workers: Workers, written: int = 1) -> Tiling:
        """How to go through the scene, with `depth` floats held and bytes `written` a pixel."""
        read = sum(raster.bytes_per_pixel for raster in self.rasters)
        return Tiling.plan(self.grid.whole, self.rasters[0].striped, read, depth, written, workers)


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
