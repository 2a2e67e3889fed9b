"""Scores whole maps and thin lines on the real scenes, beside three scikit-learn forests.

python -m tests.benchmarks.whole_maps [maps] [lines] [forests]

Whole maps: train on one draw of plots, and score every other valid pixel of the truth.
Lines: draw lines of another class's pixels through the mapped forest, and count those that stay.
"""

import sys
from functools import partial

import numpy as np
from osgeo import gdal
from scipy import ndimage
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from neural_landcover.core.labels import Labels
from neural_landcover.core.mapping import map_scene
from neural_landcover.core.methods import METHODS
from neural_landcover.core.scene import Scene
from neural_landcover.core.study import Settings
from neural_landcover.core.training import train
from tests.benchmarks.scenes import WORK, burn_field, prepare, print_table, read_image
from tests.files import read_raster
from tests.qgis_session import DATA

SCENES = (
    *("carolina-landsat7", "indian-pines", "slovenia-sentinel2"),
    *("loveda-rgb", "potsdam-aerial", "vaihingen-aerial"),
)
DRAWS = SEEDS = range(3)
NETWORKS = ("mlp", "dnn", "mrbf")
# The sides of each forest's windows. With any, it also gets a 5 x 5 majority filter.
FORESTS = {"Forest, per pixel": (), "Forest with texture": (5,), "Multi-scale forest": (5, 15, 41)}
# The code of each scene's forest, and those of the classes that are drawn through it.
LINES = {"carolina-landsat7": (2, (1, 6, 3)), "slovenia-sentinel2": (3, (1, 4))}


def trained(folder, layer, where, settings):
    scene = Scene.open(folder / "image.tif")
    labels = Labels.read(folder / layer, scene.grid, "code", where=where)
    return train(scene, labels, settings).model


def mapped_with(model, image):
    map_scene(model, Scene.open(image), WORK / "map.tif")
    return read_raster(WORK / "map.tif")


def network_map(key, folder, draw, plots):
    model = trained(folder, "plots.gpkg", f"draw = {draw}", Settings(METHODS[key]()))
    return mapped_with(model, folder / "image.tif")


def forest_map(sides, folder, draw, plots):
    values, valid = read_image(folder / "image.tif")
    layers = values = np.where(valid, values, 0).astype(float)

    def local(layers, side):
        weight = np.maximum(ndimage.uniform_filter(valid * 1.0, side), 1e-6)
        return ndimage.uniform_filter(layers, (1, side, side)) / weight

    if len(values) > 8:
        reduce = make_pipeline(StandardScaler(), PCA(8, random_state=0))
        layers = np.zeros((8, *valid.shape))
        layers[:, valid] = reduce.fit_transform(values[:, valid].T).T
    for side in sides:
        mean = local(layers, side)
        values = np.vstack([values, mean, np.log((local(layers**2, side) - mean**2).clip(1e-6))])
    forest, labelled = RandomForestClassifier(random_state=0), valid & (plots > 0)
    forest.fit(values[:, labelled].T, plots[labelled])
    mapped = np.zeros(valid.shape, int)
    mapped[valid] = forest.predict(values[:, valid].T)
    if not sides:
        return mapped
    votes = local((mapped == forest.classes_[:, None, None]) * 1.0, 5)
    return forest.classes_[votes.round(6).argmax(axis=0)]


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


def print_whole_maps(makers):
    def row(title):
        errors, f1 = np.transpose([whole_map_scores(makers[title], scene) for scene in SCENES])
        return title, *(f"{each:.1f}" for each in (*errors, errors.mean(), f1.mean()))

    print_table(("Whole-map error, %", *SCENES, "Mean", "Macro-F1"), map(row, makers))


def with_lines(folder, forest, code, seed):
    """A copy of the image with wavy lines of one class inside the forest, and where they are."""
    values, valid = read_image(folder / "image.tif")
    rows, cols = np.indices(valid.shape)
    lines = (rows - np.rint(4 * np.sin(cols / 9))) % 30 == 15
    lines &= ndimage.binary_erosion(forest, np.ones((7, 7)))
    donors = values[:, valid & (burn_field(folder, "code") == code)]
    values[:, lines] = np.random.default_rng(seed).choice(donors, lines.sum(), axis=1)
    gdal.Translate(str(WORK / "lines.tif"), str(folder / "image.tif")).WriteArray(values)
    return WORK / "lines.tif", lines


def lines_kept(key, seed):
    """For each class of line, the per cent that is kept with context and per pixel."""
    for scene, (forest, codes) in LINES.items():
        folder = DATA / scene
        models = [
            trained(folder, "labels.gpkg", None, Settings(METHODS[key](), context, seed=seed))
            for context in (True, False)
        ]
        inside = mapped_with(models[0], folder / "image.tif") == forest
        for code in codes:
            image, lines = with_lines(folder, inside, code, seed)
            yield [100 * np.mean(mapped_with(each, image)[lines] == code) for each in models]


def print_lines():
    def row(key):
        kept = np.mean([list(lines_kept(key, seed)) for seed in SEEDS], axis=0)
        context, alone = kept.mean(axis=0)
        pairs = (f"{a:.0f} of {b:.0f}" for a, b in (*kept, (context, alone)))
        return key.upper(), *pairs, f"{100 * context / alone:.0f}"

    titles = (f"{scene}, class {code}" for scene, (_, codes) in LINES.items() for code in codes)
    print_table(("Lines kept, %, of those per pixel", *titles, "Mean", "Share"), map(row, NETWORKS))


if __name__ == "__main__":
    prepare()
    networks = {key.upper(): partial(network_map, key) for key in NETWORKS}
    forests = {title: partial(forest_map, sides) for title, sides in FORESTS.items()}
    parts = {
        "maps": partial(print_whole_maps, networks),
        "lines": print_lines,
        "forests": partial(print_whole_maps, forests),
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
