"""Scores whole maps and thin lines on the real scenes, beside three scikit-learn forests.

Whole maps: train on one draw of plots, and score every other valid pixel of the truth.
Lines: draw lines of another class's pixels through the mapped forest, and count those that stay.
"""

from functools import partial

import numpy as np
from osgeo import gdal
from scipy import ndimage
from sklearn.metrics import f1_score

from tests.benchmarks.peers import WITH_TEXTURE, peer_map
from tests.benchmarks.scenes import WORK, burn_field, print_table, read_image
from tests.files import read_raster
from tests.qgis_session import DATA, run

SCENES = (
    *("carolina-landsat7", "indian-pines", "slovenia-sentinel2"),
    *("loveda-rgb", "potsdam-aerial", "vaihingen-aerial"),
)
DRAWS = SEEDS = range(3)
NETWORKS = ("MLP", "DNN", "MRBF")
# The code of each scene's forest, and those of the classes that are drawn through it.
LINES = {"carolina-landsat7": (2, (1, 6, 3)), "slovenia-sentinel2": (3, (1, 4))}


def whole_map_scores(make_map, scene):
    """Error and macro-F1 in per cent, as means over the draws."""
    folder, scores = DATA / scene, []
    truth, valid = read_raster(folder / "truth.tif"), read_image(folder / "image.tif")[1]
    for draw in DRAWS:
        plots = burn_field(folder, "code", "plots.gpkg", f"draw = {draw}")
        scored = valid & (truth > 0) & (plots < 0)
        mapped, right = make_map(folder, draw, plots)[scored], truth[scored]
        scores.append((np.mean(mapped != right), f1_score(right, mapped, average="macro")))
    return 100 * np.mean(scores, axis=0)


def with_lines(folder, forest, code, seed, scratch):
    """A copy of the image with wavy lines of one class inside the forest, and where they are."""
    values, valid = read_image(folder / "image.tif")
    rows, cols = np.indices(valid.shape)
    lines = (rows - np.rint(4 * np.sin(cols / 9))) % 30 == 15
    lines &= ndimage.binary_erosion(forest, np.ones((7, 7)))
    donors = values[:, valid & (burn_field(folder, "code") == code)]
    values[:, lines] = np.random.default_rng(seed).choice(donors, lines.sum(), axis=1)
    gdal.Translate(str(scratch / "lines.tif"), str(folder / "image.tif")).WriteArray(values)
    return scratch / "lines.tif", lines


def network_map(method, folder, draw, plots, scratch=WORK):
    labels = f"{folder / 'plots.gpkg'}|subset=draw = {draw}"
    job = {"INPUT": folder / "image.tif", "TRAINING": labels, "CLASS_FIELD": "code"}
    return read_raster(run("classify", **job, METHOD=method, OUTPUT=scratch / "map.tif")["OUTPUT"])


def whole_maps():
    makers = {
        f"{name} (scikit-learn)": lambda folder, _, plots, name=name: peer_map(name, folder, plots)
        for name in ("Random forest", *WITH_TEXTURE)
    }
    makers |= {name: partial(network_map, method) for method, name in enumerate(NETWORKS)}
    there = [scene for scene in SCENES if (DATA / scene / "truth.tif").exists()]

    def row(title):
        errors, f1 = np.transpose([whole_map_scores(makers[title], scene) for scene in there])
        return title, *(f"{each:.1f}" for each in (*errors, errors.mean(), f1.mean()))

    print_table(("Whole-map error, %", *there, "Mean", "Macro-F1"), map(row, makers))


def lines_kept(method, seed, scratch=WORK):
    """For each class of line, the per cent that is kept with context and per pixel."""

    def mapped(model, image):
        return read_raster(
            run("predict", INPUT=image, MODEL=model, OUTPUT=scratch / "map.tif")["OUTPUT"]
        )

    for scene, (forest, codes) in LINES.items():
        folder = DATA / scene
        job = {
            "INPUT": folder / "image.tif",
            "TRAINING": folder / "labels.gpkg",
            "CLASS_FIELD": "code",
        }
        models = [
            run("train", **job, METHOD=method, CONTEXT=at, SEED=seed)["MODEL"] for at in (0, 1)
        ]
        inside = mapped(models[0], folder / "image.tif") == forest
        for code in codes:
            image, drawn = with_lines(folder, inside, code, seed, scratch)
            yield [100 * np.mean(mapped(each, image)[drawn] == code) for each in models]


def lines():
    def row(method):
        kept = np.mean([list(lines_kept(method, seed)) for seed in SEEDS], axis=0)
        context, alone = kept.mean(axis=0)
        return NETWORKS[method], f"{context:.0f}", f"{alone:.0f}", f"{100 * context / alone:.0f}"

    print_table(
        ("Lines kept, %", "By default", "With `CONTEXT=1`", "The one as a share of the other"),
        map(row, range(3)),
    )
