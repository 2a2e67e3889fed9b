"""What holds for every method."""

import numpy as np
import pytest

from neural_landcover.core.methods import METHODS, TrainingSet
from tests.benchmarks.scenes import statlog

NETWORKS = ["mlp", "dnn", "mrbf"]


def predictions(key, table, classes, fresh):
    data = TrainingSet.from_table(table, classes)
    classifier, _ = METHODS[key]().fit(data, np.random.default_rng(0))
    return classifier.scores(TrainingSet.from_table(fresh, classes).features).argmax(axis=0)


@pytest.mark.parametrize("key", NETWORKS)
def test_learns_a_ring_that_no_line_can_part(key):
    table, fresh = np.random.default_rng(0).normal(size=(2, 1000, 2))
    inside, truth = ((np.hypot(*each.T) < 1.2).astype(int) for each in (table, fresh))
    assert np.mean(predictions(key, table, inside, fresh) == truth) > 0.93


@pytest.mark.parametrize("key", METHODS)
@pytest.mark.parametrize(
    ("counts", "features"), [((1, 1), 3), ((10, 10, 10), 200), ((1400, 2), 3), ((2, 1, 3), 1)]
)
def test_copes_with_few_samples_many_features_and_rare_classes(key, counts, features):
    rng = np.random.default_rng(0)
    classes = np.repeat(np.arange(len(counts)), counts)
    table, fresh = rng.normal(12 * classes[:, None], 1, (2, len(classes), features))
    right = predictions(key, table, classes, fresh) == classes
    assert np.bincount(classes, right).min() > 0 and right.mean() > 0.8


@pytest.mark.parametrize(("key", "floor"), [("mlp", 0.906), ("dnn", 0.862), ("mrbf", 0.906)])
def test_statlog(data, key, floor):
    fresh, truth = statlog("test")
    assert np.mean(predictions(key, *statlog("train"), fresh) == truth) >= floor
