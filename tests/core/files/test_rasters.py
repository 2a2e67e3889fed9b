"""Values come back whole from each format and data type, on whichever GDAL runs."""

import numpy as np
import pytest
from osgeo import gdal

from neural_landcover.core.files import FORMATS, RasterContent, RasterWriter
from neural_landcover.core.labels import Legend
from neural_landcover.core.scene import Raster
from tests.files import read_raster, utm_grid, write_raster

GRID = utm_grid(40, 30)


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_on_offer_keeps_a_maps_codes(tmp_path, suffix):
    legend = Legend((1, 7), ("crop", "water"), ("#ffff00", "#0000ff"))
    codes = np.random.default_rng(0).choice(np.uint8([0, 1, 7]), (1, *GRID.whole.shape))
    with RasterWriter(tmp_path / f"map{suffix}", GRID, RasterContent.of_classes(legend)) as writer:
        writer.write(GRID.whole, codes)
    assert np.array_equal(read_raster(writer.path), codes[0])


@pytest.mark.parametrize(
    "values",
    [
        (np.uint8(255), np.int16(-3)),
        (np.uint16(65_535), np.int16(-3)),
        (np.uint32(4_000_000_001), np.int16(-3)),
        (np.int32(2**24 + 1), np.float32(0.5)),
    ],
)
def test_bands_of_different_types_are_read_exactly(tmp_path, values):
    bands = [
        str(write_raster(tmp_path / f"{at}.tif", np.full(GRID.whole.shape, value)))
        for at, value in enumerate(values)
    ]
    gdal.BuildVRT(str(tmp_path / "both.vrt"), bands, separate=True)
    raster = Raster.describe(tmp_path / "both.vrt")
    found, _ = raster.read(raster.source.open(), GRID.whole)
    assert found[:, 0, 0].tolist() == [value.item() for value in values]
