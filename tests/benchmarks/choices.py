"""Checks each default against an alternative, without the scene that the default helps most.

It goes through `core` without cross-validation, on the whole-map scenes, with two seeds.
"""

from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from unittest.mock import patch

import numpy as np
from osgeo import ogr
from sklearn.metrics import f1_score

from neural_landcover.core.features import context, diffuse
from neural_landcover.core.labels import LabelRecord, Labels, encode_labels
from neural_landcover.core.methods import mlp
from neural_landcover.core.model.lines import Lines
from neural_landcover.core.progress import SILENT
from neural_landcover.core.scene import Scene, SceneReader
from neural_landcover.core.study import Settings, Study, samples
from neural_landcover.core.training import fit_model
from tests.benchmarks.scenes import burn_field, print_table
from tests.benchmarks.whole_maps import DRAWS, SCENES
from tests.files import point, read_raster
from tests.qgis_session import DATA

SATELLITE, AERIAL = SCENES[:3], SCENES[3:]
ADDED_POINTS, SCORED = 40, 100_000


def with_edges_at(factor):
    """Another contrast for the features alone, since salience and the guide go by it too."""
    return {(context, "diffuse"): lambda *given: diffuse(*given[:-1], factor * given[-1])}


# The default, the scenes that it bears on, and the constants or the smoothing to try in its place.
CHOICES = [
    ("A context network", SCENES, {"context_share": 0}),
    ("Its share of 30%, not 50%", SATELLITE, {"context_share": 0.5}),
    ("Its larger share in aerial imagery", AERIAL, {"context_share": 0.3}),
    ("Features that stop at edges", SCENES, with_edges_at(1e6)),
    ("An edge at 35 times the median, not 7", SCENES, with_edges_at(0.2)),
    ("16 components, not 4", SATELLITE, {(context, "MOST_COMPONENTS"): 4}),
    ("Two strides, not one", SATELLITE, {(context, "STRIDES"): (1,)}),
    ("Satellite settings from 3 m up", SATELLITE, {(context, "AERIAL_PIXEL_METRES"): 1e3}),
    ("Aerial settings below that", AERIAL, {(context, "AERIAL_PIXEL_METRES"): 0}),
    ("Synthetic edges", SCENES, {(samples, "EDGE_SAMPLES"): 0.001}),
    ("Even weights for groups", SCENES, {(samples, "EVEN_SHARE"): 0}),
    ("A floor under rare classes", SCENES, {(samples, "SMALLEST_CLASS"): 0}),
    ("Borrowed scatter", SCENES, {(samples, "SPREAD_SHARE"): 1e-6}),
    ("Phase 1 ends by 30% of the steps", SCENES, {(mlp, "PHASE_1_BUDGET"): 1}),
    ("Smoothing", SCENES, {"strength": 0}),
    ("One pass of it, not two", SCENES, {"strength": 2}),
    ("It stops where the class changes", SCENES, {"contrast": 100}),
    ("It stops at the image's edges", AERIAL, {"image_weight": 0}),
    ("Pixels place boundaries", SCENES, {"edge_say": 0}),
    ("Lines are put back", SCENES, {"lines": Lines(bar=1)}),
]


def scores(name, draw, seed, with_points, smoothing):
    """Accuracy and macro-F1 in per cent, from the plots, or from three a class and some points."""
    folder, rng = DATA / name, np.random.default_rng(draw)
    scene, truth = Scene.open(folder / "image.tif"), read_raster(folder / "truth.tif")
    where = f"draw = {draw} AND rank < {3 if with_points else 8}"
    labels = Labels.read(folder / "plots.gpkg", scene.grid, "code", where=where)
    free = np.argwhere((truth > 0) & (burn_field(folder, "code", "plots.gpkg", where) < 0))
    for at, place in enumerate(rng.choice(free, ADDED_POINTS * with_points).tolist()):
        wkb = bytes(ogr.CreateGeometryFromWkt(point(scene.grid, *place)).ExportToWkb())
        labels.records.append(LabelRecord(1000 + at, wkb, int(truth[tuple(place)])))
    study = Study.prepare(scene, encode_labels(labels), None, Settings(seed=seed), SILENT)
    model = fit_model(study, study.settings.method)[0]
    changed = replace(model.predictor, smoothing=replace(model.predictor.smoothing, **smoothing))
    found = replace(model, predictor=changed).map_window(SceneReader(study.scene), scene.grid.whole)
    scored = tuple(rng.permutation(free[found.valid[tuple(free.T)]])[:SCORED].T)
    mapped, right = np.take(model.legend.codes, found.classes[scored]), truth[scored]
    return 100 * np.mean(mapped == right), 100 * f1_score(right, mapped, average="macro")


def measured(scenes, changes):
    """(scenes, 3): accuracy and macro-F1 from the plots, and accuracy with points."""
    smoothing = {key: value for key, value in changes.items() if isinstance(key, str)}
    with ExitStack() as stack:
        for key in changes.keys() - smoothing.keys():
            stack.enter_context(patch.object(*key, changes[key]))
        rows = []
        for name in scenes:
            plots = [scores(name, *each, False, smoothing) for each in product(DRAWS, range(2))]
            points = [scores(name, draw, 0, True, smoothing)[0] for draw in DRAWS]
            rows.append([*np.mean(plots, axis=0), np.mean(points)])
    return np.array(rows)


def choices():
    usual = dict(zip(SCENES, measured(SCENES, {})))

    def row(title, scenes, changes):
        gains = np.sort([usual[name] for name in scenes] - measured(scenes, changes), axis=0)
        return title, *(f"{each.mean():+.1f}, {each[:-1].mean():+.1f}" for each in gains.T)

    print_table(
        (
            "Points gained: on all scenes, and without the best",
            "Accuracy",
            "Macro-F1",
            "With points",
        ),
        (row(*each) for each in CHOICES),
    )
