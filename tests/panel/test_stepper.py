"""'Ask me', and reference points labelled blind."""

import numpy as np
import pytest
from qgis.core import QgsProject, QgsVectorLayer

from tests.desktop import pause
from tests.farm import GRID, MEANS, NAMES, TRUTH, rows
from tests.files import point
from tests.qgis_session import run


def answer(desktop):
    """Give the true class of the place in the middle of the canvas, which is returned."""
    desktop.until(lambda: desktop.page.asking.questions.current)
    place = desktop.in_the_middle()
    desktop.press(str(TRUTH[place] + 1))
    return place


def test_questions_alone_lead_from_no_labels_to_a_map(desktop):
    extent, places = desktop.canvas.extent(), []
    desktop.name(*NAMES)
    desktop.page.ask.click()
    for _ in range(9):
        places.append(answer(desktop))
        desktop.settle()
    assert len(set(places)) == sum(desktop.counts.values()) == 9
    assert all(each.guess for each in desktop.page.asking.questions.waiting[1:])
    assert not desktop.page.overlay.item.isVisible()
    desktop.press("Escape")
    desktop.settle()
    assert desktop.canvas.extent().toString(3) == extent.toString(3)
    assert desktop.page.overlay.item.isVisible()
    colours = [int("ff" + each.colour[1:], 16) for each in desktop.session.classes.classes]
    preview = desktop.page.overlay.preview
    truth = np.take(colours, TRUTH[preview.view.rows, preview.view.cols])
    assert np.mean(preview.picture.ravel()[preview.view.places] == truth) > 0.9


def test_skip_back_and_a_new_name(desktop, farm):
    desktop.use(farm.labels)
    desktop.page.ask.click()
    first = answer(desktop)
    second = desktop.in_the_middle()
    desktop.press("Space", "Backspace")
    assert desktop.in_the_middle() == second != first and desktop.layer.featureCount() == 13
    desktop.press("Backspace")
    assert desktop.in_the_middle() == first and desktop.layer.featureCount() == 12
    desktop.name("road")
    desktop.settle()
    assert desktop.counts["road"] == 1 and desktop.in_the_middle() == second


@pytest.fixture
def blind(desktop, farm, clean):
    """The page for assessing, with a map and 12 points."""
    desktop.use(farm.labels)
    path = farm.path(".gpkg")
    run("reference_points", INPUT=clean["OUTPUT"], SAMPLE_SIZE=12, MIN_PER_CLASS=4, OUTPUT=path)
    desktop.add(farm.folder / clean["OUTPUT"])
    desktop.add(path)
    desktop.dock.tabs.setCurrentIndex(1)
    return desktop.dock.assessing


def test_points_are_labelled_with_only_the_image_in_sight_and_then_assessed(desktop, blind):
    points, class_map = blind.points.currentLayer(), blind.class_map.currentLayer()
    shown = desktop.project.layerTreeRoot().checkedLayers
    assert not blind.assess.isEnabled()
    blind.start.click()
    desktop.settle()
    assert {points, class_map}.isdisjoint(shown()) and not desktop.page.overlay.item.isVisible()
    desktop.press("M", "1", "Backspace", "Space")
    assert not desktop.page.overlay.item.isVisible()
    for _ in range(11):
        desktop.press(str(TRUTH[desktop.in_the_middle()] + 1))
    assert "11 of 12" in blind.progress.text() and {points, class_map} <= set(shown())
    blind.start.click()
    desktop.settle()
    desktop.press(str(TRUTH[desktop.in_the_middle()] + 1))
    assert blind.assess.isEnabled() and not blind.start.isEnabled()
    results = run("assess", INPUT=class_map, REFERENCE=points, CLASS_FIELD="reference")
    assert results["OVERALL_ACCURACY"] == 1


@pytest.mark.parametrize("way", ["dock", "page", "points", "plugin"])
def test_ending_the_blind_stepper_shows_the_map_again_and_keeps_the_answers(desktop, blind, way):
    points, class_map = blind.points.currentLayer(), blind.class_map.currentLayer()
    source = points.source()
    blind.start.click()
    desktop.settle()
    desktop.name("cloud")
    {
        "dock": desktop.dock.close,
        "page": lambda: desktop.dock.tabs.setCurrentIndex(0),
        "points": lambda: desktop.project.removeMapLayer(points),
        "plugin": desktop.launcher.remove,
    }[way]()
    assert class_map in desktop.project.layerTreeRoot().checkedLayers()
    points = QgsVectorLayer(source) if way == "points" else points
    assert [each["reference"] for each in points.getFeatures()].count("cloud") == 1


