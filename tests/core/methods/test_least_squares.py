import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from neural_landcover.core.methods.least_squares import Regression, orthogonal_least_squares
from neural_landcover.core.progress import SILENT


@given(st.integers(0, 10_000))
def test_each_step_adds_the_best_regressor_and_matches_lstsq(seed):
    rng = np.random.default_rng(seed)
    regressors, target = rng.normal(size=(40, 12)), rng.normal(size=40)
    chosen, fits = orthogonal_least_squares(regressors.T @ regressors, regressors.T @ target, 6)

    def lstsq(columns):
        return np.linalg.lstsq(regressors[:, columns], target, rcond=None)

    for size in range(6):
        others = sorted(set(range(12)) - set(chosen[:size]))
        assert chosen[size] == min(others, key=lambda new: lstsq([*chosen[:size], new])[1][0])
        np.testing.assert_allclose(fits[: size + 1, size], lstsq(chosen[: size + 1])[0], atol=1e-9)


def test_a_repeated_regressor_is_not_chosen_twice():
    regressors = np.random.default_rng(0).normal(size=(30, 3)).repeat(2, axis=1)
    chosen, _ = orthogonal_least_squares(regressors.T @ regressors, regressors.sum(axis=0), 6)
    assert sorted(chosen // 2) == [0, 1, 2]


def test_a_module_with_all_regressors_is_weighted_least_squares_with_a_bias():
    rng = np.random.default_rng(0)
    responses, targets, weights = rng.random((5, 50)), rng.random((1, 50)), rng.random(50)
    [(chosen, fits)] = Regression(responses, targets, weights).modules(0, 5, SILENT)
    design = np.vstack([responses[chosen], np.ones(50)]) * np.sqrt(weights)
    expected = np.linalg.lstsq(design.T, targets[0] * np.sqrt(weights), rcond=None)[0]
    np.testing.assert_allclose(fits[:, -1], expected[:-1], atol=1e-9)
