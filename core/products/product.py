"""A product: the bands of one place on one date, whatever files they came in."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NoReturn

from ..errors import UserError
from ..scene import Band, Fill, Raster
from ..wording import listed
from .clouds import Clouds, QualityBands
from .dates import When
from .footprints import same_place

SURFACE, TOP_OF_ATMOSPHERE = "surface reflectance", "top-of-atmosphere reflectance"
MOST_LISTED = 30


@dataclass(frozen=True)
class Layer:
    """One band of a file. Its scale and offset give the value that is wanted.

    A pixel is `fill` if it is so in the bands at the places `filled_together`.
    """

    raster: Raster
    place: int = 0
    fill: Fill | None = None
    filled_together: tuple[int, ...] = ()

    @property
    def band(self) -> Band:
        """The band's description."""
        return self.raster.bands[self.place]

    @property
    def conversion(self) -> tuple[float, float]:
        """The scale and the offset."""
        return self.band.scale, self.band.offset

    @classmethod
    def of_counts(
        cls, raster: Raster, scale: float, offset: float, missing: Iterable[int] = (0,)
    ) -> Layer:
        """A satellite product's band, which its metadata describes better than its file does."""
        band = raster.bands[0]
        nodata = (*band.nodata, *((value, value) for value in missing))
        band = replace(band, scale=scale, offset=offset, nodata=tuple(dict.fromkeys(nodata)))
        return cls(replace(raster, bands=(band,)))


@dataclass(frozen=True)
class Product:
    """The bands of one place on one date, by name. `quantity` is empty for plain rasters."""

    title: str
    when: When
    layers: dict[str, Layer]
    clouds: Clouds | None = None
    quantity: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def rasters(self) -> list[Raster]:
        """The files of its bands and of its mask."""
        masks = [self.clouds.raster] if isinstance(self.clouds, QualityBands) else []
        return [*(layer.raster for layer in self.layers.values()), *masks]

    @property
    def finest(self) -> Raster:
        """The file with the smallest pixels."""
        return max((each.raster for each in self.layers.values()), key=lambda r: r.grid.whole.size)

    def describe(self) -> str:
        """What it is, for the log."""
        facts = (self.when.label, self.quantity, _names(list(self.layers)))
        return f"'{self.title}': {'; '.join(filter(None, facts))}"

    def checked(self) -> Product:
        """The product, unless its files show different places."""
        if not all(same_place(each.grid, self.finest.grid) for each in self.rasters):
            refuse(
                f"The bands of '{self.title}' disagree: they do not cover the same ground. "
                "Download it again, or give each product a folder of its own.",
                (f"'{each.title}': {each.grid.describe()}" for each in self.rasters),
            )
        return self


def refuse(problem: str, found: Iterable[str]) -> NoReturn:
    """Raise a refusal that lists what was found."""
    lines = list(dict.fromkeys(found))
    if len(lines) > MOST_LISTED:
        lines[MOST_LISTED:] = [f"and {len(lines) - MOST_LISTED:,} more"]
    raise UserError(
        "\n".join([f"{problem} Found:", *(f"- {each}" for each in lines or ["nothing"])])
    )


def _names(bands: list[str]) -> str:
    return ", ".join(bands) if len(bands) <= MOST_LISTED else listed(bands)
