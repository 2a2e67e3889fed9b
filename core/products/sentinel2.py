"""Sentinel-2 L1C and L2A: SAFE folders and ZIPs, and the folders of COGs that catalogues give."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ..scene import NON_ZERO, SCL, Raster
from .clouds import CloudOutlines, Clouds, QualityBands
from .dates import When
from .download import Download, by_band
from .listing import files_in, name_of, read_text
from .product import SURFACE, TOP_OF_ATMOSPHERE, Layer, Product
from .sensors import MSI
from .sentinel2_metadata import Metadata
from .sentinel2_offset import conversions

ENDING = r"(?:[_-](?P<metres>[126]0)m)?\.(?P<format>tiff?|jp2)"
BAND_FILE = re.compile(rf"(?P<prefix>.*[_.-])?(?P<token>[a-z][a-z0-9]*){ENDING}", re.IGNORECASE)
# The folders between a granule and its bands, and between a SAFE product and its granule.
BELOW_GRANULE = re.compile(r"(/IMG_DATA)?(/R[126]0m)?$")
BELOW_PRODUCT = re.compile(r"/GRANULE/[^/]+$")
CLASSIFIED_MASK, OUTLINED_MASK = r"(MSK_)?CLASSI_B00\.(jp2|tiff?)", r".*MSK_CLOUDS.*\.gml"
NODATA, SATURATED = 0, 65535


def find_sentinel2(files: Iterable[str]) -> list[Download]:
    """The Sentinel-2 products among some files, known by their names or their metadata."""
    groups = defaultdict(list)
    for file in files:
        folder, name = posixpath.split(file)
        parts = BAND_FILE.fullmatch(name)
        # QI_DATA has masks that are named after each band.
        if parts and not name.startswith("MSK_") and (band := MSI.band_named(parts["token"])):
            groups[BELOW_GRANULE.sub("", folder), parts["prefix"] or ""].append((band, file))
    downloads: list[Download] = []
    for (granule, prefix), found in groups.items():
        facts = Metadata.gather(BELOW_PRODUCT.sub("", granule), granule, prefix)
        if facts:
            bands = {band: _best(files) for band, files in by_band(found).items()}
            identity = (facts.title, facts.view, facts.level, When.on(facts.day))
            downloads.append(Sentinel2(*identity, granule, bands, prefix, facts))
    return downloads


@dataclass(frozen=True)
class Sentinel2(Download):
    """One granule, in `folder`. Its files' names start with `prefix`."""

    prefix: str
    metadata: Metadata

    def open(self) -> Product:
        rasters = self.rasters()
        factors, notes = conversions(self.metadata, rasters)
        layers = {
            name: Layer.of_counts(raster, *factors[name], (NODATA, SATURATED))
            for name, raster in rasters.items()
        }
        clouds = self._clouds(max(rasters.values(), key=lambda each: each.grid.whole.size))
        if clouds is None:
            notes += self.unmasked("SCL" if self.level == 2 else "MSK_CLASSI or MSK_CLOUDS")
        quantity = SURFACE if self.level == 2 else TOP_OF_ATMOSPHERE
        return Product(self.title, self.when, layers, clouds, quantity, notes).checked()

    @property
    def root(self) -> str:
        return BELOW_PRODUCT.sub("", self.folder)

    def owns(self, file: str) -> bool:
        if self.root != self.folder or self.title in name_of(self.root):
            return file.startswith(f"{self.root}/")
        folder, name = posixpath.split(file)
        return name.startswith(self.prefix[:-1]) and BELOW_GRANULE.sub("", folder) == self.root

    def mask_file(self) -> str | None:
        masks = (rf"{re.escape(self.prefix)}SCL{ENDING}", CLASSIFIED_MASK, OUTLINED_MASK)
        return next((_best(files)[0] for mask in masks if (files := self._companions(mask))), None)

    def _clouds(self, finest: Raster) -> Clouds | None:
        if (file := self.mask_file()) is None:
            return None
        if file.lower().endswith(".gml"):
            return CloudOutlines.from_gml(read_text(file), self.title, finest.grid)
        raster = Raster.describe(file)
        if "CLASSI" not in name_of(file).upper():
            return QualityBands(raster, SCL)
        # Opaque cloud and cirrus. The third band is snow, which is land cover.
        return QualityBands(raster.with_bands(range(len(raster.bands))[:2]), NON_ZERO)

    def _companions(self, pattern: str) -> list[str]:
        below = ("", "/IMG_DATA", "/IMG_DATA/R20m", "/IMG_DATA/R60m", "/R20m", "/R60m", "/QI_DATA")
        return [file for part in (*below, "/qi") for file in files_in(self.folder + part, pattern)]


def _best(files: list[str]) -> list[str]:
    """A band comes at several pixel sizes, and from Earth Search in two formats."""

    def rank(file: str) -> tuple[int, bool]:
        metres = re.search(r"[_/-]R?([126]0)m(\.\w+|/[^/]+)$", file)
        return int(metres[1]) if metres else 0, name_of(file).lower().endswith(".jp2")

    return [file for file in files if rank(file) == min(map(rank, files))]
