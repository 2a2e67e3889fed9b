"""A synthetic landscape. Everything is a function of position, so any window can be made alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, position_hash
from ..grid import Window
from ..labels import Legend, colours_for

NAMES = ("Cropland", "Forest", "Grassland", "Village", "Water", "Wetland")
CROPLAND, FOREST, GRASSLAND, VILLAGE, WATER, WETLAND = range(len(NAMES))
LEGEND = Legend(tuple(range(1, len(NAMES) + 1)), NAMES, colours_for(NAMES, [None] * len(NAMES)))
BAND_NAMES = ("Blue", "Green", "Red", "Near infrared", *(f"Shortwave infrared {n}" for n in (1, 2)))
# Reflectance times 10,000. Each class is a mixture of two surfaces.
SURFACES = np.array(
    [
        [[420, 720, 520, 3700, 1900, 950], [900, 1200, 1500, 2400, 3100, 2400]],  # crop, soil
        [[200, 350, 230, 1700, 850, 380], [380, 660, 440, 3600, 1750, 800]],  # shade, crown
        [[450, 800, 600, 3300, 2150, 1080], [580, 880, 860, 2750, 2550, 1450]],  # lush, dry
        [[480, 720, 640, 2500, 1800, 1100], [1600, 1750, 2000, 2400, 2800, 2600]],  # garden, roof
        [[450, 520, 330, 220, 110, 80], [560, 700, 520, 380, 170, 110]],  # clear, silty
        [[360, 560, 430, 1500, 850, 420], [430, 720, 580, 2700, 1600, 800]],  # pool, reed
    ],
    np.float32,
)
SENSOR_NOISE = np.array([45, 50, 55, 130, 100, 75], np.float32)
VALLEY_SPACING = 420
FIELD_SIZE = (19, 28)


@dataclass(frozen=True)
class Landscape:
    """An endless landscape. `scale` shrinks its forms, so that a small scene has every class.

    Some years `later`, patches of forest are cropland and the villages have grown.
    """

    seed: int
    scale: float
    later: bool = False

    def cover(self, window: Window) -> Array:
        """Class indices."""
        return self._forms(window)[0]

    def render(self, window: Window) -> tuple[Array, Array, Array]:
        """Class indices, elevation in metres, and the image, (bands, rows, cols)."""
        grown = window.grown(1)
        classes, elevation, parcel = self._forms(grown)
        rows, cols = np.ogrid[grown.row : grown.bottom, grown.col : grown.right]
        grain, patches = self._random(rows, cols, 1), self._noise(rows, cols, 9, 2)
        mixtures = (
            (1.5 * parcel - 0.35).clip(0, 1) + 0.25 * (patches - 0.5),
            0.55 * grain + 0.45 * self._noise(rows, cols, 2.5, 3) + 0.3 * (patches - 0.4),
            0.6 * parcel + 0.4 * patches,
            grain**1.5,
            patches,
            0.5 * patches + 0.5 * grain,
        )
        mixture = np.choose(classes, mixtures).astype(np.float32)
        first, second = SURFACES.transpose(1, 2, 0).take(classes, axis=2)
        down, across = np.gradient(elevation.astype(np.float32))
        image = (first + (second - first) * mixture) * (1 - 0.03 * self.scale * (down + across))
        # The sensor blurs, which makes mixed pixels along every edge.
        sides = image[:, :-2, 1:-1] + image[:, 2:, 1:-1] + image[:, 1:-1, :-2] + image[:, 1:-1, 2:]
        image = 0.76 * image[:, 1:-1, 1:-1] + 0.06 * sides
        rng = np.random.default_rng([self.seed, window.row, window.col])
        image += rng.standard_normal(image.shape, np.float32) * SENSOR_NOISE[:, None, None]
        return classes[1:-1, 1:-1], elevation[1:-1, 1:-1], image.clip(1, 10_000)

    def cloud(self, window: Window, day: int) -> Array:
        """Which pixels lie under cloud on a day: about a tenth."""
        rows, cols = np.ogrid[window.row : window.bottom, window.col : window.right]
        sky = 0.8 * self._noise(rows, cols, 70 * self.scale, day) + 0.2 * self._noise(
            rows, cols, 9, day
        )
        return sky > 0.76

    def _forms(self, window: Window) -> tuple[Array, Array, Array]:
        """Class indices, elevation, and a random number for each field."""
        rows, cols = np.ogrid[window.row : window.bottom, window.col : window.right]
        y, x = rows / self.scale, cols / self.scale
        course = 40 * np.sin(x / 63 + self.seed) + 13 * np.sin(x / 21 + 2 * self.seed) + 0.12 * x
        offset = (y - course) % VALLEY_SPACING - VALLEY_SPACING / 2
        from_river = np.abs(offset)
        hills = 0.7 * self._noise(y, x, 95, 4) + 0.3 * self._noise(y, x, 33, 5)
        ragged = self._noise(y, x, 7, 6) - 0.5
        elevation = 120 + 260 * hills * (1 - np.cos(from_river * 2 * np.pi / VALLEY_SPACING)) / 2

        strip = np.floor((0.94 * y + 0.34 * x) / FIELD_SIZE[0])
        along = (0.94 * x - 0.34 * y) / (FIELD_SIZE[1] * (0.7 + 0.8 * self._random(strip, 0, 7)))
        field = np.floor(along + self._random(strip, 0, 8))
        classes = np.where(self._random(strip, field, 9) < 0.6, CROPLAND, GRASSLAND).astype(
            np.uint8
        )
        forest = elevation + 14 * ragged + 60 * self._noise(y, x, 45, 10) > 255
        classes[forest] = FOREST
        if self.later:
            classes[forest & (self._random(strip, field, 12) < 0.15)] = CROPLAND
        to_village = np.hypot(x % 230 - 115, offset - 48 * np.sign(np.sin(x * np.pi / 230)))
        classes[to_village + 14 * ragged < (28 if self.later else 21)] = VILLAGE
        classes[from_river + 9 * ragged < 75 * (np.sin(x / 37 + self.seed) - 0.72)] = WETLAND
        stream = np.abs((x + 9 * np.sin(y / 17)) % 310 - 190) * self.scale < 0.6
        classes[(from_river < 5) | (stream & (from_river < 130))] = WATER
        return classes, elevation, self._random(strip, field, 11)

    def _random(self, rows: Array, cols: Array | int, stream: int) -> Array:
        shift = 7919 * stream + 104_729 * (self.seed % 10_000)
        return position_hash(
            np.asarray(rows, np.int64) + shift, np.asarray(cols, np.int64) + self.seed
        )

    def _noise(self, rows: Array, cols: Array, wavelength: float, stream: int) -> Array:
        """From 0 to 1, smooth over a wavelength, for a column of rows and a row of columns."""
        cells = [np.floor(places.ravel() / wavelength).astype(int) for places in (rows, cols)]
        nodes = [np.arange(cell[0], cell[-1] + 2) for cell in cells]
        values = self._random(nodes[0][:, None], nodes[1][None], stream).astype(np.float32)
        for axis, (places, cell) in enumerate(zip((rows, cols), cells)):
            share = (places / wavelength % 1).astype(np.float32)
            before, after = (values.take(cell - cell[0] + step, axis) for step in (0, 1))
            values = before + (after - before) * share**2 * (3 - 2 * share)
        return values
