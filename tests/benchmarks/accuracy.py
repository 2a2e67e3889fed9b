"""Scores the product on the real scenes, beside scikit-learn's classifiers.

python -m tests.benchmarks.accuracy [PART ...], with the parts that are listed at the end.

For each fold of polygons: train on the others, map the scene, and score the fold's valid
pixel centres. Folds are pooled within a scene. Figures are means over three seeds.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import f1_score

from neural_landcover.core.methods import METHODS, TrainingSet
from neural_landcover.core.scene import Raster
from tests.benchmarks import choices, gaps, points, whole_maps
from tests.benchmarks.peers import PER_PIXEL, WITH_TEXTURE, peer_map
from tests.benchmarks.scenes import WORK, burn_field, prepare, print_table, read_image, statlog
from tests.files import read_raster, read_vector, write_raster, write_vector
from tests.qgis_session import DATA, SCENES, run, start

SEEDS = range(3)
NAMES = ("MLP", "DNN", "MRBF")


def peer_scores(name, scene):
    folds, codes = (burn_field(DATA / scene, field) for field in ("fold", "code"))
    pairs = []
    for fold in range(folds.max() + 1):
        mapped = peer_map(name, DATA / scene, codes * (folds != fold), folds == fold)
        pairs.append(np.array([mapped, codes])[:, (folds == fold) & (mapped > 0)])
    mapped, truth = np.hstack(pairs)
    return np.mean(mapped != truth), f1_score(truth, mapped, average="macro")


def classify(folder, where="1 = 1", **settings):
    labels = f"{folder / 'labels.gpkg'}|subset={where}"
    job = {"INPUT": folder / "image.tif", "TRAINING": labels, "CLASS_FIELD": "code"}
    return run("classify", **job, **{"OUTPUT": WORK / "map.tif"} | settings)


def product_scores(scene, scratch=WORK, **settings):
    """Error, macro-F1, the report's excess, calibration error, and errors among the least sure."""
    folds, codes = (burn_field(DATA / scene, field) for field in ("fold", "code"))
    outputs = {name: scratch / f"{name}.tif" for name in ("OUTPUT", "PROBABILITIES", "CONFIDENCE")}
    columns, excess, valid = [], [], read_image(DATA / scene / "image.tif")[1]
    for fold in range(folds.max() + 1):
        results = classify(DATA / scene, f"fold <> {fold}", **outputs, **settings)
        mapped, odds, sure = (read_raster(results[name]) for name in outputs)
        scored = (folds == fold) & valid
        columns.append(np.array([mapped, codes, odds.max(axis=0), sure])[:, scored])
        excess.append(results["OVERALL_ACCURACY"] - np.mean((mapped == codes)[scored]))
    mapped, truth, claimed, sure = np.hstack(columns)
    wrong, bins = mapped != truth, np.minimum(claimed * 10, 9).astype(int)
    return (
        wrong.mean(),
        f1_score(truth, mapped, average="macro"),
        np.mean(excess),
        np.abs(np.bincount(bins, claimed - ~wrong)).sum() / len(wrong),
        wrong[sure.argsort()[: len(wrong) // 10]].mean(),
    )


def percents(values):
    return [f"{100 * value:.1f}" for value in values]


def scenes():
    tables = {
        f"{name}, {kind}": np.array(
            [
                [product_scores(s, METHOD=method, CONTEXT=context, SEED=seed) for s in SCENES]
                for seed in SEEDS
            ]
        )
        for context, kind in ((1, "per pixel"), (0, "with context"))
        for method, name in enumerate(NAMES)
    }
    peers = {
        name: np.array([[peer_scores(name, s) for s in SCENES]])
        for name in (*PER_PIXEL, *WITH_TEXTURE)
    }
    print_table(
        ("Error, %", *SCENES, "Mean", "Macro-F1", "Mean, by seed"),
        (
            (
                name if name in tables else f"{name} (scikit-learn)",
                *percents([*table[..., 0].mean(axis=0), *table[..., :2].mean(axis=(0, 1))]),
                ", ".join(percents(table[..., 0].mean(axis=1))),
            )
            for name, table in (peers | tables).items()
        ),
    )
    print_table(
        (
            "Means over the scenes",
            "Report minus held-out, points",
            "Calibration error",
            "Errors in the least sure tenth, times the mean: lowest scene",
        ),
        (
            (
                name,
                f"{100 * table[..., 2].mean():+.1f}",
                f"{table[..., 3].mean():.3f}",
                f"{min(a / b for a, b in table[..., [4, 0]].mean(axis=0) if b):.1f}",
            )
            for name, table in tables.items()
        ),
    )


def statlog_split():
    (table, classes), (fresh, truth) = statlog("train"), statlog("test")
    data, features = (
        TrainingSet.from_table(table, classes),
        TrainingSet.from_table(fresh, truth).features,
    )
    rows = [
        (f"{name} (scikit-learn)", f"{100 * make().fit(table, classes).score(fresh, truth):.2f}")
        for name, make in PER_PIXEL.items()
    ]
    for name in NAMES:
        fits = (METHODS[name.lower()]().fit(data, np.random.default_rng(seed))[0] for seed in SEEDS)
        rows.append(
            (
                name,
                ", ".join(
                    f"{100 * np.mean(f.scores(features).argmax(axis=0) == truth):.2f}" for f in fits
                ),
            )
        )
    print_table(("Statlog", "Test accuracy, %, by seed"), rows)


def independent_points():
    folder = DATA / "carolina-landsat7"
    names = {row["name"]: row["code"] for _, row in read_vector(folder / "labels.gpkg")}
    published = folder / "as-published/landsat96_points.shp"
    rows = [(wkt, {"code": names.get(row["label"], 99)}) for wkt, row in read_vector(published)]
    grid, labelled = Raster.describe(folder / "image.tif").grid, burn_field(folder, "code")
    with tempfile.TemporaryDirectory() as scratch:
        layer = write_vector(
            Path(scratch) / "points.gpkg",
            rows,
            published.with_suffix(".prj").read_text(),
        )

        def score(path):
            return run("assess", INPUT=path, REFERENCE=layer, CLASS_FIELD="code")[
                "OVERALL_ACCURACY"
            ]

        scores = {}
        for name in (*PER_PIXEL, *WITH_TEXTURE):
            mapped = peer_map(name, folder, labelled)
            scores[f"{name} (scikit-learn)"] = score(
                write_raster(Path(scratch) / "peer.tif", mapped, grid, nodata=0)
            )
        for method, name in enumerate(NAMES):
            for priors, title in ((0, name), (2, f"{name}, estimated priors")):
                maps = (classify(folder, METHOD=method, PRIORS=priors, SEED=s) for s in SEEDS)
                scores[title] = np.mean([score(each["OUTPUT"]) for each in maps])
    print_table(
        ("Carolina's independent points", "Accuracy, %"), zip(scores, percents(scores.values()))
    )


def mislabel_and_check(folder, seed, scratch):
    """Which polygons were given a wrong class, and which `check_training` flags."""
    rng, rows = np.random.default_rng(seed), read_vector(folder / "labels.gpkg")
    names = {row["name"] for _, row in rows}
    wrong = rng.permutation(len(rows)) < len(rows) / 10
    for at in np.flatnonzero(wrong):
        rows[at][1]["name"] = str(rng.choice(sorted(names - {rows[at][1]["name"]})))
    crs = Raster.describe(folder / "image.tif").grid.crs
    labels = write_vector(scratch / f"{folder.name}-{seed}.gpkg", rows, crs)
    job = {"INPUT": folder / "image.tif", "TRAINING": labels, "CLASS_FIELD": "name"}
    checked = run("check_training", **job, OUTPUT=scratch / "checked.gpkg")["OUTPUT"]
    return wrong, np.array([row["suspect"] for _, row in read_vector(checked)], bool)


def wrong_labels():
    with tempfile.TemporaryDirectory() as scratch:
        runs = [
            mislabel_and_check(DATA / s, seed, Path(scratch))
            for s in SCENES[:2]
            for seed in range(10)
        ]
    wrong, flagged = np.hstack(runs)
    rows = [
        (title, own.sum(), *percents([flagged[own].mean()]))
        for title, own in (("Mislabelled", wrong), ("The rest", ~wrong))
    ]
    print_table(("`check_training`, both Amazon scenes, ten seeds", "Polygons", "Flagged, %"), rows)


if __name__ == "__main__":
    prepare()
    start()  # which resets the warning filters
    warnings.simplefilter("ignore", ConvergenceWarning)
    parts = {
        "maps": whole_maps.whole_maps,
        "lines": whole_maps.lines,
        "polygons": scenes,
        "statlog": statlog_split,
        "independent": independent_points,
        "points": points.points,
        "gaps": gaps.gaps,
        "labels": wrong_labels,
        "choices": choices.choices,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
