"""The map of whatever a screen shows, in the screen's own pixels."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..grid import Grid, Window
from ..labels import rgb
from ..model import Model, confidence
from ..progress import Progress
from ..scene import Scene, SceneReader
from ..tiling import Tiling, Workers, by_cell

# Screen pixels between the places that are reprojected. The rest are interpolated.
LATTICE = 24
# Past this many of the scene's pixels, only the middle of a view is mapped.
MOST_PIXELS = 150_000_000
SECONDS_BETWEEN_PICTURES = 0.5
DOUBT_COLOUR, DOUBT_LEVELS = "#ff00b4", 64


@dataclass(frozen=True)
class View:
    """The pixels of a `screen` that lie on a scene: their flat `places`, and the scene's pixels."""

    screen: Grid
    places: Array
    rows: Array
    cols: Array

    @classmethod
    def of(
        cls, screen: Grid, grid: Grid, reproject: Callable[[float, float], tuple[float, float]]
    ) -> View:
        """The view of a scene's grid. `reproject` gives NaN for a place that its CRS lacks."""
        down, across = (np.arange(0, side + LATTICE, LATTICE) + 0.5 for side in screen.whole.shape)
        x, y = screen.to_map(*np.meshgrid(across, down))
        moved = np.array(list(map(reproject, x.ravel().tolist(), y.ravel().tolist())))
        moved[~np.isfinite(moved)] = np.nan
        lattices = (each.reshape(x.shape) for each in grid.to_pixels(*moved.T))
        cols, rows = (_interpolated(each, screen).ravel() for each in lattices)
        places = np.flatnonzero(
            (rows >= 0) & (rows < grid.height) & (cols >= 0) & (cols < grid.width)
        )
        return cls(screen, places, rows[places].astype(np.int32), cols[places].astype(np.int32))


class Preview(NamedTuple):
    """A picture as (rows, cols) of 0xAARRGGBB, and the share of the view that is `done`."""

    view: View
    picture: Array
    done: float


@dataclass(frozen=True)
class Colours:
    """The 0xAARRGGBB of each class, or else of each level of confidence."""

    table: Array
    by_confidence: bool


def class_colours(colours: Sequence[str]) -> Colours:
    """The colours of a map, from the "#rrggbb" of each of the model's classes."""
    return Colours(np.array([_argb(each, 255) for each in colours] + [0], np.uint32), False)


def doubt_colours() -> Colours:
    """Colours that are clear where the model is sure."""
    opacities = 255 * np.linspace(1, 0, DOUBT_LEVELS) ** 0.7
    return Colours(np.array([_argb(DOUBT_COLOUR, int(a)) for a in opacities], np.uint32), True)


def draw_preview(
    model: Model,
    scene: Scene,
    view: View,
    colours: Colours,
    backdrop: Array | None,
    workers: Workers,
    progress: Progress,
) -> Iterator[Preview]:
    """The picture of a view as it fills, from the middle outwards, over any earlier `backdrop`.

    It is mapped at the scene's own resolution however far the view is zoomed out, so it shows
    what the whole map would.
    """
    scene = model.inputs.match(scene)[0]
    blank = np.zeros(view.screen.whole.shape, np.uint32)
    picture, shown = blank if backdrop is None else backdrop.copy(), time.monotonic()

    def draw(windows: list[Array]) -> list[tuple[Array, Array]]:
        reader, drawn = SceneReader(scene), []
        for own in windows:
            progress.check()
            found = _colours_at(model, reader, view.rows[own], view.cols[own], colours)
            drawn.append((view.places[own], found))
        return drawn

    tiling, done = model.tiling(scene, workers), 0
    for drawn in tiling.workers.run(draw, _tasks(view, tiling, scene.rasters[0].striped), progress):
        for places, found in drawn:
            picture.ravel()[places] = found
            done += len(places)
        if done < len(view.places) and time.monotonic() - shown > SECONDS_BETWEEN_PICTURES:
            yield Preview(view, picture.copy(), done / len(view.places))
            shown = time.monotonic()
    yield Preview(view, picture, done / len(view.places) if done else 1.0)


def _tasks(view: View, tiling: Tiling, striped: bool) -> list[list[Array]]:
    """For each task the windows, each as indices into the view. Those near its middle are first."""
    if not len(view.places):
        return []
    # A strip is decoded whole, so the windows along it share a reader.
    height, width = tiling.block if striped else tiling.window
    rows, cols = view.rows, view.cols
    if not striped:  # from the view's own corner, it takes the fewest windows
        rows, cols = rows - rows.min(), cols - cols.min()
    tasks, middle = by_cell(rows, cols, height, width), (rows.mean(), cols.mean())
    tasks.sort(key=lambda own: np.hypot(rows[own].mean() - middle[0], cols[own].mean() - middle[1]))
    return [
        [own[part] for part in by_cell(rows[own], cols[own], *tiling.window)]
        if width > tiling.window[1]
        else [own]
        for own in tasks[: MOST_PIXELS // (height * width)]
    ]


def _colours_at(
    model: Model, reader: SceneReader, rows: Array, cols: Array, colours: Colours
) -> Array:
    window = Window.around(rows, cols)
    mapped = model.map_window(reader, window)
    levels = mapped.classes
    if colours.by_confidence:
        sure = confidence(model.predictor.probabilities(mapped.support))
        levels = (np.where(mapped.valid, sure, 1) * (DOUBT_LEVELS - 1)).round().astype(np.uint8)
    return colours.table.take(levels.take((rows - window.row) * window.width + cols - window.col))


def _interpolated(lattice: Array, screen: Grid) -> Array:
    """The value at each of the screen's pixels, from those at every LATTICE-th."""
    shares = np.arange(LATTICE) / LATTICE
    for length in (screen.width, screen.height):
        between = lattice[:, :-1, None] + np.diff(lattice)[:, :, None] * shares
        lattice = np.hstack([between.reshape(len(lattice), -1), lattice[:, -1:]])[:, :length].T
    return lattice


def _argb(colour: str, opacity: int) -> int:
    return int.from_bytes(bytes([opacity, *rgb(colour)]), "big")
