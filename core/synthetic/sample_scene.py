"""Writes the synthetic landscape as an image, a DEM and a true map, and picks training polygons."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from osgeo import ogr, osr

from ..arrays import Array
from ..files import RasterContent, RasterWriter, image_style
from ..grid import Grid, Window
from ..labels import LabelRecord, Labels
from ..progress import SILENT, Progress
from ..tiling import WINDOW_SIDE, Workers
from .landscape import BAND_NAMES, LEGEND, Landscape

SMALLEST_SIDE = 64
EPSG = 32633
TRANSFORM = (400_000.0, 10.0, 0.0, 5_400_000.0, 0.0, -10.0)
FULL_SCALE_SIDE = 400
POLYGONS_PER_CLASS = 12
SEARCHED_SIDE = 1500


@dataclass(frozen=True)
class SampleScene:
    """A part of the landscape, on a grid."""

    grid: Grid
    landscape: Landscape

    @classmethod
    def of(cls, width: int, height: int, seed: int = 0) -> SampleScene:
        """The scene of this size in pixels."""
        crs = osr.SpatialReference()
        crs.ImportFromEPSG(EPSG)
        scale = min(1, min(width, height) / FULL_SCALE_SIDE)
        return cls(Grid(width, height, TRANSFORM, crs.ExportToWkt()), Landscape(seed, scale))

    def write(
        self,
        image: Path,
        dem: Path | None = None,
        truth: Path | None = None,
        workers: Workers = Workers(),
        progress: Progress = SILENT,
        later_truth: Path | None = None,
    ) -> None:
        """Write the image, and the DEM and the true maps if they are wanted."""
        contents = (
            (
                image,
                RasterContent(
                    np.dtype(np.int16),
                    None,
                    BAND_NAMES,
                    image_style([(band, 150, 1700) for band in (3, 2, 1)]),
                ),
            ),
            (dem, RasterContent(np.dtype(np.float32), None, ["Elevation"])),
            (truth, RasterContent.of_classes(LEGEND)),
            (later_truth, RasterContent.of_classes(LEGEND)),
        )

        def render(window: Window) -> tuple[Array, ...]:
            classes, elevation, bands = self.landscape.render(window)
            later = replace(self.landscape, later=True).cover(window) if later_truth else classes
            return bands.astype(np.int16), elevation[None], classes[None] + 1, later[None] + 1

        windows = self.grid.whole.split(WINDOW_SIDE, WINDOW_SIDE)
        with ExitStack() as stack:
            writers = {
                place: stack.enter_context(RasterWriter(path, self.grid, content))
                for place, (path, content) in enumerate(contents)
                if path
            }
            for layers, window in zip(workers.run(render, windows, progress), windows):
                for place, writer in writers.items():
                    writer.write(window, layers[place])

    def labels(self) -> Labels:
        """Squares well inside their patches, as an analyst would draw them."""
        from scipy.ndimage import distance_transform_cdt  # slow to import, and needed only here

        rng = np.random.default_rng(self.landscape.seed)
        cover = self.landscape.cover(
            Window(0, 0, SEARCHED_SIDE, SEARCHED_SIDE).overlap(self.grid.whole)
        )
        records: list[LabelRecord] = []
        for index, (code, name) in enumerate(zip(LEGEND.codes, LEGEND.names)):
            depth = distance_transform_cdt(np.pad(cover == index, 1))[1:-1, 1:-1]
            places = rng.permutation(np.argwhere(depth >= np.clip(depth.max() - 1, 1, 4)))
            for _ in range(POLYGONS_PER_CLASS):
                if len(places):
                    row, col = places[0].tolist()
                    square = Window(row, col, 1, 1).grown(int(np.clip(depth[row, col] - 2, 0, 4)))
                    records.append(LabelRecord(len(records) + 1, self._outline(square), code, name))
                    places = places[
                        np.abs(places - places[0]).max(axis=1) > 9 + 6 * self.landscape.scale
                    ]
        return Labels("training", "code", records, self.grid.describe())

    def _outline(self, window: Window) -> bytes:
        cols = window.col + window.width * np.array([0, 1, 1, 0, 0])
        rows = window.row + window.height * np.array([0, 0, 1, 1, 0])
        ring = ", ".join(f"{x} {y}" for x, y in zip(*self.grid.to_map(cols, rows)))
        return bytes(ogr.CreateGeometryFromWkt(f"POLYGON (({ring}))").ExportToWkb())
