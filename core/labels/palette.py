"""Class colours that colour-blind readers can tell apart, and that suit their names."""

from __future__ import annotations

import colorsys
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..arrays import Array

# Colours, each with the names that it suits. A name goes by the first that it matches. The first
# class of a kind takes its colour, and further ones take shades of it.
WATER, FOREST = "#2a6fdb", "#14532d"
CUSTOMARY = {
    "#fafafa": r"cloud|snow|\bice\b|glacier",
    "#2b2b2b": r"shadow|burn|fire",
    "#7fd4f0": r"wetland|marsh|swamp|\bbog|\bfen\b|peat|\bmire|reed|flooded|humedal",
    "#a08a2c": r"shrub|scrub|bush|heath|thicket|maquis|savann|fynbos|matorral",
    "#d98cb3": r"orchard|\bvine|olive|fruit|\bgrove",
    "#efe6d8": r"\bbare|barren|\bsand|sediment|rock|soil|desert|dune|beach|quarr|\bmin(e|ing)",
    "#c99a5b": r"clear(ed|ing|.?cut)|deforest|non.?(forest|veg)|logg|fallow|stubble",
    WATER: r"water(?!melon)|rivers?\b|lake|\bsea\b|ocean|pond|stream|reservoir|canal|lagoon"
    r"|\b[aá]gua\b|\beaux?\b|wasser",
    FOREST: r"forest|wood|\btrees?\b|conifer|deciduous|broad.?lea|evergreen|mangrove|\bpines?\b"
    r"|spruce|\boak|bosque|for[eê]t|floresta|wald",
    "#c2410c": r"buil[td]|urban|village|develop|settle|artificial|\btown|\bcity|\bhous|roof"
    r"|resident|industr|commerc|b[aâ]ti|siedlung",
    "#808080": r"road|street|impervious|paved|pavement|asphalt|concrete|rail|parking",
    "#f5d547": r"crop|cultiv|arable|agri|cereal|farm|wheat|maize|\bcorn|\brice|soy|cotton|acker",
    "#8fbf7f": r"grass|pasture|meadow|herb|lawn|rangeland|prairie|vegetat|pasto|moss|tundra",
}
FAVOURITES = ("#c2410c", "#f5d547", "#efe6d8", "#d98cb3", "#808080", "#c99a5b", "#7b3294")
# The hues, in turns, that readers take for vegetation or water.
TELLING_HUES = (0.2, 0.76)
MOST_PLAIN = 16
SHADE_HUES = (-0.1, 0.03)
LOUD = ("#e6002e", "#0057e7", "#ff9500", "#9c00c8", "#00a651", "#111111", "#00c2d1", "#ff5fc8")
# Linear RGB as seen with normal vision, protanopia and deuteranopia (Viénot et al., 1999).
VISIONS = np.array(
    [
        np.eye(3),
        [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]],
        [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]],
    ]
)
OPPONENT_AXES = np.array([[0.3, 0.7, 0.1], [1.6, -1.6, 0], [0.25, 0.45, -0.7]])


def colours_for(names: Sequence[str], given: Sequence[str | None]) -> tuple[str, ...]:
    """A colour for each class: the one given, a customary one, or the least like those taken.

    A class of no known kind is never green or blue, unless there are too many to tell apart.
    """
    colours, kinds = list(given), list(map(_customary, names))
    for index, kind in enumerate(kinds):
        if not colours[index] and kind not in colours:
            colours[index] = kind
    levels = range(30, 240, 25)
    choices = [*FAVOURITES, *map(_hex, itertools.product(levels, repeat=3))]
    hues, saturations, _ = np.array([_hsv(colour) for colour in choices]).T
    is_plain = (hues < TELLING_HUES[0]) | (hues > TELLING_HUES[1]) | (saturations == 0)
    looks = _looks(choices)
    # As a colour-blind reader sees them too.
    clearance = np.minimum(_distance(looks, WATER), _distance(looks, FOREST)).clip(max=0.25) ** 2
    appeal = np.where(is_plain, clearance / clearance.max(), 0)
    appeal = appeal.clip(0.01 if len(names) <= MOST_PLAIN else 0.6)
    appeal[: len(FAVOURITES)] *= 2.5  # since the farthest colours of all are garish
    nearest = np.full(len(choices), 10.0)
    for index in sorted(range(len(names)), key=lambda at: (not colours[at], not kinds[at])):
        suits = appeal
        if kind := kinds[index]:
            hue, saturation, _ = _hsv(kind)
            is_shade = (SHADE_HUES[0] < hues - hue) & (hues - hue < SHADE_HUES[1])
            is_shade &= abs(saturations - saturation) < 0.3
            suits = np.where(is_shade, 1, appeal / 100)
        colour = colours[index] = colours[index] or choices[int((nearest * suits).argmax())]
        nearest = np.minimum(nearest, _distance(looks, colour))
    return tuple(map(str, colours))


def quiet(colour: str) -> str:
    """A pale, greyish tint of a colour, for a background."""
    return _hex(round(0.2 * level + 0.8 * 238) for level in rgb(colour))


def vivid() -> Iterator[str]:
    """Ever more colours that stand out against quiet ones, the clearest first."""
    yield from LOUD
    for turn in itertools.count():
        levels = colorsys.hsv_to_rgb((0.12 + turn * 0.382) % 1, 0.9, 0.55 + turn * 0.17 % 0.4)
        yield _hex(round(255 * level) for level in levels)


def rgb(colour: str) -> tuple[int, ...]:
    """The three levels of "#rrggbb"."""
    return tuple(bytes.fromhex(colour[1:]))


def _looks(colours: Sequence[str]) -> Array:
    """(visions, colours, 3), in which distance is roughly the difference that a reader sees."""
    linear = (np.array([rgb(colour) for colour in colours]) / 255) ** 2.2
    return np.cbrt((linear @ VISIONS.transpose(0, 2, 1)).clip(0)) @ OPPONENT_AXES.T


def _distance(looks: Array, colour: str) -> Array:
    """How far some colours are from one, for the reader who sees them as most alike."""
    return np.linalg.norm(looks - _looks([colour]), axis=2).min(axis=0)


def _customary(name: str) -> str | None:
    words = name.lower().replace("_", " ")
    return next((colour for colour, kind in CUSTOMARY.items() if re.search(kind, words)), None)


def _hex(levels: Iterable[int]) -> str:
    return f"#{bytes(levels).hex()}"


def _hsv(colour: str) -> tuple[float, float, float]:
    return colorsys.rgb_to_hsv(*(level / 255 for level in rgb(colour)))
