"""Landsat 4 to 9, Collection 2, Levels 1 and 2."""

from __future__ import annotations

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable

from ..errors import UserError
from ..scene import QA_PIXEL, Raster
from .clouds import QualityBands
from .dates import When
from .download import Download, by_band
from .listing import files_in, name_of, read_text
from .product import SURFACE, TOP_OF_ATMOSPHERE, Layer, Product
from .sensors import LANDSAT

PRODUCT_ID = re.compile(
    r"(?P<craft>L[COTEM]0[4-9])_L(?P<level>[12])[A-Z]{2}_(?P<place>\d{6})_"
    r"(?P<day>\d{4}(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01]))_\d{8}_(?P<collection>\d\d)_[A-Z0-9]{2}"
)
BAND_FILE = re.compile(r"(?:.*L[COTEM]0\w{37}_)?(?:SR_)?([a-z]+\d*)\.tiff?", re.IGNORECASE)
# The same for every Level-2 product, so that one without its MTL file can still be read.
LEVEL_2_FACTORS = (2.75e-05, -0.2)


def find_landsat(files: Iterable[str]) -> list[Download]:
    """The Landsat products among some files. Their id is in each file's name, or its folder's."""
    groups = defaultdict(list)
    for file in files:
        folder, name = posixpath.split(file)
        product = PRODUCT_ID.search(name) or PRODUCT_ID.search(name_of(folder))
        token = BAND_FILE.fullmatch(name)
        if product and token and (band := LANDSAT[product["craft"][1]].band_named(token[1])):
            groups[folder, product[0]].append((band, file))
    downloads: list[Download] = []
    for (folder, title), found in groups.items():
        [parts] = PRODUCT_ID.finditer(title)
        view, when = "_".join(parts.group("craft", "place", "day")), When.on(parts["day"])
        downloads.append(Landsat(title, view, int(parts["level"]), when, folder, by_band(found)))
    return downloads


class Landsat(Download):
    """A Landsat product in a folder or a tar."""

    def open(self) -> Product:
        if "_01_" in self.title:
            raise UserError(
                f"'{self.title}' is from Landsat Collection 1, whose values and flags differ. "
                "Download the scene from Collection 2."
            )
        metadata = self._companion(r"MTL\.(txt|xml|json)")
        text = read_text(metadata) if metadata else ""
        codes = {name: code for code, name in LANDSAT[self.title[1]].bands.items()}
        layers = {
            name: Layer.of_counts(raster, *self._factors(text, codes[name][1:]))
            for name, raster in self.rasters().items()
        }
        flags = self.mask_file()
        clouds = QualityBands(Raster.describe(flags), QA_PIXEL) if flags else None
        quantity = SURFACE if self.level == 2 else TOP_OF_ATMOSPHERE
        notes = [] if flags else self.unmasked("QA_PIXEL")
        return Product(self.title, self.when, layers, clouds, quantity, notes).checked()

    def owns(self, file: str) -> bool:
        folder, name = posixpath.split(file)
        return folder == self.folder and (self.title in name or self.title in name_of(folder))

    def mask_file(self) -> str | None:
        return self._companion(r"QA_PIXEL\.tiff?")

    def _companion(self, ending: str) -> str | None:
        return next(iter(files_in(self.folder, rf"(.*{self.title}_)?{ending}")), None)

    def _factors(self, text: str, number: str) -> tuple[float, float]:
        """The scale and offset that give reflectance."""
        if self.level == 2:
            # The same keys come again further down, for the Level-1 product that it was made from.
            text = text.partition("LEVEL2_SURFACE_REFLECTANCE_PARAMETERS")[2]
            if not text:
                return LEVEL_2_FACTORS
        scale, offset = (
            self._number(text, f"REFLECTANCE_{term}_BAND_{number}") for term in ("MULT", "ADD")
        )
        sun = 1 if self.level == 2 else math.sin(math.radians(self._number(text, "SUN_ELEVATION")))
        if sun <= 0:
            raise UserError(f"'{self.title}' was taken at night, so has no reflectance. Remove it.")
        return scale / sun, offset / sun

    def _number(self, text: str, key: str) -> float:
        """A value of the MTL file, whose text, XML and JSON forms differ only in punctuation."""
        if found := re.search(rf'\b{key}[\s"=:>]+(-?\d+\.?\d*([eE][-+]?\d+)?)[\s",<}}]', text):
            return float(found[1])
        raise UserError(
            f"'{self.title}' cannot be converted to reflectance: its MTL file is missing, or lacks "
            f"{key}. Download {self.title}_MTL.txt into its folder."
        )
