"""Which pixels lie under which labels."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import ogr

from neural_landcover.core.labels import LabelRecord, Labels, Shapes, training_pixels
from neural_landcover.core.progress import SILENT
from tests.farm import GRID
from tests.files import box

SPOTS = st.tuples(st.integers(0, 50), st.integers(0, 80))
SIDES = st.tuples(st.integers(1, 9), st.integers(1, 9))


def placed(wkbs, classes):
    records = [LabelRecord(at, bytes(wkb)) for at, wkb in enumerate(wkbs)]
    return Shapes.place(Labels("labels", "class", records, ""), np.array(classes), GRID, "image")


@given(st.lists(st.tuples(SPOTS, SIDES, st.integers(0, 2)), min_size=1, max_size=25))
def test_a_pixel_is_trained_on_unless_two_classes_claim_it(plots):
    claims, wkbs = np.zeros((3, *GRID.whole.shape), bool), []
    for (row, col), (height, width), index in plots:
        claims[index, row : row + height, col : col + width] = True
        wkbs.append(ogr.CreateGeometryFromWkt(box(GRID, row, col, height, width)).ExportToWkb())
    pixels = training_pixels(placed(wkbs, [plot[2] for plot in plots]), 10**6, SILENT).pixels
    found = np.zeros_like(claims)
    found[pixels.classes, pixels.rows, pixels.cols] = True
    assert (found == claims & (claims.sum(axis=0) == 1)).all()


@pytest.mark.parametrize("order", [ogr.wkbNDR, ogr.wkbXDR])
@pytest.mark.parametrize(
    "form", ["POINT ({})", "POINT Z ({} 5)", "POINT ZM ({} 5 6)", "MULTIPOINT (({}))"]
)
def test_a_point_in_any_form_is_on_its_pixel_and_an_empty_one_is_skipped(form, order):
    point = ogr.CreateGeometryFromWkt(form.format("{} {}".format(*GRID.to_map(7.5, 3.5))))
    empty = struct.pack("<BIdd", 1, 1, np.nan, np.nan)
    shapes = placed([point.ExportToIsoWkb(order), empty], [0, 1])
    assert shapes.boxes.tolist() == [[3, 7, 4, 8]] and shapes.is_point.all()
    assert "(id 1) of 'labels': no geometry" in shapes.notes[0]


def test_a_sampled_polygon_loses_pixels_at_the_rate_at_which_it_keeps_them():
    plots = (box(GRID, 0, 0, 60, 90), box(GRID, 10, 10, 20, 27))
    shapes = placed([ogr.CreateGeometryFromWkt(each).ExportToWkb() for each in plots], [0, 1])
    burnt = training_pixels(shapes, 1500, SILENT)
    lost = np.bincount(burnt.contested[0])
    assert lost[1] == 540 and lost[0] / (lost[0] + len(burnt.pixels)) == pytest.approx(
        0.1, abs=0.03
    )


def test_holes_and_lines_of_too_few_points_are_dropped():
    holed = f"{box(GRID, 5, 5, 6, 6)[:-1]}, (500060 4999930, 500070 4999930, 500060 4999930))"
    shapes = (holed, "LINESTRING (500060 4999780)")
    found = placed([ogr.CreateGeometryFromWkt(each).ExportToWkb() for each in shapes], [0, 1])
    assert found.areas == pytest.approx([36]) and "(id 1)" in found.notes[0]
