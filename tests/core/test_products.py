"""The arithmetic of preparing imagery, against slower ways to the same result."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from neural_landcover.core.grid import Window
from neural_landcover.core.products.clouds import CLEAR, CLOUD, buffered
from neural_landcover.core.products.decoding import decode
from neural_landcover.core.products.encoding import REFLECTANCE
from neural_landcover.core.scene import Raster
from tests.files import write_raster

SEEDS, REACHES = st.integers(0, 999), st.integers(0, 30).map(lambda whole: whole + 0.37)


@given(SEEDS, REACHES, REACHES)
def test_the_buffer_is_every_clear_pixel_within_reach(seed, down, across):
    flags = np.random.default_rng(seed).choice(3, (25, 40), p=(0.9, 0.09, 0.01)).astype(np.uint8)
    flags[3, 5] = CLOUD
    near = ndimage.distance_transform_edt(flags != CLOUD, (1 / down, 1 / across)) <= 1
    expected = np.where(near & (flags == CLEAR), CLOUD, flags)
    assert (buffered(flags, (down, across)) == expected).all()


@given(SEEDS, st.integers(1, 14))
def test_the_median_skips_nodata(seed, count):
    rng = np.random.default_rng(seed)
    dates = rng.integers(-32767, 32768, (count, 9, 9)).astype(np.int16)
    dates = np.ma.masked_array(dates, rng.random(dates.shape) < 0.5)
    expected = np.ma.median(dates.astype(float), axis=0).round().filled(REFLECTANCE.nodata)
    assert (REFLECTANCE.median(dates.filled(REFLECTANCE.nodata)) == expected).all()


def test_each_block_of_a_file_is_decoded_for_one_piece_only(tmp_path):
    tiles = ["TILED=YES", "BLOCKXSIZE=640", "BLOCKYSIZE=640"]
    path = write_raster(tmp_path / "band.tif", np.ones((2000, 3000), np.uint8), options=tiles)
    within, blocks = Window(700, 100, 1250, 2800), np.zeros((4, 5), int)
    pieces = [window for window, _, _ in decode(Raster.describe(path), within)]
    for each in pieces:
        rows = slice(each.row // 640, -(-each.bottom // 640))
        blocks[rows, each.col // 640 : -(-each.right // 640)] += 1
    assert len(pieces) > 3 and sum(each.size for each in pieces) == within.size
    assert not blocks[0].any() and (blocks[1:] == 1).all()
