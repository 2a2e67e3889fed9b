"""Cloud masks, and the products' own quality bands."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from tests import farm as tidy
from tests.farm import GRID, TRUTH
from tests.files import utm_grid, write_raster

ROWS, COLS = np.indices(TRUTH.shape)
CLOUD = (ROWS >= 20) & (ROWS < 32) & (COLS > 10) & (COLS < 70)


def among(cloud, clear, dtype):
    """Each kind of cloud and of clear sky, in turn."""
    return np.where(CLOUD, np.resize(cloud, CLOUD.shape), np.resize(clear, CLOUD.shape)).astype(
        dtype
    )


def named(farm, name, values, **options):
    return write_raster(farm.folder / name, values, GRID, **options)


SCENE_CLASSES = among([0, 1, 3, 8, 9, 10], [2, 4, 5, 6, 7, 11], "u1")
MASKS = {
    "SCL": lambda farm: named(farm, "T33TWL_SCL_20m.tif", SCENE_CLASSES, nodata=0),
    "SCL as a named band": lambda farm: farm.raster(
        np.array([ROWS, SCENE_CLASSES]), names=["B2", "SCL"]
    ),
    "QA_PIXEL": lambda farm: named(
        farm,
        "LC08_QA_PIXEL.TIF",
        among([1, 21762, 22280, 23888, 54596], [21824, 21952, 30048], "u2"),
    ),
    "UDM2": lambda farm: named(farm, "3B_udm2_clip.tif", np.array([~CLOUD, *[CLOUD] * 7], "u1")),
    "0 and 1, named after its source": lambda farm: named(
        farm, "scl_cloud.tif", among([1], [0], "u1")
    ),
    "cloud as nodata": lambda farm: farm.raster(among([255], [0], "u1"), nodata=255),
    "cloud as NaN": lambda farm: farm.raster(among([np.nan], [0], "f4")),
    "clear as nodata": lambda farm: farm.raster(among([1], [255], "u1"), nodata=255),
    "0, 1 and unknown": lambda farm: farm.raster(among([1], [0, 255], "u1"), nodata=255),
}


@pytest.mark.parametrize("form", MASKS)
def test_just_the_cloud_is_excluded(farm, clean, form):
    assert (
        farm.predict(clean["MODEL"], EXCLUDE=MASKS[form](farm)).codes == clean.codes * ~CLOUD
    ).all()


def test_any_cloud_in_a_finer_mask_excludes_the_pixel(farm, clean):
    fine = np.kron(CLOUD, np.arange(49).reshape(7, 7) == 6).astype(np.uint8)
    mask = farm.raster(fine, utm_grid(*fine.shape[::-1], 10 / 7))
    assert ((farm.predict(clean["MODEL"], EXCLUDE=mask).codes == 0) == CLOUD).all()


def test_a_mask_that_excludes_nearly_everything_is_refused(farm, clean):
    with pytest.raises(QgsProcessingException, match=r"excludes 9\d% of the image.*SCL"):
        farm.classify(EXCLUDE=farm.raster(SCENE_CLASSES))
    assert (
        farm.predict(clean["MODEL"], EXCLUDE=farm.raster((ROWS > 5).astype("u1"))).codes[:6].all()
    )


def test_a_tile_that_is_mostly_off_the_swath_is_not_refused(farm, clean):
    image = farm.raster(tidy.values() * (ROWS < 2), nodata=0)
    mask = named(farm, "SCL.tif", (4 * (ROWS < 2)).astype("u1"))
    assert farm.predict(clean["MODEL"], INPUT=image, EXCLUDE=mask).codes[:2].all()
