"""Scores the product on the real scenes, beside scikit-learn's classifiers.

python -m tests.benchmarks.accuracy [scenes] [statlog] [points] [labels]

For each fold: train on the others, map the scene, and score the fold's valid pixel centres.
Folds are pooled within a scene. Figures are means over three seeds.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from scipy import ndimage
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import f1_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from neural_landcover.core.methods import METHODS, TrainingSet
from neural_landcover.core.scene import Raster
from tests.benchmarks.scenes import WORK, burn_field, prepare, print_table, read_image, statlog
from tests.files import read_raster, read_vector, write_raster, write_vector
from tests.qgis_session import DATA, SCENES, run, start

SEEDS = range(3)
NAMES = ("MLP", "DNN", "MRBF")
PEERS = {
    "LDA": LinearDiscriminantAnalysis,
    "Random forest": lambda: RandomForestClassifier(random_state=0, n_jobs=-1),
    "MLP, standardised": lambda: make_pipeline(StandardScaler(), MLPClassifier(random_state=0)),
}
EXPERT = "Expert's forest"


def peer_map(name, folder, training, wanted):
    """Codes at the wanted pixels at least, and 0 on nodata."""
    values, valid = read_image(folder / "image.tif")
    values, codes = np.where(valid, values, 0).astype(float), burn_field(folder, "code")

    def local(layers):
        weight = np.maximum(ndimage.uniform_filter(valid * 1.0, 5), 1e-6)
        return ndimage.uniform_filter(layers, (1, 5, 5)) / weight

    if name == EXPERT:
        layers = values
        if len(values) > 8:
            reduce = make_pipeline(StandardScaler(), PCA(8, random_state=0))
            layers = np.zeros((8, *valid.shape))
            layers[:, valid] = reduce.fit_transform(values[:, valid].T).T
        mean = local(layers)
        values = np.vstack([values, mean, np.sqrt((local(layers**2) - mean**2).clip(0))])
    wanted = ndimage.maximum_filter(wanted, 5) & valid
    classifier = PEERS.get(name, PEERS["Random forest"])()
    classifier.fit(values[:, training & valid].T, codes[training & valid])
    mapped = np.zeros(valid.shape, np.uint8)
    mapped[wanted] = classifier.predict(values[:, wanted].T)
    if name == EXPERT:
        votes = local((mapped == np.arange(1, codes.max() + 1)[:, None, None]) * 1.0)
        mapped = (votes.round(6).argmax(axis=0) + 1) * wanted
    return mapped.astype(np.uint8)


def peer_scores(name, scene):
    folds, codes = (burn_field(DATA / scene, field) for field in ("fold", "code"))
    pairs = []
    for fold in range(folds.max() + 1):
        mapped = peer_map(name, DATA / scene, (folds >= 0) & (folds != fold), folds == fold)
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
    columns, excess = [], []
    for fold in range(folds.max() + 1):
        results = classify(DATA / scene, f"fold <> {fold}", **outputs, **settings)
        mapped, odds, sure = (read_raster(results[name]) for name in outputs)
        scored = (folds == fold) & (mapped > 0)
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
    peers = {name: np.array([[peer_scores(name, s) for s in SCENES]]) for name in (*PEERS, EXPERT)}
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
        for name, make in PEERS.items()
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
    grid, labelled = Raster.describe(folder / "image.tif").grid, burn_field(folder, "code") > 0
    with tempfile.TemporaryDirectory() as scratch:
        points = write_vector(
            Path(scratch) / "points.gpkg",
            rows,
            published.with_suffix(".prj").read_text(),
        )

        def score(path):
            return run("assess", INPUT=path, REFERENCE=points, CLASS_FIELD="code")[
                "OVERALL_ACCURACY"
            ]

        scores = {}
        for name in (*PEERS, EXPERT):
            mapped = peer_map(name, folder, labelled, np.ones_like(labelled))
            scores[f"{name} (scikit-learn)"] = score(
                write_raster(Path(scratch) / "peer.tif", mapped, grid, nodata=0)
            )
        for method, name in enumerate(NAMES):
            scores[name] = np.mean(
                [score(classify(folder, METHOD=method, SEED=s)["OUTPUT"]) for s in SEEDS]
            )
        scores["MLP, estimated priors"] = np.mean(
            [score(classify(folder, PRIORS=2, SEED=s)["OUTPUT"]) for s in SEEDS]
        )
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
        "scenes": scenes,
        "statlog": statlog_split,
        "points": independent_points,
        "labels": wrong_labels,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
