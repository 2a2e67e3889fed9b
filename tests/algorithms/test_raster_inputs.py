"""Rasters as they really come."""

from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingException,
    QgsRasterLayer,
    QgsRasterRange,
)

from neural_landcover.core.progress import SILENT
from neural_landcover.core.scene import Scene, read_at
from neural_landcover.core.tiling import Workers
from tests import farm as tidy
from tests.farm import GRID, TRUTH
from tests.files import read_raster, read_vector, wkt_of, write_raster
from tests.qgis_session import run, run_command

HOLE = np.zeros(TRUTH.shape, bool)
HOLE[12:30, 8:14] = True


def converted(suffix, *options):
    def convert(farm):
        path = farm.path(suffix)
        gdal.Translate(str(path), str(farm.image), options=list(options))
        return path

    return convert


def netcdf(farm):
    store = gdal.GetDriverByName("netCDF").CreateMultiDimensional(str(farm.folder / "cube.nc"))
    group, real = store.GetRootGroup(), gdal.ExtendedDataType.Create(gdal.GDT_Float64)
    axes = {
        "band": np.arange(4.0),
        "y": GRID.to_map(0, np.arange(60) + 0.5)[1],
        "x": GRID.to_map(np.arange(90) + 0.5, 0)[0],
    }
    dimensions = [group.CreateDimension(name, None, None, len(at)) for name, at in axes.items()]
    for dimension, (name, places) in zip(dimensions, axes.items()):
        variable = group.CreateMDArray(name, [dimension], real)
        variable.Write(places)
        kind = variable.CreateAttribute("axis", [], gdal.ExtendedDataType.CreateString())
        kind.Write({"band": "Z"}.get(name, name.upper()))
    for name, values in (("quality", tidy.values() * 0), ("image", tidy.values())):
        variable = group.CreateMDArray(name, dimensions, real)
        variable.SetSpatialRef(GRID.reference)
        variable.Write(values.astype(float))
    del store, group, dimensions, dimension, variable, kind  # which closes the file
    return QgsRasterLayer(f'NETCDF:"{farm.folder / "cube.nc"}":image', "cube")


def scaled(farm):
    def declare(dataset):
        for number in range(1, 5):
            dataset.GetRasterBand(number).SetScale(0.5)
            dataset.GetRasterBand(number).SetOffset(-1000)

    return farm.raster((tidy.values() + 1000) * 2, edit=declare)


def crs_assigned(farm):
    layer = QgsRasterLayer(str(farm.raster(tidy.values(), replace(GRID, crs=wkt_of(32610)))))
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:32633"))
    return layer


SAME_VALUES = {
    "tiled": converted(".tif", "-co", "TILED=YES", "-co", "COMPRESS=LZW"),
    "VRT": converted(".vrt"),
    "ENVI": converted(".dat", "-of", "ENVI"),
    "JPEG 2000": converted(
        ".jp2", "-of", "JP2OpenJPEG", "-co", "REVERSIBLE=YES", "-co", "QUALITY=100"
    ),
    "netCDF subdataset": netcdf,
    "UInt32": converted(".tif", "-ot", "UInt32"),
    "Float64": converted(".tif", "-ot", "Float64"),
    "scale and offset": scaled,
    "CRS assigned in QGIS": crs_assigned,
    "odd path": lambda farm: write_raster(farm.folder / "été 地图 #1 'a'.tif", tidy.values(), GRID),
}
SAME_RESCALED = {
    "near 1e-7": lambda farm: farm.raster((tidy.values() * 1e-10).astype(np.float32)),
    "near 30,000": lambda farm: farm.raster(30_000 + tidy.values() * 1e-6),
}


@pytest.mark.parametrize("form", SAME_VALUES | SAME_RESCALED)
def test_gives_the_same_map(farm, clean, form):
    image = (SAME_VALUES | SAME_RESCALED)[form](farm)
    outcome = farm.classify(INPUT=image)
    outcome.assert_same(clean)
    dataset = gdal.Open(outcome["OUTPUT"])
    assert dataset.GetGeoTransform() == GRID.transform and dataset.GetSpatialRef().IsSame(
        GRID.reference
    )
    if form in SAME_VALUES:
        predicted = farm.predict(clean["MODEL"], INPUT=image)
        assert (predicted.codes == clean.codes).all() and predicted["UNFAMILIAR_SHARE"] == 0


