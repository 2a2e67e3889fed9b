"""Makes the scratch copies that some bands need, and deletes those that no later band needs."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..grid import Grid, Window
from ..progress import Progress
from ..scene import PixelSize, Raster, fill_note
from ..tiling import Workers
from .clouds import CLEAR, Clouds, buffered
from .decoding import decode, decoder_threads
from .footprints import footprint
from .product import Layer
from .scratch import PIECE_SIDE, Copy
from .stack import Stack, StackBand

# Files are copied about this many bytes at a time, unless one band needs more.
SCRATCH_BYTES = 2 * 2**30
WIDEST_HALO = 1024


@dataclass(frozen=True)
class Source:
    """What one copy is made from: a window of some layers of a file, or of a cloud mask."""

    grid: Grid
    window: Window
    layers: dict[int, Layer]
    clouds: Clouds | None = None

    @property
    def values(self) -> int:
        """The number of values in it."""
        return self.window.size * max(len(self.layers), 1)


class Scratch:
    """The copies of a stack's files, in a folder."""

    def __init__(self, stack: Stack, folder: Path) -> None:
        self.stack, self.folder = stack, folder
        self._sources: dict[Hashable, Source] = {}
        self._copies: dict[Hashable, Copy] = {}
        self._filled: dict[float, set[str]] = {}
        for product in stack.products:
            for layer in product.layers.values():
                if (key := _key(layer)) not in self._sources:
                    self._sources[key] = self._source(layer.raster.grid, None)
                self._sources[key].layers[layer.place] = layer
            if product.clouds:
                self._sources[id(product.clouds)] = self._source(
                    product.clouds.grid, product.clouds
                )

    def batches(self) -> list[list[int]]:
        """The places of the stack's bands, in runs whose files fit the scratch space."""
        batches: list[list[int]] = []
        copied: set[Hashable] = set()
        room = 0
        for place, band in enumerate(self.stack.bands):
            new = _keys([band]) - copied
            size = (
                sum(self._sources[key].values for key in new) * self.stack.encoding.dtype.itemsize
            )
            if not batches or size > max(room, 0):
                batches.append([])
                room = SCRATCH_BYTES
            batches[-1].append(place)
            copied, room = copied | new, room - size
        return batches

    def unpack(self, batch: list[int], workers: Workers, progress: Progress) -> None:
        """Get ready for a batch. Batches come in order."""
        for key in self._copies.keys() - _keys(self.stack.bands[batch[0] :]):
            self._copies.pop(key).path.unlink(missing_ok=True)
        needed = _keys([self.stack.bands[place] for place in batch]) - self._copies.keys()
        keys = sorted(needed, key=lambda key: self._sources[key].values, reverse=True)
        total = max(1, sum(self._sources[key].values for key in keys))

        def copy(key: Hashable) -> Copy:
            source = self._sources[key]
            # With fewer large files than cores, the decoder's own threads use the rest.
            with decoder_threads(max(1, math.ceil(workers.count * source.values / total))):
                if source.clouds:
                    return self._copy_clouds(source.clouds, source.window, progress)
                return self._copy_layers(source, progress)

        self._copies.update(zip(keys, list(workers.run(copy, keys, progress))))

    def values(self, layer: Layer, window: Window) -> Array:
        """A layer's stored values on a window of the stack."""
        number = list(self._sources[_key(layer)].layers).index(layer.place) + 1
        return self._copies[_key(layer)].warped(number, self.stack.grid, window, "average")

    def flags(self, clouds: Clouds, window: Window) -> tuple[Array, bool]:
        """A mask's flags on a window of the stack, and whether each is the worst of several."""
        copy = self._copies[id(clouds)]
        return copy.warped(1, self.stack.grid, window, "max"), copy.is_averaged

    def notes(self) -> list[str]:
        """What to tell the user of the undeclared fill that was met."""
        return [fill_note(min(titles), marker) for marker, titles in self._filled.items()]

    def _source(self, grid: Grid, clouds: Clouds | None) -> Source:
        halo = 2 + (math.ceil(max(self._reach(grid))) if clouds else 0)
        under = footprint(self.stack.grid, grid)
        if not grid.shares_crs(self.stack.grid):  # a wide grid's edges bend between its samples
            halo += max(under.shape) // 500
        window = under.grown(halo).overlap(grid.whole)
        return Source(grid, window if window.size else Window(0, 0, 1, 1), {}, clouds)

    def _reach(self, grid: Grid) -> tuple[float, float]:
        """The cloud buffer in rows and in columns."""
        middle = Window(grid.height // 2, grid.width // 2, 1, 1)
        across, down = np.hypot(*PixelSize.of(grid).steps(middle)[:, :, 0, 0])
        buffer = self.stack.cloud_buffer * (1 + 1e-6)
        return min(buffer / down, 2 * WIDEST_HALO), min(buffer / across, 2 * WIDEST_HALO)

    def _copy_layers(self, source: Source, progress: Progress) -> Copy:
        encoding, layers = self.stack.encoding, list(source.layers.values())
        raster, by_date = layers[0].raster, {each.filled_together: each for each in layers}

        def pieces() -> Iterator[tuple[Window, Array]]:
            for window, values, missing in decode(raster, source.window):
                for places, layer in by_date.items():
                    for filled in self._fill(layer, window, values):
                        missing = np.zeros(values.shape, bool) if missing is None else missing
                        missing[list(places)] |= filled
                gaps = [None] * len(values) if missing is None else missing
                stored = [encoding.encode(values[e.place], gaps[e.place], e) for e in layers]
                yield window.within(source.window), np.stack(stored)

        grid = source.grid.part(source.window)
        copy = Copy.new(self.folder, grid, encoding.dtype, encoding.nodata, self.stack.grid)
        copy.write(len(layers), pieces(), progress)
        return copy

    def _fill(self, layer: Layer, window: Window, values: Array) -> list[Array]:
        """The pixels of each marker, which must not hide another tile or enter a median."""

        def read(other: Raster) -> Array:
            return other.read(other.source.open(), window)[0]

        if not layer.fill:
            return []
        places = list(layer.filled_together)
        found = layer.fill.find(layer.raster.with_bands(places), values[places], None, read)
        for marker in found:
            self._filled.setdefault(marker, set()).add(layer.raster.title)
        return list(found.values())

    def _copy_clouds(self, clouds: Clouds, within: Window, progress: Progress) -> Copy:
        """The flags with their buffer, on the stack's grid unless that is coarser or far finer."""
        own, stack = clouds.grid.part(within), self.stack.grid
        flagged = Copy.new(self.folder, own, np.dtype(np.uint8), CLEAR, stack)
        decoded = ((window.within(within), flags) for window, flags in clouds.flags(within))
        flagged.write(1, decoded, progress)
        covered, grid = footprint(own, stack).overlap(stack.whole), own
        if covered.size and not flagged.is_averaged and max(self._reach(stack)) < WIDEST_HALO:
            grid = stack.part(covered)
        reach = self._reach(grid)

        def pieces() -> Iterator[tuple[Window, Array]]:
            for window in grid.whole.split(PIECE_SIDE, PIECE_SIDE):
                around = window.grown(int(max(reach)))
                flags = buffered(flagged.warped(1, grid, around, "max"), reach)
                yield window, flags[window.slices_in(around)]

        grown = Copy.new(self.folder, grid, flagged.dtype, CLEAR, stack)
        grown.write(1, pieces(), progress)
        flagged.path.unlink()
        return grown


def _key(layer: Layer) -> Hashable:
    return layer.raster.source.path


def _keys(bands: Sequence[StackBand]) -> set[Hashable]:
    products = [(band.band, tile.product) for band in bands for tile in band.tiles]
    masks = {id(product.clouds) for _, product in products if product.clouds}
    return {*masks, *(_key(product.layers[band]) for band, product in products)}
