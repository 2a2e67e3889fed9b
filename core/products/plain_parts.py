"""Plain rasters taken apart by date, from what their names and their bands' names say."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NoReturn

from ..errors import without_secrets
from ..scene import QA_PIXEL, SCL, TRUE_COLOUR, UDM2, QualityCode, Raster
from ..wording import counted
from .dates import UNPADDED_DAY, When, split_dates
from .footprints import shared_part
from .listing import shown, stem_of
from .plain_names import EARTH_ENGINE_TILE, are_steps, band_in, differences, step_order
from .product import refuse

COLOURS = dict(zip(TRUE_COLOUR, ("red", "green", "blue")))
# What programs call a band that was given no name.
DEFAULT_LABEL = re.compile(r"(band|layer|lyr)[ _.]?1", re.IGNORECASE)
RENAME = (
    "Put the date in the name of each file that is a date, as in field_2023-08-18.tif, and the "
    "band in the name of each that is a band, as in field_B04.tif. Leave other rasters out."
)


@dataclass(frozen=True)
class Part:
    """Some bands of a file, all of one date. `name` is what its path says apart from the date.

    `labels` are the bands' own names, which may be empty.
    """

    raster: Raster
    places: tuple[int, ...]
    labels: tuple[str, ...]
    name: str
    when: When = When()

    def only(self, indices: Sequence[int]) -> Part:
        """The part with some of its bands."""
        labels = tuple(self.labels[at] for at in indices)
        return replace(self, places=tuple(self.places[at] for at in indices), labels=labels)

    @property
    def filled_together(self) -> tuple[int, ...]:
        """The places of the bands that tell fill: its own or, as one band's 0 may be data, all."""
        return self.places if len(self.places) > 1 else tuple(range(len(self.raster.bands)))

    @property
    def mask_code(self) -> QualityCode | None:
        """How to read it, if it is nothing but a quality mask such as SCL."""
        return self.code_at(0) if len(self.places) == 1 else None

    def code_at(self, index: int) -> QualityCode | None:
        """How to read one of its bands, if that is a quality mask."""
        file, label = stem_of(self.raster.source.path), self.labels[index].lower()
        for code in (SCL, QA_PIXEL, UDM2):
            # ndvi_scl_masked.tif is no mask.
            is_mask_file = len(self.places) == 1 and code.is_named(file) and not band_in(file)
            if is_mask_file or re.fullmatch(code.pattern, label):
                return code
        return None


def dated_parts(rasters: Sequence[Raster]) -> list[Part]:
    """The rasters with their dates, from their bands' names, or their own, or their folders'."""
    parts = [_whole(*pair) for pair in zip(rasters, _names(rasters))]
    by_band = [_split_by_date(part) for part in parts]
    if all(by_band):
        return [each for split in by_band for each in split]
    if dated := _dated_by_name(parts):
        # ortho_2020-1-2 may be a row and a column, but 2020-01-02 is a day.
        is_loose = any(UNPADDED_DAY.search(posixpath.basename(part.name)) for part in parts)
        return parts if _are_tile_numbers(dated, is_loose) else dated
    alone = (found[0][0] for part in parts if (found := split_dates([part.name])))
    if any(when.first == when.last for when in alone):
        refuse_roles("only some have a date in their name, or not in the same form", parts)
    roles = differences([part.name for part in parts])
    if len(set(roles)) > 1 and are_steps(roles) and not _are_tile_numbers(in_series(parts, roles)):
        return in_series(parts, roles)
    return parts


def in_series(parts: Sequence[Part], steps: Sequence[str]) -> list[Part]:
    """The parts, each at a step in time that has a name but no date, such as t1."""
    order = sorted(set(steps), key=step_order)

    def at(when: When, step: str) -> When:
        return replace(when, step=order.index(step) + 1, label=f"{when.label}-{step}".lstrip("-"))

    return [replace(part, when=at(part.when, step)) for part, step in zip(parts, steps)]


def refuse_roles(cause: str, parts: Sequence[Part]) -> NoReturn:
    """Refuse files that cannot be told apart as bands, dates and tiles."""
    refuse(
        f"The roles of the files are ambiguous: {cause}. {RENAME}",
        (
            f"'{shown(part.raster.source.path)}': {counted(len(part.raster.bands), 'band')}, "
            f"{part.raster.grid.describe()}"
            for part in parts
        ),
    )


def _names(rasters: Sequence[Raster]) -> list[str]:
    """Each path from the folder that all share, without its extension or Earth Engine's suffix."""
    # Names go into the result, and a web address may hold a signature.
    paths = [re.sub(r"\.\w+$", "", without_secrets(each.source.path)) for each in rasters]
    shared = posixpath.commonprefix(paths).rfind("/") + 1
    return [EARTH_ENGINE_TILE.sub("", path[shared:]) for path in paths]


def _whole(raster: Raster, name: str) -> Part:
    raster = raster if SCL.is_named(posixpath.basename(name)) else raster.in_colour()
    labels = tuple(band.name or COLOURS.get(band.colour, "") for band in raster.bands)
    if len(labels) == 1 and DEFAULT_LABEL.fullmatch(labels[0]):
        labels = ("",)
    part = Part(raster, tuple(range(len(labels))), labels, name)
    if UDM2.is_named(posixpath.basename(name)):
        return part.only([0])
    return part.only([at for at, band in enumerate(raster.bands) if not band.bad] or part.places)


def _dated_by_name(parts: list[Part]) -> list[Part]:
    """The parts with the dates in their files' names, or in their paths if those tell more."""
    readings = [split_dates([part.name for part in parts])]
    if in_files := split_dates([posixpath.basename(part.name) for part in parts]):
        folders = (posixpath.dirname(part.name) for part in parts)
        readings.insert(0, [(when, f"{at}/{rest}") for at, (when, rest) in zip(folders, in_files)])
    best = max(filter(None, readings), key=lambda each: len({when for when, _ in each}), default=[])
    return [replace(part, when=when, name=rest) for part, (when, rest) in zip(parts, best)]


def _split_by_date(part: Part) -> list[Part]:
    """A stack of dates, whose bands are named as in `NDVI 2017-01-01`. Empty for any other."""
    found = split_dates(part.labels)
    # A hyperspectral band's 2010 is its wavelength.
    if not found or len(found[0][0].label) == len("2010"):
        return []
    indices = defaultdict(list)
    for index, (when, _) in enumerate(found):
        indices[when].append(index)
    # Earth Engine's toBands gives names such as 20230818T100031_20230818T100808_T33TWL_B4.
    rests = [rest for _, rest in found]
    labels = tuple(band_in(r) or r.strip(" _-") if r[0] == "_" else r.strip(" _-") for r in rests)
    return [replace(part, labels=labels, when=when).only(own) for when, own in indices.items()]


def _are_tile_numbers(parts: list[Part], also_days: bool = False) -> bool:
    """Whether what look like years, months or steps never meet, as in tile_2000 and tile_2048."""
    pairs = (pair for pair in combinations(parts, 2) if pair[0].when != pair[1].when)
    return (
        len({part.when for part in parts}) > 1
        and (also_days or all(part.when.first != part.when.last for part in parts))
        and not any(shared_part(one.raster.grid, other.raster.grid) > 0.5 for one, other in pairs)
    )
