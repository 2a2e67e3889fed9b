import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from neural_landcover.core.arrays import fair_cap, product, ranks_within, winners


@given(st.integers(1, 300), st.integers(1, 40), st.integers(0, 5000))
def test_product_is_matmul(rows, inner, pixels):
    rng = np.random.default_rng(0)
    weights, values = rng.random((rows, inner), np.float32), rng.random((inner, pixels), np.float32)
    np.testing.assert_allclose(product(weights, values), weights @ values, rtol=1e-5)


@given(st.integers(1, 255))
def test_winners_is_argmax_also_with_ties(classes):
    scores = np.random.default_rng(0).integers(0, 40, (classes, 200)).astype(np.float32)
    assert (winners(scores) == scores.argmax(axis=0)).all()


@given(st.lists(st.integers(1, 500), min_size=1, max_size=20), st.integers(20, 3000))
def test_fair_cap_is_the_largest_within_the_budget(sizes, budget):
    cap = fair_cap(np.array(sizes), budget)
    assert np.minimum(sizes, cap).sum() <= budget
    assert cap >= max(sizes) or np.minimum(sizes, cap + 1).sum() > budget


@given(st.lists(st.integers(0, 5), min_size=1, max_size=200))
def test_a_rank_counts_the_lower_priorities_in_its_group(groups):
    groups, priority = np.array(groups), np.random.default_rng(len(groups)).random(len(groups))
    lower = (groups == groups[:, None]) & (priority < priority[:, None])
    assert (ranks_within(groups, priority) == lower.sum(axis=1)).all()
