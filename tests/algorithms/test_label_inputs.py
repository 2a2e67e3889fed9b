"""Labels as people really make them."""

import re

import numpy as np
import pytest
from osgeo import gdal, ogr, osr
from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)

from tests import farm as tidy
from tests.farm import GRID, LABELLED, NAMES, SIDE, TRUTH
from tests.files import box, point, polygon, read_vector, wkt_of, write_vector
from tests.qgis_session import run

STRAY = (box(GRID, 25, 5, 6, 6), {"class": "water"})


def changed(change):
    shapes = [(ogr.CreateGeometryFromWkt(wkt), values) for wkt, values in tidy.rows()]
    return [((change(shape) or shape).ExportToIsoWkt(), values) for shape, values in shapes]


def reprojected(farm):
    path = farm.path(".gpkg")
    gdal.VectorTranslate(str(path), str(farm.labels), dstSRS="EPSG:4326")
    return path


def renamed_crs(farm):
    crs = osr.SpatialReference()
    crs.ImportFromProj4("+proj=tmerc +lon_0=15 +k=0.9996 +x_0=500000 +datum=WGS84")
    return farm.vector(tidy.rows(), crs.ExportToWkt())


def multipart(farm):
    rings = {name: [wkt[8:] for wkt, row in tidy.rows() if row["class"] == name] for name in NAMES}
    return farm.vector([(f"MULTIPOLYGON ({', '.join(rings[n])})", {"class": n}) for n in NAMES])


def second_layer(farm):
    path = write_vector(farm.vector([STRAY]), tidy.rows(), GRID.crs, "second")
    return f"{path}|layername=second"


def selection(farm):
    layer = QgsVectorLayer(str(farm.vector([*tidy.rows(), STRAY])))
    QgsProject.instance().addMapLayer(layer)
    layer.selectByIds(list(range(1, 13)))
    return QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)


def filtered(farm):
    layer = QgsVectorLayer(str(farm.vector([*tidy.rows(), STRAY])))
    layer.setSubsetString("fid <= 12")
    return layer


SAME = {
    "another CRS": reprojected,
    "the CRS under another name": renamed_crs,
    "Z": lambda farm: farm.vector(changed(lambda shape: shape.Set3D(True))),
    "M": lambda farm: farm.vector(changed(lambda shape: shape.SetMeasured(True))),
    "curves": lambda farm: farm.vector(
        changed(lambda shape: ogr.ForceTo(shape, ogr.wkbCurvePolygon))
    ),
    "multipart": multipart,
    "memory layer": lambda farm: QgsVectorLayer(str(farm.labels)).materialize(QgsFeatureRequest()),
    "shapefile": lambda farm: farm.vector(tidy.rows(), suffix=".shp"),
    "GeoJSON": lambda farm: farm.vector(tidy.rows(), suffix=".geojson"),
    "second layer": second_layer,
    "selection": selection,
    "filter": filtered,
    "the same polygon twice": lambda farm: farm.vector(tidy.rows() + tidy.rows()[:2]),
}


@pytest.fixture(autouse=True)
def empty_project():
    yield
    QgsProject.instance().clear()


@pytest.mark.parametrize("form", SAME)
def test_gives_the_same_map(farm, clean, form):
    farm.classify(TRAINING=SAME[form](farm)).assert_same(clean)


@pytest.mark.parametrize("form", SAME)
def test_gives_the_same_as_a_reference_and_as_a_mask(farm, clean, form):
    layer = SAME[form](farm)
    assessed = run("assess", INPUT=clean["OUTPUT"], REFERENCE=layer, CLASS_FIELD="class")
    assert (
        assessed["OVERALL_ACCURACY"] == 1 and f"{LABELLED} pixels in 12 polygons" in assessed["log"]
    )
    assert np.count_nonzero(farm.predict(clean["MODEL"], MASK=layer).codes) == LABELLED


@pytest.mark.parametrize(
    ("labels", "dtype"),
    [
        ((1.0, 2.0, 3.0), np.uint8),
        (("1", " 2.0", "3,0"), np.uint8),
        ((0, 7, 255), np.uint8),
        ((-5, 0, 3), np.int16),
        ((1, 256, 65_535), np.uint16),
        ((1, 2, 70_000), np.uint32),
        ((-70_000, 2, 2**31 - 1), np.int32),
    ],
)
def test_numbers_keep_their_codes(farm, clean, labels, dtype):
    outcome = farm.classify(TRAINING=farm.vector(tidy.rows(labels)), METHOD=1)
    codes = np.array([int(float(str(label).replace(",", "."))) for label in labels])
    assert outcome.codes.dtype == dtype and np.mean(outcome.codes == codes[TRUTH]) > 0.99
    dataset = gdal.Open(outcome["OUTPUT"])
    assert dataset.GetRasterBand(1).GetNoDataValue() not in codes
    reference = farm.vector(tidy.rows(codes.tolist()))
    assert (
        run("assess", INPUT=outcome["OUTPUT"], REFERENCE=reference, CLASS_FIELD="class")["KAPPA"]
        == 1
    )


