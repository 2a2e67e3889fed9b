"""What `prepare_imagery` makes of products: buffers, medians, grids, mosaics and colours."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsRasterLayer
from qgis.PyQt.QtGui import QColor
from scipy import ndimage

from tests.downloads import (
    GROUND,
    SENTINEL_BANDS,
    cogs,
    landsat,
    only,
)
from tests.files import write_raster
from tests.preparing import assert_shows, prepare


def test_the_buffer_is_round_and_spares_the_edge_of_the_swath(tmp_path):
    root, flags = only(cogs(tmp_path), "B04"), np.full((36, 36), 4, np.uint8)
    flags[20, 20], flags[:, :2] = 3, 0
    write_raster(root / "SCL.tif", flags, GROUND.grid(20), 0)
    fine = flags.repeat(2, 0).repeat(2, 1)
    expected = (ndimage.distance_transform_edt(fine != 3, 10) <= 60) | (fine == 0)
    assert (np.isnan(prepare(tmp_path, root, CLOUD_BUFFER=None).values[0]) == expected).all()
    # The shadow is outside this extent, and its buffer is not.
    part = prepare(tmp_path, root, CLOUD_BUFFER=60, EXTENT="500420,500700,5099280,5100000")
    assert (np.isnan(part.values[0]) == expected[:, 44:]).all() and expected[:, 44:].any()


@pytest.mark.parametrize(
    ("composite", "periods"),
    [
        (1, {"red": [0, 1, 2, 3]}),
        (2, {"red 2019-11": [0], "red 2019-12": [1, 2], "red 2020-02": [3]}),
        (3, {"red 2019-SON": [0], "red 2020-DJF": [1, 2, 3]}),
    ],
)
def test_medians_are_of_the_clear_dates(tmp_path, monkeypatch, composite, periods):
    monkeypatch.setattr("neural_landcover.core.products.unpacking.SCRATCH_BYTES", 1)
    days = {"20191130": 0.0, "20191201": 0.04, "20191220": 0.01, "20200229": 0.002}
    grounds = [
        GROUND.on(day, brightness=more, cloud=np.s_[at : at + 4, :6])
        for at, (day, more) in enumerate(days.items())
    ]
    for ground in [*grounds, GROUND.on("20191129"), GROUND.on("20200301")]:
        only(cogs(tmp_path / "in", ground), "B04")
    dates = {"START_DATE": "2019-11-30", "END_DATE": "2020-02-29"}
    result = prepare(tmp_path, tmp_path / "in", COMPOSITE=composite, **dates)
    reds = np.ma.masked_invalid([ground.expected(["red"], 10)[0] for ground in grounds])
    expected = [np.ma.median(reds[own], axis=0).filled(np.nan) for own in periods.values()]
    assert result.names == list(periods) and result.log.count("16.7% cloud") == 4
    np.testing.assert_allclose(result.values, expected, atol=1e-4)


def test_larger_pixels_are_means_and_cloud_if_any_part_is(tmp_path):
    result = prepare(tmp_path, cogs(tmp_path), PIXEL_SIZE=120)
    expected = GROUND.expected(SENTINEL_BANDS, 60).reshape(10, 6, 2, 6, 2).mean(axis=(2, 4))
    np.testing.assert_allclose(result.values, expected, atol=1e-4)


def test_an_extent_in_any_crs_cuts_on_the_products_own_grid(tmp_path):
    root = only(cogs(tmp_path), "B04")
    whole = prepare(tmp_path, root, EXTENT="-180,180,-90,90 [EPSG:4326]")
    assert_shows(whole, bands=["red"])
    part = prepare(tmp_path, root, EXTENT="500005,500200,5099800,5200000 [EPSG:32633]")
    assert part.grid.transform == (500_000, 10, 0, 5_100_000, 0, -10)
    np.testing.assert_array_equal(part.values, whole.values[:, :20, 2:22])


def test_tiles_of_one_date_fill_each_others_cloud(tmp_path):
    east = GROUND.on(GROUND.day, corner=(500_340.0, 5_100_000.0), tile="33TXL", cloud=())
    for ground in (GROUND, east):
        only(cogs(tmp_path / "in", ground), "B04")
    expected = np.hstack([GROUND.expected(["red"], 10)[0], east.reflectance("red", 10)[:, 36:]])
    expected[12:24, 36:54] = east.reflectance("red", 10)[12:24, :18]
    np.testing.assert_allclose(prepare(tmp_path, tmp_path / "in").values, [expected], atol=6e-5)


def test_the_clearest_date_opens_in_natural_colour(tmp_path):
    landsat(tmp_path / "in", GROUND.on("20230101", cloud=np.s_[:9, :]))
    landsat(tmp_path / "in")
    path = prepare(tmp_path, tmp_path / "in").path
    layer = QgsRasterLayer(str(path))
    block = layer.renderer().block(1, layer.extent(), 24, 24)
    colour = QColor(block.color(12, 3))
    assert 255 > colour.green() > colour.red() > colour.blue() > 60
    assert layer.renderer().usesBands() == [9, 8, 7]
    tags = [band["colorInterpretation"] for band in gdal.Info(str(path), format="json")["bands"]]
    assert tags[6:9] == ["Blue", "Green", "Red"]
