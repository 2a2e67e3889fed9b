import numpy as np
import pytest

from neural_landcover.core.assessment.estimates import estimate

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
        value, margin = estimate(mapped, truth, strata, areas[strata], 3, 1.0).hectares.T
        hits.append(np.abs(value - SHARES.sum(axis=(0, 1))) <= margin)
    coverage = np.mean(hits, axis=0)
    assert ((coverage >= 0.93) & (coverage <= 0.97)).all(), coverage
