"""Finds the products in a folder or among some files."""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from osgeo import gdal

from ..errors import UserError
from ..progress import SILENT, Progress
from ..scene import PLAIN_PICTURE, Raster, RasterSource
from ..wording import counted, quoted
from .dates import ANY_DATE, DateRange
from .download import Download
from .footprints import same_place
from .landsat import find_landsat
from .listing import ARCHIVES, IMAGERY_NAME, UNFINISHED, Listing, holds_imagery, name_of, shown
from .plain import plain_products
from .product import Product, refuse
from .sentinel2 import find_sentinel2

FINDERS = (find_landsat, find_sentinel2)
RASTERS = (".tif", ".tiff", ".jp2", ".vrt")
MAYBE_RASTERS = (".img", ".dat", ".bsq", ".bil", ".bip")
# What comes along when all the files of a folder are chosen.
NOT_RASTERS = (".xml", ".txt", ".json", ".qml", ".ovr", ".msk", ".tfw", ".hdr", ".prj", ".safe")
METADATA = re.compile(r"(.*)MTL\.(?:txt|xml|json)|MTD_.*\.xml|manifest\.safe|S2.*\.json")
# The tag by which an earlier result is known, so that it is not taken for a download.
MADE_BY = ("NEURAL_LANDCOVER", "prepare_imagery")


@dataclass(frozen=True)
class Found:
    """The products that were found, in order of date, and the files that no output may replace."""

    products: list[Product]
    files: list[str]
    notes: list[str]


def find_products(
    sources: Sequence[str | RasterSource],
    dates: DateRange = ANY_DATE,
    needs_dates: bool = False,
    progress: Progress = SILENT,
) -> Found:
    """The products in folders, archives and files. Plain rasters count only where there is none.

    With `needs_dates`, plain files are not taken for bands unless their names say so.
    """
    listing = Listing(progress)
    layers = {}
    for source in sources:
        if isinstance(source, RasterSource):
            layers[listing.add(source.path, exists=True)] = source
        else:
            listing.add(source)
    downloads = _downloads(listing)
    notes = _check_archives(listing, downloads)
    if downloads:
        owned = _owned(listing, downloads)
        notes += _other_rasters(listing, downloads, owned)
        on_disk = (f for f in owned if f.lower().endswith(RASTERS) and f not in listing.packed)
        files = [file for file in on_disk if not _is_result(file)]
        everything = [each.describe() for each in downloads]
        wanted = _distinct([each for each in downloads if dates.holds(each.when)], notes)
        products = [each.open() for each in progress.over(wanted)]
    else:
        rasters = _plain_rasters(listing, layers, notes)
        files = [file for raster in rasters for file in raster.files]
        notes += rasters[0].notes  # the others are alike, and may be hundreds
        products = plain_products(rasters, needs_dates)
        everything = [each.describe() for each in products]
        if dates != ANY_DATE and not all(each.when.is_dated for each in products):
            refuse("A range of dates needs a date in each file's name. Clear it.", everything)
        products = [each for each in products if dates.holds(each.when)]
    if not products:
        refuse("No product is in the range of dates. Widen it.", everything)
    files += [*listing.packed.values(), *listing.chosen]
    files += [file for each in products for raster in each.rasters for file in raster.files]
    notes += [note for product in products for note in product.notes]
    return Found(sorted(products, key=lambda each: each.when), list(dict.fromkeys(files)), notes)


def _downloads(listing: Listing) -> list[Download]:
    """A metadata file that was chosen stands for its product, unless its bands were chosen too."""
    found = [each for find in FINDERS for each in find(listing.files)]
    for file in listing.chosen:
        if (named := METADATA.fullmatch(name_of(file))) and not any(d.owns(file) for d in found):
            around = Listing(listing.progress)
            around.add(posixpath.dirname(file))
            own = [each for each in around.files if name_of(each).startswith(named[1] or "")]
            found += [each for find in FINDERS for each in find(own) if each.owns(file)]
    return found


def _check_archives(listing: Listing, downloads: list[Download]) -> list[str]:
    """Refuse to go on without a product that cannot be read. Other archives get a note."""
    nested = [f for f in listing.packed if f.endswith(ARCHIVES) and IMAGERY_NAME.search(name_of(f))]
    needed = [
        file
        for file in listing.broken
        if file in listing.chosen or holds_imagery(file)
        if not (file.endswith(UNFINISHED) and any(each.title in file for each in downloads))
    ]
    found = [each.describe() for each in downloads]
    if needed:
        refuse(
            f"{quoted(map(name_of, needed))} cannot be read to the end: the archive is truncated "
            "or damaged. Download it again, or move it away.",
            (*(f"'{file}': truncated or damaged" for file in needed), *found),
        )
    if unread := [file for file in nested if not any(each.title in file for each in downloads)]:
        refuse(
            f"'{name_of(listing.packed[unread[0]])}' holds further archives. Unpack it once.",
            (*(f"'{name_of(file)}'" for file in unread), *found),
        )
    return [f"Skipped '{name_of(file)}', which is incomplete." for file in listing.broken]


