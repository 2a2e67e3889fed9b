"""Times `prepare_imagery` on full-size Sentinel-2 tiles, and scores `labels_from_map`.

python -m tests.benchmarks.preparing [tile] [dates] [labels]

It needs about 10 GB of disk, and deletes its files.
"""

import os
import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from osgeo import gdal

from tests.benchmarks.scenes import GEWATA, WORK, prepare, print_table, read_image
from tests.benchmarks.speed import measure
from tests.downloads import MSI, product_xml, write_jp2, zipped
from tests.files import utm_grid, write_raster
from tests.preparing import errors
from tests.qgis_session import DATA, command, run

TILE_METRES = 109_800
NAME = "S2A_MSIL2A_20230818T100031_N0509_R122_T33TWL_20230818T143300"
HEADINGS = ("Seconds", "CPU seconds", "Cores busy", "Peak MB in all")


def band(pixel):
    """Gewata's red band mirrored out to a whole tile, with noise so that no pixel repeats."""
    side = TILE_METRES // pixel
    values, valid = read_image(GEWATA / "image.tif")
    red = np.where(valid, values[2], 500).clip(100, 5000).astype(np.uint16)
    counts = np.pad(red, [(0, side - length) for length in red.shape], "symmetric")
    counts += np.random.default_rng(0).integers(0, 16, counts.shape, np.uint16)
    return counts, utm_grid(side, side, float(pixel))


def scene_classes(seed):
    """A quarter is cloud, in squares of 1.8 km."""
    cells = np.where(np.random.default_rng(seed).random((61, 61)) < 0.25, 9, 4).astype(np.uint8)
    return cells.repeat(90, 0).repeat(90, 1), utm_grid(5490, 5490, 20.0)


def timed(**parameters):
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = cpu()
    seconds, peak = measure(command("prepare_imagery", **parameters))
    used = cpu() - before
    return f"{seconds:.0f}", f"{used:.0f}", f"{used / seconds:.1f}", f"{peak:.0f}"


def tile(folder):
    root = folder / f"{NAME}.SAFE"

    def path(code, pixel):
        return root / f"GRANULE/L2A/IMG_DATA/R{pixel}m/T33TWL_20230818T100031_{code}_{pixel}m.jp2"

    files = [path("SCL", 20)]
    write_jp2(files[0], *scene_classes(0), "BLOCKXSIZE=640", "BLOCKYSIZE=640")
    for pixel, block in ((10, 1024), (20, 640)):
        first, *others = (path(code, pixel) for code, own, name, _ in MSI if name and own == pixel)
        write_jp2(first, *band(pixel), f"BLOCKXSIZE={block}", f"BLOCKYSIZE={block}")
        for other in others:
            os.link(first, other)
        files += [first, *others]
    (root / "MTD_MSIL2A.xml").write_text(product_xml(NAME, "2A", "05.09"))
    archive = zipped(root, folder)

    def rows():
        started, used = time.perf_counter(), time.process_time()
        for file in files:
            gdal.Open(str(file)).ReadAsArray()
        seconds, used = time.perf_counter() - started, time.process_time() - used
        yield (
            "Decoding each file once",
            f"{seconds:.0f}",
            f"{used:.0f}",
            f"{used / seconds:.1f}",
            "",
        )
        yield "Preparing the ZIP", *timed(FILES=archive, OUTPUT=folder / "prepared.tif")

    print_table(("An L2A tile of ten bands", *HEADINGS), rows())


def dates(folder):
    cog = ["TILED=YES", "BLOCKXSIZE=1024", "BLOCKYSIZE=1024", "COMPRESS=DEFLATE", "PREDICTOR=2"]
    red = write_raster(folder / "red.tif", *band(10), 0, options=cog)
    for month in range(1, 13):
        product = folder / "dates" / f"S2A_33TWL_2023{month:02}18_0_L2A"
        product.mkdir(parents=True)
        os.link(red, product / "B04.tif")
        write_raster(product / "SCL.tif", *scene_classes(month), 0, options=cog)
    job = {"FOLDER": folder / "dates", "OUTPUT": folder / "prepared.tif"}
    rows = (
        (f"{count} dates, {kind}", *timed(**job, END_DATE=f"2023-{count:02}-28", COMPOSITE=number))
        for number, kind in enumerate(("stacked", "one median"))
        for count in (2, 12)
    )
    print_table(("One 10 m band of a tile, as COGs", *HEADINGS), rows)


def labels(folder):
    sample = folder / "sample"
    sample.mkdir()
    run("sample_scene", OUTPUT=sample / "image.tif", TRUTH=sample / "truth.tif")

    def row(truth):
        job = (folder, truth.with_name("image.tif"), truth)
        found = (error for kind in ("pixels", "patches") for error in errors(*job, kind))
        return truth.parent.name, *(f"{100 * error:.1f}" for error in found)

    headings = ("Error, %", "Old map, wrong pixels", "New", "Old map, wrong patches", "New")
    print_table(headings, map(row, [sample / "truth.tif", *sorted(DATA.glob("*/truth.tif"))]))


if __name__ == "__main__":
    prepare()
    parts = {"tile": tile, "dates": dates, "labels": labels}
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory(dir=WORK) as scratch:
            parts[name](Path(scratch))
