"""Class colours that colour-blind readers can tell apart, and that suit their names."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

import numpy as np

from ..arrays import Array

# The first class whose name matches takes the colour.
CUSTOMARY = (
    (r"water|river|lake|\bsea\b|ocean|pond", "#2a6fdb"),
    (r"forest|wood|\btrees?\b", "#14532d"),
    (r"built|urban|village|develop|settle|artificial|\btown|\bcity", "#c2410c"),
    (r"crop|cultiv|arable|agri|cereal", "#f5d547"),
    (r"grass|pasture|meadow|herb", "#8fbf7f"),
    (r"wetland|marsh|swamp|\bbog", "#7fd4f0"),
    (r"bare|sand|sediment|rock|soil", "#efe6d8"),
)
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
    """A colour for each class: the one given, a customary one, or the least like those taken."""
    colours = list(given)
    for pattern, colour in CUSTOMARY:
        for index, name in enumerate(names):
            if not colours[index] and colour not in colours and re.search(pattern, name.lower()):
                colours[index] = colour
    levels = range(45, 230, 30)
    choices = [colour for _, colour in CUSTOMARY]
    choices += [f"#{r:02x}{g:02x}{b:02x}" for r, g, b in itertools.product(levels, repeat=3)]
    # Favoured, since the farthest colours of all are garish.
    appeal = np.where(np.arange(len(choices)) < len(CUSTOMARY), 2.5, 1)
    appeal[0] = 0  # this blue would be read as water
    looks = _looks(choices)
    nearest = np.full(len(choices), 10.0)
    for index in sorted(range(len(names)), key=lambda index: not colours[index]):
        colour = colours[index] = colours[index] or choices[int((nearest * appeal).argmax())]
        nearest = np.minimum(nearest, np.linalg.norm(looks - _looks([colour]), axis=2).min(axis=0))
    return tuple(map(str, colours))


def rgb(colour: str) -> tuple[int, ...]:
    """The three levels of "#rrggbb"."""
    return tuple(bytes.fromhex(colour[1:]))


def _looks(colours: Sequence[str]) -> Array:
    """(visions, colours, 3), in which distance is roughly the difference that a reader sees."""
    linear = (np.array([rgb(colour) for colour in colours]) / 255) ** 2.2
    return np.cbrt((linear @ VISIONS.transpose(0, 2, 1)).clip(0)) @ OPPONENT_AXES.T
