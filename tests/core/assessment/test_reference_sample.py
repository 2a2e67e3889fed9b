import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from neural_landcover.core.assessment.reference_sample import allocate


@given(
    st.lists(st.integers(0, 10**9), min_size=1, max_size=12).filter(any),
    st.integers(1, 5000),
    st.integers(2, 60),
)
def test_allocation_meets_the_size_the_minimum_and_the_pixels_there_are(pixels, size, minimum):
    pixels = np.array(pixels)
    counts, floor = allocate(size, minimum, pixels * 0.09, pixels), np.minimum(minimum, pixels)
    assert (floor <= counts).all() and (counts <= pixels).all()
    assert counts.sum() == np.clip(size, floor.sum(), pixels.sum())


def test_points_above_the_minimum_go_by_area():
    pixels = np.array([100, 30_000, 60_000])
    assert allocate(950, 50, pixels * 0.09, pixels).tolist() == [50, 300, 600]
