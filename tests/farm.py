"""A small scene with three classes in stripes, and four squares of labels in each."""

import json
from dataclasses import dataclass
from html import escape
from itertools import count

import numpy as np

from neural_landcover.core.labels import Labels
from neural_landcover.core.scene import Scene
from tests.files import box, read_names, read_raster, utm_grid, write_raster, write_vector
from tests.qgis_session import run

HEIGHT, WIDTH = 60, 90
NAMES = ("crop", "forest", "water")
BANDS = ("blue", "green", "red", "nir")
MEANS = np.array([[900, 1200, 1400, 2400], [400, 700, 500, 3200], [600, 600, 400, 300]])
GRID = utm_grid(WIDTH, HEIGHT)
TRUTH = np.arange(WIDTH) // 30 + np.zeros((HEIGHT, 1), int)
SQUARES = [
    (row, 30 * index + col, index) for index in range(3) for row in (10, 40) for col in (5, 19)
]
SIDE = 6
LABELLED = len(SQUARES) * SIDE**2


def values(noise=120, seed=0):
    grain = np.random.default_rng(seed).normal(0, noise, (len(BANDS), HEIGHT, WIDTH))
    return (MEANS.T[:, TRUTH] + grain).clip(1).astype(np.int16)


def rows(labels=NAMES, grid=GRID):
    return [(box(grid, row, col, SIDE, SIDE), {"class": labels[k]}) for row, col, k in SQUARES]


@dataclass
class Outcome:
    results: dict

    def __getitem__(self, key):
        return self.results[key]

    @property
    def codes(self):
        return read_raster(self["OUTPUT"])

    @property
    def names(self):
        return read_names(self["OUTPUT"])

    @property
    def metrics(self):
        with open(self["METRICS"], encoding="utf-8") as file:
            return json.load(file)

    @property
    def report(self):
        with open(self["REPORT"], encoding="utf-8") as file:
            return file.read()

    @property
    def legend(self):
        return {each["code"]: each["name"] for each in self.metrics["classes"]}

    def notes(self, *phrases):
        """Whether one note has all the phrases, and is in both the log and the report."""
        found = [note for note in self.metrics["notes"] if all(p in note for p in phrases)]
        return bool(found) and found[0] in self["log"] and escape(found[0]) in self.report

    def assert_same(self, other):
        assert self.legend == other.legend
        assert self.metrics["scored_pixels"] == other.metrics["scored_pixels"]
        assert np.mean(self.codes == other.codes) >= 0.99


class Farm:
    def __init__(self, folder):
        self.folder, self._numbers = folder, count()
        self.image = self.raster(values(), names=BANDS)
        self.labels = self.vector(rows())

    def path(self, suffix):
        return self.folder / f"file{next(self._numbers)}{suffix}"

    def raster(self, layers, grid=GRID, **options):
        return write_raster(self.path(".tif"), layers, grid, **options)

    def vector(self, features, crs=GRID.crs, suffix=".gpkg"):
        return write_vector(self.path(suffix), features, crs)

    def job(self, **parameters):
        return {"INPUT": self.image, "TRAINING": self.labels, "CLASS_FIELD": "class"} | parameters

    def classify(self, **parameters):
        outputs = {"OUTPUT": self.path(".tif"), "METRICS": self.path(".json")}
        return Outcome(run("classify", **self.job(**outputs | parameters)))

    def predict(self, model, **parameters):
        given = {"INPUT": self.image, "MODEL": model, "OUTPUT": self.path(".tif")}
        return Outcome(run("predict", **given | parameters))

    def for_core(self, image=None, labels=None, **layers):
        scene = Scene.open(image or self.image, **layers)
        return scene, Labels.read(labels or self.labels, scene.grid, "class")
