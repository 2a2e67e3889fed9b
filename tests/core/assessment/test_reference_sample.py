from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal

from neural_landcover.core.assessment import ClassMap, draw_sample
from neural_landcover.core.assessment.reference_sample import allocate
from neural_landcover.core.progress import SILENT
from neural_landcover.core.scene import Raster
from neural_landcover.core.tiling import Workers, by_cell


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


def test_32_bit_counts_may_add_up_to_more_than_they_can_hold():
    pixels = np.full(3, 2**31 - 1, np.int32)
    assert allocate(600, 50, pixels * 0.09, pixels).tolist() == [200] * 3


def test_32_bit_indices_are_grouped_by_cell():
    rows, cols = np.int32([[0, 600, 10, 600, 2**31 - 1], [600, 0, 700, 600, 0]])
    assert [own.tolist() for own in by_cell(rows, cols, 512, 512)] == [[0, 2], [1], [3], [4]]


def test_a_class_of_over_four_billion_pixels_is_sampled_throughout(farm):
    """One surveyed window stands for each of a tall map's, which would take long to read."""
    side, count = 512, 17_000
    tile = farm.raster(np.ones((side, side), np.uint8))
    tall = farm.path(".vrt")
    gdal.Translate(str(tall), str(tile), width=side, height=side * count)
    surveyed = ClassMap.survey(tile, {}, Workers(1), SILENT)
    raster = Raster.describe(tall)
    windows = raster.grid.whole.split(side, side)
    class_map = replace(
        surveyed,
        raster=raster,
        tiling=replace(surveyed.tiling, whole=raster.grid.whole),
        windows=windows,
        pixels=surveyed.pixels.sum(axis=0, keepdims=True).repeat(count, axis=0).astype(np.int32),
    )
    sample = draw_sample(class_map, 40, 2, 0)
    rows = raster.grid.to_pixels(sample.x, sample.y)[1] / raster.grid.height
    assert rows.min() < 0.25 and rows.max() > 0.75
    assert sample.weights.sum() == pytest.approx(count * side**2 / 100)