@pytest.mark.parametrize("drop_down", [True, False])
def test_a_change_maps_points_get_a_class_before_and_one_after(desktop, farm, clean, drop_down):
    later = TRUTH.copy()
    later[:30, 30:60] = 0
    cleared = farm.raster(MEANS.T[:, later].astype(np.int16))
    after = farm.predict(clean.results["MODEL"], INPUT=cleared, UNFAMILIAR=1)["OUTPUT"]
    change, path = farm.path(".tif"), farm.path(".gpkg")
    run("change", BEFORE=clean["OUTPUT"], AFTER=after, OUTPUT=change)
    run("reference_points", INPUT=change, SAMPLE_SIZE=12, MIN_PER_CLASS=3, OUTPUT=path)
    if not drop_down:
        path.with_suffix(".qml").unlink()
    desktop.dock.tabs.setCurrentIndex(1)
    page, images = desktop.dock.assessing, {"before": desktop.image, "after": desktop.add(cleared)}
    class_map, points = desktop.add(change), desktop.add(path)
    for name, image in images.items():
        page.images[name].setLayer(image)
    page.start.click()
    desktop.settle()
    assert [each.name for each in page.table.classes] == list(NAMES)
    for _ in range(points.featureCount()):
        for (name, image), truth in zip(images.items(), (TRUTH, later)):
            assert name.upper() in page.stepper.question.text()
            assert desktop.project.layerTreeRoot().checkedLayers() == [image]
            desktop.press(str(truth[desktop.in_the_middle()] + 1))
    results = run("assess", INPUT=class_map, REFERENCE=points, CLASS_FIELD="before")
    assert results["CHANGED_HA"] == pytest.approx(9, rel=0.1) and not page.stepper.steps


def test_the_first_class_can_be_named_in_answer_to_a_question(desktop):
    desktop.page.ask.click()
    desktop.settle()
    desktop.name("something")
    desktop.settle()
    assert desktop.counts == {"something": 1} and desktop.page.stepper.steps


def test_a_point_that_is_deleted_while_it_is_asked_about_is_passed_over(desktop, blind):
    points = blind.points.currentLayer()
    blind.start.click()
    desktop.settle()
    first = desktop.in_the_middle()
    points.startEditing()
    assert points.deleteFeature(blind.stepper.steps.gaps[0][0])
    blind.stepper.steps.answer(0)
    assert desktop.in_the_middle() != first
    assert not any(each["reference"] for each in points.getFeatures())


def test_answers_go_to_the_right_points_after_saving_has_renumbered_them(desktop, farm, blind):
    given = [None, "kept"] * 4
    marks = [(point(GRID, 5, 5 + 9 * at), {"reference": each}) for at, each in enumerate(given)]
    points = desktop.add(farm.vector(marks[::-1], suffix=".shp"))
    blind.points.setLayer(points)
    blind.start.click()
    desktop.settle()
    assert points.startEditing() and points.deleteFeature(0) and points.commitChanges()
    pause(1)
    desktop.press(*"1111")
    answers = [each["reference"] for each in points.getFeatures()]
    assert not blind.stepper.steps and answers == ["crop", "kept"] * 3 + ["crop"]


def test_the_points_fields_are_followed_and_may_be_in_capitals(desktop, farm, blind):
    points = desktop.add(farm.vector([(point(GRID, 5, 5), {"BEFORE": "", "later": ""})]))
    blind.points.setLayer(points)
    points.startEditing()
    points.renameAttribute(points.fields().lookupField("later"), "AFTER")
    blind.start.click()
    desktop.settle()
    desktop.press("1", "2")
    assert [(each["BEFORE"], each["AFTER"]) for each in points.getFeatures()] == [NAMES[:2]]


def test_a_project_that_is_saved_blind_opens_with_its_layers_shown(desktop, farm, blind):
    blind.start.click()
    desktop.settle()
    saved = QgsProject()
    assert desktop.project.write(path := str(farm.path(".qgs"))) and saved.read(path)
    shown = [len(each.layerTreeRoot().checkedLayers()) for each in (desktop.project, saved)]
    assert shown[0] < shown[1] == saved.count()


def test_back_goes_no_further_than_what_has_been_saved(desktop, farm):
    desktop.use(farm.vector(rows()))
    desktop.page.ask.click()
    answer(desktop)
    desktop.layer.commitChanges(False)
    answer(desktop)
    desktop.press("Backspace", "Backspace")
    assert len(desktop.page.asking.questions.past) == 1
    assert desktop.layer.featureCount() == len(rows()) + 1


def test_saving_keeps_the_place_among_the_questions(desktop, blind):
    blind.start.click()
    desktop.settle()
    desktop.press("Space", "1")
    place = desktop.in_the_middle()
    assert blind.points.currentLayer().commitChanges(False)
    pause(1)
    assert desktop.in_the_middle() == place and blind.stepper.back.isEnabled()