def test_spellings_are_one_class_spelt_as_most_features_spell_it(farm, clean):
    rows = tidy.rows(("Äcker", "Лес", "水域"))
    for at, spelling in {0: "A\u0308CKER", 1: " äcker\u00a0", 4: "лес "}.items():
        rows[at][1]["class"] = spelling
    outcome = farm.classify(TRAINING=farm.vector(rows))
    assert (
        outcome.legend == {1: "Äcker", 2: "Лес", 3: "水域"} and (outcome.codes == clean.codes).all()
    )
    assert outcome.notes("are one class, 'Äcker'") and outcome.notes("are one class, 'Лес'")


@pytest.mark.parametrize(
    ("wkt", "label", "reason"),
    [
        (STRAY[0], None, "no value"),
        (STRAY[0], "  ", "no value"),
        (None, "water", "no geometry"),
        ("POLYGON EMPTY", "water", "no geometry"),
        (box(GRID, -50, 5, 6, 6), "water", "off the raster"),
    ],
)
def test_an_unusable_feature_is_skipped_with_a_note(farm, clean, wkt, label, reason):
    layer = farm.vector([*tidy.rows(), (wkt, {"class": label})])
    outcome = farm.classify(TRAINING=layer)
    outcome.assert_same(clean)
    assert outcome.notes("1 feature (id 13)", reason)
    assert (
        reason in run("assess", INPUT=clean["OUTPUT"], REFERENCE=layer, CLASS_FIELD="class")["log"]
    )


@pytest.mark.parametrize(
    ("wkt", "pixels"),
    [
        (polygon(GRID, (20, 4), (30, 14.2), (20, 14.2), (30, 4)), 50),
        (box(GRID, 25.1, 5.1, 0.2, 0.2), 1),
        (box(GRID, 25.6, 5, 0.3, 8), 1),
        (box(GRID, 13, 8, 6, 6), 36 - 9),
    ],
    ids=["self-intersecting", "smaller than a pixel", "between centres", "overlap, same class"],
)
def test_an_odd_polygon_adds_its_pixels(farm, wkt, pixels):
    layer = farm.vector([*tidy.rows(), (wkt, {"class": "crop"})])
    added = farm.classify(TRAINING=layer, METHOD=1).metrics["scored_pixels"] - LABELLED
    assert added == pytest.approx(pixels, rel=0.1)
    checked = run("check_training", **farm.job(TRAINING=layer, METHOD=1, OUTPUT=farm.path(".gpkg")))
    assert read_vector(checked["OUTPUT"])[-1][1]["accuracy"] == 1


def test_pixels_of_two_classes_are_left_out(farm):
    outcome = farm.classify(
        TRAINING=farm.vector([*tidy.rows(), (box(GRID, 10, 5, 2, 3), {"class": "water"})])
    )
    assert outcome.metrics["scored_pixels"] == LABELLED - 6
    assert outcome.notes("6 pixels where different classes overlap", "ids 1, 13")


def test_a_class_on_nodata_is_named_and_the_others_keep_their_codes(farm):
    values = tidy.values()
    values[:, 24:32, 4:12] = -9999
    layer = farm.vector([*tidy.rows(), (STRAY[0], {"class": "dune"})])
    outcome = farm.classify(INPUT=farm.raster(values, nodata=-9999), TRAINING=layer)
    assert outcome.legend == {1: "crop", 3: "forest", 4: "water"}
    assert outcome.notes("Class 'dune' has no usable pixels", "id 13") and outcome.notes(
        "id 13", "nodata"
    )


def test_one_code_with_two_names_is_one_class(farm, clean):
    rows = [
        (wkt, {"class": NAMES.index(row["class"]) + 1, "name": row["class"]})
        for wkt, row in tidy.rows()
    ]
    rows[0][1]["name"] = "arable"
    outcome = farm.classify(TRAINING=farm.vector(rows), NAME_FIELD="name")
    outcome.assert_same(clean)
    assert outcome.notes("Class 1 has several names", "'arable'")


@pytest.mark.parametrize("method", range(3))
def test_a_lone_polygon_is_flagged_and_a_lone_pixel_is_not_measurable(farm, method):
    rows = [*tidy.rows()[:5], (box(GRID, 30, 75, 1, 1), {"class": "water"})]
    outcome = farm.classify(TRAINING=farm.vector(rows), METHOD=method)
    assert outcome.names[30, 75] == "water" and outcome.metrics["scored_pixels"] == 5 * SIDE**2
    assert outcome.metrics["classes"][2]["producers_accuracy"] is None
    assert "Only one polygon" in outcome.report and "not measurable" in outcome.report


def test_with_one_pixel_a_class_nothing_is_measurable(farm):
    layer = farm.vector([(point(GRID, 30, 15 + 30 * k), {"class": NAMES[k]}) for k in range(3)])
    outcome = farm.classify(TRAINING=layer)
    assert outcome["OVERALL_ACCURACY"] is None and "not measurable" in outcome["log"]
    assert np.mean(outcome.codes == TRUTH + 1) > 0.85
    assert "cannot be compared" in run("compare", **farm.job(TRAINING=layer))["log"]
    assert (
        "3 features could not be checked"
        in run("check_training", **farm.job(TRAINING=layer))["log"]
    )


