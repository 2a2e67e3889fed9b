from itertools import product

import numpy as np
import pytest

from neural_landcover.core import arrays
from neural_landcover.core.model.lines import Lines, _best_paths

DIRECTIONS = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1)])


@pytest.mark.parametrize("seed", range(3))
def test_the_best_path_is_the_best_of_all_that_keep_to_two_directions(seed):
    rng, reach = np.random.default_rng(seed), 3
    votes = rng.integers(0, 37, (9, 11 + seed), np.uint8)
    found, width = _best_paths(votes.ravel(), votes.shape[1], reach), votes.shape[1]
    for row, col in np.ndindex(9 - 2 * reach, width - 2 * reach):
        sums = []
        for pair in zip(DIRECTIONS, DIRECTIONS[1:]):
            for steps in product(pair, repeat=2 * reach):
                path = np.cumsum([(0, 0), *steps], axis=0)
                path += np.array([row, col]) + reach - path[reach]
                sums.append(votes[tuple(path.T)].sum())
        assert found[row * width + col] == max(sums)


def restored(marked, salience):
    """Where the second class wins, if the marked pixels are of it and smoothing erased them."""
    own, place = np.array([~marked, marked], np.float32), np.s_[10:90, 10:90]
    smoothed = np.zeros((2, 80, 80), np.float32) + np.float32([[[0.9]], [[0.1]]])
    Lines().restore(smoothed, own, np.float32(salience) * marked, np.array([0.9, 0.1]), place)
    return np.pad(smoothed.argmax(axis=0) == 1, 10)


@pytest.mark.parametrize("degrees", range(0, 180, 17))
def test_a_line_in_any_direction_comes_back_whole_and_no_wider(degrees):
    step = np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    marked = np.zeros((100, 100), bool)
    marked[tuple(np.rint(50 + np.outer(step / abs(step).max(), range(-45, 46))).astype(int))] = True
    found = restored(marked, 1)
    assert found[10:90, 10:90][marked[10:90, 10:90]].all()
    assert found.sum() <= 1.1 * marked[10:90, 10:90].sum()


@pytest.mark.parametrize("density", [0.02, 0.1, 0.3])
def test_speckle_does_not_come_back(density):
    marked = np.random.default_rng(0).random((100, 100)) < density
    assert restored(marked, 1).sum() <= 0.02 * marked.sum()


@pytest.mark.parametrize("seed", range(3))
def test_classes_that_are_searched_together_do_not_touch(seed, monkeypatch):
    rng, place = np.random.default_rng(seed), np.s_[7:37, 9:50]
    classes = np.zeros((44, 60), int)
    classes[rng.integers(44, size=6)] = rng.integers(1, 8, (6, 1))
    classes[:, rng.integers(60, size=6)] = rng.integers(1, 8, 6)
    own, found = np.float32(classes == np.arange(9)[:, None, None]), []
    for values_in_cache in (1, 2**20):
        monkeypatch.setattr(arrays, "VALUES_IN_CACHE", values_in_cache)
        found.append(np.zeros((9, 30, 41), np.float32))
        Lines().restore(found[-1], own, np.float32(classes > 0), np.full(9, 1 / 9), place)
    assert (found[0] == found[1]).all() and found[0].any(axis=(1, 2)).sum() > 2
    assert not (found[0] * (1 - own[(slice(None), *place)])).any()
