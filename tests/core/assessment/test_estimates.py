import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neural_landcover.core.assessment.estimates import estimate
from tests.benchmarks.samples import ERRORS, intervals

# Shares of the area: (earlier map, later map, truth).
SHARES = np.einsum(
    "t,te,tl->elt",
    [0.15, 0.35, 0.5],
    [[0.7, 0.2, 0.1], [0.1, 0.75, 0.15], [0.08, 0.12, 0.8]],
    [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]],
)


@pytest.mark.parametrize("assessed", ["earlier map", "later map"])
def test_intervals_cover_the_truth_95_times_in_100(assessed):
    rng, size = np.random.default_rng(0), 3200
    areas = SHARES.sum(axis=(1, 2))
    assert (SHARES / areas[:, None, None] * size).min() >= 10
    strata = np.arange(3).repeat(size)
    hits = []
    for _ in range(2000):
        cells = [rng.choice(9, size, p=each.ravel() / each.sum()) for each in SHARES]
        later, truth = np.divmod(np.concatenate(cells), 3)
        mapped = strata if assessed == "earlier map" else later
        value, margin, _, _ = estimate(mapped, truth, strata, areas[strata], 3, 1.0).hectares.T
        hits.append(np.abs(value - SHARES.sum(axis=(0, 1))) <= margin)
    coverage = np.mean(hits, axis=0)
    assert ((coverage >= 0.93) & (coverage <= 0.97)).all(), coverage


@pytest.mark.parametrize("errors", ERRORS)
def test_a_class_of_one_per_cent_is_covered_and_common_classes_stay_narrow(errors):
    covered, _, widening = intervals(ERRORS[errors], 1000)
    assert covered.min() >= 0.92 and widening[:2].max() < 1.2


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=1, max_size=40))
def test_an_interval_is_never_empty_and_holds_its_estimate(points):
    mapped, true, strata = np.array(points).T
    found = estimate(mapped, true, strata, 1.0 + 9 * strata, 3, 1.0)
    figures = np.vstack([found.overall, found.users, found.hectares])
    value, _, low, high = figures[np.isfinite(figures[:, 0])].T
    assert ((low >= 0) & (low <= value) & (value <= high + 1e-12) & (high <= 1)).all()
    assert (high - low > 0.01).all()
