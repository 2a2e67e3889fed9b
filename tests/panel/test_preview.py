"""The map over the canvas, and the review that follows it."""

import numpy as np
import pytest
from qgis.core import QgsRectangle

from tests.desktop import Desktop, agreement
from tests.farm import GRID, TRUTH, rows, values
from tests.files import box


def test_it_is_classifys_map_in_any_crs_after_pans_zooms_and_turns(farm):
    image = farm.raster(values(noise=900))  # so that two models would differ
    desktop = Desktop(image, GRID)
    try:
        desktop.use(farm.labels)
        desktop.until(lambda: desktop.session.review)
        class_map = farm.path(".tif")
        farm.classify(INPUT=image, OUTPUT=class_map)
        part = QgsRectangle(500_200, 4_999_500, 500_700, 4_999_900)
        for crs, extent, turn in [
            (32633, None, 0),
            (4326, None, 0),
            (3035, part, 0),
            (32633, part, 30),
        ]:
            desktop.canvas.setRotation(turn)
            desktop.look(f"EPSG:{crs}", extent)
            assert agreement(desktop, class_map) >= 0.97, crs
    finally:
        desktop.close()


def test_a_key_hides_it_a_slider_fades_it_and_a_switch_shows_doubt(desktop, farm):
    desktop.use(farm.labels)
    desktop.canvas.setFocus()
    shown = desktop.screenshot()
    desktop.press("M")
    hidden = desktop.screenshot()
    desktop.press("M")
    assert np.mean(shown != hidden) > 0.5 and np.mean(desktop.screenshot() == shown) > 0.99
    desktop.page.opacity.setValue(0)
    assert (desktop.screenshot() == hidden).all()
    desktop.press("U")
    desktop.settle()
    picture = desktop.page.overlay.preview.picture
    assert set(np.unique(picture & 0xFFFFFF)) == {0, 0xFF00B4} and np.median(picture >> 24) < 64


def test_after_fast_edits_and_undos_it_shows_the_last_state(desktop, farm):
    desktop.use(farm.labels)
    desktop.name("road")
    for row in range(2, 58, 4):
        desktop.click((row, 45))
    desktop.until(lambda: desktop.layer.undoStack().index() == 14)
    for _ in range(14):
        desktop.layer.undoStack().undo()
        desktop.until(lambda: desktop.session.learning)
    desktop.click((30, 15))
    desktop.settle()
    assert desktop.counts == {"crop": 4, "forest": 4, "water": 4, "road": 1}
    assert len(desktop.session.study.shapes.labels.records) == 13
    spot = desktop.on_screen((30, 45)).toPoint()
    forest = desktop.session.classes.named("forest").colour
    assert f"{desktop.page.overlay.preview.picture[spot.y(), spot.x()]:x}" == f"ff{forest[1:]}"


def test_accuracy_and_the_wrong_label_follow(desktop, farm):
    desktop.use(farm.vector([*rows(), (box(GRID, 25, 70, 6, 6), {"class": "crop"})]))
    desktop.until(lambda: desktop.page.suspects.button.isVisible())
    assert "Accuracy on the labelled places" in desktop.page.progress.text()
    desktop.page.suspects.button.click()
    assert "'crop' looks like 'water'" in desktop.page.messages.text()
    assert desktop.in_the_middle() == pytest.approx((28, 73), abs=1)


def test_side_layers_and_nodata_reach_the_model(desktop, farm):
    desktop.use(farm.labels)
    cloud, inputs = np.zeros(TRUTH.shape, np.uint8), desktop.page.inputs
    cloud[20:30] = 1
    inputs.cloud.setLayer(desktop.add(farm.raster(cloud)))
    extra = desktop.add(farm.raster(values(seed=1)))
    inputs.extra.setCheckedItems([extra.name()])
    desktop.settle()
    assert desktop.session.model.spec.bands == 8
    spot = desktop.on_screen((25, 45)).toPoint()
    assert desktop.page.overlay.preview.picture[spot.y(), spot.x()] == 0
    desktop.project.removeMapLayer(extra)
    desktop.settle()
    assert desktop.session.model.spec.bands == 4
