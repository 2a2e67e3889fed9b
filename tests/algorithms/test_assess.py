"""`reference_points` and `assess`."""

import re
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import QgsPalettedRasterRenderer, QgsProcessingException, QgsRasterLayer
from qgis.PyQt.QtGui import QColor

from neural_landcover.core.grid import Grid
from tests.farm import GRID, NAMES, TRUTH
from tests.files import box, point, read_vector, utm_grid, wkt_of, write_vector
from tests.qgis_session import run


def areas(farm, class_map, reference, field="class"):
    results = run(
        "assess", INPUT=class_map, REFERENCE=reference, CLASS_FIELD=field, AREAS=farm.path(".gpkg")
    )
    table = [row for _, row in read_vector(results["AREAS"])]
    return results, np.array([(row["area_ha"], row["ci95_ha"]) for row in table], float), table


def draw(farm, class_map, grid=GRID, **options):
    """Rows of (pixel, fields)."""
    path = run("reference_points", INPUT=class_map, OUTPUT=farm.path(".gpkg"), **options)["OUTPUT"]
    points = [(ogr.CreateGeometryFromWkt(wkt), row) for wkt, row in read_vector(path)]
    return [(tuple(map(int, grid.to_pixels(p.GetX(), p.GetY())))[::-1], row) for p, row in points]


def test_the_worked_example_of_olofsson_et_al(farm):
    grid, pixels = utm_grid(2500, 4000, 30.0), [200_000, 150_000, 3_200_000, 6_450_000]
    counts = [[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]]
    class_map = farm.raster(np.repeat(np.uint8([1, 2, 3, 4]), pixels).reshape(4000, 2500), grid)
    rng, starts = np.random.default_rng(0), np.cumsum(pixels) - pixels
    rows = [
        (point(grid, *divmod(int(start + rng.integers(size)), 2500)), {"class": int(true)})
        for start, size, own in zip(starts, pixels, counts)
        for true in np.repeat([1, 2, 3, 4], own)
    ]
    results, found, table = areas(farm, class_map, farm.vector(rows))
    published = [(21_158, 6_158), (11_686, 3_756), (285_770, 15_510), (581_386, 16_282)]
    np.testing.assert_allclose(found, published, rtol=2e-4)
    assert results["OVERALL_ACCURACY"] == pytest.approx(0.947, abs=5e-4)
    assert list(table[0]) == [
        "code",
        "name",
        "area_ha",
        "ci95_ha",
        "low_ha",
        "high_ha",
        "mapped_ha",
        "zone",
        "note",
    ]
    assert [row["mapped_ha"] for row in table] == pytest.approx(np.multiply(pixels, 0.09))
    widths = [row["high_ha"] - row["low_ha"] for row in table] / (2 * found[:, 1])
    assert (widths > 1).all() and widths[2:].max() < 1.15
    assert "assumed to be random" in results["log"]


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
def test_points_are_distinct_lie_in_their_strata_and_weigh_the_map(farm, dtype):
    grid = utm_grid(1100, 700)
    codes = np.random.default_rng(0).choice([0, 3, 9, 200], (700, 1100), p=[0.2, 0.001, 0.299, 0.5])
    class_map = farm.raster(codes.astype(dtype), grid, nodata=0, options=["TILED=YES"])
    sample = draw(farm, class_map, grid, SAMPLE_SIZE=840, MIN_PER_CLASS=40)
    assert len({pixel for pixel, _ in sample}) == 840
    assert all(codes[pixel] == row["stratum"] and row["reference"] is None for pixel, row in sample)
    strata, weights = np.array([(row["stratum"], row["weight"]) for _, row in sample]).T
    assert np.count_nonzero(strata == 3) == 40
    np.testing.assert_allclose(
        np.bincount(strata.astype(int), weights)[1:], np.bincount(codes.ravel())[1:] / 100
    )
    assert np.mean([pixel for pixel, _ in sample], axis=0) == pytest.approx((350, 550), rel=0.08)


def test_a_target_standard_error_sets_the_size(farm, clean):
    assert len(draw(farm, clean["OUTPUT"], TARGET_SE=0.02)) == 400
    with pytest.raises(QgsProcessingException, match="not a class map"):
        draw(farm, farm.image)


@pytest.mark.parametrize("labelled", [1, 0.5])
def test_points_drawn_for_an_earlier_map_estimate_the_true_areas_of_a_later_one(farm, labelled):
    columns = np.indices(TRUTH.shape)[1]
    earlier, later = (
        farm.raster(np.digitize(columns, cuts).astype(np.uint8) + 1) for cuts in ([4, 70], [40, 50])
    )
    sample = draw(farm, earlier, SAMPLE_SIZE=900, MIN_PER_CLASS=300)
    rows = [
        (
            point(GRID, *pixel),
            row
            | {
                "reference": str(TRUTH[pixel] + 1)
                if row["stratum"] != 2 or at < labelled * 900
                else None
            },
        )
        for at, (pixel, row) in enumerate(sample)
    ]
    results, found, _ = areas(farm, later, farm.vector(rows), "reference")
    assert "drawn for another map" in results["log"]
    assert (np.abs(found[:, 0] - 18) < 1.5 * found[:, 1]).all() and found[:, 1].max() < 3.5


def test_polygons_get_pixel_counts_and_no_intervals(farm, clean):
    results, found, table = areas(farm, clean["OUTPUT"], farm.labels)
    assert np.isnan(found[:, 1]).all() and found[:, 0] == pytest.approx([18] * 3, rel=0.02)
    assert (
        tuple(row["name"] for row in table) == NAMES
        and "not a probability sample" in results["log"]
    )


