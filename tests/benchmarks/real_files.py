"""What awkward files cost beside plain ones, in processor time: formats, masks and gaps."""

import time

import numpy as np
from osgeo import gdal

from neural_landcover.core.scene import Raster
from tests.benchmarks.gaps import cloud
from tests.benchmarks.scenes import WORK, print_table
from tests.benchmarks.shapes import made
from tests.files import polygon, write_vector
from tests.qgis_session import run

FORMATS = {
    "JPEG 2000": ("reference.jp2", "-of JP2OpenJPEG -co REVERSIBLE=YES -co QUALITY=100"),
    "One compressed strip": ("one-strip.tif", "-co COMPRESS=DEFLATE -co BLOCKYSIZE=100000"),
}


def processor_seconds(job, *arguments, **keywords):
    started = time.process_time()
    job(*arguments, **keywords)
    return time.process_time() - started


def decode(path):
    gdal.Open(str(path)).ReadRaster()


def outline(grid, vertices):
    """A wavy ellipse over half of the grid."""
    angles = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    radii = 0.43 * (1 + 0.1 * np.sin(9 * angles) + 0.002 * np.sin(5000 * angles))
    rows = grid.height * (0.5 + radii * np.sin(angles))
    cols = grid.width * (0.5 + radii * np.cos(angles))
    rings = [(polygon(grid, *zip(rows.tolist(), cols.tolist())), {"class": 1})]
    return made(f"outline-{vertices}.gpkg", lambda path: write_vector(path, rings, grid.crs))


def write_clouded(path, image):
    """The image as three dates of two bands, each with cloud of its own."""
    copy, rng = (
        gdal.Translate(str(path), str(image), options="-co TILED=YES"),
        np.random.default_rng(0),
    )
    for date in range(3):
        hidden = cloud((copy.RasterYSize // 8 + 1, copy.RasterXSize // 8 + 1), rng)
        hidden = hidden.repeat(8, axis=0).repeat(8, axis=1)[: copy.RasterYSize, : copy.RasterXSize]
        for band in map(copy.GetRasterBand, (2 * date + 1, 2 * date + 2)):
            band.WriteArray(np.where(hidden, -9999, band.ReadAsArray()))
            band.SetNoDataValue(-9999)


def real_files(image, labels):
    model = run("train", INPUT=image, **labels)["MODEL"]

    def predict(source=image, model=model, **more):
        job = {"INPUT": source, "MODEL": model, "OUTPUT": WORK / "map.tif"} | more
        return min(processor_seconds(run, "predict", **job) for _ in range(2))

    def cases():
        plain, grid = predict(), Raster.describe(image).grid
        for title, (name, options) in FORMATS.items():
            path = made(
                name, lambda p, how=options: gdal.Translate(str(p), str(image), options=how)
            )
            once = processor_seconds(decode, path)
            yield title, predict(path), "one decoding, and a tiled GeoTIFF", once + plain
        intricate, simple = (predict(MASK=outline(grid, count)) for count in (300_000, 60))
        yield "A mask of 300,000 vertices", intricate, "60 vertices", simple
        clouded = made("clouded.tif", lambda path: write_clouded(path, image))
        own = run("train", INPUT=clouded, **labels)["MODEL"]
        yield "Three dates, each 30% cloud", predict(clouded, own), "no cloud", plain

    print_table(
        ("`predict`, reference job", "Processor seconds", "Against", "Processor seconds", "Ratio"),
        ((a, f"{x:.1f}", b, f"{y:.1f}", f"{x / y:.2f}") for a, x, b, y in cases()),
    )
