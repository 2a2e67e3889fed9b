"""Maps one block of a scene. All of it can be pickled, so it runs on a thread or on a cluster."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..files import RasterContent
from ..grid import Window
from ..labels import NOTHING, burn
from ..model import Model, confidence, reach_of
from ..progress import Progress
from ..scene import Scene, SceneReader, tally
from .area import Block
from .quicklook import Thumbnail


@dataclass(frozen=True)
class PixelCounts:
    """The totals of part of a map: `pixels` and `hectares` by class, and what was left off it.

    `lost` counts the pixels that each band lacks, and last those that the cloud mask excludes.
    `partial` pixels were classified without some of their bands, and `blank` ones lack them all.
    """

    pixels: Array
    hectares: Array
    lost: Array
    visited: int = 0
    unsure: int = 0
    unfamiliar: int = 0
    partial: int = 0
    blank: int = 0

    @classmethod
    def empty(cls, model: Model) -> PixelCounts:
        """The totals of no pixel."""
        pixels = np.zeros(len(model.legend), np.int64)
        return cls(pixels, pixels * 0.0, np.zeros(model.spec.bands + 1, np.int64))

    def __add__(self, other: PixelCounts) -> PixelCounts:
        return PixelCounts(*(a + b for a, b in zip(vars(self).values(), vars(other).values())))


@dataclass(frozen=True)
class BlockResult:
    """A mapped block: its (bands, rows, cols) of each output, its pictures and its totals."""

    window: Window
    rasters: dict[str, Array]
    thumbnails: list[Thumbnail]
    tally: PixelCounts
    notes: list[str]


@dataclass(frozen=True)
class BlockMapper:
    """The job that workers run: it takes a block, and gives its result."""

    model: Model
    scene: Scene
    outputs: dict[str, RasterContent]
    min_confidence: float
    drop_unfamiliar: bool
    show_unfamiliar: bool
    thumbnail_step: int
    thumbnail_bands: list[int]
    progress: Progress

    def __call__(self, block: Block) -> BlockResult:
        reader, extent = SceneReader(self.scene), Window.bounding(block)
        rasters = {
            key: np.full((len(each.band_names), *extent.shape), each.nodata, each.dtype)
            for key, each in self.outputs.items()
        }
        thumbnails, total = [], PixelCounts.empty(self.model)
        for window, mask in block.items():
            self.progress.check()
            place = (slice(None), *window.slices_in(extent))
            parts = {key: values[place] for key, values in rasters.items()}
            thumbnail, counts = self._map_window(reader, window, mask, parts)
            thumbnails.append(thumbnail)
            total += counts
        return BlockResult(extent, rasters, thumbnails, total, reader.fill_notes())

    def _map_window(
        self, reader: SceneReader, window: Window, mask: list[bytes] | None, out: dict[str, Array]
    ) -> tuple[Thumbnail, PixelCounts]:
        model, inside = self.model, np.ones(window.shape, bool)
        mapped = model.map_window(reader, window, self.min_confidence)
        classes, valid, patch = mapped.classes, mapped.valid, mapped.patch
        if mask is not None:
            inside = burn(mask, [0] * len(mask), self.scene.grid.part(window)) != NOTHING
            classes[~inside], valid = len(model.legend), valid & inside
        bands, unlike = patch.layers[(slice(model.spec.bands), *mapped.own)], np.zeros_like(valid)
        shown, partial = valid, np.zeros(window.shape, bool)
        coarse, places = window.thinned(self.thumbnail_step)
        if patch.missing is not None:
            partial = patch.missing[(slice(None), *mapped.own)].any(axis=0)
        if self.drop_unfamiliar or self.show_unfamiliar:
            judged = np.full(window.shape, self.drop_unfamiliar)
            judged[places] = True
            judged &= valid
            codes = [
                reader.categories(window, at)[judged] for at in range(len(self.scene.categorical))
            ]
            unlike[judged] = model.training_range.unfamiliar(
                bands[:, judged], codes, reach_of(partial[judged])
            )
        if self.drop_unfamiliar:
            valid = valid & ~unlike
            classes[unlike] = len(model.legend)
        self._write_codes(classes, out["classes"][0])
        if len(out) > 1:
            probabilities = model.predictor.probabilities(mapped.support)
            if "probabilities" in out:
                np.copyto(out["probabilities"], probabilities, where=valid)
            if "confidence" in out:
                np.copyto(out["confidence"][0], confidence(probabilities), where=valid)

        image = [np.where(shown[places], bands[at][places], np.nan) for at in self.thumbnail_bands]
        lost, blank = np.zeros(model.spec.bands + 1, np.int64), 0
        if patch.missing is not None:
            missing = patch.missing[(slice(None), *mapped.own)]
            lost[:-1] = [np.count_nonzero(band & inside) for band in missing]
            blank = int(np.count_nonzero(missing[: self.scene.spectral_bands].all(axis=0) & inside))
        if patch.excluded is not None:
            lost[-1] = np.count_nonzero(patch.excluded[mapped.own] & inside)
        pixels, hectares = tally(classes, len(model.legend), self.scene.pixel_size.hectares(window))
        unsure = np.count_nonzero(valid) - pixels.sum()
        counts = PixelCounts(
            pixels,
            hectares,
            lost,
            int(np.count_nonzero(inside)),
            unsure,
            int(np.count_nonzero(unlike)) if self.drop_unfamiliar else 0,
            int(np.count_nonzero(partial & (classes < len(model.legend)))),
            blank,
        )
        return Thumbnail(
            coarse, np.array(image), classes[places].copy(), unlike[places].copy()
        ), counts

    def _write_codes(self, classes: Array, out: Array) -> None:
        content = self.outputs["classes"]
        codes = np.array([*self.model.legend.codes, content.nodata], content.dtype)
        if classes.max() < len(codes) - 1 and (np.diff(self.model.legend.codes) == 1).all():
            np.add(classes, codes[0], out=out, dtype=content.dtype)  # far quicker than looking up
        else:
            out[:] = codes.take(classes)
