"""Rasters that would be misread if their values and grids were taken as they stand."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, gdal_array
from qgis.core import QgsProcessingException

from neural_landcover.core.grid import Window
from neural_landcover.core.progress import SILENT
from neural_landcover.core.scene import Scene, alignment, read_at
from neural_landcover.core.tiling import Workers
from tests import farm as tidy
from tests.farm import GRID, TRUTH
from tests.files import read_vector, utm_grid, wkt_of
from tests.qgis_session import run

ROWS, COLS = np.indices(TRUTH.shape)


def share_right(outcome):
    return np.mean(outcome.codes == TRUTH + 1)


def read_all(scene):
    return read_at(scene, *np.indices(TRUTH.shape).reshape(2, -1), Workers(1), SILENT)


@pytest.mark.parametrize("values_at_once", [2**22, 900])
def test_a_finer_raster_gives_its_mean_or_its_mode_whatever_its_pyramids(
    farm, monkeypatch, values_at_once
):
    monkeypatch.setattr(alignment, "VALUES_AT_ONCE", values_at_once)
    codes = np.random.default_rng(0).choice(np.uint8([10, 50]), (tidy.HEIGHT, 5, tidy.WIDTH, 5))
    fine = farm.raster(
        codes.reshape(5 * tidy.HEIGHT, -1),
        utm_grid(5 * tidy.WIDTH, 5 * tidy.HEIGHT, 2.0),
        edit=lambda dataset: dataset.BuildOverviews("NEAREST", [2, 5]),
    )
    found, means = (
        read_all(Scene.open(farm.image, dem=fine, categorical=[fine])),
        codes.mean(axis=(1, 3)),
    )
    np.testing.assert_allclose(found.bands[-1], means.ravel())
    assert (found.codes[0] == np.where(means > 30, 50, 10).ravel()).all()


@pytest.mark.parametrize("method", range(3))
def test_radar_in_linear_power_maps_as_well_as_in_decibels(farm, method):
    rng = np.random.default_rng(1)
    decibels = np.array([[-11, -7, -22], [-18, -13, -28]])[:, TRUTH] + rng.normal(
        0, 1.8, (2, *TRUTH.shape)
    )
    decibels += (rng.random(TRUTH.shape) < 0.005) * rng.uniform(12, 35, TRUTH.shape)
    linear, log = (
        farm.classify(
            INPUT=farm.raster(values.astype("f4")), METHOD=method, MODEL=farm.path(".json")
        )
        for values in (10 ** (decibels / 10), decibels)
    )
    assert share_right(linear) > share_right(log) - 0.01 > 0.9
    again = farm.predict(linear["MODEL"], INPUT=farm.raster((10 ** (decibels / 10)).astype("f4")))
    assert (again.codes == linear.codes).all()


def test_an_image_with_a_colour_table_is_read_as_its_colours(farm):
    rng, colours = (
        np.random.default_rng(0),
        (tidy.values(noise=90)[1:] // 300 * 15 + 9).astype("u1"),
    )
    entries, indices = np.unique(colours.reshape(3, -1), axis=1, return_inverse=True)
    order = rng.permutation(entries.shape[1])
    indices = order[indices.reshape(TRUTH.shape)]
    indices[:3, :4] = clear = len(order)

    image, table = farm.raster(indices.astype("u1"), nodata=clear), gdal.ColorTable()
    for index, entry in zip(order.tolist(), entries.T.tolist()):
        table.SetColorEntry(index, tuple(entry))
    dataset = gdal.Open(str(image), gdal.GA_Update)
    dataset.GetRasterBand(1).SetColorTable(table)
    del dataset
    colours[:, :3, :4] = 0
    paletted, plain = (
        farm.classify(INPUT=each, CONTEXT=1) for each in (image, farm.raster(colours, nodata=0))
    )
    assert (paletted.codes == plain.codes).all()
    of_indices = farm.classify(
        INPUT=farm.raster(indices.astype("u1"), nodata=clear), MODEL=farm.path(".json")
    )
    assert (farm.predict(of_indices["MODEL"], INPUT=image).codes == of_indices.codes).all()


@pytest.mark.parametrize("kind", ["control points", "RPCs"])
def test_an_image_that_is_not_rectified_is_refused(farm, clean, kind):
    path = farm.path(".tif")
    dataset = gdal.GetDriverByName("GTiff").CreateCopy(
        str(path), gdal_array.OpenArray(tidy.values())
    )
    if kind == "RPCs":
        terms = {
            f"{a}_{b}": "1"
            for a in ("LINE", "SAMP", "LAT", "LONG", "HEIGHT")
            for b in ("OFF", "SCALE")
        }
        for name, at in {"LINE_NUM": 2, "SAMP_NUM": 1, "LINE_DEN": 0, "SAMP_DEN": 0}.items():
            terms[f"{name}_COEFF"] = " ".join(str(int(n == at)) for n in range(20))
        dataset.SetMetadata(terms, "RPC")
    else:
        corners = ((0, 0), (90, 0), (0, 60))
        dataset.SetGCPs([gdal.GCP(*GRID.to_map(*each), 0, *each) for each in corners], GRID.crs)
    del dataset
    with pytest.raises(QgsProcessingException, match="Warp"):
        farm.predict(clean["MODEL"], INPUT=path)


@pytest.mark.parametrize("west", [179.9967, -180.0033])
@pytest.mark.parametrize("epsg", [4326, 32760])
def test_degrees_across_180_are_as_anywhere_else(farm, clean, west, epsg):
    grid = replace(GRID, transform=(west, 1e-4, 0, -17, 0, -1e-4), crs=wkt_of(4326))
    shapes = []
    for wkt, fields in tidy.rows(grid=grid):
        # As a file in degrees has them, between -180 and 180.
        wkt = re.sub(r"-?1[78]\d\.\d+", lambda x: repr((float(x[0]) + 180) % 360 - 180), wkt)
        shapes.append((wkt, fields))
    labels, given = farm.vector(shapes, grid.crs), farm.path(".gpkg")
    gdal.VectorTranslate(str(given), str(labels), dstSRS=f"EPSG:{epsg}")
    outcome = farm.classify(INPUT=farm.raster(tidy.values(), grid), TRAINING=given)
    outcome.assert_same(clean)


def test_a_world_raster_is_read_on_both_sides_of_180(farm):
    grid = replace(GRID, transform=(175.5, 0.1, 0, 0, 0, -0.1), crs=wkt_of(4326))
    world = replace(grid, transform=(-180, 1, 0, 90, 0, -1))
    longitudes = farm.raster(np.tile(np.arange(360, dtype="i2"), (180, 1)), world)
    codes = read_all(Scene.open(farm.raster(tidy.values(), grid), categorical=[longitudes])).codes
    assert (codes.reshape(TRUTH.shape) == (355 + (COLS + 5) // 10) % 360).all()


def test_netcdf_in_degrees_without_a_grid_mapping_has_true_areas(farm):
    grid = replace(GRID, transform=(10, 1e-4, 0, 60.003, 0, -1e-4), crs=wkt_of(4326))
    path = farm.path(".nc")
    store = gdal.GetDriverByName("netCDF").CreateMultiDimensional(str(path))
    group, real = store.GetRootGroup(), gdal.ExtendedDataType.Create(gdal.GDT_Float64)
    x, y = grid.to_map(COLS[0] + 0.5, 0)[0], grid.to_map(0, ROWS[:, 0] + 0.5)[1]
    axes = []
    for name, unit, places in (("lat", "degrees_north", y), ("lon", "degrees_east", x)):
        axes.append(group.CreateDimension(name, None, None, len(places)))
        variable = group.CreateMDArray(name, axes[-1:], real)
        variable.Write(places)
        variable.SetUnit(unit)
    group.CreateMDArray("cover", axes, real).Write(TRUTH + 1.0)
    del store, group, axes, variable  # which closes the file
    labels, hectares = farm.vector(tidy.rows((1, 2, 3), grid), grid.crs), 0.18 * 5.58 * 11.1412
    classes = farm.classify(INPUT=path, TRAINING=labels, CONTEXT=1).metrics["classes"]
    assert [each["mapped_area_ha"] for each in classes] == pytest.approx([hectares] * 3, rel=1e-3)
    areas = run(
        "assess", INPUT=path, REFERENCE=labels, CLASS_FIELD="class", AREAS=farm.path(".gpkg")
    )
    assert read_vector(areas["AREAS"])[0][1]["area_ha"] == pytest.approx(hectares, rel=1e-3)


def test_bands_on_envis_bad_list_are_left_out(farm, clean):
    path, noise = farm.path(".dat"), np.random.default_rng(0).integers(1, 9999, TRUTH.shape)
    gdal.Translate(
        str(path), str(farm.raster(np.array([noise, *tidy.values()], "i2"))), format="ENVI"
    )
    Path(f"{path}.aux.xml").unlink(missing_ok=True)
    with path.with_suffix(".hdr").open("a") as header:
        header.write("bbl = {\n 0.000000e+00, 1.000000e+00, 1, 1.0,\n 1}\n")
    outcome = farm.classify(INPUT=path)
    assert (outcome.codes == clean.codes).all() and outcome.notes("band 1", "bad bands")


def test_near_infrared_tagged_alpha_is_used_also_in_a_narrow_strip(farm):
    values = np.zeros((4, 1500, 1500), np.uint8)
    values[:, 200:260, 200:290] = tidy.values() // 16
    grid = GRID.part(Window(-200, -200, 1500, 1500))
    image = farm.raster(values, grid, options=["PHOTOMETRIC=RGB", "ALPHA=YES"])
    assert "tagged as alpha" in run("train", **farm.job(INPUT=image, METHOD=1))["log"]


@pytest.mark.parametrize("shared_columns", [0, 8])
def test_the_next_tile_is_no_extra_raster(farm, shared_columns):
    beside = GRID.part(Window(0, tidy.WIDTH - shared_columns, tidy.HEIGHT, tidy.WIDTH))
    with pytest.raises(QgsProcessingException, match=r"overlap.*prepare_imagery"):
        farm.classify(EXTRA_RASTERS=[farm.raster(tidy.values(), beside)])
