"""Anyone's class map: its legend and the area of each class, read window by window."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from ..arrays import Array
from ..errors import UserError
from ..grid import Window
from ..labels import LARGEST_CODE, MOST_CLASSES, Legend
from ..progress import Progress
from ..scene import PixelSize, Raster, RasterLike, tally
from ..tiling import Tiling, Visit, Workers
from .confusion import NODATA, UNCLASSIFIED
from .map_legend import Columns, MapNames, Style
from .picture import NO_CLASS, MapPicture, thinned

NO_CODE = np.iinfo(np.int64).min
FILLS = (0, 255, 65535, -128, -9999, -32768)
PROBES = 2**17


class _Survey(NamedTuple):
    """One window's codes with their pixels and hectares, its probes, and its shares of the rim and
    of the picture.
    """

    window: Window
    codes: Array
    pixels: Array
    hectares: Array
    probes: Array
    probe_hectares: Array
    rim: Array
    picture: Array


@dataclass(frozen=True)
class ClassMap:
    """A class map that has been read through once.

    The legend has each class that is named or present. `pixels` is (windows, classes). `probes` is
    (3, pixels): the row, column and class of random pixels, which show where the classes lie.
    `columns` are the attribute table's. `not_classes` are the values that stand for no class,
    and `index_of` gives each other value's place in the legend.
    """

    raster: Raster
    pixel_size: PixelSize
    tiling: Tiling
    legend: Legend
    windows: list[Window]
    pixels: Array
    hectares: Array
    notes: list[str]
    probes: Array
    probe_hectares: Array
    columns: Columns
    not_classes: tuple[float, ...]
    index_of: dict[int, int]
    picture: MapPicture

    @classmethod
    def survey(
        cls, source: RasterLike, style: Style, workers: Workers, progress: Progress
    ) -> ClassMap:
        """The map in a raster. `style` gives names and colours by code, which beat the file's."""
        raster = Raster.describe(source)
        if len(raster.bands) > 1:
            raise UserError(
                f"Raster '{raster.title}' has {len(raster.bands)} bands, so it is not a class map. "
                "Choose a raster with one band of class codes."
            )
        pixel_size, read = PixelSize.of(raster.grid), raster.bytes_per_pixel
        tiling = Tiling.plan(raster.grid.whole, raster.striped, read, 8, 1, workers)

        def survey_block(block: list[Window]) -> list[_Survey]:
            dataset = raster.source.open()
            return [_survey(raster, dataset, window, pixel_size) for window in block]

        surveys, hectares = [], dict[int, float]()
        for results in workers.run(survey_block, tiling.blocks(), progress):
            surveys += results
            for each in results:
                for code, area in zip(each.codes.tolist(), each.hectares.tolist()):
                    hectares[code] = hectares.get(code, 0) + area
            _check_codes(raster, np.array(list(hectares)))
        names = MapNames.read(raster, style)
        legend, notes = names.legend(hectares, raster.title)
        if not hectares.keys() & legend.codes:
            raise UserError(f"Map '{raster.title}' has no classified pixel. Choose another map.")
        counts = [Counter(dict(zip(each.codes.tolist(), each.pixels.tolist()))) for each in surveys]
        table = np.array([[own[code] for code in legend.codes] for own in counts], np.int64)
        _check_surround(raster, legend, table.sum(axis=0), np.hstack([s.rim for s in surveys]))
        areas = np.array([hectares.get(code, 0) for code in legend.codes], float)
        if not raster.grid.crs:
            notes.append(f"'{raster.title}' has no CRS: areas take its units for metres.")
        probes = np.hstack([each.probes for each in surveys])
        on_class = np.isin(probes[2], legend.codes)
        probes, sizes = (
            probes[:, on_class],
            np.hstack([s.probe_hectares for s in surveys])[on_class],
        )
        probes[2] = np.searchsorted(legend.codes, probes[2])
        nodata = [low for low, high in raster.bands[0].nodata if low == high]
        others = (*nodata, *(hectares.keys() - legend.codes))
        windows = [each.window for each in surveys]
        counted = (windows, table, areas, notes, probes, sizes)
        index_of = {code: at for at, code in enumerate(legend.codes)}
        picture = MapPicture.blank(raster.grid, legend)
        for each in surveys:
            picture.paste(each.window, _look_up(index_of, each.picture))
        values = (names.columns, others, index_of)
        return cls(raster, pixel_size, tiling, legend, *counted, *values, picture)

    def joined(self, heads: Array, legend: Legend | None = None) -> ClassMap:
        """The map with each class made part of its head. `legend` gives other names or codes."""
        legend = legend or self.legend
        kept = sorted(set(heads.tolist()), key=legend.codes.__getitem__)
        into = np.full(NO_CLASS + 1, NO_CLASS, np.uint8)
        into[: len(heads)] = [kept.index(head) for head in heads]
        members, legend = np.eye(len(kept), dtype=np.int64)[into[: len(heads)]], legend.subset(kept)
        return replace(
            self,
            legend=legend,
            pixels=self.pixels @ members,
            hectares=self.hectares @ members,
            probes=np.vstack([self.probes[:2], into[self.probes[2]]]),
            index_of={code: int(into[at]) for code, at in self.index_of.items()},
            picture=replace(self.picture, legend=legend, classes=into[self.picture.classes]),
        )

    def classes_at(self, rows: Array, cols: Array, progress: Progress) -> Array:
        """Each pixel's index in the legend, or NODATA, or UNCLASSIFIED."""

        def look_up(dataset: gdal.Dataset, at: Visit) -> Array:
            return self.codes(dataset, at.window)[at.rows, at.cols]

        codes = self.tiling.visit(rows, cols, self.raster.source.open, look_up, progress)
        classes = self.classes_of(codes).astype(np.int64)
        return np.select([codes == NO_CODE, classes == NO_CLASS], [NODATA, UNCLASSIFIED], classes)

    def classes(self, dataset: gdal.Dataset, window: Window) -> Array:
        """Each pixel's index in the legend, or NO_CLASS, as bytes."""
        [values], missing = self.raster.read(dataset, window)
        classes = self.classes_of(values)
        if missing is not None:
            classes[missing[0]] = NO_CLASS
        return classes

    def classes_of(self, values: Array) -> Array:
        """Each value's index in the legend, or NO_CLASS, as bytes."""
        return _look_up(self.index_of, values)

    def codes(self, dataset: gdal.Dataset, window: Window) -> Array:
        """The codes in a window, and NO_CODE on nodata."""
        values, missing = self.raster.read(dataset, window)
        if missing is None:
            return values[0]
        return np.where(missing[0], NO_CODE, np.where(missing[0], 0, values[0]).astype(np.int64))


