import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from osgeo import ogr
from scipy import ndimage

from neural_landcover.core.errors import UserError
from neural_landcover.core.grid import Grid
from neural_landcover.core.labelling import ClassList, View, blind_order
from neural_landcover.core.labels import Region, RegionGrower, burn
from neural_landcover.core.progress import SILENT
from neural_landcover.core.scene import Scene
from tests.farm import GRID, values

TURNED = Grid(9, 7, (100.1, 0.3, 0.1, 50.7, 0.1, -0.3), "")


@given(arrays(bool, (7, 9)), st.integers(0, 6), st.integers(0, 8))
def test_an_outline_is_one_valid_polygon_over_just_its_pixels(pixels, row, col):
    pixels[row, col] = True
    wkb, parts = Region(TURNED.whole, pixels, (row, col)).outline(TURNED), ndimage.label(pixels)[0]
    polygon = ogr.CreateGeometryFromWkb(wkb)
    assert polygon.IsValid() and polygon.GetGeometryName() == "POLYGON"
    assert ((burn([wkb], [1], TURNED) == 1) == (parts == parts[row, col])).all()


def test_a_region_follows_a_stream_and_keeps_off_nodata(farm):
    image = values()
    image[:, :, 45], image[:, 35] = image[:, :, 75], 0
    grower = RegionGrower.of(Scene.open(farm.raster(image, nodata=0)), SILENT)
    rows, cols = np.nonzero(burn([grower.grow(*GRID.to_map(45.5, 30.5), 80)], [1], GRID) == 1)
    assert set(cols) == {45} and rows.max() == 34 and len(rows) >= 8
    with pytest.raises(UserError, match="nodata"):
        grower.grow(*GRID.to_map(45.5, 35.5), 80)


@given(st.integers(1, 80), st.integers(1, 80))
def test_a_view_has_the_pixel_under_each_of_the_screens(width, height):
    screen = Grid(width, height, (499_901.3, 17.0, 3.0, 5_000_050.2, 3.0, -17.0), "")
    view = View.of(screen, GRID, lambda x, y: (x + 7, y))
    down, across = np.indices((height, width)).reshape(2, -1) + 0.5
    x, y = screen.to_map(across, down)
    cols, rows = np.floor(GRID.to_pixels(x + 7, y))
    inside = (cols >= 0) & (cols < GRID.width) & (rows >= 0) & (rows < GRID.height)
    assert view.places.tolist() == np.flatnonzero(inside).tolist()
    assert (view.rows == rows[inside]).all() and (view.cols == cols[inside]).all()


def test_the_blind_order_mixes_points_that_come_sorted_by_stratum():
    order = blind_order(range(-5, 295))
    assert sorted(order) == list(range(-5, 295)) and order == blind_order(range(294, -6, -1))
    assert np.bincount((np.array(order[:90]) + 5) // 100).min() >= 20


@pytest.mark.parametrize(
    ("labels", "numeric", "name", "value"),
    [
        ([], False, "road", "road"),
        ([], True, "road", 1),
        ([3, 7], True, "road", 8),
        ([3, 7], True, "5", 5),
        (["3", "7"], False, "road", "8"),
        (["3", "water"], False, "road", "road"),
    ],
)
def test_a_new_class_gets_a_value_like_the_others(labels, numeric, name, value):
    new = ClassList.of(labels, [], [], numeric).with_new(name).classes[-1]
    assert (new.name, new.values) == (name, (value,))