def test_a_polygon_of_millions_of_pixels_is_sampled(farm):
    image = farm.path(".vrt")
    gdal.Translate(str(image), str(farm.image), width=9000, height=6000)
    rows = [(box(GRID, 0, 30 * k, 60, 30), {"class": NAMES[k]}) for k in range(3)]
    results = run("train", **farm.job(INPUT=image, TRAINING=farm.vector(rows), CONTEXT=1, METHOD=1))
    assert "Took a sample" in results["log"] and results["OVERALL_ACCURACY"] > 0.99


def numbered(count):
    return [(point(GRID, at // 90, at % 90), {"class": at, "cover": 1}) for at in range(count)]


REFUSED = {
    "only one class": tidy.rows(("crop", "Crop", "CROP")),
    r"does not overlap.*x 500050 to .*WGS 84 / UTM zone 34N.*x 500000 to 500900.*33N": tidy.rows(),
    "2.5, a fractional": tidy.rows((1.0, 2.5, 3.0)),
    "different value on each of its 40 .* classes from 'cover'.$": numbered(40),
    "limit is 255 classes": numbered(256) * 2,
    "no feature with a value": tidy.rows((None,) * 3),
}


@pytest.mark.parametrize("algorithm", ["classify", "train", "compare", "check_training"])
@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_layer_and_the_cause(farm, algorithm, message):
    layer = farm.vector(REFUSED[message], wkt_of(32634 if "overlap" in message else 32633))
    with pytest.raises(QgsProcessingException, match=message) as refusal:
        run(algorithm, **farm.job(TRAINING=layer))
    assert layer.stem in str(refusal.value)


def test_a_missing_field_is_refused_with_the_fields_there_are(farm):
    with pytest.raises(QgsProcessingException, match=r"no field 'kind'.*'class'"):
        farm.classify(CLASS_FIELD="kind")


def test_a_reference_with_other_spellings_and_classes_and_some_nodata(farm):
    values = tidy.values()
    values[:, 24:26, 64:66] = -9999
    squares = {"WATER ": 64, "Forest": 34, "bare": 4}
    reference = farm.vector(
        [(box(GRID, 24, col, 4, 4), {"kind": name}) for name, col in squares.items()]
    )
    outcome = farm.classify(
        INPUT=farm.raster(values, nodata=-9999), VALIDATION=reference, VALIDATION_FIELD="kind"
    )
    assert outcome.legend == {1: "crop", 2: "forest", 3: "water", 4: "bare"}
    assert outcome.metrics["matrix"] == [[0, 0, 0, 16], [0, 16, 0, 0], [0, 0, 12, 0], [0] * 4]
    assert outcome.metrics["nodata_pixels"] == 4 and outcome.notes("map lacks", "'bare'")
    assessed = run("assess", INPUT=outcome["OUTPUT"], REFERENCE=reference, CLASS_FIELD="kind")
    assert (
        assessed["OVERALL_ACCURACY"] == 28 / 44
        and "4 reference pixels on nodata" in assessed["log"]
    )


def test_numbers_among_names_are_names_in_training_and_in_the_reference(farm):
    rows = tidy.rows(("2", "3", "water"))
    outcome = farm.classify(TRAINING=farm.vector(rows[::2]), VALIDATION=farm.vector(rows[1::2]))
    assert outcome["OVERALL_ACCURACY"] == 1 and outcome.notes("mixes numbers with text")


def test_a_reference_by_number_is_told_its_pairing_and_a_shared_name_is_refused(farm, clean):
    numbers = farm.vector(tidy.rows((1, 2, 3)))
    log = run("assess", INPUT=clean["OUTPUT"], REFERENCE=numbers, CLASS_FIELD="class")["log"]
    assert "1 = 'crop', 2 = 'forest', 3 = 'water'" in log
    twins = farm.vector([(wkt, row | {"name": "crop"}) for wkt, row in tidy.rows((1, 2, 3))])
    with pytest.raises(
        QgsProcessingException, match="Several classes of the map are called 'crop'"
    ):
        farm.classify(TRAINING=twins, NAME_FIELD="name", VALIDATION=farm.labels)


def test_a_class_that_is_one_cluster_of_points_is_mapped_but_not_scored(farm):
    spots = [(8, 7), (50, 22), (8, 37), (50, 52), (30, 75)]
    places = [
        (row + down, col + across) for row, col in spots for down in (0, 2) for across in (0, 2)
    ]
    rows = [(point(GRID, row, col), {"class": NAMES[col // 30]}) for row, col in places]
    outcome = farm.classify(TRAINING=farm.vector(rows))
    assert outcome.metrics["scored_pixels"] == 16 and np.mean(outcome.codes == TRUTH + 1) > 0.95
    assert re.search("one cluster of points[^.]*water", outcome.report)