def _look_up(index_of: dict[int, int], values: Array) -> Array:
    if values.dtype in (np.uint8, np.uint16):  # a table is far quicker than a search
        return _look_up(index_of, np.arange(np.iinfo(values.dtype).max + 1)).take(values)
    codes, indices = np.array(sorted(index_of.items())).T
    places = np.searchsorted(codes, values).clip(max=len(codes) - 1)
    return np.where(codes[places] == values, indices[places], NO_CLASS).astype(np.uint8)


def _survey(
    raster: Raster, dataset: gdal.Dataset, window: Window, pixel_size: PixelSize
) -> _Survey:
    [values], missing = raster.read(dataset, window)
    present = values if missing is None else values[~missing[0]]
    if values.dtype == np.uint8 and present.max(initial=0) < 255:
        codes, indices = np.arange(int(present.max(initial=0)) + 1), values
    else:
        codes = np.unique(present) if present.size else np.arange(1)
        _check_codes(raster, codes)
        indices = np.searchsorted(codes, values)
    if missing is not None:
        indices[missing[0]] = len(codes)
    hectares = pixel_size.hectares(window)
    pixels, areas = tally(indices, len(codes), hectares)
    by_index = np.append(codes.astype(np.int64), NO_CODE)

    whole, rng = raster.grid.whole, np.random.default_rng([window.row, window.col])
    count = rng.poisson(PROBES * window.size / whole.size)
    rows, cols = (rng.integers(side, size=count) for side in window.shape)
    probes = np.array([window.row + rows, window.col + cols, by_index[indices[rows, cols]]])
    sizes = np.broadcast_to(hectares, window.shape)[rows, cols]
    sides = (indices[0], indices[-1], indices[:, 0], indices[:, -1])
    insets = (window.row, whole.bottom - window.bottom, window.col, whole.right - window.right)
    rim = by_index[np.hstack([side[:0] if inset else side for side, inset in zip(sides, insets)])]
    found = pixels > 0
    picture = by_index[indices[thinned(raster.grid, window)[1]]]
    counted = (by_index[:-1][found], pixels[found], areas[found])
    return _Survey(window, *counted, probes, sizes, rim, picture)


def _check_codes(raster: Raster, codes: Array) -> None:
    if len(codes) > MOST_CLASSES or (codes % 1).any() or (np.abs(codes * 1.0) > LARGEST_CODE).any():
        raise UserError(
            f"Raster '{raster.title}' is not a class map: it holds fractions or very large values, "
            f"or more than the limit of {MOST_CLASSES} classes. Choose a raster of class codes."
        )


def _check_surround(raster: Raster, legend: Legend, pixels: Array, rim: Array) -> None:
    """Refuse an unnamed value that lies around the map as fill does. A two-valued mask has none."""
    if np.count_nonzero(pixels) <= 2 and 0 in legend.codes:
        return
    for code, name, count in zip(legend.codes, legend.names, pixels):
        others = 1 - count / raster.grid.whole.size
        if code in FILLS and name == str(code) and np.mean(rim != code) < others / 2:
            raise UserError(
                f"The value {code} lies all around map '{raster.title}' and has no name, so it may "
                "be fill or a class, such as the sea. If it is fill, enter it under Layer "
                "Properties > Transparency > Additional no data value, or run 'gdal_edit -a_nodata "
                f"{code}'. If it is a class, name it and the others in a Paletted/Unique values "
                "style."
            )
