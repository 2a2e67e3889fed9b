import colorsys

import numpy as np
import pytest

from neural_landcover.core.labels import colours_for, rgb
from neural_landcover.core.labels.palette import VISIONS

TO_XYZ = np.array([[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]])
TO_LAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]])


@pytest.mark.parametrize(
    ("names", "least"),
    [
        (["water", "forest", "urban", "crop", "grass", "marsh", "bare"], 15),
        (list("abcdefgh"), 15),
        ([str(n) for n in range(30)], 4),
    ],
)
def test_colours_stay_apart_in_cielab_for_colour_blind_readers(names, least):
    linear = (
        np.array([rgb(each) for each in colours_for(names, [None] * len(names))]) / 255
    ) ** 2.2
    for vision in VISIONS:
        lab = np.cbrt((linear @ vision.T).clip(0) @ TO_XYZ.T) @ TO_LAB.T
        assert (
            np.linalg.norm(lab[:, None] - lab, axis=2)[np.triu_indices(len(names), 1)].min() > least
        )


def hue(colour):
    """In degrees, or None for a grey."""
    turns, saturation, _ = colorsys.rgb_to_hsv(*rgb(colour))
    return turns * 360 if saturation > 0.05 else None


def test_only_water_is_blue_and_only_plants_are_green():
    water, forest = ["Sea", "river"], ["pine forest", "Broadleaf", "mangroves"]
    others = ["building", "Built_up", "shrubland", "road", "car", "clutter", "non-forest", "7", "x"]
    names = [*others, *water, *forest]
    hues = dict(zip(names, map(hue, colours_for(names, [None] * len(names)))))
    assert all(190 < hues[name] < 245 for name in water)
    assert all(100 < hues[name] < 175 for name in forest)
    assert not [name for name in others if hues[name] and 75 < hues[name] < 250]