def holed(value, dtype=np.float32):
    values = tidy.values().astype(dtype)
    values[2, HOLE] = value
    return values


def nodata_by_band(farm):
    paths = [str(farm.raster(band, nodata=-at)) for at, band in enumerate(holed(-2, np.int16))]
    gdal.BuildVRT(str(farm.folder / "stack.vrt"), paths, separate=True)
    return farm.folder / "stack.vrt"


def mask_band(farm):
    def mask(dataset):
        dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
        dataset.GetRasterBand(1).GetMaskBand().WriteArray(255 * (~HOLE).astype(np.uint8))

    return farm.raster(holed(9999), edit=mask)


def nodata_in_qgis(farm):
    layer = QgsRasterLayer(str(farm.raster(holed(7777.7))))
    layer.dataProvider().setUserNoDataValue(3, [QgsRasterRange(7777.7, 7777.7)])
    return layer


MISSING = {
    **{str(v): lambda farm, v=v: farm.raster(holed(v)) for v in (np.nan, np.inf, -3.4e38, -9.2e18)},
    "declared": lambda farm: farm.raster(holed(-9999.9), nodata=-9999.9),
    "nodata by band": nodata_by_band,
    "mask band": mask_band,
    "nodata set in QGIS": nodata_in_qgis,
}


@pytest.mark.parametrize("form", MISSING)
def test_missing_pixels_are_nodata_in_every_output_and_stain_nothing(farm, clean, form):
    image, sure, odds = MISSING[form](farm), farm.path(".tif"), farm.path(".tif")
    outcome = farm.classify(INPUT=image, CONFIDENCE=sure, PROBABILITIES=odds, GAPS=1)
    assert outcome.metrics["scored_pixels"] == tidy.LABELLED - 12 and outcome.notes(
        "108 pixels (2.0%)"
    )
    for each in (outcome, farm.predict(clean["MODEL"], INPUT=image, GAPS=1)):
        assert (each.codes[:, :25] == ~HOLE[:, :25]).all() and ((each.codes == 0) == HOLE).all()
    assert ((read_raster(sure) == -1) == HOLE).all() and ((read_raster(odds) == -1) == HOLE).all()
    filled = farm.predict(clean["MODEL"], INPUT=image).codes
    assert ((filled == 0) == HOLE * (form == "mask band")).all() and filled[:, :25].max() == 1


