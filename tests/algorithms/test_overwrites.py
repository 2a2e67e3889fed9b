"""An output never takes the place of an input, of another output, or of a file's other layers."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest
from osgeo import gdal
from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsRemappingSinkDefinition,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)

from neural_landcover.algorithms.shared.places import destination_place, source_places
from tests import farm as tidy
from tests.algorithms.test_faults import contents
from tests.files import write_vector
from tests.qgis_session import run


def table(file, name):
    return f"ogr:dbname='{file}' table=\"{name}\" (geom)"


def counts(file):
    dataset = gdal.OpenEx(str(file), gdal.OF_VECTOR)
    layers = map(dataset.GetLayer, range(dataset.GetLayerCount()))
    return {layer.GetName(): layer.GetFeatureCount() for layer in layers}


def assert_refused(farm, phrase, algorithm="classify", **parameters):
    """Before any work, and with every file as it was."""

    def files():
        return {k: v for k, v in contents(farm.folder).items() if not k.endswith(("wal", "shm"))}

    before, feedback = files(), QgsProcessingFeedback()
    with pytest.raises(QgsProcessingException, match=f"would overwrite.*{phrase}"):
        run(algorithm, feedback, **farm.job(**parameters))
    assert "Reading" not in feedback.textLog()
    after = files()
    assert {name: after[name] for name in before} == before


def ogr_vrt(farm, source, layer):
    path = farm.path(".vrt")
    path.write_text(
        '<OGRVRTDataSource><OGRVRTUnionLayer name="all"><OGRVRTLayer name="part">'
        f'<SrcDataSource relativeToVRT="1">{source.name}</SrcDataSource>'
        f"<SrcLayer>{layer}</SrcLayer></OGRVRTLayer></OGRVRTUnionLayer></OGRVRTDataSource>"
    )
    return path


@pytest.fixture
def site(farm):
    """A GeoPackage of two layers."""
    for name in ("parcels", "fieldwork"):
        write_vector(farm.folder / "site.gpkg", tidy.rows(), tidy.GRID.crs, name)
    return farm.folder / "site.gpkg"


@pytest.mark.parametrize(
    ("algorithm", "output"),
    [("classify", "OUTPUT"), ("classify", "MATRIX"), ("check_training", "OUTPUT")],
)
def test_a_geopackage_with_other_layers(farm, site, algorithm, output):
    assert_refused(farm, "'parcels', 'fieldwork' in .*site.gpkg", algorithm, **{output: site})


def test_an_address_that_names_no_table(farm, site):
    for address in (f"ogr:{site}", f"ogr:dbname='{site}'"):
        assert_refused(farm, "'parcels', 'fieldwork' in", MATRIX=address)


@pytest.mark.parametrize("address", ["{}", "ogr:{}|layername=parcels"])
def test_appending_keeps_what_is_there_and_the_command_does_not_replace_it(farm, site, address):
    site = site.rename(site.with_stem("parcels"))
    mapping, layer = QgsRemappingSinkDefinition(), QgsVectorLayer(f"{site}|layername=parcels")
    mapping.setDestinationFields(layer.fields())
    mapping.setDestinationWkbType(layer.wkbType())
    output = QgsProcessingOutputLayerDefinition(address.format(site))
    output.setRemappingDefinition(mapping)
    report = run("check_training", **farm.job(METHOD=1, OUTPUT=output))["REPORT"]
    assert counts(site) == {"parcels": 24, "fieldwork": 12}
    text = Path(report).read_text(encoding="utf-8")
    assert "OUTPUT was appended" in text and site.name not in text


@pytest.mark.parametrize("suffix", [".sqlite", ".xlsx", ".ods", ".kml", ".gml"])
def test_other_files_of_several_layers(farm, site, suffix):
    gdal.VectorTranslate(str(path := farm.folder / f"parcels{suffix}"), str(site))
    assert_refused(farm, "'fieldwork' in", "check_training", OUTPUT=path)


def test_a_geopackage_with_a_raster_or_a_project(farm):
    rasters, projects = farm.path(".gpkg"), farm.folder / "labels.gpkg"
    gdal.Translate(
        str(rasters), str(farm.image), bandList=[1], creationOptions=["RASTER_TABLE=dem"]
    )
    assert_refused(farm, "'dem'", OUTPUT=rasters)
    assert_refused(farm, "'dem'", MATRIX=table(rasters, "DEM"))
    run("train", **farm.job(METHOD=1, MATRIX=table(rasters, "matrix")))
    assert counts(rasters) == {"matrix": 3} and gdal.Open(str(rasters)).RasterXSize == tidy.WIDTH
    write_vector(projects, tidy.rows(), tidy.GRID.crs)
    assert QgsProject().write(f"geopackage:{projects}?projectName=work")
    assert_refused(farm, "'qgis_projects'", MATRIX=projects)


def test_a_geopackage_that_another_program_has_locked(farm, site, monkeypatch):
    monkeypatch.setenv("SQLITE_BUSY_TIMEOUT", "1")
    with closing(sqlite3.connect(site)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        with pytest.raises(QgsProcessingException, match="is in use"):
            farm.classify(OUTPUT=site)
    assert counts(site) == {"parcels": 12, "fieldwork": 12}


def test_two_outputs_in_one_geopackage(farm):
    both = farm.path(".gpkg")
    for matrix in (both, table(both, "matrix"), f"ogr:{both}"):
        assert_refused(farm, "another output", OUTPUT=both, MATRIX=matrix)


@pytest.mark.parametrize("suffix", [".gpkg", ".sqlite", ".xlsx", ".ods", ".kml", ".gml", ".tab"])
def test_an_earlier_output_can_be_made_again(farm, clean, suffix):
    path = farm.folder / f"2024 Points-of a rather long name, v1.2 é{suffix}"
    for size in (30, 60):
        run(
            "reference_points",
            INPUT=clean["OUTPUT"],
            OUTPUT=path,
            SAMPLE_SIZE=size,
            MIN_PER_CLASS=2,
        )
        assert sum(counts(path).values()) == pytest.approx(size, abs=2)


def test_an_earlier_map_or_a_layer_with_a_saved_style_can_be_made_again(farm, clean):
    outputs = {"OUTPUT": farm.folder / "my map.v2.gpkg", "MATRIX": farm.path(".gpkg")}
    farm.classify(**outputs, METHOD=1)
    QgsVectorLayer(str(outputs["MATRIX"])).saveStyleToDatabase("mine", "", True, "")
    assert "layer_styles" in counts(outputs["MATRIX"])
    again = farm.classify(**outputs, METHOD=1, TRAINING=farm.vector(tidy.rows((7, 8, 9))))
    assert again.codes.min() == 7


def ways_to_fieldwork(farm, site):
    inner = ogr_vrt(farm, site, "fieldwork")
    query = f"?layer=ogr:{quote(f'{site}|layername=fieldwork', safe='')}:a&query=select * from a"
    return {
        "name": lambda: f"{site}|layername=fieldwork",
        "index": lambda: f"{site}|layerid=1",
        "statement": lambda: f"{site}|subset=SELECT * FROM fieldwork",
        "vrt": lambda: inner,
        "nested vrt": lambda: ogr_vrt(farm, inner, "all"),
        "virtual layer": lambda: QgsVectorLayer(query, "query", "virtual"),
    }


@pytest.mark.parametrize(
    "way", ["name", "index", "statement", "vrt", "nested vrt", "virtual layer"]
)
def test_a_table_may_go_beside_an_input_but_not_in_its_place(farm, site, way):
    labels = ways_to_fieldwork(farm, site)[way]()
    for matrix in (table(site, "FieldWork"), site):
        assert_refused(farm, "belongs to the input", TRAINING=labels, MATRIX=matrix)
    for _ in range(2):
        run("train", **farm.job(TRAINING=labels, METHOD=1, MATRIX=table(site, "matrix")))
    assert counts(site) == {"parcels": 12, "fieldwork": 12, "matrix": 3}


def test_a_file_of_labels_however_it_is_reached(farm):
    shapes = farm.vector(tidy.rows(), suffix=".shp")
    for labels in (ogr_vrt(farm, shapes, shapes.stem), f"{farm.folder}|layername={shapes.stem}"):
        for output in (shapes, table(shapes, "other")):
            assert_refused(farm, "the input", "check_training", TRAINING=labels, OUTPUT=output)
    with zipfile.ZipFile(archive := farm.path(".zip"), "w") as zipped:
        zipped.write(farm.labels, "in.gpkg")
    assert_refused(
        farm, "the input", TRAINING=QgsVectorLayer(f"/vsizip/{archive}/in.gpkg"), REPORT=archive
    )
    gdal.VectorTranslate(str(mapinfo := farm.path(".tab")), str(shapes))
    assert_refused(farm, "the input", TRAINING=mapinfo, OUTPUT=mapinfo.with_suffix(".dat"))


def test_a_table_that_is_joined_to_the_labels(farm):
    (names := farm.path(".csv")).write_text("class,name\ncrop,Crop\n")
    labels, joined, join = (
        QgsVectorLayer(str(farm.labels)),
        QgsVectorLayer(str(names)),
        QgsVectorLayerJoinInfo(),
    )
    join.setJoinLayer(joined)
    join.setJoinFieldName("class")
    join.setTargetFieldName("class")
    assert labels.addJoin(join)
    assert_refused(farm, "the input", TRAINING=labels, MATRIX=names)


def test_a_raster_behind_virtual_rasters(farm):
    stored, inner, outer = farm.folder / "dem.gpkg", farm.path(".vrt"), farm.path(".vrt")
    gdal.Translate(str(stored), str(farm.image), bandList=[1])
    gdal.Translate(str(inner), f"GPKG:{stored}:dem")
    gdal.Warp(str(outer), str(inner), format="VRT")
    for raster in (QgsRasterLayer(f"GPKG:{stored}:dem"), inner, outer):
        assert_refused(farm, "the input", DEM=raster, OUTPUT=stored)


def test_a_layer_with_unsaved_edits(farm):
    layer = QgsProject.instance().addMapLayer(
        QgsVectorLayer(str(path := farm.vector(tidy.rows(), suffix=".shp")), "mine")
    )
    layer.startEditing()
    layer.deleteFeature(1)
    try:
        assert_refused(farm, "'mine', a layer with unsaved edits", "check_training", OUTPUT=path)
    finally:
        QgsProject.instance().clear()


@pytest.mark.parametrize(
    ("name", "same"), [('"gis"."plots"', True), ('"gis"."new"', False), ('"old"."plots"', False)]
)
def test_the_addresses_of_a_database_servers_tables(name, same):
    (read,) = source_places(
        "postgres", "dbname='work' host=localhost key='id' table=\"gis\".\"plots\" (geom)"
    )
    written = destination_place(f"postgres://dbname='work' host=localhost table={name} (geom)")
    assert written.overwrites(read) == same
