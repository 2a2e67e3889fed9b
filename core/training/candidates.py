"""Pixels that may be worth a label, drawn from a bounded sample of a scene's windows."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, position_hash
from ..grid import Window
from ..labels import NOTHING, Shapes
from ..model import Model, confidence
from ..progress import Progress
from ..scene import Scene, SceneReader
from ..tiling import Workers

# A scene of up to WHOLE_PIXELS is seen whole. Of a larger one, chips with SAMPLED_PIXELS are.
WHOLE_PIXELS, WHOLE_SIDE = 2_000_000, 256
SAMPLED_PIXELS, CHIP_SIDE = 800_000, 128
# With more bands, those counts are smaller.
USUAL_BANDS = 16
DOUBT_POWER = 4


class Candidates(NamedTuple):
    """Some pixels, each with its (features, pixels) and (classes, pixels).

    Pixels are drawn in the order of their `turns`, which follow their `chances`. Without a
    model there are no classes.
    """

    rows: Array
    cols: Array
    chances: Array
    turns: Array
    features: Array
    probabilities: Array

    @property
    def weights(self) -> Array:
        """How often each would have been drawn, if a pixel could be drawn more than once."""
        draws = self.chances * self.turns.max() + 1e-9
        return draws / -np.expm1(-draws)

    def first(self, count: int) -> Candidates:
        """Those that are drawn first."""
        chosen = np.argsort(self.turns, kind="stable")[:count]
        return Candidates(*(values[..., chosen] for values in self))


@dataclass(frozen=True)
class Search:
    """Where to look for candidates: inside the `mask`, and not under the `taken` shapes."""

    scene: Scene
    model: Model | None
    mask: Shapes | None
    taken: Shapes | None
    seed: int

    def draw(self, count: int, workers: Workers, progress: Progress) -> Candidates | None:
        """Up to `count` pixels, each the likelier the more doubt there is of it. None if no pixel
        is free.
        """
        scene, model = self.scene, self.model
        depth = 4 * len(scene.band_titles)
        tiling = model.tiling(scene, workers) if model else scene.tiling(depth, workers)
        windows, wanted = self._windows(int(np.prod(tiling.window) ** 0.5))
        found, seen = None, 0
        results = tiling.workers.run(lambda each: self._in_window(each, count), windows, progress)
        with closing(results):  # type: ignore[type-var]
            for own, free in filter(None, results):
                both = zip(found, own) if found else zip(own)
                found = Candidates(*map(np.hstack, both)).first(count)
                # A sparse scene must not be read whole in search of enough pixels.
                if (seen := seen + max(free, CHIP_SIDE**2 // 2)) >= wanted:
                    break
        return found

    def free(self, window: Window) -> Array:
        """Which pixels of a window may be suggested, if they are valid."""
        free = _under(self.mask, window) if self.mask else np.ones(window.shape, bool)
        return free & ~_under(self.taken, window) if self.taken else free

    def _windows(self, largest: int) -> tuple[list[Window], float]:
        """The windows in random order, and how many of their pixels to look at."""
        extent = self.mask.box(np.arange(len(self.mask.wkbs))) if self.mask else None
        extent = extent or self.scene.grid.whole
        cost = max(len(self.scene.band_titles) / USUAL_BANDS, 1)
        is_small = extent.size * cost <= WHOLE_PIXELS
        side = min(WHOLE_SIDE if is_small else CHIP_SIDE, largest)
        windows = list(self.mask.by_cell(side, side)) if self.mask else extent.split(side, side)
        order = np.random.default_rng(self.seed).permutation(len(windows))
        return [windows[at] for at in order], np.inf if is_small else SAMPLED_PIXELS / cost**0.5

    def _in_window(self, window: Window, count: int) -> tuple[Candidates, int] | None:
        if not (free := self.free(window)).any():
            return None
        reader = SceneReader(self.scene)
        valid, layers, probabilities, chances = (
            _doubts(self.model, reader, window) if self.model else _plain_places(reader, window)
        )
        rows, cols = np.nonzero(free & valid)
        if not len(rows):
            return None
        luck = position_hash(rows + window.row + self.seed % 2**20 * 1009, cols + window.col)
        chances = chances[rows, cols].astype(float) + 1e-12
        turns = -np.log1p(-luck) / chances
        first = np.argsort(turns)[:count]
        at = (slice(None), rows[first], cols[first])
        values = (layers[at], probabilities[at])
        places = (rows[first] + window.row, cols[first] + window.col)
        return Candidates(*places, chances[first], turns[first], *values), len(rows)


def _doubts(model: Model, reader: SceneReader, window: Window) -> tuple[Array, ...]:
    """A window's valid pixels, features, probabilities, and chances of being drawn."""
    mapped = model.map_window(reader, window)
    probabilities = model.predictor.probabilities(mapped.support)
    layers = mapped.patch.layers[(slice(-1), *mapped.own)]
    return mapped.valid, layers, probabilities, (1 - confidence(probabilities)) ** DOUBT_POWER


def _plain_places(reader: SceneReader, window: Window) -> tuple[Array, ...]:
    """As `_doubts`, with no model: the chances favour pixels inside patches, which are easy to
    name.
    """
    bands, roughness = reader.bands(window), np.zeros(window.shape)
    for band in bands:
        known = np.nan_to_num(band)
        around = np.pad(known, 1, "edge")
        sides = (around[2:, 1:-1], around[:-2, 1:-1], around[1:-1, 2:], around[1:-1, :-2])
        steps = sum(np.abs(side - known) for side in sides)
        roughness += steps / (np.mean(steps) or 1) / len(bands)
    return reader.valid(window, bands), bands, bands[:0], 1 / (1 + roughness**2)


def _under(shapes: Shapes, window: Window) -> Array:
    """Which pixels of a window lie under a polygon or a point."""
    top, left, bottom, right = shapes.boxes.T
    near = (top < window.bottom) & (bottom > window.row)
    near &= (left < window.right) & (right > window.col)
    points = [at for at in np.flatnonzero(near).tolist() if not shapes.wkbs[at]]
    polygons = [at for at in np.flatnonzero(near).tolist() if shapes.wkbs[at]]
    under = shapes.burn(polygons, window) != NOTHING
    under[top[points] - window.row, left[points] - window.col] = True
    return under