def test_names_come_from_the_layers_style_when_the_file_has_none(farm):
    layer = QgsRasterLayer(str(farm.raster((TRUTH * 10).astype(np.uint8))))
    with pytest.raises(QgsProcessingException, match=r"No value.*'crop'.*codes 0, 10, 20"):
        areas(farm, layer, farm.labels)
    classes = [QgsPalettedRasterRenderer.Class(10 * k, QColor("red"), NAMES[k]) for k in range(3)]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
    assert areas(farm, layer, farm.labels)[0]["KAPPA"] == 1


def test_a_class_with_no_points_is_left_out_of_the_estimates_with_a_note(farm, clean):
    rows = [
        (point(GRID, row, col), {"class": NAMES[col // 30]}) for row in (5, 9) for col in (5, 45)
    ]
    results, found, table = areas(farm, clean["OUTPUT"], farm.vector(rows))
    assert table[2]["high_ha"] > table[2]["mapped_ha"]
    assert (
        found[:, 0] == pytest.approx([18, 18, 0], rel=0.02)
        and "No point lies on 'water'" in results["log"]
    )


def labelled_truly(sample):
    return [
        (point(GRID, *pixel), row | {"reference": str(TRUTH[pixel] + 1)}) for pixel, row in sample
    ]


def test_points_drawn_for_part_of_a_map_are_not_stretched_over_all_of_it(farm):
    codes = (TRUTH + 1).astype(np.uint8)
    part = farm.raster(codes * (np.indices(TRUTH.shape)[1] < 43), nodata=0)
    points = farm.vector(labelled_truly(draw(farm, part)))
    with pytest.raises(QgsProcessingException, match=r"do not cover.*x 5004\d0 to 500900"):
        areas(farm, farm.raster(codes), points, "reference")


def test_deleting_points_from_a_maps_own_sample_leaves_its_areas_right(farm):
    class_map = farm.raster((TRUTH + 1).astype(np.uint8))
    points = farm.vector(labelled_truly(draw(farm, class_map))[:200])
    assert areas(farm, class_map, points, "reference")[1][:, 0] == pytest.approx([18] * 3)


def test_points_saved_as_a_spreadsheet_keep_their_coordinates(farm, clean):
    path = run("reference_points", INPUT=clean["OUTPUT"], OUTPUT=farm.path(".csv"))["OUTPUT"]
    for _, row in read_vector(path):
        col, line = map(int, GRID.to_pixels(float(row["x"]), float(row["y"])))
        assert clean.codes[line, col] == int(row["stratum"])


def test_thinning_large_reference_polygons_leaves_the_accuracy_as_it_is(farm):
    grid = utm_grid(2000, 2000)
    small = [(box(grid, row, 1800, 10, 200), {"class": 2}) for row in range(0, 2000, 10)]
    reference = farm.vector([(box(grid, 0, 0, 2000, 1800), {"class": 1}), *small])
    results, _, _ = areas(farm, farm.raster(np.ones((2000, 2000), np.uint8), grid), reference)
    assert (
        results["OVERALL_ACCURACY"] == pytest.approx(0.9, abs=0.002)
        and "random 50.0%" in results["log"]
    )


def test_a_foreign_table_of_ranges_names_the_classes_and_unclassified_is_none(farm):
    def name(dataset):
        table = gdal.RasterAttributeTable()
        table.CreateColumn("from", gdal.GFT_Integer, gdal.GFU_Min)
        table.CreateColumn("what", gdal.GFT_String, gdal.GFU_Name)
        for row, label in enumerate(("crop", "forest", "Unclassified")):
            table.SetValueAsInt(row, 0, row + 5)
            table.SetValueAsString(row, 1, label)
        dataset.GetRasterBand(1).SetDefaultRAT(table)

    results, _, _ = areas(farm, farm.raster((TRUTH + 5).astype(np.uint8), edit=name), farm.labels)
    assert (
        results["OVERALL_ACCURACY"] == 1
        and "144 reference pixels left unclassified" in results["log"]
    )


def test_a_map_of_the_world_has_the_earths_area(farm):
    grid = Grid(720, 360, (-180, 0.5, 0, 90, 0, -0.5), wkt_of(4326))
    sample = draw(farm, farm.raster(np.ones((360, 720), np.uint8), grid), grid, SAMPLE_SIZE=5000)
    assert sum(row["weight"] for _, row in sample) == pytest.approx(5.10066e10, rel=0.02)


def test_the_printed_report_is_for_a_client(farm):
    class_map = farm.raster((TRUTH + 1).astype(np.uint8))
    points = farm.vector(labelled_truly(draw(farm, class_map)))
    report = run("assess", INPUT=class_map, REFERENCE=points, TITLE="Moor & <Fen>")["REPORT"]
    page = Path(report).read_text("utf-8")
    printed = re.sub(r'<div class="screen">.*?</section></div>', "", page, flags=re.S)
    for_client = ("<h1>Moor &amp; &lt;Fen&gt;<", "EPSG:32633", "<td>Total</td><td>54.00<", "<image")
    assert all(each in printed for each in for_client) and ".screen { display: none" in page
    assert all(each in page and each not in printed for each in ("Publish", str(farm.folder)))


def test_a_note_names_the_stratum_and_the_id_that_the_table_shows(farm, clean):
    places = [(5, 5), (9, 5), (5, 45), (9, 45), (5, 75)]
    rows = [
        (point(GRID, *at), {"id": 100 + n, "class": NAMES[TRUTH[at]]})
        for n, at in enumerate(places)
    ]
    points = write_vector(farm.path(".shp"), rows, GRID.crs)
    assert (
        "1 stratum, 'water': 1 feature (id 104)" in areas(farm, clean["OUTPUT"], points)[0]["log"]
    )
