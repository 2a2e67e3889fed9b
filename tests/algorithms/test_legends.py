"""Where class names and codes come from, in label layers and in class maps."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsCategorizedSymbolRenderer,
    QgsEditorWidgetSetup,
    QgsFeature,
    QgsFillSymbol,
    QgsGeometry,
    QgsPalettedRasterRenderer,
    QgsProcessing,
    QgsProcessingException,
    QgsRasterLayer,
    QgsRendererCategory,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from tests import farm as tidy
from tests.algorithms.test_assess import areas, draw
from tests.farm import GRID, NAMES, SQUARES, TRUTH
from tests.files import box, read_vector
from tests.qgis_session import run

CODES = (TRUTH + 1).astype(np.uint8)
INSIDE = np.hypot(*(np.indices(TRUTH.shape) - np.reshape([30, 45], (2, 1, 1)))) < 32


def shown_as(farm, codes, form):
    """A layer of codes that shows NAMES in their place."""
    layer, pairs = QgsVectorLayer(str(farm.vector(tidy.rows(codes)))), list(zip(codes, NAMES))
    if form == "style":
        symbol = QgsSymbol.defaultSymbol(layer.geometryType())
        categories = [QgsRendererCategory(code, symbol.clone(), name) for code, name in pairs]
        layer.setRenderer(QgsCategorizedSymbolRenderer("class", categories))
    else:
        entries = [{name: str(code)} for code, name in pairs]
        entries = entries if form == "value map" else {name: code for code, name in pairs}
        layer.setEditorWidgetSetup(1, QgsEditorWidgetSetup("ValueMap", {"map": entries}))
    return layer


def styled(path, names):
    layer = QgsRasterLayer(str(path))
    classes = [QgsPalettedRasterRenderer.Class(k, QColor("red"), name) for k, name in names.items()]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
    return layer


def with_table(farm, codes, **columns):
    def attach(dataset):
        table = gdal.RasterAttributeTable()
        for at, (heading, values) in enumerate(columns.items()):
            kind = gdal.GFT_String if isinstance(values[0], str) else gdal.GFT_Integer
            table.CreateColumn(heading, kind, gdal.GFU_Generic)
            for row, value in enumerate(values):
                table.SetValueAsString(row, at, str(value))
        dataset.GetRasterBand(1).SetDefaultRAT(table)

    return farm.raster(codes, edit=attach)


@pytest.mark.parametrize("form", ["value map", "older value map", "style"])
def test_the_names_that_a_layer_shows_name_its_codes(farm, clean, form):
    layer = shown_as(farm, (3, 1, 20), form)
    assert farm.classify(TRAINING=layer, METHOD=1).legend == {1: "forest", 3: "crop", 20: "water"}
    assert areas(farm, clean["OUTPUT"], layer)[0]["OVERALL_ACCURACY"] == 1


@pytest.mark.parametrize(("kind", "no", "yes"), [("boolean", False, True), ("string", "No", "yes")])
def test_yes_and_no_are_1_and_0(farm, kind, no, yes):
    layer = QgsVectorLayer(f"Polygon?crs=EPSG:32633&field=class:{kind}", "wet", "memory")
    for wkt, row in tidy.rows((no, no, yes)):
        feature = QgsFeature(layer.fields())
        feature.setGeometry(QgsGeometry.fromWkt(wkt))
        feature["class"] = row["class"]
        layer.dataProvider().addFeature(feature)
    assert np.mean(farm.classify(TRAINING=layer, METHOD=1).codes == (TRUTH == 2)) > 0.99
    assert areas(farm, farm.raster(np.uint8(TRUTH == 2)), layer)[0]["OVERALL_ACCURACY"] == 1


def test_the_entries_of_a_nomenclature_are_classes(farm):
    layer = farm.vector(tidy.rows(("1.1", "1.10", "1.2")))
    outcome = farm.classify(TRAINING=layer, METHOD=1)
    assert outcome.legend == {1: "1.1", 2: "1.10", 3: "1.2"}
    assert areas(farm, outcome["OUTPUT"], layer)[0]["OVERALL_ACCURACY"] == 1


def test_lines_are_offered_and_work(farm):
    classify = QgsApplication.processingRegistry().algorithmById("neural_landcover:classify")
    for name in ("TRAINING", "VALIDATION"):
        kinds = classify.parameterDefinition(name).dataTypes()
        assert QgsProcessing.SourceType.TypeVectorLine in kinds
    ends = [(GRID.to_map(c + 0.5, r + 0.5), GRID.to_map(c + 8.5, r + 8.5)) for r, c, _ in SQUARES]
    lines = ["LINESTRING ({} {}, {} {})".format(*start, *end) for start, end in ends]
    layer = farm.vector([(wkt, row) for wkt, (_, row) in zip(lines, tidy.rows())])
    assert np.mean(farm.classify(TRAINING=layer, METHOD=1).codes == CODES) > 0.95


def test_one_class_is_told_to_add_another(farm):
    with pytest.raises(QgsProcessingException, match="Add an 'other' class"):
        farm.classify(TRAINING=farm.vector(tidy.rows()[:4]))


def test_names_corrected_in_the_layer_beat_the_files(farm, clean):
    layer = styled(clean["OUTPUT"], {1: "forest", 2: "crop", 3: "water"})
    assert areas(farm, layer, farm.labels)[0]["OVERALL_ACCURACY"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ((211, 311, 512), ["Arable land", "Woods", "Lakes"]),
        ((2, 3, 1), ["Arable land", "Woods", "Lakes"]),
        ((1, 2, 3), ["Arable land", "Woods", "Lakes"]),
        (("a", "w", "l"), ["A", "W", "L"]),
        (("land", "land", "water"), ["Land", "Water"]),
    ],
)
def test_a_reference_is_matched_by_the_column_that_fits(farm, labels, names):
    class_map = with_table(
        farm,
        CODES,
        Value=[1, 2, 3],
        CODE_18=["211", "311", "512"],
        LABEL3=["Arable land", "Woods", "Lakes"],
        LABEL1=["Land", "Land", "Water"],
        Letter=["A", "W", "L"],
        Classvalue=[2, 3, 1],
    )
    results, found, table = areas(farm, class_map, farm.vector(tidy.rows(labels)))
    assert results["OVERALL_ACCURACY"] == 1 and found[:, 0].sum() == pytest.approx(54)
    assert [row["name"] for row in table] == names


def test_an_arcgis_table_beside_the_map_is_read(farm):
    class_map = farm.raster(CODES)
    rows = [(None, {"Value": k + 1, "Classvalue": 10 * k + 10, "Name": NAMES[k]}) for k in range(3)]
    farm.vector(rows, suffix=".shp").with_suffix(".dbf").rename(f"{class_map}.vat.dbf")
    results, _, table = areas(farm, class_map, farm.vector(tidy.rows((10, 20, 30))))
    assert results["OVERALL_ACCURACY"] == 1 and tuple(row["name"] for row in table) == NAMES


@pytest.mark.parametrize("source", ["style", "table"])
def test_a_value_that_the_legend_leaves_out_is_no_class(farm, source):
    codes = np.where(INSIDE, CODES, 9).astype(np.uint8)
    if source == "style":
        class_map = styled(farm.raster(codes), dict(enumerate(NAMES, 1)))
    else:
        class_map = with_table(farm, codes, Value=[1, 2, 3], Name=NAMES)
    assert {row["stratum"] for _, row in draw(farm, class_map)} == {1, 2, 3}
    assert (
        f"9 covers {(~INSIDE).sum() / 100:.2f} ha" in areas(farm, class_map, farm.labels)[0]["log"]
    )


def test_a_large_unclassified_class_gets_a_note_with_its_area(farm):
    class_map = with_table(farm, CODES, Value=[1, 2, 3], Name=["crop", "forest", "Unclassified"])
    log = areas(farm, class_map, farm.vector(tidy.rows()[:8]))[0]["log"]
    assert "3 covers 18.00 ha" in log and "(33.3%)" in log and "'Unclassified'" in log


@pytest.mark.parametrize("fill", [0, 255])
def test_an_undeclared_value_all_around_is_refused_until_it_is_named_or_declared(farm, fill):
    codes = np.where(INSIDE, CODES, fill).astype(np.uint8)
    with pytest.raises(QgsProcessingException, match=rf"{fill} lies all around.*no data.*name it"):
        draw(farm, farm.raster(codes))
    named = styled(farm.raster(codes), dict(enumerate(NAMES, 1)) | {fill: "sea"})
    assert {row["stratum"] for _, row in draw(farm, named)} == {fill, 1, 2, 3}
    assert {row["stratum"] for _, row in draw(farm, farm.raster(codes, nodata=fill))} == {1, 2, 3}


def test_zero_is_a_class_of_a_mask_and_where_it_is_as_common_inside(farm):
    scattered = np.random.default_rng(0).choice(3, TRUTH.shape, p=[0.9, 0.05, 0.05])
    for codes in (INSIDE, scattered):
        assert 0 in {row["stratum"] for _, row in draw(farm, farm.raster(np.uint8(codes)))}


@pytest.mark.parametrize("stored", [("c", "forest", "w"), ("2.1", "3.1", "5.1")])
def test_a_validation_layer_may_use_the_text_that_a_name_field_renames(farm, stored):
    def layer(down):
        labels = [{"class": own, "name": name} for own, name in zip(stored, NAMES)]
        return farm.vector([(box(GRID, r + down, c, 6, 6), labels[k]) for r, c, k in SQUARES])

    outcome = farm.classify(TRAINING=layer(0), VALIDATION=layer(10), NAME_FIELD="name")
    assert outcome["OVERALL_ACCURACY"] > 0.99 and tuple(outcome.legend.values()) == NAMES


@pytest.mark.parametrize("outlines", [("red", "lime", "blue"), ("black",) * 3])
def test_a_style_of_outlines_and_bare_numbers_gives_a_map_that_can_be_read(farm, outlines):
    codes = (1100, 2100, 5100)
    layer = QgsVectorLayer(str(farm.vector(tidy.rows(codes))))
    symbols = [
        QgsFillSymbol.createSimple({"color": "0,0,0,0", "outline_color": c}) for c in outlines
    ]
    categories = [QgsRendererCategory(c, symbol, f"{c:,}") for c, symbol in zip(codes, symbols)]
    layer.setRenderer(QgsCategorizedSymbolRenderer("class", categories))
    outcome = farm.classify(TRAINING=layer)
    shown = QgsRasterLayer(outcome["OUTPUT"])
    colours = [each.color.name() for each in shown.renderer().classes()]
    assert outcome.legend == {code: str(code) for code in codes} and len(set(colours)) == 3
    assert (colours == ["#ff0000", "#00ff00", "#0000ff"]) == (outlines[0] == "red")


def test_a_guess_can_be_copied_into_a_field_of_codes_as_text(farm):
    job = farm.job(TRAINING=shown_as(farm, ("10", "20", "30"), "style"), OUTPUT=farm.path(".csv"))
    places = read_vector(run("suggest_labels", **job)["OUTPUT"])
    assert {row["guess"] for _, row in places} == {"10", "20", "30"}
    assert all(row["WKT"].startswith("POLYGON") for _, row in places)
