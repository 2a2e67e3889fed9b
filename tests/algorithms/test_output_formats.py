"""Each format that is offered can be written, and keeps what it is given."""

import csv

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsApplication, QgsProcessingException, QgsProcessingFeedback, QgsVectorLayer

from tests import farm as tidy
from tests.algorithms.test_faults import room_for
from tests.files import read_vector
from tests.qgis_session import run


def test_qgis_3_and_qgis_4_are_offered_the_raster_formats_that_are_written(farm, clean):
    provider = QgsApplication.processingRegistry().providerById("neural_landcover")
    offered = provider.supportedOutputRasterLayerFormatAndExtensions()
    assert [end for _, end in offered] == provider.supportedOutputRasterLayerExtensions()
    assert offered[0] == ("GTiff", "tif")
    for driver, end in offered:
        written = farm.predict(clean["MODEL"], OUTPUT=farm.path(f".{end}"))["OUTPUT"]
        assert gdal.Open(written).GetDriver().ShortName == driver


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".ods", ".gpkg", ".geojson"])
def test_a_matrix_of_numeric_classes(farm, suffix):
    job = farm.job(TRAINING=farm.vector(tidy.rows((10, 20, 30))), METHOD=1)
    layer = QgsVectorLayer(matrix := run("train", **job, MATRIX=farm.path(suffix))["MATRIX"])
    assert layer.fields().names()[-5:] == ["code", "map", "10", "20", "30"]
    assert [int(row["20"]) for row in layer.getFeatures()] == [0, 144, 0]
    if suffix == ".csv":
        with open(matrix, encoding="utf-8", newline="") as file:
            assert next(csv.reader(file)) == ["code", "map", "10", "20", "30"]


def labels_with(farm, **columns):
    """In a shapefile, which takes any field and any value."""
    rows = [
        (shape, {name: values[at] for name, values in columns.items()} | row)
        for at, (shape, row) in enumerate(tidy.rows())
    ]
    return farm.vector(rows, suffix=".shp")


def checked(farm, labels, output):
    return run("check_training", **farm.job(TRAINING=labels, OUTPUT=output, METHOD=1))["OUTPUT"]


@pytest.mark.parametrize("by_address", [False, True])
@pytest.mark.parametrize(
    ("field", "values"),
    [("fid", [1, 2] * 6), ("FID", list("abcdefghijkl")), ("geom", list(range(12)))],
)
def test_a_field_that_a_geopackage_cannot_take_by_its_name(farm, field, values, by_address):
    path = farm.path(".gpkg")
    output = f"ogr:dbname='{path}' table=\"checked\" (geom)" if by_address else path
    checked(farm, labels_with(farm, **{field: values}), output)
    assert [row[f"{field} 2"] for _, row in read_vector(path)] == values


def test_unique_fids_stay_the_key(farm):
    path = checked(farm, labels_with(farm, fid=range(100, 112)), farm.path(".gpkg"))
    assert [each.id() for each in QgsVectorLayer(path).getFeatures()] == list(range(100, 112))
    later = labels_with(farm, plot=range(12), fid=range(100, 112))
    rows = read_vector(checked(farm, later, farm.path(".gpkg")))
    assert [row["fid 2"] for _, row in rows] == list(range(100, 112))


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
def test_the_labels_own_fields_outlast_one_check_after_another(farm, suffix):
    layer = labels_with(farm, Accuracy=[777] * 12, suspect=["no"] * 12)
    for _ in range(2):
        layer = checked(farm, layer, farm.path(suffix))
        row = read_vector(layer)[0][1]
        assert len(row) == 6 and (row["Accuracy"], row["suspect"]) == (777, "no")
        assert (row["accuracy 2"], row["suspect 2"]) == (1, 0)
    styled = QgsVectorLayer(layer)
    assert styled.renderer().classAttribute() == "suspect 2"


def test_flatgeobuf_keeps_the_order_and_drops_nothing_in_silence(farm):
    rows = tidy.rows()
    written = read_vector(checked(farm, farm.labels, farm.path(".fgb")))
    assert [row["class"] for _, row in written] == [row["class"] for _, row in rows]
    labels = farm.vector([*rows, (None, {"class": "crop"})])
    try:
        assert len(read_vector(checked(farm, labels, farm.path(".fgb")))) == 13
    except QgsProcessingException as refusal:  # GDAL 3.6 cannot store it
        assert "12 of its 13 rows were stored. If some have no geometry" in str(refusal)


@pytest.mark.parametrize(
    "suffix", [".fgb", ".shp", ".geojson", ".gml", ".kml", ".tab", ".csv", ".xlsx", ".ods"]
)
def test_points_are_refused_or_whole_on_a_full_disk(farm, clean, suffix):
    def points(path):
        job = {"INPUT": clean["OUTPUT"], "SAMPLE_SIZE": 60, "MIN_PER_CLASS": 2}
        return read_vector(run("reference_points", **job, OUTPUT=path)["OUTPUT"])

    whole = points(first := farm.path(suffix))
    size = max(file.stat().st_size for file in farm.folder.glob(f"{first.stem}.*"))
    for room in (size // 4, size // 2, size - 100, size - 5):
        path = farm.path(suffix)
        try:
            with room_for(room):
                written = points(path)
        except QgsProcessingException as failure:
            assert "cannot be written" in str(failure) and not path.exists()
        else:
            assert written == whole


def test_commas_and_braces_in_the_class_names_of_envi_files(farm):
    names = ("built, open", "crop {wet}", "water")
    odds = farm.path(".dat")
    job = {"TRAINING": farm.vector(tidy.rows(names)), "METHOD": 1, "PROBABILITIES": odds}
    outcome = farm.classify(**job, OUTPUT=farm.path(".dat"))
    assert np.mean(outcome.names == np.array(names)[tidy.TRUTH]) > 0.99
    for sidecar in farm.folder.glob("*.dat.aux.xml"):  # ENVI itself reads only the header
        sidecar.unlink()
    listed, dataset = ["built; open", "crop (wet)", "water"], gdal.Open(outcome["OUTPUT"])
    assert dataset.GetRasterBand(1).GetCategoryNames()[1:] == listed
    assert [band["description"] for band in gdal.Info(str(odds), format="json")["bands"]] == listed


def test_files_are_staged_once_and_under_a_short_name(farm):
    feedback, seen = QgsProcessingFeedback(), set()
    path = farm.folder / f"{'a long name ' * 4}.tif"
    feedback.progressChanged.connect(lambda _: seen.update(farm.folder.rglob(path.name)))
    run("classify", feedback, **farm.job(OUTPUT=path, METHOD=1))
    (staged,) = seen - {path}
    assert staged.parents[1] == farm.folder and len(str(staged)) - len(str(path)) <= 17
