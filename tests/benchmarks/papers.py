"""Repeats the experiments of both papers on public data, with the product's own networks."""

import time

import numpy as np

from neural_landcover.core.methods import METHODS, TrainingSet
from neural_landcover.core.methods.base import standardiser, with_ones
from neural_landcover.core.methods.least_squares import Regression
from neural_landcover.core.methods.mlp import Network, cost_shares
from neural_landcover.core.report.charts import line_chart
from tests.benchmarks.scenes import burn_field, prepare, print_table, read_image, statlog
from tests.qgis_session import DATA, REPOSITORY

COUNTS = (90, 728, 90, 319, 191)
RATE, STARTS, MOST_ITERATIONS = 0.01, 10, 20_000
THRESHOLDS = (None, 0.2, 0.5)
PLOT = REPOSITORY / "docs/images/two-phase.svg"


def descend(samples, classes, seed, threshold, target, most=MOST_ITERATIONS):
    """Batch gradient descent until the training error is at most `target`.

    With no `threshold` it is plain back-propagation. Returns the network, each class's error rate
    at each iteration, and the last phase.
    """
    counts, rng = np.bincount(classes), np.random.default_rng(seed)
    targets = np.eye(len(counts), dtype=np.float32)[classes]
    network = Network(samples.shape[1], 10, len(counts), rng, np.float32)
    network.weights[:] = rng.uniform(-0.5, 0.5, len(network.weights))
    phase, history = (1 if threshold else 2), []
    for _ in range(most + 1):
        wrong = network.forward(samples)[2].argmax(axis=1) != classes
        history.append(np.bincount(classes, wrong) / counts)
        if wrong.mean() <= target:
            break
        if phase == 1 and network.class_errors(samples, targets).max() <= threshold:
            phase = 2
        # Summed over the samples and averaged over the outputs.
        shares = (cost_shares(counts, phase) * len(classes) / len(counts)).astype(np.float32)
        network.weights -= RATE * network.gradient(samples, targets, shares[classes, None])
    return network, np.array(history), phase


def standardised(table):
    features = with_ones(table.T)
    return with_ones(standardiser(features) @ features).T


def imbalanced(table, classes, chosen):
    rng = np.random.default_rng(0)
    picks = [
        rng.choice(np.flatnonzero(classes == k), n, replace=False) for k, n in zip(chosen, COUNTS)
    ]
    return standardised(table[np.concatenate(picks)]), np.repeat(np.arange(5), COUNTS)


def paper_1997():
    table, classes = statlog("train")
    values, valid = read_image(DATA / "carolina-landsat7/image.tif")
    codes = burn_field(DATA / "carolina-landsat7", "code")[valid]
    problems = {
        # The centre pixel's four bands, and two of its neighbour's.
        "Statlog": (*imbalanced(table[:, 16:22], classes, (1, 0, 3, 2, 4)), 0.06),
        "Carolina": (*imbalanced(values[:, valid].T, codes, (6, 2, 5, 3, 1)), 0.1),
    }
    rows = []
    for name, (samples, classes, target) in problems.items():
        runs = []
        for threshold in THRESHOLDS:
            descents = (
                descend(samples, classes, seed, threshold, target) for seed in range(STARTS)
            )
            _, histories, phases = zip(*descents)
            runs.append(histories)
            title = f"T = {threshold} ({phases.count(2)} reach it)" if threshold else "plain"
            lengths, last = [len(each) - 1 for each in histories], [each[-1] for each in histories]
            by_class = zip(100 * np.mean(last, axis=0), 100 * np.std(last, axis=0))
            rows.append(
                (
                    f"{name}, to {target:.1%}, {title}",
                    f"{np.median(lengths):,.0f}",
                    f"{min(lengths):,} to {max(lengths):,}",
                    *(f"{mean:.0f} ± {spread:.0f}" for mean, spread in by_class),
                )
            )
        if name == "Statlog":
            plot(runs[::2])
    headings = (
        "Data, training error, method",
        "Median iterations",
        "Range",
        *(f"Error %, n = {n}" for n in COUNTS),
    )
    print_table(headings, rows)


