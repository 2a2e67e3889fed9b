"""`prepare_imagery` on plain rasters: one file for each band, date or tile."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer, QgsRasterRange

from neural_landcover.core.grid import Grid, Window
from neural_landcover.core.scene import Raster
from tests.downloads import zipped
from tests.files import read_raster, utm_grid, wkt_of, write_raster
from tests.preparing import prepare, read_prepared, refusal
from tests.qgis_session import run

GRID = utm_grid(40, 30)
VALUES = np.random.default_rng(0).integers(1, 5000, (12, 30, 40)).astype(np.int16)
WEST, EAST = Window(0, 0, 30, 25), Window(0, 25, 30, 15)


def write(folder, name, values, window=GRID.whole, **options):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    part = values[(..., *window.slices_in(GRID.whole))]
    return write_raster(folder / name, part, GRID.part(window), **options)


# Files in their right order, the bands in each, their bands' own names, and the names that result.
LAYOUTS = {
    "bands": ("x_B2 x_B8A x_B11", 1, (), "B2|B8A|B11"),
    "bands by colour": ("blue red nir", 1, (), "blue|red|nir"),
    "numbered bands": ("l7_2000_10 l7_2000_20", 1, (), "band10 2000|band20 2000"),
    "bands with a default name": ("x_1 x_2", 1, ["Band 1"], "band1|band2"),
    "other layers": ("height slope", 1, (), "height|slope"),
    "days": ("z_20191201 a_20200105", 1, ["ndvi"], "ndvi 2019-12-01|ndvi 2020-01-05"),
    "days first": ("evi_31.12.2019 evi_01.02.2020", 1, (), "evi 2019-12-31|evi 2020-02-01"),
    "days without zeros": ("v_2020-1-5 v_2020-1-25", 1, (), "band1 2020-01-05|band1 2020-01-25"),
    "days first without zeros": ("1.5.2020 2.5.2020", 1, (), "band1 2020-05-01|band1 2020-05-02"),
    "bands of a month": ("s-2020-06-2 s-2020-06-3", 1, (), "band2 2020-06|band3 2020-06"),
    "versions": ("v1.2.2019 v1.2.2020", 1, (), "band1 2019|band1 2020"),
    "years with a pixel size": ("ndvi_2019_10m ndvi_2020_10m", 1, (), "ndvi 2019|ndvi 2020"),
    "days of the year": ("M.A2020060.h1 M.A2020061.h1", 1, (), "band1 2020-02-29|band1 2020-03-01"),
    "months": ("s_2020_9 s_2020_10", 1, (), "band1 2020-09|band1 2020-10"),
    "months by name": ("May2020 June2020", 1, (), "band1 2020-05|band1 2020-06"),
    "years": ("2000 2003", 2, ["B1", "B2"], "B1 2000|B2 2000|B1 2003|B2 2003"),
    "days in two forms": ("20200105 2020-02-01", 1, (), "band1 2020-01-05|band1 2020-02-01"),
    "numbered images": ("scene1 scene2", 2, "ab", "a scene1|b scene1|a scene2|b scene2"),
    "steps": ("t2 t10", 1, ["ndvi"], "ndvi t2|ndvi t10"),
    "seasons": ("x_spring x_autumn", 2, "ab", "a spring|b spring|a autumn|b autumn"),
    "bands of steps": ("t1_red t1_nir t2_red t2_nir", 1, (), "red t1|nir t1|red t2|nir t2"),
    "bands of dates": (
        "B4_2020-01-02 B8_2020-01-02 B4_2020-03-01 B8_2020-03-01",
        1,
        (),
        "B4 2020-01-02|B8 2020-01-02|B4 2020-03-01|B8 2020-03-01",
    ),
    "a folder for each date": (
        "2020-01-02/B4 2020-01-02/B8 2020-03-01/B4 2020-03-01/B8",
        1,
        (),
        "B4 2020-01-02|B8 2020-01-02|B4 2020-03-01|B8 2020-03-01",
    ),
    "dates in the bands' names": (
        "export",
        2,
        ["20200102T100031_20200102T100808_T33TWL_B4", "20200301T100031_20200301T100808_T33TWL_B4"],
        "B4 2020-01-02|B4 2020-03-01",
    ),
}


@pytest.mark.parametrize("tiled", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_files_find_their_roles_and_keep_their_values(tmp_path, layout, tiled):
    files, count, labels, names = LAYOUTS[layout]
    tiles = {"-0000000000-0000000000": WEST, "-0000000000-0000000025": EAST}
    for at, name in enumerate(files.split()):
        for suffix, window in (tiles if tiled else {"": GRID.whole}).items():
            values = VALUES[at * count : (at + 1) * count]
            write(tmp_path / "in", f"{name}{suffix}.tif", values, window, names=labels)
    result = prepare(tmp_path, tmp_path / "in")
    assert result.names == names.split("|") and result.grid.matches(GRID)
    assert (result.values == VALUES[: len(result.names)]).all()


@pytest.mark.parametrize(
    "names", [("A1", "B1"), ("tile_2000", "tile_2048"), ("t1", "t2"), ("o_2020-1-1", "o_2020-1-2")]
)
def test_the_names_of_tiles_are_not_taken_for_bands_or_years(tmp_path, names):
    files = [write(tmp_path, f"{n}.tif", VALUES[0], w) for n, w in zip(names, (WEST, EAST))]
    assert (prepare(tmp_path, files).values == VALUES[:1]).all()


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        ({"one": 3, "other": 3}, {}, "ambiguous"),
        ({"image": 3, "dem": 1}, {}, "ambiguous"),
        ({"a_2020-01-01": 1, "a_2020-02-01": 1, "dem": 1}, {}, "only some have a date"),
        ({"a/B4": 1, "b/B4": 1, "a/B8": 1}, {}, "ambiguous"),
        ({"a_2020-01-01": 3, "b_2020-01-01": 3}, {}, "ambiguous"),
        ({"2020-01-01": 3, "2020-02-01_SCL": 1}, {}, "no image"),
        ({"x_1": 1, "x_2": 1}, {"COMPOSITE": 1}, "ambiguous"),
        ({"a_2020-01-01": 3, "a_2020-02-01": 4}, {}, "disagree"),
        ({"2000": 3, "2003": 3}, {"COMPOSITE": 2}, "month"),
        ({"t1": 1, "t2": 1}, {"START_DATE": "2020-01-01"}, "needs a date"),
    ],
)
def test_ambiguous_files_are_refused_and_listed(tmp_path, files, options, cause):
    paths = [write(tmp_path / "in", f"{n}.tif", VALUES[:count]) for n, count in files.items()]
    message = refusal(tmp_path, tmp_path / "in", **options)
    listed = paths[-1:] if cause == "no image" else paths
    assert cause in message and all(path.name in message for path in listed)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i4", "f4", "f8"])
def test_every_value_of_any_type_is_kept_and_gaps_between_tiles_are_nodata(tmp_path, dtype):
    values = (VALUES[0] / 7).astype("f8").astype(dtype if dtype != "u1" else "u2").astype(dtype)
    values[0, :2] = 0, np.iinfo(dtype).max if dtype[0] != "f" else -9999
    far = Window(5, 30, 20, 10)
    files = [write(tmp_path, f"{at}.tif", values, each) for at, each in enumerate((WEST, far))]
    expected = values.astype(float)
    expected[:, 25:30] = expected[:5, 25:] = expected[25:, 25:] = np.nan
    np.testing.assert_array_equal(prepare(tmp_path, files).values[0], expected)


def test_scales_nodata_and_what_is_set_on_a_layer_are_honoured(tmp_path):
    def scaled(scale):
        return lambda dataset: dataset.GetRasterBand(1).SetScale(scale)

    first = write(tmp_path, "red.tif", VALUES[0], nodata=int(VALUES[0, 0, 0]), edit=scaled(0.5))
    layer = QgsRasterLayer(str(write(tmp_path, "nir.tif", VALUES[1])))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(0, 100)])
    missing = [VALUES[0] == VALUES[0, 0, 0], VALUES[1] <= 100]
    expected = np.where(missing, np.nan, VALUES[:2] * [[[0.5]], [[1]]])
    np.testing.assert_array_equal(prepare(tmp_path, [first, layer]).values, expected)


def test_undeclared_fill_and_flagged_cloud_stay_out_of_a_median(tmp_path):
    first = np.concatenate([VALUES[:2], np.full((1, 30, 40), 4, np.int16)])
    first[2, :10], first[:, :, :5] = 9, 0
    write(tmp_path / "in", "2020-01-01.tif", first, names=["B4", "B8", "SCL"])
    second = VALUES[:2] + 100
    second[:, -3:, 5:] = 0
    write(tmp_path / "in", "2020-01-11.tif", second, names=["B4", "B8"])
    result, expected = prepare(tmp_path, tmp_path / "in", COMPOSITE=1), VALUES[:2] + 100
    expected[:, 10:, 5:] -= 50
    expected[:, -3:, 5:] -= 50
    assert result.names == ["B4", "B8"] and (result.values == expected).all()
    assert "0 in every band" in result.log


@pytest.mark.parametrize("dtype", [np.uint8, np.int16])
def test_the_fill_of_one_date_in_a_stack_stays_out_of_a_median(tmp_path, dtype):
    stack = np.tile(VALUES[:3] % 200 + 1, (3, 1, 1)).astype(dtype)
    stack[:6, :, :20] = 0
    names = [f"2020010{day}_B{band}" for day in (1, 2, 3) for band in (2, 3, 4)]
    write(tmp_path / "in", "export.tif", stack, names=names)
    assert (prepare(tmp_path, tmp_path / "in", COMPOSITE=1).values == stack[6:]).all()


def test_a_result_beside_an_archive_does_not_hide_it_from_the_next_run(tmp_path):
    write(tmp_path / "packed", "image.tif", VALUES[:3])
    (folder := tmp_path / "in").mkdir()
    zipped(tmp_path / "packed", folder)
    for _ in range(2):
        assert (prepare(folder, folder).values == VALUES[:3]).all()


def test_a_mask_beside_an_image_is_applied(tmp_path):
    clear = np.ones((8, 30, 40), np.uint8)
    clear[0, :4] = 0
    write(tmp_path / "in", "20200101_101010_AnalyticMS_SR.tif", VALUES[:4])
    write(tmp_path / "in", "20200101_101010_udm2.tif", clear)
    expected = np.where(clear[0], VALUES[:4], np.nan)
    np.testing.assert_array_equal(prepare(tmp_path, tmp_path / "in").values, expected)


def test_results_pictures_and_the_archive_are_not_inputs_but_inputs_are_never_replaced(tmp_path):
    folder = tmp_path / "in"
    files = [write(folder, f"B{at + 1}.tif", VALUES[at]) for at in range(3)]
    archive = zipped(folder, tmp_path).rename(folder / "drive.zip")
    gdal.GetDriverByName("GTiff").Create(str(folder / "logo.tif"), 4, 4)
    (folder / "settings.dat").write_text("nothing")
    for source in (folder, folder, [archive]):
        assert (prepare(folder, source).values == VALUES[:3]).all()
    with pytest.raises(QgsProcessingException, match="would overwrite"):
        prepare(folder, folder, OUTPUT=files[0])


def test_a_large_striped_file_and_a_coarser_one_are_read_across_windows(tmp_path):
    rng, grid = np.random.default_rng(1), utm_grid(2300, 1500)
    fine, coarse = (rng.integers(1, 999, (1500 // n, 2300 // n), np.int16) for n in (1, 2))
    tiles = ["TILED=YES", "BLOCKXSIZE=48", "BLOCKYSIZE=48"]
    files = [
        write_raster(tmp_path / "B4.tif", fine, grid),
        write_raster(tmp_path / "B5.tif", coarse, grid.part(grid.whole, 2), options=tiles),
    ]
    result = prepare(tmp_path, files, EXTENT="500030,600000,4000000,4999950")
    assert (result.values == np.array([fine, coarse.repeat(2, 0).repeat(2, 1)])[:, 5:, 3:]).all()


def test_tiles_in_two_zones_give_one_map_with_no_seam(tmp_path):
    paths = {name: tmp_path / f"{name.lower()}.tif" for name in ("OUTPUT", "TRUTH")}
    run("sample_scene", SIZE=300, **paths, TRAINING=None, DEM=None)
    # The sample, moved to the edge between zones 33 and 34.
    edge = Grid(300, 300, (731_000.0, 10.0, 0.0, 5_100_000.0, 0.0, -10.0), wkt_of(32633))
    for path in paths.values():
        edge.place(gdal.Open(str(path), gdal.GA_Update))
    west, east = tmp_path / "west.tif", tmp_path / "east.tif"
    gdal.Translate(str(west), str(paths["OUTPUT"]), srcWin=(0, 0, 170, 300))
    part = gdal.Translate("", str(paths["OUTPUT"]), format="MEM", srcWin=(130, 0, 170, 300))
    gdal.Warp(str(east), part, dstSRS="EPSG:32634", xRes=10, yRes=10, dstNodata=-9999)
    mosaic = prepare(tmp_path, [west, east])
    run("labels_from_map", INPUT=paths["TRUTH"], COUNT=200, OUTPUT=tmp_path / "labels.gpkg")
    job = {"TRAINING": tmp_path / "labels.gpkg", "CLASS_FIELD": "code", "REPORT": None}
    run("classify", INPUT=mosaic.path, **job, OUTPUT=tmp_path / "map.tif")

    assert mosaic.grid.shares_crs(edge) and Raster.describe(east).grid.crs != mosaic.grid.crs
    col, row = map(round, mosaic.grid.to_pixels(*edge.to_map(0, 0)))
    mapped = read_raster(tmp_path / "map.tif")[row : row + 300, col : col + 300][2:-2, :-2]
    right = mapped == read_raster(paths["TRUTH"])[2:-2, :-2]
    sides, seam = (right[:, :160].mean(), right[:, 180:].mean()), right[:, 166:174].mean()
    assert mapped.all() and min(sides) > 0.97 and seam > min(sides) - 0.01


@pytest.mark.parametrize(
    ("folder", "pattern"),
    [
        ("carolina-landsat7/as-published", "*0.tif"),
        ("fergana-ndvi/dates", "*.tif"),
        ("taizhou-change/dates", "*.tif"),
    ],
)
def test_real_folders_keep_their_values(tmp_path, data, folder, pattern):
    result = prepare(tmp_path, data / folder)
    bands = np.concatenate(
        [read_prepared(f)["values"] for f in sorted((data / folder).glob(pattern))]
    )
    np.testing.assert_array_equal(result.values, bands)


def test_the_variables_of_a_netcdf_file_are_bands(tmp_path):
    gdal.Translate(str(tmp_path / "all.nc"), str(write(tmp_path, "all.tif", VALUES[:2])))
    variables = [f'NETCDF:"{tmp_path}/all.nc":Band{number}' for number in (2, 1)]
    assert (prepare(tmp_path, variables).values == VALUES[:2]).all()


def test_steps_in_time_are_no_tiles_though_their_extents_differ(tmp_path):
    files = [
        write(tmp_path, "after.tif", VALUES[1]),
        write(tmp_path, "before.tif", VALUES[0], WEST),
    ]
    result = prepare(tmp_path, files)
    assert result.names == ["band1 before", "band1 after"] and (result.values[1] == VALUES[1]).all()
