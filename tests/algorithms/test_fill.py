"""Values that stand for no data, though the file does not say so."""

import numpy as np
import pytest

from tests import farm as tidy
from tests.farm import GRID, TRUTH
from tests.files import box

ROWS, COLS = np.indices(TRUTH.shape)
BORDER = (ROWS + COLS < 17) | (ROWS + COLS > 140)
HOLE = (ROWS >= 12) & (ROWS < 30) & (COLS >= 8) & (COLS < 14)


@pytest.mark.parametrize("files", [1, 4])
def test_an_undeclared_fill_border_is_nodata(farm, files):
    first, *others = (farm.raster(part) for part in np.split(tidy.values() * ~BORDER, files))
    outcome = farm.classify(INPUT=first, EXTRA_RASTERS=others, MODEL=farm.path(".json"))
    assert ((outcome.codes == 0) == BORDER).all() and outcome.notes("are 0 in every band")
    assert (
        farm.predict(outcome["MODEL"], INPUT=first, EXTRA_RASTERS=others).codes == outcome.codes
    ).all()


@pytest.mark.parametrize(
    "black", [HOLE | (ROWS + COLS == 0), TRUTH == 2], ids=["shadow", "labelled"]
)
def test_black_that_is_no_border_is_classified(farm, black):
    image = farm.raster((tidy.values() // 16 * ~black).astype(np.uint8))
    outcome = farm.classify(INPUT=image, MODEL=farm.path(".json"))
    assert outcome.codes.all() and farm.predict(outcome["MODEL"], INPUT=image).codes.all()


@pytest.mark.parametrize("files", [1, 4])
def test_a_zero_in_one_band_is_no_fill_even_if_only_that_band_is_used(farm, files):
    values = tidy.values() * ~BORDER
    values[3, HOLE] = 0
    first, *others = (farm.raster(part) for part in np.split(values, files))
    outcome = farm.classify(
        INPUT=first, EXTRA_RASTERS=others, BANDS=[4] if files == 1 else None, METHOD=1
    )
    assert ((outcome.codes == 0) == BORDER).all()


def test_side_layers_with_zeros_in_their_corners_are_no_fill(farm):
    cover = [farm.raster((TRUTH == 1) * np.uint8(level)) for level in (60, 90)]
    assert farm.classify(EXTRA_RASTERS=cover, METHOD=1).codes.all()


@pytest.mark.parametrize(
    ("dtype", "marker"),
    [
        ("u2", 0),
        ("u2", 65535),
        ("i2", -9999),
        ("i2", -32768),
        ("i4", 2**31 - 1),
        ("f4", 0),
        ("f8", -9999),
    ],
)
def test_a_patch_of_a_marker_is_neither_trained_on_nor_mapped(farm, clean, dtype, marker):
    image = farm.raster(np.where(HOLE, marker, tidy.values().astype(float)).astype(dtype))
    outcome = farm.classify(INPUT=image, METHOD=1)
    assert ((outcome.codes == 0) == HOLE).all() and outcome.notes("in every band")
    assert outcome.metrics["scored_pixels"] == tidy.LABELLED - 12
    assert ((farm.predict(clean["MODEL"], INPUT=image).codes == 0) == HOLE).all()


def in_bytes(*painted):
    values = (tidy.values()[:3] // 16 + 5).astype(np.uint8)
    for where, level in painted:
        values[:, where] = level
    return values


COLLARS = {
    "corners": BORDER,
    "a notch in the top": (ROWS < 6) & (np.abs(COLS - 45) < 12),
    "a notch in the right": (COLS > 86) & (np.abs(ROWS - 30) < 10),
}


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("form", COLLARS)
def test_a_collar_of_an_8_bit_image_is_nodata(farm, form, level):
    outcome = farm.classify(INPUT=farm.raster(in_bytes((COLLARS[form], level))), METHOD=1)
    assert ((outcome.codes == 0) == COLLARS[form]).all()


def test_roofs_and_shadows_at_the_edge_of_an_8_bit_image_are_classified(farm):
    roof, shadow = (ROWS < 5) & (COLS < 6), (ROWS > 52) & (np.abs(COLS - 50) < 5)
    assert farm.classify(
        INPUT=farm.raster(in_bytes((roof, 255), (shadow, 0))), METHOD=1
    ).codes.all()


def test_a_stray_polygon_on_the_border_does_not_make_it_data(farm):
    image = farm.raster(tidy.values() * ~BORDER)
    labels = farm.vector([*tidy.rows(), (box(GRID, 0, 0, 5, 5), {"class": "water"})])
    outcome = farm.classify(INPUT=image, TRAINING=labels, METHOD=1, MODEL=farm.path(".json"))
    for each in (outcome, farm.predict(outcome["MODEL"], INPUT=image)):
        assert ((each.codes == 0) == BORDER).all()


def test_a_class_on_one_layers_zeros_leaves_the_images_border_as_nodata(farm):
    relief = farm.raster((tidy.values(seed=1)[:2] * (TRUTH != 2)).astype(np.float32))
    outcome = farm.classify(
        INPUT=farm.raster(tidy.values() * ~BORDER), EXTRA_RASTERS=[relief], METHOD=1, GAPS=1
    )
    assert ((outcome.codes == 0) == BORDER).all() and outcome.notes("look like fill")


def test_a_marker_that_is_declared_gets_no_note_on_fill(farm):
    outcome = farm.classify(INPUT=farm.raster(tidy.values() * ~HOLE, nodata=0), METHOD=1)
    assert ((outcome.codes == 0) == HOLE).all() and not outcome.notes("in every band")