def _distinct(downloads: list[Download], notes: list[str]) -> list[Download]:
    """One copy of each product: the most complete, unpacked if possible, at its highest level."""
    kept: list[Download] = []
    for each in sorted(downloads, key=_merit, reverse=True):
        twins = (
            other
            for other in kept
            if other.title == each.title or (other.view == each.view and other.level > each.level)
            if same_place(other.grid(), each.grid())  # or they are different cuts of it
        )
        if twin := next(twins, None):
            notes.append(f"Skipped '{shown(each.root)}': '{shown(twin.root)}' is the same scene.")
        else:
            kept.append(each)
    return sorted(kept, key=lambda each: each.title)


def _merit(download: Download) -> tuple[int, int, bool, bool]:
    is_unpacked = not download.folder.startswith("/vsi")
    return download.level, len(download.bands), bool(download.mask_file()), is_unpacked


def _owned(listing: Listing, downloads: list[Download]) -> set[str]:
    """The files that came with the products."""
    files = sorted(listing.files)

    def below(folder: str) -> list[str]:
        return files[bisect_left(files, f"{folder}/") : bisect_left(files, f"{folder}0")]

    return {file for each in downloads for file in below(each.root) if each.owns(file)}


def _other_rasters(listing: Listing, downloads: list[Download], owned: set[str]) -> list[str]:
    others = [f for f in listing.files if f.lower().endswith(RASTERS) and f not in owned]
    if chosen := [file for file in others if file in listing.chosen]:
        refuse(
            "The roles of the files are ambiguous: some are satellite products and some are plain "
            "rasters, whose values cannot be compared. Prepare them apart, and give one result to "
            "'Classify land cover' as an extra raster.",
            (*(each.describe() for each in downloads), *(f"'{file}'" for file in chosen)),
        )
    skipped = f"Skipped {counted(len(others), 'raster')} outside any product"
    return [f"{skipped}: {quoted(map(name_of, others))}."] if others else []


def _plain_rasters(
    listing: Listing, layers: dict[str, RasterSource], notes: list[str]
) -> list[Raster]:
    """The rasters that were chosen, and those in folders that are not pictures or results."""
    chosen = [f for f in listing.chosen if not f.lower().endswith((*NOT_RASTERS, *ARCHIVES))]
    listed = [f for f in listing.files if f not in chosen and _is_raster(f)]
    # An archive that lies beside rasters is most often the one that they came out of.
    loose = [f for f in listed if f not in listing.packed or listing.packed[f] in listing.chosen]
    loose = [f for f in loose if not _is_result(f)]
    described = [
        Raster.describe(layers.get(file, file))
        for file in listing.progress.over([*chosen, *(loose or listed)])
    ]
    fresh = [each for each in described[len(chosen) :] if not _is_result(each.source.path)]
    placed = [each for each in fresh if each.grid.transform != PLAIN_PICTURE] or fresh
    parts = {file for each in placed for file in each.files[1:]}
    usable = [*described[: len(chosen)], *(each for each in placed if each.files[0] not in parts)]
    if not usable:
        refuse(
            "There is no Sentinel-2 or Landsat product here, and no other raster. Choose the "
            "folder that holds the downloads.",
            (f"'{shown(file)}'" for file in (*listing.broken, *listing.files)),
        )
    used = {file for each in usable for file in (each.source.path, *each.files)}
    if skipped := [name_of(file) for file in listed if file not in used]:
        notes.append(f"Skipped earlier results, pictures and packed rasters: {quoted(skipped)}.")
    return usable


def _is_raster(file: str) -> bool:
    """A GeoTIFF that does not open is a damaged input, but a .dat file may be anything."""
    if file.lower().endswith(MAYBE_RASTERS):
        return gdal.IdentifyDriverEx(file, gdal.OF_RASTER) is not None
    return file.lower().endswith(RASTERS)


def _is_result(file: str) -> bool:
    if file.lower().endswith((".tif", ".tiff")):
        with suppress(UserError):
            return RasterSource(file).open().GetMetadataItem(MADE_BY[0]) == MADE_BY[1]
    return False