def with_fourth_band_tagged_alpha(farm, fourth):
    values = np.array([*(tidy.values()[:3] // 16), fourth], np.uint8)
    return farm.raster(values, options=["PHOTOMETRIC=RGB", "ALPHA=YES"])


def test_alpha_is_the_mask(farm):
    outcome = farm.classify(INPUT=with_fourth_band_tagged_alpha(farm, 255 * ~HOLE))
    assert ((outcome.codes == 0) == HOLE).all() and not outcome.notes("alpha")


def test_near_infrared_tagged_as_alpha_is_a_band(farm):
    infrared = (tidy.values()[3] // 16 - 19).clip(0)
    outcome = farm.classify(INPUT=with_fourth_band_tagged_alpha(farm, infrared))
    assert (infrared == 0).any() and np.mean(outcome.codes == TRUTH + 1) > 0.99
    assert outcome.notes("Band 4", "tagged as alpha")


ROWS, COLS = np.indices(TRUTH.shape)


@pytest.mark.parametrize("reason", ["constant", "missing"])
def test_a_useless_band_is_left_out_of_training_and_mapping(farm, clean, reason):
    band = (
        np.where(ROWS // 10 == 2, 5000, 3) if reason == "constant" else np.full(TRUTH.shape, np.nan)
    )
    image = farm.raster(np.array([band, *tidy.values()], np.float32))
    outcome = farm.classify(INPUT=image, MODEL=farm.path(".json"))
    assert (outcome.codes == clean.codes).all() and outcome.notes("band 1", reason)
    assert (farm.predict(outcome["MODEL"], INPUT=image).codes == clean.codes).all()


@pytest.mark.parametrize("method", range(3))
@pytest.mark.parametrize(
    "bands", [[3], [3, 3, 0, 0], [0, 1, 2, 3] * 125], ids=["one", "twice", "500"]
)
def test_any_number_of_bands_works(farm, bands, method):
    image = farm.raster(tidy.values(noise=60)[bands], names=["band"] * len(bands))
    labels = farm.vector(tidy.rows()[::2]) if len(bands) > 100 else farm.labels
    assert (
        np.mean(farm.classify(INPUT=image, TRAINING=labels, METHOD=method).codes == TRUTH + 1)
        > 0.97
    )


@pytest.mark.parametrize("lacking", ["raster", "labels", "both"])
def test_without_a_crs_coordinates_are_taken_as_they_are(farm, clean, lacking):
    image = farm.image if lacking == "labels" else farm.raster(tidy.values(), replace(GRID, crs=""))
    labels = farm.labels if lacking == "raster" else farm.vector(tidy.rows(), "", ".shp")
    outcome = farm.classify(INPUT=image, TRAINING=labels)
    outcome.assert_same(clean)
    assert outcome.notes("has no CRS")


@pytest.mark.parametrize(
    ("epsg", "transform", "hectares"),
    [
        (32633, (5e5, 8, 6, 5e6, 6, -8), 54),
        (32633, (5e5, 10, 0, 5e6, 0, 10), 54),
        (32633, (5e5, 10, 0, 5e6, 0, -25), 135),
        (4326, (10, 1e-4, 0, 60.003, 0, -1e-4), 0.54 * 5.58 * 11.1412),
        (3857, (0, 20, 0, 8_400_338, 0, -20), 0.54 * 10.025 * 10.008),
        (2264, (2e6, 100, 0, 7e5, 0, -100), 0.54 * 30.48**2),
    ],
    ids=["rotated", "south up", "non-square", "degrees", "web mercator", "feet"],
)
def test_any_grid_is_honoured_and_areas_are_true(farm, clean, epsg, transform, hectares):
    grid = replace(GRID, transform=transform, crs=wkt_of(epsg))
    labels = farm.vector(tidy.rows(grid=grid), grid.crs)
    outcome = farm.classify(INPUT=farm.raster(tidy.values(), grid), TRAINING=labels)
    outcome.assert_same(clean)
    assert gdal.Open(outcome["OUTPUT"]).GetGeoTransform() == pytest.approx(transform)
    assert sum(each["mapped_area_ha"] for each in outcome.metrics["classes"]) == pytest.approx(
        hectares, rel=1e-3
    )
    points = run("reference_points", INPUT=outcome["OUTPUT"], OUTPUT=farm.path(".gpkg"))["OUTPUT"]
    assert sum(row["weight"] for _, row in read_vector(points)) == pytest.approx(hectares, rel=1e-3)
    assessed = run(
        "assess",
        INPUT=outcome["OUTPUT"],
        REFERENCE=points,
        CLASS_FIELD="stratum",
        AREAS=farm.path(".gpkg"),
    )
    assert assessed["OVERALL_ACCURACY"] == 1
    assert sum(row["area_ha"] for _, row in read_vector(assessed["AREAS"])) == pytest.approx(
        hectares, rel=1e-3
    )


def test_bands_in_files_on_other_grids_are_aligned(farm, clean):
    blue, green, red, infrared = tidy.values()
    x, _, _, y, _, _ = GRID.transform
    # It cancels in each pixel's mean, and drowns the band in any one fine pixel.
    grain = np.random.default_rng(0).normal(0, 3000, (tidy.HEIGHT, 5, tidy.WIDTH, 5))
    grain = (grain - grain.mean(axis=(1, 3), keepdims=True)).reshape(5 * tidy.HEIGHT, -1)
    finer = replace(GRID, transform=(x, 2, 0, y, 0, -2))
    warped = farm.path(".tif")
    gdal.Warp(
        str(warped),
        str(farm.raster(np.pad(infrared, 5, "edge"), GRID.part(GRID.whole.grown(5)))),
        dstSRS="EPSG:4326",
        width=700,
        height=500,
    )
    extra = [
        farm.raster(np.kron(green, np.ones((5, 5))) + grain, finer),
        farm.raster(np.pad(red, 7), GRID.part(GRID.whole.grown(7))),
        warped,
    ]
    outcome = farm.classify(INPUT=farm.raster(blue), EXTRA_RASTERS=extra)
    outcome.assert_same(clean)
    assert outcome.notes("as coarse as", "For a finer map")
    scene = Scene.open(farm.raster(blue), extra=extra)
    read = read_at(scene, *np.indices(TRUTH.shape).reshape(2, -1), Workers(1), SILENT).bands
    np.testing.assert_allclose(read[1], green.ravel(), atol=1e-6)


def web_map(_):
    return QgsRasterLayer("type=xyz&url=file:///tiles/{z}/{x}/{y}.png", "tiles", "wms")


def many_bands(farm):
    gdal.GetDriverByName("VRT").Create(str(farm.folder / "wide.vrt"), 9, 9, 2001)
    return farm.folder / "wide.vrt"


REFUSED = {
    "'tiles' is a web map.*Export": web_map,
    "complex values": lambda farm: farm.raster(tidy.values().astype(np.complex64)),
    "limit is 2,000": many_bands,
}


@pytest.mark.parametrize("message", REFUSED)
def test_every_algorithm_refuses_a_raster_with_no_usable_values(farm, clean, message):
    raster = REFUSED[message](farm)
    jobs = [
        (name, farm.job(INPUT=raster))
        for name in ("classify", "train", "compare", "check_training")
    ]
    jobs += [("classify", farm.job(**{name: raster})) for name in ("DEM", "EXCLUDE")]
    jobs += [
        ("classify", farm.job(**{name: [raster]}))
        for name in ("EXTRA_RASTERS", "CATEGORICAL_RASTERS")
    ]
    jobs += [
        ("predict", {"INPUT": raster, "MODEL": clean["MODEL"]}),
        ("reference_points", {"INPUT": raster}),
    ]
    jobs += [("assess", {"INPUT": raster, "REFERENCE": farm.labels, "CLASS_FIELD": "class"})]
    for algorithm, parameters in jobs:
        with pytest.raises(QgsProcessingException, match=message):
            run(algorithm, **parameters)


def test_a_side_layer_from_elsewhere_and_an_unknown_band_are_refused(farm):
    with pytest.raises(QgsProcessingException, match="does not overlap"):
        farm.classify(DEM=farm.raster(TRUTH * 1.0, replace(GRID, crs=wkt_of(32634))))
    with pytest.raises(QgsProcessingException, match="no band 9"):
        farm.classify(BANDS=[1, 9])


def test_a_virtual_raster_of_raw_numbers_is_read(farm, clean):
    raw, path = farm.path(".bin"), farm.path(".vrt")
    tidy.values().tofile(raw)
    dataset = GRID.place(gdal.GetDriverByName("VRT").Create(str(path), tidy.WIDTH, tidy.HEIGHT, 0))
    for band in range(4):
        options = [
            "subClass=VRTRawRasterBand",
            f"SourceFilename={raw.name}",
            "relativeToVRT=1",
            f"ImageOffset={band * 2 * TRUTH.size}",
        ]
        dataset.AddBand(gdal.GDT_Int16, options)
    del dataset
    assert (farm.predict(clean["MODEL"], INPUT=path).codes == clean.codes).all()


def test_qgis_process_does_not_read_a_raster_for_a_stretch_that_nobody_sees(farm):
    mosaics = [farm.path(".vrt"), farm.path(".vrt")]
    for seed, path in enumerate(mosaics):
        gdal.BuildVRT(str(path), [str(farm.raster(tidy.values(seed=seed)))]).FlushCache()
    job = farm.job(INPUT=mosaics[0], EXTRA_RASTERS=mosaics[1:], OUTPUT=farm.path(".tif"))
    run_command("classify", **job)
    assert not any("STATISTICS" in path.read_text() for path in mosaics)
