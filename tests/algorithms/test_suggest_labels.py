from itertools import combinations

import numpy as np
import pytest
from osgeo import ogr
from qgis.core import QgsProcessingException, QgsVectorLayer

from tests.farm import GRID, NAMES, SIDE, SQUARES, TRUTH, rows, values
from tests.files import box, read_vector, utm_grid
from tests.qgis_session import run


def suggest(farm, grid=GRID, **parameters):
    """The rows and columns of the places, and their attributes."""
    path = farm.path(".gpkg")
    run("suggest_labels", **{"INPUT": farm.image, "OUTPUT": path} | parameters)
    shapes, attributes = zip(*read_vector(path))
    shapes = [ogr.CreateGeometryFromWkt(wkt) for wkt in shapes]
    assert all(each.IsValid() and 0 < each.GetArea() <= 2500 for each in shapes)
    assert not any(a.Intersection(b).GetArea() for a, b in combinations(shapes, 2))
    spots = np.array([each.PointOnSurface().GetPoint_2D() for each in shapes])
    cols, rows = np.array(grid.to_pixels(*spots.T), int)
    return rows, cols, attributes


def test_with_no_labels_the_first_places_cover_every_class(farm):
    row, col, attributes = suggest(farm, COUNT=6)
    assert set(TRUTH[row, col]) == {0, 1, 2}
    assert attributes == ({"class": None, "guess": None},) * 6


@pytest.mark.parametrize("classes", [0, 1])
def test_a_layer_with_too_few_classes_to_train_on_will_do(farm, classes):
    empty = QgsVectorLayer("Polygon?crs=EPSG:32633&field=class:string", "empty", "memory")
    layer = farm.vector([(box(GRID, 0, 0, 60, 30), {"class": "crop"})]) if classes else empty
    row, col, _ = suggest(farm, TRAINING=layer, CLASS_FIELD="class")
    assert set(TRUTH[row, col]) == set(range(classes, 3))


def test_it_asks_about_ground_that_lies_between_two_classes(farm):
    image = values()
    image[:, 22:34, 5:25] = image[:, 22:34, 5:25] // 2 + image[:, 22:34, 35:55] // 2
    row, col, _ = suggest(farm, **farm.job(INPUT=farm.raster(image), COUNT=10))
    assert ((row >= 22) & (row < 34) & (col >= 5) & (col < 25)).sum() >= 3  # 4% of the scene


@pytest.mark.parametrize("labels", [NAMES, (10, 20, 30)])
def test_places_are_new_and_repeatable_and_fit_the_training_layer(farm, labels):
    job = farm.job(TRAINING=farm.vector(rows(labels)))
    row, col, attributes = suggest(farm, **job)
    assert len(set(zip(row, col))) == 20
    for top, left, _ in SQUARES:
        assert not ((row >= top) & (row < top + SIDE) & (col >= left) & (col < left + SIDE)).any()
    assert all(each["class"] is None and each["guess"] in labels for each in attributes)
    assert (suggest(farm, **job)[0] == row).all() and (suggest(farm, **job, SEED=1)[0] != row).any()


@pytest.mark.parametrize("trained", [False, True])
def test_places_are_inside_the_mask_and_off_cloud_and_nodata(farm, trained):
    image, cloud = values(), np.zeros(TRUTH.shape, np.uint8)
    image[:, 20:24], cloud[24:28] = 0, 1
    row, col, _ = suggest(
        farm,
        **(farm.job() if trained else {}) | {"INPUT": farm.raster(image, nodata=0)},
        EXCLUDE=farm.raster(cloud),
        MASK=farm.vector([(box(GRID, 20, 10, 12, 50), {"id": 1})]),
    )
    assert len(row) == 20 and set(row) <= {28, 29, 30, 31} and set(col) <= set(range(10, 60))


def test_a_tiny_mask_gives_what_it_has(farm):
    mask = farm.vector([(box(GRID, 0, 0, 1, 3), {"id": 1})])
    assert sorted(suggest(farm, **farm.job(MASK=mask))[1]) == [0, 1, 2]


def test_the_only_data_in_a_large_scene_is_found(farm):
    grid, image = utm_grid(1600, 1600), np.zeros((4, 1600, 1600), np.int16)
    image[:, 700:760, 900:990] = values()
    row, col, _ = suggest(farm, grid, INPUT=farm.raster(image, grid, nodata=0))
    assert len(row) == 20 and image[0, row, col].all()


def test_refusals_name_the_cause(farm):
    with pytest.raises(QgsProcessingException, match=r"Choose the field .* holds the classes"):
        suggest(farm, TRAINING=farm.labels)
    with pytest.raises(QgsProcessingException, match=r"No pixel .* is left to suggest"):
        suggest(farm, **farm.job(MASK=farm.labels))
