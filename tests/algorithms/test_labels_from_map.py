"""Training polygons from a class map."""

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import QgsProcessingException, QgsVectorLayer
from scipy import ndimage

from neural_landcover.core.files import RasterContent, RasterWriter
from neural_landcover.core.labels import Legend
from tests.files import read_raster, read_vector, utm_grid, write_raster
from tests.preparing import errors
from tests.qgis_session import run

GRID = utm_grid(700, 600)
NAMES = ("Tree <cover> & more", "Cropland", "Pond", "Stream", "Absent")
COLOURS = ("#006400", "#f096ff", "#0064c8", "#123456", "#ffffff")
LEGEND = Legend((10, 40, 80, 90, 95), NAMES, COLOURS)


@pytest.fixture(scope="module")
def cover(tmp_path_factory):
    codes = np.full(GRID.whole.shape, 10, np.uint8)
    codes[:, 500:], codes[100:130, 100:130], codes[400, 50:450], codes[:40] = 40, 80, 90, 0
    codes[np.random.default_rng(0).random(codes.shape) < 0.001] = 80
    path = tmp_path_factory.mktemp("cover") / "cover.tif"
    with RasterWriter(path, GRID, RasterContent.of_classes(LEGEND)) as writer:
        writer.write(GRID.whole, codes[None])
    return path


def squares(path):
    """Each polygon's code, name, and (top, bottom, left, right) in pixels."""
    for wkt, values in read_vector(path):
        west, east, south, north = ogr.CreateGeometryFromWkt(wkt).GetEnvelope()
        cols, rows = GRID.to_pixels(np.array([west, east]), np.array([north, south]))
        yield values["code"], values["name"], np.rint([*rows, *cols]).astype(int)


def test_polygons_are_inside_patches_spread_out_and_spare_rare_classes(cover, tmp_path):
    result = run("labels_from_map", INPUT=cover, COUNT=400, OUTPUT=tmp_path / "labels.gpkg")
    codes, found = read_raster(cover), list(squares(result["OUTPUT"]))
    covered = np.zeros(codes.shape, int)
    for code, name, (top, bottom, left, right) in found:
        margin = code != 90
        assert (codes[top - margin : bottom + margin, left - margin : right + margin] == code).all()
        assert name == NAMES[LEGEND.codes.index(code)]
        covered[top:bottom, left:right] += 1
    counts = [sum(code == each for each, _, _ in found) for code in LEGEND.codes]
    assert counts[0] == pytest.approx(2.5 * counts[1], rel=0.05) and counts[2:] == [25, 10, 0]
    assert covered.max() == 1 and "'Stream'" in result["log"]
    # 400 polygons at random would leave a gap of about 70 pixels.
    assert ndimage.distance_transform_edt(covered == 0)[60:-20, 20:-20].max() < 50


def test_names_and_colours_reach_the_layer_and_the_next_map(cover, tmp_path):
    labels = run("labels_from_map", INPUT=cover, COUNT=50, OUTPUT=tmp_path / "labels.gpkg")[
        "OUTPUT"
    ]
    layer = QgsVectorLayer(labels)
    shown = [(each.label(), each.symbol().color().name()) for each in layer.renderer().categories()]
    assert shown == list(zip(NAMES, COLOURS))[:4]
    image = write_raster(tmp_path / "image.tif", read_raster(cover) + np.float32(1), GRID)
    job = {"TRAINING": labels, "CLASS_FIELD": "code", "CONTEXT": 1, "REPORT": None}
    run("classify", INPUT=image, **job, OUTPUT=tmp_path / "map.tif")
    dataset = gdal.Open(str(tmp_path / "map.tif"))
    table = dataset.GetRasterBand(1).GetDefaultRAT()
    assert [table.GetValueAsString(row, 1) for row in range(4)] == list(NAMES[:4])
    assert dataset.GetRasterBand(1).GetColorTable().GetColorEntry(40)[:3] == (0xF0, 0x96, 0xFF)


def test_an_extent_gets_all_the_polygons_and_the_seed_fixes_them(cover, tmp_path):
    def draw(name, **options):
        job = {"EXTENT": "504500,506000,4994000,4996000 [EPSG:32633]", "COUNT": 100, **options}
        found = squares(
            run("labels_from_map", INPUT=cover, **job, OUTPUT=tmp_path / name)["OUTPUT"]
        )
        return np.array([box for code, _, box in found if code != 80])

    first = draw("first.gpkg")
    assert len(first) == pytest.approx(100, abs=2)
    assert first[:, :2].min() >= 399 and 449 <= first[:, 2:].min() < first[:, 2:].max() <= 602
    assert (draw("again.shp") == first).all() and (draw("other.gpkg", SEED=1) != first).any()
    with pytest.raises(QgsProcessingException, match="no classified pixel in the extent"):
        draw("none.gpkg", EXTENT="0,1,0,1 [EPSG:4326]")


@pytest.mark.parametrize("kind", ["pixels", "patches"])
def test_a_shifted_and_partly_wrong_map_gives_a_better_one(tmp_path, kind):
    image, truth = tmp_path / "image.tif", tmp_path / "truth.tif"
    run("sample_scene", SIZE=256, OUTPUT=image, TRUTH=truth, TRAINING=None, DEM=None)
    old, new = errors(tmp_path, image, truth, kind)
    assert old > 0.1 and new < old / 4


def test_it_does_so_on_a_real_scene(tmp_path, data):
    scene = data / "slovenia-sentinel2"
    old, new = errors(tmp_path, scene / "image.tif", scene / "truth.tif", "patches")
    assert new < 0.8 * old
