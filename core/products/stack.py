"""The plan of a prepared raster: its grid, and the products that make each of its bands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from ..errors import UserError
from ..grid import Grid, Window
from ..scene import MOST_BANDS, PixelSize
from ..wording import counted, quoted
from .dates import Composite, When
from .encoding import Encoding
from .footprints import Extent, footprint, leading_grid, with_pixel_size
from .product import Product, refuse

MOST_PIXELS = 20_000_000_000
# Between products in different CRSs. A UTM zone stretches areas by 15% this far from its middle.
FARTHEST_METRES = 2_500_000


@dataclass(frozen=True)
class Tile:
    """A product, and the pixels of the stack that it covers."""

    product: Product
    window: Window


@dataclass(frozen=True)
class StackBand:
    """One band of one period: the median of its dates, each of which is a mosaic of tiles."""

    band: str
    period: str
    dates: dict[When, list[Tile]]

    @property
    def name(self) -> str:
        """Such as `red 2019-12-01`, `red 2019-12`, `red 2020-DJF` or `red`."""
        return f"{self.band} {self.period}".strip()

    @property
    def tiles(self) -> list[Tile]:
        """The tiles of all its dates."""
        return [tile for tiles in self.dates.values() for tile in tiles]


@dataclass(frozen=True)
class Stack:
    """All that is decided before any pixel is read. Bands are in order of period."""

    grid: Grid
    bands: list[StackBand]
    encoding: Encoding
    cloud_buffer: float
    notes: list[str]

    @classmethod
    def plan(
        cls,
        products: Sequence[Product],
        composite: Composite = Composite.DATES,
        extent: Extent | None = None,
        pixel_size: float = 0.0,
        cloud_buffer: float = 0.0,
    ) -> Stack:
        """The stack of some products. Lengths are in metres, and no `pixel_size` is the finest."""
        products, notes = _within(products, extent)
        _check_bands(products)
        grid = _grid(products, extent, pixel_size)
        periods: dict[str, dict[When, list[Tile]]] = defaultdict(lambda: defaultdict(list))
        # Where tiles overlap the first one counts, so those that need no warping come first.
        for each in sorted(products, key=lambda p: (p.when, not p.finest.grid.shares_crs(grid))):
            if (period := each.when.period(composite)) is None:
                _refuse(
                    f"The month of '{each.title}' is not known, so {composite.value} cannot be "
                    "made. Put dates such as 2023-08-18 in the names, or choose one median.",
                    products,
                )
            window = footprint(each.finest.grid, grid).overlap(grid.whole)
            periods[period][each.when].append(Tile(each, window))
        bands = [
            StackBand(band, period, dict(dates))
            for period, dates in periods.items()
            for band in products[0].layers
        ]
        if len(bands) > MOST_BANDS:
            raise UserError(
                f"The result would have {len(bands):,} bands, and the limit is {MOST_BANDS:,}. "
                "Narrow the range of dates, or choose medians by month or by season."
            )
        notes += _check_quantities(products, bands) + _apart(bands)
        return cls(grid, bands, Encoding.of(products), cloud_buffer, notes)

    @property
    def products(self) -> list[Product]:
        """The products that are used, in order of date."""
        first = self.bands[0].band
        return [tile.product for band in self.bands if band.band == first for tile in band.tiles]

    def describe(self) -> list[str]:
        """What was found and what will be made, for the log."""
        size = f"{self.grid.width:,} by {self.grid.height:,} pixels"
        metres = f"{PixelSize.of(self.grid).pixel_metres:.4g} m"
        return [
            *(f"Found {each.describe()}." for each in self.products),
            f"Making {counted(len(self.bands), 'band')} of {size} of {metres}, "
            f"{self.grid.describe()}.",
        ]


def _refuse(problem: str, products: Sequence[Product]) -> NoReturn:
    refuse(problem, (f"{each.describe()}; {each.finest.grid.describe()}" for each in products))


def _within(products: Sequence[Product], extent: Extent | None) -> tuple[list[Product], list[str]]:
    if extent is None:
        return list(products), []
    inside = [extent.window_on(each.finest.grid).size > 0 for each in products]
    if not any(inside):
        _refuse(f"No product lies in the extent, {extent.grid.describe()}. Move it.", products)
    outside = [each.title for each, kept in zip(products, inside) if not kept]
    notes = [f"Skipped what lies outside the extent: {quoted(outside)}."] if outside else []
    return [each for each, kept in zip(products, inside) if kept], notes


def _check_bands(products: Sequence[Product]) -> None:
    if len({frozenset(each.layers) for each in products}) > 1:
        _refuse(
            "The products' bands disagree, so they cannot make one raster. Add the missing bands, "
            "choose only the files of the bands that all have, or prepare each kind apart.",
            products,
        )


def _check_quantities(products: Sequence[Product], bands: list[StackBand]) -> list[str]:
    if any(len({tile.product.quantity for tile in band.tiles}) > 1 for band in bands):
        _refuse(
            "The products' bands disagree: some are surface reflectance and some top-of-atmosphere "
            "reflectance, which cannot share a mosaic or a median. Download one level for all.",
            products,
        )
    mixed = "Some dates are surface and some top-of-atmosphere reflectance, so their values differ."
    return [mixed] if len({each.quantity for each in products}) > 1 else []


def _apart(bands: list[StackBand]) -> list[str]:
    """A note if the periods are really neighbouring scenes."""
    windows = [Window.bounding([tile.window for tile in band.tiles]) for band in bands]
    if max(each.size for each in windows) > 0.75 * Window.bounding(windows).size:
        return []
    return [
        "The dates cover different ground, so each band is partly empty. To join them into one "
        "image, choose one median."
    ]


def _grid(products: Sequence[Product], extent: Extent | None, pixel_size: float) -> Grid:
    grids = [each.finest.grid for each in products]
    if len({bool(each.crs) for each in grids}) > 1 and len(set(grids)) > 1:
        lead = leading_grid([each for each in grids if each.crs])
        if not all(
            footprint(each, lead).overlap(lead.whole).size for each in grids if not each.crs
        ):
            _refuse("Some files have no CRS, so their place is unknown. Assign one.", products)
    lead = leading_grid(grids)
    windows = [footprint(each, lead) for each in grids]
    if not all(each.shares_crs(lead) for each in grids):
        offsets = (np.hypot(each.row, each.col) if each.size else np.inf for each in windows)
        if max(offsets) * PixelSize.of(lead).pixel_metres > FARTHEST_METRES:
            _refuse(
                "The products are too far apart to share a grid. Set an extent, or prepare each "
                "region apart.",
                products,
            )
    if pixel_size:
        lead = with_pixel_size(lead, pixel_size)
    window = Window.bounding([footprint(each, lead) for each in grids])
    if extent:
        lead = lead.part(window)
        window = extent.window_on(lead)
    if not 0 < window.size <= MOST_PIXELS:
        _refuse(
            f"The result would have {window.width:,} by {window.height:,} pixels, and the limit is "
            f"{MOST_PIXELS:,} in all. Set another extent or pixel size.",
            products,
        )
    return lead.part(window)
