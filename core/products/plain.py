"""Plain rasters: which files are bands, which are dates and which are tiles.

Files on different ground are tiles. On the same ground they are dates if their names hold dates,
and else bands.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Optional

from ..scene import Fill, Raster, find_fills
from ..wording import counted
from .clouds import QualityBands
from .dates import When
from .footprints import same_place
from .plain_names import are_numbered, are_steps, band_in, band_order, differences
from .plain_parts import Part, dated_parts, in_series, refuse_roles
from .product import Layer, Product

# The fills of some bands of some files, which the dates of a stack may share.
KnownFills = dict[Hashable, list[Optional[Fill]]]


def plain_products(rasters: Sequence[Raster], needs_dates: bool) -> list[Product]:
    """The rasters as products. `needs_dates` if they are to be reduced to medians."""
    parts = dated_parts(rasters)
    singles = [part for part in parts if len(part.places) == 1 and not part.mask_code]
    # Among tiles A1, A2, B1 and B2, B1 is no band.
    names_are_bands = all(band_in(part.name) for part in singles)
    products, groups = [], _by_date_and_place(parts)
    fills: KnownFills = {}
    for group in groups:  # which grows by each step of a series
        if roles := _as_bands(group, names_are_bands, needs_dates):
            products.append(_product(roles, [part for part in group if part.mask_code], fills))
        elif series := _as_series(group):
            groups += _by_date_and_place(series)
        else:
            refuse_roles("they show the same ground, and may be dates, bands or copies", group)
    return products


def _by_date_and_place(parts: list[Part]) -> list[list[Part]]:
    groups: dict[When, list[list[Part]]] = defaultdict(list)
    for part in parts:
        grid, places = part.raster.grid, groups[part.when]
        place = next((each for each in places if same_place(each[0].raster.grid, grid)), None)
        if place is None:
            places.append([part])
        else:
            place.append(part)
    return [place for places in groups.values() for place in places]


def _as_bands(
    group: list[Part], names_are_bands: bool, needs_dates: bool
) -> list[tuple[Part, str]]:
    """The files of one date and place, each with a name for its band, if they are bands."""
    files = [part for part in group if not part.mask_code]
    if not files:
        refuse_roles("a cloud mask has no image of its date and place", group)
    labels = [label for part in files for label in part.labels]
    words = [band_in(part.name) if names_are_bands else "" for part in files]
    if len(files) == 1 or _are_names(labels):
        return list(zip(files, words))
    if len(labels) > len(files):
        return []
    if _are_names(words):
        return [(replace(part, labels=("",)), word) for part, word in zip(files, words)]
    roles = differences([part.name for part in files])
    may_be_dates = are_steps(roles) or (needs_dates and not files[0].when.is_dated)
    if any(labels) or len(set(words)) > 1 or may_be_dates or not _are_names(roles):
        return []
    return [(part, f"band{role}" if role.isdigit() else role) for part, role in zip(files, roles)]


def _as_series(group: list[Part]) -> list[Part]:
    """Files such as scene1 and scene2, or t1_red, t1_nir and t2_red, with their steps in time."""
    steps = differences([part.name.replace(band_in(part.name), "") for part in group])
    # Bare numbers on bare bands may as well count bands.
    are_images = all(len(part.places) > 1 or part.labels[0] or band_in(part.name) for part in group)
    if len(set(steps)) > 1 and (are_steps(steps) or (are_numbered(steps) and are_images)):
        return in_series(group, steps)
    return []


def _are_names(labels: Sequence[str]) -> bool:
    return all(labels) and len(set(labels)) == len(labels)


def _product(roles: list[tuple[Part, str]], masks: list[Part], fills: KnownFills) -> Product:
    named = [(part, _band_names(part, role)) for part, role in roles]
    named.sort(key=lambda pair: band_order(pair[1][0]))
    files = [part for part, _ in named]
    key = tuple((part.raster.source.path, part.filled_together) for part in files)
    if key not in fills:
        fills[key] = find_fills([part.raster.with_bands(part.filled_together) for part in files])
    layers = {
        name: Layer(part.raster, part.places[index], fill, part.filled_together)
        for (part, names), fill in zip(named, fills[key])
        for index, name in enumerate(names)
        if not part.code_at(index)
    }
    clouds = [
        QualityBands(part.raster.with_bands([place]), code)
        for part in files + masks
        for index, place in enumerate(part.places)
        if (code := part.code_at(index))
    ]
    if len(clouds) > 1 or not layers:
        refuse_roles("there must be bands, and at most one cloud mask for them", files + masks)
    title = files[0].raster.title
    if len(files) > 1:
        title += f" and {counted(len(files) - 1, 'other file')}"
    return Product(title, files[0].when, layers, next(iter(clouds), None))


def _band_names(part: Part, role: str) -> Sequence[str]:
    """A band's own name, or else its file's role, or else its number."""
    if len(part.places) == 1:
        return [part.labels[0] or role or "band1"]
    numbers = [f"band{at + 1}" for at in range(len(part.places))]
    names = [label or number for label, number in zip(part.labels, numbers)]
    return names if _are_names(names) else numbers
