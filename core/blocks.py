"""Maps one block of a scene. All of it can be pickled, so it runs on a thread or on a cluster."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .drift import Drift
from .files.raster_writer import Content
from .grid import Window
from .ground import tally
from .model import Model, confidence, decide
from .progress import Progress
from .quicklook import Thumbnail
from .scene import Scene, SceneReader
from .shapes import NOTHING, burn

DRIFT_THINNING = 2


@dataclass(frozen=True)
class Block:
    """Each window comes with the mask's polygons there, as WKB, or None if there is no mask."""

    extent: Window
    windows: dict[Window, list[bytes] | None]

    @classmethod
    def of_windows(cls, windows: dict[Window, list[bytes] | None]) -> Block:
        rows = np.array([(window.row, window.bottom - 1) for window in windows])
        cols = np.array([(window.col, window.right - 1) for window in windows])
        return cls(Window.around(rows, cols), windows)


@dataclass(frozen=True)
class Tally:
    """`lost` is as Recipe.compute counts it."""

    pixels: Array
    hectares: Array
    lost: Array
    visited: int = 0
    unsure: int = 0
    drift: Drift = Drift()

    @classmethod
    def empty(cls, model: Model) -> Tally:
        pixels = np.zeros(len(model.legend), np.int64)
        return cls(pixels, pixels * 0.0, np.zeros(model.recipe.bands + 1, np.int64))

    def __add__(self, other: Tally) -> Tally:
        return Tally(*(a + b for a, b in zip(vars(self).values(), vars(other).values())))


@dataclass(frozen=True)
class BlockResult:
    window: Window
    rasters: dict[str, Array]
    thumbnails: list[Thumbnail]
    tally: Tally


@dataclass(frozen=True)
class BlockMapper:
    model: Model
    scene: Scene
    outputs: dict[str, Content]
    min_confidence: float
    thumbnail_step: int
    thumbnail_bands: list[int]
    progress: Progress

    def __call__(self, block: Block) -> BlockResult:
        reader = SceneReader(self.scene)
        rasters = {
            key: np.full((len(each.band_names), *block.extent.shape), each.nodata, each.dtype)
            for key, each in self.outputs.items()
        }
        thumbnails, total = [], Tally.empty(self.model)
        for window, mask in block.windows.items():
            self.progress.check()
            place = (slice(None), *window.slices_in(block.extent))
            parts = {key: values[place] for key, values in rasters.items()}
            thumbnail, counts = self._map_window(reader, window, mask, parts)
            thumbnails.append(thumbnail)
            total += counts
        return BlockResult(block.extent, rasters, thumbnails, total)

    def _map_window(
        self, reader: SceneReader, window: Window, mask: list[bytes] | None, out: dict[str, Array]
    ) -> tuple[Thumbnail, Tally]:
        recipe, predictor, legend = self.model.recipe, self.model.predictor, self.model.legend
        inside = None
        if mask is not None:
            inside = burn(mask, [0] * len(mask), self.scene.grid.part(window)) != NOTHING
        halo = recipe.margin + predictor.margin
        patch, lost = recipe.compute(reader, window, halo, inside)
        own = window.slices_in(window.grown(halo))
        valid = patch.valid[own] if inside is None else patch.valid[own] & inside
        classes = np.full(window.shape, len(legend), np.uint8)
        if valid.any():
            evidence = predictor.evidence(patch).reshape(-1, *patch.valid.shape)
            classes = np.ascontiguousarray(decide(predictor, evidence, self.min_confidence)[own])
            if not valid.all():
                np.copyto(classes, len(legend), where=~valid)
            self._write_codes(classes, out["classes"][0])
            if len(out) > 1:
                probabilities = predictor.probabilities(evidence[(slice(None), *own)])
                if "probabilities" in out:
                    np.copyto(out["probabilities"], probabilities, where=valid)
                if "confidence" in out:
                    np.copyto(out["confidence"][0], confidence(probabilities), where=valid)

        bands = patch.layers[(slice(recipe.bands), *own)]
        coarse, places = window.thinned(self.thumbnail_step)
        image = np.array(
            [np.where(valid[places], bands[at][places], np.nan) for at in self.thumbnail_bands]
        )
        sparse = window.thinned(
            self.thumbnail_step * (DRIFT_THINNING if self.thumbnail_step > 1 else 1)
        )[1]
        drift = self.model.familiar.measure(bands[(slice(None), *sparse)][:, valid[sparse]])
        pixels, hectares = tally(classes, len(legend), self.scene.ground.hectares(window))
        visited = window.size if inside is None else int(inside.sum())
        unsure = np.count_nonzero(valid) - pixels.sum()
        thumbnail = Thumbnail(coarse, image, classes[places].copy())
        return thumbnail, Tally(pixels, hectares, lost, visited, unsure, drift)

    def _write_codes(self, classes: Array, out: Array) -> None:
        content = self.outputs["classes"]
        codes = np.array([*self.model.legend.codes, content.nodata], content.dtype)
        if classes.max() < len(codes) - 1 and (np.diff(self.model.legend.codes) == 1).all():
            np.add(classes, codes[0], out=out, dtype=content.dtype)  # far quicker than looking up
        else:
            out[:] = codes.take(classes)
