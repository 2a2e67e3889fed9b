"""A satellite product as its files' names show it, before any raster is opened."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..errors import UserError
from ..grid import Grid
from ..scene import Raster
from .dates import When
from .listing import name_of, shown
from .product import Product, refuse
from .sensors import BAND_NAMES

LEAST_COUNT = 10


@dataclass(frozen=True)
class Download:
    """A product's files. `bands` has the files that may be each band.

    Copies of one product have the same `title`. Its levels of processing share a `view`.
    """

    title: str
    view: str
    level: int
    when: When
    folder: str
    bands: dict[str, list[str]]

    def open(self) -> Product:
        """The product, in reflectance, with its cloud mask."""
        raise NotImplementedError

    @property
    def root(self) -> str:
        """The folder that all its files are in or below."""
        return self.folder

    def grid(self) -> Grid:
        """The grid of one of its bands."""
        return Raster.describe(next(iter(self.bands.values()))[0]).grid

    def owns(self, file: str) -> bool:
        """Whether a file came with the product, even if it is not used."""
        raise NotImplementedError

    def mask_file(self) -> str | None:
        """The file that flags its clouds."""
        raise NotImplementedError

    def rasters(self) -> dict[str, Raster]:
        """Each band's raster by its name, in order of wavelength. Two files for one are refused."""
        for name, files in self.bands.items():
            if len(files) > 1:
                refuse(
                    f"The files of '{self.title}' are ambiguous: several are its {name} band. "
                    "Keep one of them, or give each product a folder of its own.",
                    (f"'{shown(file)}'" for file in files),
                )
        found = {n: Raster.describe(self.bands[n][0]) for n in BAND_NAMES if n in self.bands}
        for raster in found.values():
            if len(raster.bands) > 1:
                raise UserError(
                    f"'{raster.title}' is named as one band of '{self.title}', but has "
                    f"{len(raster.bands)}. Move it out of the product, or rename it."
                )
            if _holds_fractions(raster):
                raise UserError(
                    f"'{raster.title}' holds fractions, not the counts of '{self.title}'. If it is "
                    "reflectance already, name it and its folder by date and band alone, as in "
                    "2023-08-18/red.tif."
                )
        return found

    def describe(self) -> str:
        """What it is, for a refusal."""
        bands = ", ".join(name for name in BAND_NAMES if name in self.bands)
        return f"'{self.title}': {self.when.label}; {bands}"

    def unmasked(self, mask: str) -> list[str]:
        """A note that the cloud mask was not downloaded."""
        return [f"'{self.title}' has no {mask} file, so its cloud is not masked. Download it too."]


def by_band(files: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """The files of each band, from pairs of a band and a file."""
    bands: dict[str, list[str]] = {}
    for band, file in sorted(set(files), key=lambda pair: name_of(pair[1])):
        bands.setdefault(band, []).append(file)
    return bands


def _holds_fractions(raster: Raster) -> bool:
    """Whether a band was converted to reflectance, and kept its name."""
    if np.isfinite(raster.largest_value):
        return False
    found = (values for values in raster.sweep() if values.any())
    return bool(next(found, np.array(np.inf)).max() < LEAST_COUNT)
