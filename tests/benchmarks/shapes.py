"""Jobs of many shapes, on synthetic scenes that nothing was tuned to."""

import numpy as np
from osgeo import gdal

from neural_landcover.core.grid import Window
from neural_landcover.core.scene import Raster
from neural_landcover.core.synthetic import SampleScene
from tests.benchmarks.scenes import WORK
from tests.files import box, point, write_raster, write_vector

SIDE = 4000


def made(name, make):
    path = WORK / name
    if not path.exists():
        make(path)
    return path


def jobs(huge):
    """(title, algorithm, parameters), in an order that makes each job's inputs first."""
    sample, rng = SampleScene.of(SIDE, SIDE, seed=5), np.random.default_rng(5)
    grid, dem, truth = sample.grid, WORK / "dem.tif", WORK / "truth.tif"
    image = made("image.tif", lambda path: sample.write(path, dem, truth))
    cover = gdal.Open(str(truth)).ReadAsArray()

    def labels(name, rows, on=grid):
        return made(name, lambda path: write_vector(path, rows(), on.crs))

    def squares(count, side, classes=cover):
        corners = rng.integers(0, len(classes) - side, (40 * count, 2)).tolist()
        pure = ((r, c) for r, c in corners if np.ptp(classes[r : r + side, c : c + side]) == 0)
        return [
            (box(grid, r, c, side, side), {"class": int(classes[r, c])})
            for (r, c), _ in zip(pure, range(count))
        ]

    def points():
        places = rng.integers(0, SIDE, (100_000, 2)).tolist()
        return [(point(grid, r, c), {"class": int(cover[r, c])}) for r, c in places]

    def copy(name, *options):
        return made(name, lambda path: gdal.Translate(str(path), str(image), options=list(options)))

    def blocks(path, bands, classes, side):
        parcels = np.random.default_rng(1).integers(1, classes + 1, (side // 50, side // 50))
        parcels = parcels.repeat(50, axis=0).repeat(50, axis=1)
        means = rng.integers(500, 3000, (bands, classes + 1), np.int16)
        write_raster(
            path, means[:, parcels] + rng.integers(-600, 600, (bands, side, side), np.int16), grid
        )
        write_vector(path.with_suffix(".gpkg"), squares(10 * classes, 8, parcels), grid.crs)

    few, many = labels("few.gpkg", lambda: squares(300, 6)), labels("many-points.gpkg", points)
    model, output = WORK / "shapes.json", WORK / "shapes.tif"
    training = {"INPUT": image, "TRAINING": few, "CLASS_FIELD": "class"}
    classify = training | {"OUTPUT": output}
    predict = {"INPUT": image, "MODEL": model, "OUTPUT": output}
    yield "16 million pixels", "sample_scene", {"SIZE": SIDE, "OUTPUT": output}
    yield "6 bands, 6 classes, 300 polygons", "train", training | {"MODEL": model}
    yield "the same", "check_training", training | {"OUTPUT": WORK / "checked.gpkg"}
    yield "the same", "compare", training
    yield "the same, 16 million pixels", "classify", classify
    yield "compressed tiles", "predict", predict
    yield "plain strips", "predict", predict | {"INPUT": copy("strips.tif")}
    yield (
        "compressed strips",
        "predict",
        predict | {"INPUT": copy("lzw.tif", "-co", "COMPRESS=LZW")},
    )
    yield "a VRT", "predict", predict | {"INPUT": copy("image.vrt")}
    yield "with CONFIDENCE", "predict", predict | {"CONFIDENCE": WORK / "sure.tif"}
    yield "with PROBABILITIES", "predict", predict | {"PROBABILITIES": WORK / "odds.tif"}
    yield "estimated priors", "predict", predict | {"PRIORS": 2}
    yield "3 bands", "classify", classify | {"BANDS": [2, 3, 4]}
    for title, bands, classes, side in (
        ("200 bands, 1 million pixels", 200, 3, 1000),
        ("30 classes", 6, 30, SIDE),
    ):
        path = made(f"blocks-{bands}.tif", lambda p, size=(bands, classes, side): blocks(p, *size))
        yield title, "classify", classify | {"INPUT": path, "TRAINING": path.with_suffix(".gpkg")}
    degrees = made("dem-degrees.tif", lambda p: gdal.Warp(str(p), str(dem), dstSRS="EPSG:4326"))
    yield "a DEM in degrees", "classify", classify | {"DEM": degrees}
    yield "100,000 points", "classify", classify | {"TRAINING": many}
    yield (
        "10,000 polygons",
        "classify",
        classify | {"TRAINING": labels("many.gpkg", lambda: squares(10_000, 5))},
    )
    yield "100,000 points", "assess", {"INPUT": output, "REFERENCE": many, "CLASS_FIELD": "class"}
    yield (
        "100,000 points",
        "reference_points",
        {"INPUT": output, "SAMPLE_SIZE": 100_000, "OUTPUT": WORK / "sample.gpkg"},
    )

    wide = Raster.describe(huge).grid
    top, left = wide.height - 300, wide.width - 300
    places = {
        "labels in opposite corners of": [Window(0, 0, 90, 90), Window(top, left, 90, 90)],
        "one polygon over most of": [Window(0, 0, top, left), Window(top, left, 90, 90)],
    }
    training = {"INPUT": huge, "CLASS_FIELD": "class", "MODEL": model}
    for title, windows in places.items():
        rows = [(box(wide, w.row, w.col, *w.shape), {"class": at}) for at, w in enumerate(windows)]
        layer = labels(f"{title[:3]}.gpkg", rows.copy, wide)
        yield f"{title} 356 million pixels", "train", training | {"TRAINING": layer}
    mask = labels("mask.gpkg", lambda: [(box(wide, 5000, 5000, 600, 600), {"class": 1})], wide)
    yield "a small MASK on 356 million pixels", "predict", predict | {"INPUT": huge, "MASK": mask}
