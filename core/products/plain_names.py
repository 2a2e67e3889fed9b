"""What the names of plain rasters say about their bands and their order."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .dates import MONTH_NUMBERS
from .sensors import BAND_NAMES, STAC_NAMES

EARTH_ENGINE_TILE = re.compile(r"-?\d{10}-\d{10}$")
SPECTRUM = ("coastal", *BAND_NAMES)
OTHER_BANDS = "swir thermal pan ndvi evi savi ndwi mndwi ndmi nbr ndbi vv vh hh hv"
BAND_WORDS = "|".join((r"red_?edge_?\d?", r"swir_\d", *SPECTRUM, *STAC_NAMES, *OTHER_BANDS.split()))
BAND_TOKEN = re.compile(rf"(?<![^\W_])(b(?:and_?)?\d+a?|{BAND_WORDS})(?![^\W_])", re.IGNORECASE)
TIME_STEP = re.compile(r"(t|d|date|time|day|doy|week|month|year|epoch|step)_?\d+", re.IGNORECASE)
NUMBERED = re.compile(r"([^\W\d_]*)_?\d+")
# Words that put a series in order.
STEPS = {
    **MONTH_NUMBERS,
    **{"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12},
    **{"before": 0, "pre": 0, "early": 0, "after": 13, "post": 13, "late": 13},
}


def band_in(name: str) -> str:
    """The band that a name mentions, such as B04 or ndvi. The last one, if there are several."""
    return (BAND_TOKEN.findall(name) or [""])[-1]


def differences(names: Sequence[str]) -> list[str]:
    """Each name without the words that all start or end with."""
    words = [re.findall(r"[^\W_]+", name) for name in names]
    for end in (0, -1):
        while all(len(each) > 1 and each[end] == words[0][end] for each in words):
            for each in words:
                del each[end]
    return ["_".join(each) for each in words]


def are_steps(names: Sequence[str]) -> bool:
    """Whether names can only be times: t1 and t2, or may and june."""
    return all(TIME_STEP.fullmatch(name) or name.lower() in STEPS for name in names)


def are_numbered(names: Sequence[str]) -> bool:
    """Whether names differ only in a number at their end."""
    matches = [NUMBERED.fullmatch(name) for name in names]
    return all(matches) and len({match[1] for match in matches if match}) == 1


def step_order(name: str) -> tuple[int, list[str]]:
    """A key that puts times in order."""
    return STEPS.get(name.lower(), 0), _natural(name)


def band_order(name: str) -> tuple[int, list[str]]:
    """A key that puts bands in order: by wavelength, and B2 before B10."""
    word = STAC_NAMES.get(name.lower(), name.lower())
    return SPECTRUM.index(word) if word in SPECTRUM else len(SPECTRUM), _natural(name)


def _natural(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.lower())]
