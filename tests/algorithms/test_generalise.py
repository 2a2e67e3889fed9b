"""`generalise`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import ogr
from qgis.core import (
    QgsColorRampShader,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsRasterLayer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor
from scipy import ndimage

from neural_landcover.core.grid import Grid
from neural_landcover.core.labels import burn
from neural_landcover.core.maps import tiled_map
from neural_landcover.core.maps.sieve import Sieve
from neural_landcover.core.progress import SILENT
from neural_landcover.core.tiling import Workers
from tests.class_maps import degree_grid, degree_hectares, named_map, patch_areas, patchy
from tests.files import read_names, read_raster, read_vector, utm_grid, wkt_of
from tests.qgis_session import run

NAMES = ("crop", "pine", "oak", "river")


def generalised(farm, source, **options):
    outputs = {"OUTPUT": farm.path(".tif"), "POLYGONS": farm.path(".gpkg")}
    return run("generalise", INPUT=source, **outputs | options)


@given(st.integers(0, 999), st.integers(2, 300), st.sampled_from([7, 16, 64]), st.booleans())
def test_only_small_patches_go_and_none_is_left_whatever_the_tiles(seed, pixels, side, gaps):
    values = patchy((41, 50), 5, seed, 2, 0.2).astype(np.uint16)
    values[(values == 4) & gaps] = tiled_map.EMPTY
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiled_map, "SIDE", side)
        tiled = tiled_map.TiledMap.gather(
            utm_grid(50, 41),
            lambda: lambda w: values[w.row : w.bottom, w.col : w.right],
            False,
            Workers(1),
            SILENT,
        )
    result, sieved = np.empty_like(values), Sieve(pixels / 100, np.array([0])).apply(tiled, SILENT)
    for window, tile in sieved.each(lambda *tile: tile, SILENT):
        result[window.slices_in(tiled.grid.whole)] = tile
    empty = values == tiled_map.EMPTY
    stays = empty | (values == 0) | (patch_areas(values, 1) >= pixels)
    assert (result == values)[stays].all() and ((result == tiled_map.EMPTY) == empty).all()
    areas = patch_areas(result, 1)
    assert ((areas >= pixels) | (result == 0) | (areas == patch_areas(empty, 1))).all()


GRIDS = {
    "utm": (utm_grid(1100, 40), 0.2),
    "degrees": (degree_grid(1100, 40, 0.03), 12_000),
    "rotated": (Grid(70, 60, (5e5, 8, 6, 5e6, 6, -8), wkt_of(32633)), 0.2),
    "south up, no CRS": (Grid(70, 60, (0, 10, 0, 0, 0, 10), ""), 0.2),
}


@pytest.mark.parametrize("kind", GRIDS)
def test_polygons_are_valid_large_enough_and_are_the_map(farm, kind):
    grid, smallest = GRIDS[kind]
    indices = patchy(grid.whole.shape, 4, grain=2.5, noise=0.1).astype(int)
    indices[10:20, 10:20] = -1
    indices[15, 15] = 0
    source = named_map(farm, indices, NAMES, grid, (1000, -5, 7, 3), np.int16)
    results = generalised(farm, source, MIN_AREA=smallest, KEEP="River")
    codes, names = read_raster(results["OUTPUT"]), read_names(results["OUTPUT"])
    assert ((names == "") == (indices < 0)).all() and (names[indices == 3] == "river").all()

    shapes, rows = zip(*read_vector(results["POLYGONS"]))
    shapes = list(map(ogr.CreateGeometryFromWkt, shapes))
    assert all(shape.IsValid() and shape.GetGeometryName() == "POLYGON" for shape in shapes)
    wkbs, order = [bytes(shape.ExportToWkb(ogr.wkbNDR)) for shape in shapes], range(len(rows))
    owners = burn(wkbs, order, grid)
    assert (owners == burn(wkbs[::-1], order[::-1], grid)).all()
    assert (np.array([*(row["name"] for row in rows), ""])[owners] == names).all()
    hectares = degree_hectares(grid) if kind == "degrees" else np.full(codes.shape, 0.01)
    true = np.bincount(owners[owners >= 0], hectares[owners >= 0])
    assert [row["area_ha"] for row in rows] == pytest.approx(true, rel=1e-5)
    small = [at for at in order if true[at] < smallest * 0.9999 and rows[at]["name"] != "river"]
    assert small == [owners[15, 15]]


def test_a_speck_takes_its_longest_border_and_a_river_only_its_islets(farm):
    indices = np.zeros((20, 30), int)
    indices[:, 20:], indices[:5] = 1, 3
    indices[10:13, 20], indices[2, 5], indices[4, 10:14] = 2, 2, 2
    results = generalised(farm, named_map(farm, indices, NAMES), MIN_AREA=0.05, KEEP=[4])
    names = read_names(results["OUTPUT"])
    assert (names[11, 20], names[2, 5], names[4, 11]) == ("pine", "river", "crop")


@pytest.mark.parametrize(
    ("merge", "code", "name"),
    [
        ("pine,Forest,OAK,forest", 2, "Forest"),
        (["2", "oak", "", ""], 3, "oak"),
        ([[3, 40], [2, 40]], 40, "40"),
    ],
)
def test_classes_are_merged_before_the_sieve(farm, merge, code, name):
    indices = np.zeros((20, 20), int)
    indices[5:9, 5:9] = np.indices((4, 4)).sum(axis=0) % 2 + 1
    results = generalised(farm, named_map(farm, indices, NAMES), MIN_AREA=0.16, MERGE=merge)
    assert (read_raster(results["OUTPUT"]) == np.where(indices, code, 1)).all()
    assert {"code": code, "name": name, "area_ha": 0.16}.items() <= min(
        (row for _, row in read_vector(results["POLYGONS"])), key=lambda row: row["area_ha"]
    ).items()


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        ({"KEEP": "road"}, "no class 'road' to spare.*4 = 'river'"),
        ({"MERGE": "pine,oak,crop"}, "needs pairs"),
        ({"MERGE": "pine,oak,pine,crop"}, "merged into two"),
        ({"MERGE": "pine,oak,oak,pine"}, "itself merged"),
    ],
)
def test_unclear_classes_are_refused(farm, options, refusal):
    with pytest.raises(QgsProcessingException, match=refusal):
        generalised(farm, named_map(farm, patchy((20, 20), 4), NAMES), **options)


def test_both_outputs_have_the_names_and_colours_of_the_layer(farm):
    looks = [("<b> & 'c'", "#123456"), ("forêt", "#abcdef")]
    values = ndimage.zoom(np.float32([[1, 2]]), 10, order=0)
    layer, ramp = QgsRasterLayer(str(farm.raster(values, utm_grid(20, 10)))), QgsColorRampShader()
    ramp.setColorRampType("EXACT")
    items = [ramp.ColorRampItem(at, QColor(c), name) for at, (name, c) in enumerate(looks, 1)]
    ramp.setColorRampItemList(items)
    shader = QgsRasterShader()
    shader.setRasterShaderFunction(ramp)
    layer.setRenderer(QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader))
    results = generalised(farm, layer)
    raster, polygons = QgsRasterLayer(results["OUTPUT"]), QgsVectorLayer(results["POLYGONS"])
    assert [(each.label, each.color.name()) for each in raster.renderer().classes()] == looks
    categories = polygons.renderer().categories()
    assert [(each.label(), each.symbol().color().name()) for each in categories] == looks


@pytest.mark.parametrize("share", [10, 50, 70])
def test_a_cancel_at_any_stage_leaves_nothing(farm, share):
    source, feedback = (
        named_map(farm, patchy((600, 60), 4, noise=0.2), NAMES),
        QgsProcessingFeedback(),
    )
    feedback.progressChanged.connect(lambda done: done > share and feedback.cancel())
    files = set(farm.folder.iterdir())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        generalised(farm, source, MIN_AREA=0.02, feedback=feedback)
    assert set(farm.folder.iterdir()) == files


def test_a_class_that_the_minimum_area_removes_is_named(farm):
    classes = np.zeros((60, 90), int)
    classes[:2, :2] = 1
    source = named_map(farm, classes, ("forest", "pond"))
    results = run("generalise", INPUT=source, MIN_AREA=1, OUTPUT=farm.path(".tif"))
    assert "Class 'pond' is gone" in results["log"]
