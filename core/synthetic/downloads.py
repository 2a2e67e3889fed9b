"""The landscape as Landsat Level-2 products with cloud, as they would be downloaded."""

from __future__ import annotations

import tempfile
import zipfile
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..files import RasterContent, RasterWriter
from ..grid import Grid, Window
from ..progress import Progress
from ..tiling import WINDOW_SIDE, Workers
from .landscape import Landscape

DAYS = (20230610, 20230712, 20260602, 20260704)
LATER_FROM = 20250101
FILES = (*(f"SR_B{number}" for number in range(2, 8)), "QA_PIXEL")
SCALE, OFFSET = 2.75e-5, -0.2
CLEAR, CLOUD, CLOUD_REFLECTANCE = 21824, 22280, 0.6


def write_downloads(
    path: Path, grid: Grid, landscape: Landscape, workers: Workers, progress: Progress
) -> None:
    """Write a ZIP with a product's folder for each of two days in each of two years."""
    windows, content = (
        grid.whole.split(WINDOW_SIDE, WINDOW_SIDE),
        RasterContent(np.dtype("u2"), 0, [""]),
    )
    with (
        zipfile.ZipFile(path, "w") as archive,
        tempfile.TemporaryDirectory(dir=path.parent) as scratch,
    ):
        for done, day in enumerate(DAYS):
            name = f"LC09_L2SP_191026_{day}_{day}_02_T1"
            files = [Path(scratch, f"{name}_{part}.TIF") for part in FILES]
            render = partial(_counts, replace(landscape, later=day > LATER_FROM), day)
            part = progress.part(done / len(DAYS), (done + 1) / len(DAYS))
            with ExitStack() as stack:
                writers = [stack.enter_context(RasterWriter(file, grid, content)) for file in files]
                for layers, window in zip(workers.run(render, windows, part), windows):
                    for writer, layer in zip(writers, layers):
                        writer.write(window, layer[None])
            for file in files:
                archive.write(file, f"{name}/{file.name}")


def _counts(landscape: Landscape, day: int, window: Window) -> Array:
    cloud = landscape.cloud(window, day)
    reflectance = np.where(cloud, CLOUD_REFLECTANCE, landscape.render(window)[2] / 10_000)
    return np.array([*(reflectance - OFFSET) / SCALE, np.where(cloud, CLOUD, CLEAR)], np.uint16)