def plot(runs, iterations=300):
    """The error of the worst class, for every start."""
    worst = [
        np.pad(each.max(axis=1), (0, iterations), "edge")[:iterations:3]
        for own in runs
        for each in own
    ]
    colours = ["#d55e00"] * STARTS + ["#0072b2"] * STARTS
    labels = ("Iteration (orange: plain, blue: two-phase, T = 0.5)", "Error of the worst class, %")
    chart = line_chart(np.arange(0, iterations, 3), 100 * np.array(worst), colours, labels)
    style = 'xmlns="http://www.w3.org/2000/svg" style="background:#fff;font:12px sans-serif"'
    PLOT.write_text(chart.replace("<svg", f"<svg {style}", 1) + "\n", encoding="utf-8")


def plain_rbf(data, rng, centres=100, width=0.5):
    """One network for all classes, whose centres are chosen by the error of all its outputs."""
    transform = standardiser(data.features) / (width * np.sqrt(len(data.features) - 1))
    points = transform @ data.features

    def responses(features, chosen):
        others = transform @ features
        squares = (points[:, chosen] ** 2).sum(axis=0)[:, None] + (others**2).sum(axis=0)
        return np.exp(2 * points[:, chosen].T @ others - squares)

    candidates, targets = rng.permutation(points.shape[1])[:1400], np.eye(6)[data.classes].T
    regression = Regression(
        responses(data.features, candidates), targets, np.ones(len(data.classes))
    )
    gram, left, chosen = regression.ridged(1e-4), regression.moments.copy(), []
    for _ in range(centres):
        best = np.argmax((left**2).sum(axis=0) / np.maximum(gram.diagonal(), 1e-9))
        along = gram[best] / gram[best, best]
        left, gram = left - np.outer(left[:, best], along), gram - np.outer(gram[best], along)
        chosen.append(best)
    output = np.linalg.solve(
        regression.ridged(1e-4)[np.ix_(chosen, chosen)], regression.moments[:, chosen].T
    ).T
    bias = regression.mean_target - output @ regression.mean_response[chosen]
    return (
        lambda features: output @ responses(features, candidates[chosen]) + bias[:, None],
        centres,
    )


def back_propagation(data, rng):
    standard = standardiser(data.features)
    samples = with_ones(standard @ data.features).T
    network = descend(samples, data.classes, rng.integers(1000), None, 0.02, 3000)[0]
    return lambda features: network.forward(with_ones(standard @ features).T)[2].T, 10


def product(key, **settings):
    def fit(data, rng):
        classifier = METHODS[key](**settings).fit(data, rng)[0]
        return classifier.scores, classifier.nodes

    return fit


def paper_1994():
    (table, classes), (fresh, truth) = statlog("train"), statlog("test")
    methods = {
        "DNN, the paper's cascade": product("dnn", design=1),
        "DNN, committee of trees": product("dnn"),
        "MRBF": product("mrbf"),
        "Plain RBF": plain_rbf,
        "Back-propagation": back_propagation,
        "LDA": product("lda"),
    }

    def trial(fit, size, seed):
        rng = np.random.default_rng(seed)
        chosen = rng.permutation(len(classes))[:size]
        started = time.perf_counter()
        scores, nodes = fit(TrainingSet.from_table(table[chosen], classes[chosen]), rng)
        taken = time.perf_counter() - started
        return 100 * np.mean(scores(with_ones(fresh.T)).argmax(axis=0) == truth), nodes, taken

    def row(name):
        few, more, whole = (
            np.mean([trial(methods[name], size, s) for s in range(5)], axis=0)
            for size in (140, 700, len(classes))
        )
        return (
            name,
            *(f"{each[0]:.1f}" for each in (few, more, whole)),
            f"{more[1]:.0f}",
            f"{more[2]:.3f}",
        )

    headings = ("Statlog", "Accuracy %, 140 samples", "700", "4,435", "Nodes, 700", "Seconds, 700")
    print_table(headings, map(row, methods))


if __name__ == "__main__":
    prepare()
    paper_1997()
    paper_1994()
