from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from scipy import ndimage

from neural_landcover.core.features import FeatureSpec, Gaps, Texture
from neural_landcover.core.grid import Grid
from neural_landcover.core.scene import Readings, Scene, SceneReader
from tests import farm as tidy
from tests.files import wkt_of


def features_of(scene, stages=(), codes=np.empty((0, 0))):
    """(features, rows, cols), with bands left as they are."""
    bands = len(scene.band_titles)
    found = Readings(np.tile([-1.0, 1.0], (bands, 1)), codes, np.zeros(2, bool))
    spec = FeatureSpec.fit(scene, found, np.arange(2), found)
    patch = replace(spec, stages=spec.stages + stages).compute(SceneReader(scene), scene.grid.whole)
    return patch.layers[(slice(None), *scene.grid.whole.slices_in(patch.window))]


def hills(height, width):
    rough = np.random.default_rng(0).normal(500, 600, (height, width))
    return ndimage.gaussian_filter(rough, 4).astype(np.float32)


def test_texture_leaves_missing_pixels_out_of_every_window(farm):
    band = np.random.default_rng(0).normal(size=tidy.TRUTH.shape).astype(np.float32)
    band[20:23, 30:40] = np.nan
    _, mean, spread, _ = features_of(Scene.open(farm.raster(band)), (Texture(1, np.empty((0, 1))),))
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(band, 2, constant_values=np.nan), (5, 5)
    )
    np.testing.assert_allclose(mean, np.nanmean(windows, axis=(2, 3)), atol=1e-5)
    np.testing.assert_allclose(
        np.exp(spread) - Texture.floor, np.nanvar(windows, axis=(2, 3)), atol=1e-4
    )


def test_slope_and_aspect_agree_with_gdaldem(farm):
    dem = farm.raster(hills(tidy.HEIGHT, tidy.WIDTH))
    slope, aspect = features_of(Scene.open(farm.image, dem=dem))[5:7]
    true_slope, azimuth = (
        gdal.DEMProcessing("", str(dem), kind, format="MEM", computeEdges=True).ReadAsArray()
        for kind in ("slope", "aspect")
    )
    inner = np.s_[1:-1, 1:-1]
    np.testing.assert_allclose(slope[inner], true_slope[inner], atol=0.01)
    np.testing.assert_allclose(
        aspect[inner], (1 + np.cos(np.radians(azimuth[inner]))) / 2, atol=0.01
    )
    assert np.abs(slope - true_slope).mean() < 0.1


@pytest.mark.parametrize(
    ("epsg", "transform", "metres"),
    [
        # At 60° north a degree is 55,800 m eastwards and 111,412 m northwards.
        (4326, (10, 1e-4, 0, 60.003, 0, -1e-4), [[5.58, 0], [0, -11.1412]]),
        (3857, (0, 20, 0, 8_400_338, 0, -20), [[10.025, 0], [0, -10.008]]),
        (32633, (5e5, 8, 6, 5e6, 12, -16), [[8, 6], [12, -16]]),
        (32633, (5e5, 10, 0, 5e6, 0, 10), [[10, 0], [0, 10]]),
    ],
    ids=["degrees", "web mercator", "rotated", "south up"],
)
def test_a_plane_has_its_true_slope_and_aspect_up_to_the_edges(farm, epsg, transform, metres):
    grid = Grid(tidy.WIDTH, tidy.HEIGHT, transform, wkt_of(epsg))
    east, north = np.tensordot(metres, np.indices(tidy.TRUTH.shape)[::-1], 1)
    scene = Scene.open(
        farm.raster(tidy.values(), grid), dem=farm.raster(0.3 * east - 0.4 * north, grid)
    )
    slope, aspect = features_of(scene)[5:7]
    np.testing.assert_allclose(slope, np.degrees(np.arctan(0.5)), atol=0.03)
    np.testing.assert_allclose(aspect, 0.9, atol=0.002)


def test_a_dem_on_another_grid_is_interpolated_and_its_gaps_do_not_stain(farm):
    coarse = tidy.GRID.part(tidy.GRID.whole.grown(9), 3)
    plane = np.tile(np.arange(coarse.width, dtype=np.float32) * 30, (coarse.height, 1))
    plane[10, 10] = -3.4e38
    elevation, slope = features_of(
        Scene.open(farm.image, dem=farm.raster(plane, coarse), gaps=False)
    )[4:6]
    assert elevation.min() == 0 and 0 < np.count_nonzero(elevation == 0) <= 25
    assert np.median(slope) == pytest.approx(45, abs=0.01)


def test_categories_are_not_interpolated_and_an_unseen_one_is_unknown(farm):
    coarse = tidy.GRID.part(tidy.GRID.whole, 30)
    soil = farm.raster(np.array([[1, 9, 5], [1, 9, 0]], np.uint8), coarse, nodata=0)
    layers = features_of(
        Scene.open(farm.image, categorical=[soil]), codes=np.array([[1.0, 1, 1, 9]])
    )
    assert (layers[4, :, :30] == 1).all() and (layers[5, :, 30:60] == 1).all()
    assert (layers[4, :, 60:] == 0.75).all() and (layers[5, :, 60:] == 0.25).all()


@given(st.integers(2, 40), st.floats(0.05, 0.9), st.integers(0, 99))
def test_a_gap_gets_the_gaussians_conditional_mean(bands, share, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(bands, 3)) @ rng.normal(size=(3, 60)) + rng.normal(size=(bands, 60))
    gaps, missing = Gaps.fit(values), rng.random(values.shape) < share
    spread, filled = (
        gaps.factors.T @ gaps.factors + np.diag(gaps.noise),
        np.where(missing, np.nan, values),
    )
    certainty = gaps.fill(filled, missing)
    for own, lacks, result in zip(values.T, missing.T, filled.T):
        weights = np.linalg.solve(spread[~lacks][:, ~lacks], (own - gaps.mean)[~lacks])
        own[lacks] = gaps.mean[lacks] + spread[lacks][:, ~lacks] @ weights
        np.testing.assert_allclose(result, own, atol=2e-3)
    assert ((certainty < 1) == missing.any(axis=0)).all()
