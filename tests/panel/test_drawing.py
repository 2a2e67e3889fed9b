"""The tools and the class list."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsCoordinateTransform,
    QgsFillSymbol,
    QgsGeometry,
    QgsRendererCategory,
    QgsVectorLayer,
)

from neural_landcover.core.errors import UserError
from neural_landcover.core.labels import burn
from tests.desktop import RIGHT
from tests.farm import GRID, NAMES, TRUTH, rows
from tests.files import read_vector


def labelled(desktop, value, field="class"):
    """Which pixels have labels of a class."""
    desktop.settle()
    to_image = QgsCoordinateTransform(desktop.layer.crs(), desktop.image.crs(), desktop.project)
    shapes = [QgsGeometry(f.geometry()) for f in desktop.layer.getFeatures() if f[field] == value]
    assert all(each.isGeosValid() and each.transform(to_image) == 0 for each in shapes)
    return burn([bytes(each.asWkb()) for each in shapes], [1] * len(shapes), GRID) == 1


def test_from_no_labels_to_a_saved_layer_beside_the_image(desktop, farm):
    desktop.name(*NAMES)
    for key, col in zip("123", (15, 45, 75)):
        desktop.press(key)
        desktop.click((15, col), (45, col))
    desktop.settle()
    assert desktop.counts == dict.fromkeys(NAMES, 2) and desktop.page.make.isEnabled()
    path = farm.folder / f"{farm.image.stem}_labels.gpkg"
    assert not read_vector(path)
    desktop.page.toolbox.save.click()
    assert sorted(row["class"] for _, row in read_vector(path)) == sorted(NAMES * 2)

    desktop.page.inputs.labels.setLayer(None)
    desktop.name("other")
    assert desktop.layer.name().endswith("labels_2") and len(read_vector(path)) == 6


@pytest.mark.parametrize("crs", ["EPSG:32633", "EPSG:4326"])
def test_a_region_stops_at_the_edge_of_its_patch(desktop, crs):
    desktop.look(crs)
    desktop.name("forest")
    desktop.page.toolbox.size_slider.setValue(120)
    desktop.click((30, 31))
    region = labelled(desktop, "forest")
    assert region.sum() > 40 and set(TRUTH[region]) == {1}


def test_brush_polygon_and_eraser_are_each_one_step_of_undo(desktop):
    desktop.name("crop", "forest")
    desktop.press("1", "P")
    desktop.click((10, 10), (10, 50), (30, 50), (30, 10))
    desktop.click((30, 10), button=RIGHT)
    field = labelled(desktop, "crop")
    assert field[11:30, 11:50].all() and field.sum() <= 21 * 41

    desktop.press("2", "B")
    desktop.drag((5, 40), (20, 40), (35, 40))
    stroke, cut = labelled(desktop, "forest"), labelled(desktop, "crop")
    assert stroke[6:35, 40].all() and (cut == field & ~stroke).all()

    desktop.press("E")
    desktop.drag((20, 5), (20, 25))
    rubbed = labelled(desktop, "crop")
    assert not rubbed[20, :25].any() and rubbed[12, 11:38].all()
    desktop.click((7, 40))
    assert not labelled(desktop, "forest").any()

    desktop.click((20, 46))  # the part that the stroke cut off
    assert (labelled(desktop, "crop") == rubbed & (np.arange(90) < 40)).all()

    for expected in (rubbed, rubbed, cut, field, field & False):
        desktop.page.toolbox.undo.click()
        assert (labelled(desktop, "crop") == expected).all()
    desktop.page.toolbox.redo.click()
    assert (labelled(desktop, "crop") == field).all()


def test_a_second_click_with_the_right_class_mends_the_first(desktop):
    desktop.name("crop", "water")
    desktop.click((30, 15))
    desktop.press("1")
    desktop.click((30, 15))
    desktop.settle()
    assert desktop.counts == {"crop": 1, "water": 0}


def test_what_cannot_be_done_is_said_and_changes_nothing(desktop):
    desktop.page.toolbox.pick("Grow")
    desktop.click((30, 15))
    assert "Add a class first" in desktop.page.messages.text() and desktop.layer is None
    desktop.name("crop")
    for tool in ("Grow", "Brush"):
        desktop.page.toolbox.pick(tool)
        desktop.click((-4, 15))
        desktop.settle()
        assert "outside" in desktop.page.messages.text()
    desktop.layer.setReadOnly(True)
    desktop.click((30, 15))
    assert "cannot be edited" in desktop.page.messages.text() and not desktop.layer.featureCount()


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
def test_an_existing_layer_of_codes_in_degrees(desktop, farm, suffix):
    path, codes = farm.path(suffix), farm.vector(rows((10, 20, 30)))
    gdal.VectorTranslate(str(path), str(codes), dstSRS="EPSG:4326")
    desktop.use(path)
    assert desktop.counts == {"10": 4, "20": 4, "30": 4} and not desktop.layer.isEditable()
    desktop.page.classes.rename("Wheat")
    desktop.settle()
    desktop.name("Road")
    desktop.page.toolbox.pick("Brush")
    desktop.drag((5, 8), (20, 8))  # through a square
    assert labelled(desktop, 31)[6:20, 8].all() and not labelled(desktop, 10)[:20, 8].any()
    desktop.page.toolbox.save.click()
    assert {row["class"] for _, row in read_vector(path)} == {10, 20, 30, 31}
    assert sum(labelled(desktop, 10)[12, 5:11]) >= 3  # both halves of the square are kept
    legend = farm.classify(TRAINING=desktop.layer).legend
    assert legend == {10: "Wheat", 20: "20", 30: "30", 31: "Road"}


def test_rename_recolour_merge_and_delete_and_their_undo(desktop, farm):
    desktop.use(farm.labels)
    classes, steps = desktop.page.classes, []

    def note():
        desktop.settle()
        steps.append([(each.name, each.colour, each.count) for each in classes.table.classes])

    classes.recolour("#123456")
    note()
    with pytest.raises(UserError, match="use Merge"):
        classes.rename("FOREST")
    classes.rename("<b>maize</b>")
    note()
    assert steps[1] == [("<b>maize</b>", "#123456", 4), *steps[0][1:]]
    assert 0xFF123456 in desktop.page.overlay.preview.picture
    classes.merge(classes.table.classes[1])
    note()
    assert desktop.counts == {"forest": 8, "water": 4}
    classes.delete()
    note()
    assert desktop.counts == {"water": 4} and desktop.page.overlay.preview is None
    for expected in steps[-2::-1]:
        desktop.layer.undoStack().undo()
        note()
        assert steps[-1] == expected


def test_spellings_of_a_class_are_one_row_and_the_old_style_is_kept(desktop, farm):
    features = rows()
    features[0][1]["class"], features[1][1]["class"] = "Crop ", None
    desktop.use(farm.vector(features))
    assert list(desktop.counts.values()) == [3, 4, 4]
    desktop.name("WATER")
    assert len(desktop.counts) == 3 and desktop.page.classes.table.chosen.name == "water"
    desktop.click((30, 75))
    desktop.settle()
    assert list(desktop.counts.values()) == [3, 4, 5]
    assert "Before labelling" in desktop.layer.styleManager().styles()


def test_a_name_that_its_field_would_cut_short_is_refused(desktop):
    layer = QgsVectorLayer("Polygon?crs=EPSG:32633&field=class:string(5)", "short", "memory")
    desktop.page.inputs.labels.setLayer(desktop.project.addMapLayer(layer))
    desktop.name("water", "wetland")
    assert "only 5 letters" in desktop.page.messages.text() and desktop.counts == {"water": 0}


def test_a_user_is_told_when_the_labels_are_out_of_sight(desktop):
    desktop.name("crop", "water")
    desktop.until(lambda: desktop.layer in desktop.canvas.layers())
    assert "typical place" in desktop.page.hint.text()
    desktop.project.layerTreeRoot().findLayer(desktop.layer).setItemVisibilityChecked(False)
    desktop.until(lambda: "tick their layer" in desktop.page.hint.text(), 5)


def test_the_keys_work_on_the_canvas_while_the_dock_floats(desktop):
    desktop.name("crop", "water")
    desktop.dock.setFloating(True)
    desktop.iface.window.activateWindow()
    desktop.until(desktop.iface.window.isActiveWindow)
    desktop.canvas.setFocus()
    desktop.press("1", "B")
    assert (desktop.page.classes.table.chosen.name, desktop.page.toolbox.active) == (
        "crop",
        "Brush",
    )


def test_the_chosen_field_stays_as_other_layers_come_and_go(desktop, farm):
    desktop.use(farm.vector([(wkt, row | {"code": len(row["class"])}) for wkt, row in rows()]))
    desktop.page.inputs.field.setCurrentText("code")
    other = QgsVectorLayer("Polygon?crs=EPSG:32633", "a layer that sorts first", "memory")
    desktop.project.removeMapLayer(desktop.project.addMapLayer(other))
    desktop.settle()
    assert desktop.counts == {"4": 4, "5": 4, "6": 4}


def test_a_users_own_categories_outlive_labelling_and_renaming(desktop, farm):
    layer, hatched = (
        desktop.add(farm.vector(rows())),
        QgsFillSymbol.createSimple({"style": "cross"}),
    )
    own = [QgsRendererCategory(each, hatched.clone(), "") for each in (["crop", "forest"], "water")]
    layer.setRenderer(QgsCategorizedSymbolRenderer("class", own))
    desktop.page.inputs.labels.setLayer(layer)
    desktop.settle()
    desktop.page.classes.table.choose(2)
    desktop.page.classes.rename("lake")
    lake = layer.renderer().categories()[2]
    assert lake.value() == "lake" and lake.symbol().symbolLayer(0).properties()["style"] == "cross"
    layer.styleManager().setCurrentStyle("Before labelling")
    assert [each.value() for each in layer.renderer().categories()] == [["crop", "forest"], "water"]


def test_labels_that_are_out_of_sight_are_neither_erased_nor_left_behind(desktop, farm):
    desktop.use(farm.vector(rows()))
    desktop.page.classes.recolour("#123456")
    spot, before = tuple(np.argwhere(labelled(desktop, "crop"))[9]), desktop.layer.featureCount()
    desktop.layer.setSubsetString("fid > 1")
    desktop.settle()
    with pytest.raises(UserError, match="has a filter"):
        desktop.page.classes.rename("field")
    desktop.layer.setSubsetString("")
    desktop.press("E")
    for is_shown in (False, True):
        desktop.layer.renderer().updateCategoryRenderState(0, is_shown)
        desktop.click(spot)
        assert desktop.layer.featureCount() == before - is_shown
