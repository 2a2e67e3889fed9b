"""A small picture of the image and of the map, gathered while mapping."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..grid import Window
from ..labels import Legend, rgb
from ..model import Model
from ..scene import TRUE_COLOUR, Band, Raster, Scene

LONGEST_SIDE = 700
UNFAMILIAR_COLOUR = "#d4009b"
COLOUR_NAMES = ("red", "green", "blue")


@dataclass(frozen=True)
class Thumbnail:
    """A small picture of one window's image and classes.

    `window` is on the quicklook's coarse grid. `image` is (3, rows, cols), NaN where missing.
    `unfamiliar` marks the pixels that were found to be unlike the training scene.
    """

    window: Window
    image: Array
    classes: Array
    unfamiliar: Array


@dataclass(frozen=True)
class Quicklook:
    """A picture of every `step`-th pixel. `bands` are the places of those shown as red, green and
    blue. `metres_across` is its width on the ground, or 0 without a CRS.
    """

    step: int
    bands: list[int]
    caption: str
    signs: Array
    south_up: bool
    metres_across: float
    canvas: Thumbnail

    @classmethod
    def blank(cls, scene: Scene, model: Model, extent: Window) -> Quicklook:
        """An empty picture of part of a scene."""
        step = -(-max(extent.shape) // LONGEST_SIDE)
        window = extent.thinned(step)[0]
        window = Window(window.row, window.col, max(window.height, 1), max(window.width, 1))
        owned = [(layer.raster, band) for layer in scene.layers for band in layer.raster.bands]
        own = len(scene.layers[0].raster.bands)
        shown = _shown([band for _, band in owned[: own if own >= 3 else scene.spectral_bands]])
        image = np.full((3, *window.shape), np.nan, np.float32)
        classes = np.full(window.shape, len(model.legend), np.uint8)
        canvas = Thumbnail(window, image, classes, np.zeros(window.shape, bool))
        signs, south_up = np.sign(model.spec.scaling.gain[shown]), scene.grid.transform[5] > 0
        caption = _caption([owned[at] for at in dict.fromkeys(shown)])
        metres = window.width * step * scene.pixel_size.sides[0] if scene.grid.crs else 0
        return cls(step, shown, caption, signs, south_up, float(metres), canvas)

    def paste(self, thumbnail: Thumbnail) -> None:
        """Put a window's thumbnail in its place."""
        shared = thumbnail.window.overlap(self.canvas.window)
        if shared.size:
            to, of = shared.slices_in(self.canvas.window), shared.slices_in(thumbnail.window)
            self.canvas.image[(slice(None), *to)] = thumbnail.image[(slice(None), *of)]
            self.canvas.classes[to] = thumbnail.classes[of]
            self.canvas.unfamiliar[to] = thumbnail.unfamiliar[of]

    def image_colours(self) -> Array:
        """(3, rows, cols) of bytes, stretched from the 2nd to the 98th percentile."""
        image = self.canvas.image * self.signs[:, None, None]
        valid = ~np.isnan(image[0])
        if valid.any():
            low, high = np.percentile(image[:, valid], [2, 98], axis=1)[..., None, None]
            image = ((image - low) / np.maximum(high - low, 1e-6)).clip(0, 1) ** 0.8
        return self._upright((np.nan_to_num(image, nan=1) * 255).astype(np.uint8))

    def map_colours(self, legend: Legend) -> Array:
        """The map as (3, rows, cols) of bytes."""
        colours = np.array([rgb(colour) for colour in (*legend.colours, "#ffffff")], np.uint8)
        return self._upright(colours.T[:, self.canvas.classes])

    def unfamiliar_colours(self) -> Array:
        """The image in grey with its unfamiliar pixels marked, as (3, rows, cols) of bytes."""
        grey = (128 + self.image_colours().mean(axis=0) / 2).astype(np.uint8)
        mark = np.array(rgb(UNFAMILIAR_COLOUR), np.uint8)[:, None, None]
        return np.where(self._upright(self.canvas.unfamiliar[None]), mark, grey)

    def _upright(self, picture: Array) -> Array:
        return np.ascontiguousarray(picture[:, ::-1] if self.south_up else picture)


def _caption(shown: list[tuple[Raster, Band]]) -> str:
    if len({raster.title for raster, _ in shown}) > 1:
        return "; ".join(
            raster.band_title(band) if len(raster.bands) > 1 else raster.title
            for raster, band in shown
        )
    return f"{shown[0][0].title}, bands {', '.join(b.name or str(b.number) for _, b in shown)}"


def _shown(bands: list[Band]) -> list[int]:
    """True colour by the bands' tags or names, or else a guess at infrared, red and green."""
    count, tags = len(bands), [band.colour for band in bands]
    if all(colour in tags for colour in TRUE_COLOUR):
        return [tags.index(colour) for colour in TRUE_COLOUR]
    # As in "red 2019-12-01", but not "red edge".
    names = [re.sub(r"[\s\d-]+$", "", band.name.lower()) for band in bands]
    if all(colour in names for colour in COLOUR_NAMES):
        return [names.index(colour) for colour in COLOUR_NAMES]
    if count >= 10:
        shares = (0.6, 0.26, 0.17) if count < 20 else (0.25, 0.14, 0.08)
        return [int(count * share) for share in shares]
    return [3, 2, 1] if count >= 4 else [0, min(1, count - 1), count - 1]
