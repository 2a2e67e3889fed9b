"""However the work ends, no label is lost and nothing is left running."""

import pytest
from qgis.PyQt.QtCore import Qt

from tests.desktop import pause, working_threads
from tests.farm import rows, values
from tests.files import read_vector

WAYS = {
    "close the dock": lambda desktop: desktop.dock.close(),
    "remove the labels": lambda desktop: desktop.project.removeMapLayer(desktop.layer),
    "remove the image": lambda desktop: desktop.project.removeMapLayer(desktop.image),
    "change project": lambda desktop: desktop.project.clear(),
    "unload the plugin": lambda desktop: desktop.launcher.remove(),
}


@pytest.mark.parametrize("asking", [False, True])
@pytest.mark.parametrize("way", WAYS)
def test_ending_in_mid_training(desktop, farm, way, asking):
    items = len(desktop.canvas.scene().items())
    other = desktop.add(farm.vector(rows()))
    desktop.use(farm.labels)
    layer_id, lanes = desktop.layer.id(), desktop.dock.lanes
    desktop.page.choose(0)
    desktop.click((30, 15))
    desktop.until(lambda: desktop.session.fitting.busy)
    desktop.click((52, 15))  # and at once, perhaps before its region has grown
    if asking:
        desktop.page.ask.click()
    WAYS[way](desktop)
    pause(100)

    assert not any(lane.busy for lane in lanes) and len(desktop.canvas.scene().items()) <= items
    layer = desktop.project.mapLayer(layer_id)
    assert (len(read_vector(farm.labels)) if layer is None else layer.featureCount()) == 14
    if desktop.launcher.dock is not None:
        assert desktop.page.overlay.preview is None and not desktop.page.stepper.steps
        assert desktop.layer is not other
        desktop.dock.close()
        desktop.until(lambda: not working_threads(), 5)
    assert (
        not working_threads()
        and desktop.canvas.mapTool() not in desktop.page.toolbox.tools.values()
    )


def test_a_closed_dock_ignores_edits_and_keys_and_reopens_where_it_was(desktop, farm):
    desktop.use(farm.labels)
    desktop.launcher.action.trigger()
    assert not desktop.dock.isVisible()
    desktop.canvas.setFocus()
    desktop.press("M", "B")
    desktop.layer.startEditing()
    desktop.layer.deleteFeature(1)
    assert not desktop.session.learning and desktop.canvas.mapTool() is None
    desktop.launcher.action.trigger()
    desktop.settle()
    assert list(desktop.counts.values()) == [3, 4, 4] and desktop.page.overlay.preview


def test_labels_that_the_user_discards_stay_discarded(desktop, farm):
    desktop.use(farm.labels)
    desktop.page.choose(0)
    desktop.click((30, 15))
    desktop.settle()
    desktop.layer.rollBack()
    desktop.settle()
    assert desktop.counts["crop"] == 4
    desktop.project.clear()
    assert len(read_vector(farm.labels)) == 12


def test_a_saved_project_opens_with_its_image_labels_and_classes(desktop, farm):
    desktop.name("water", "crop")
    desktop.click((30, 15))
    desktop.settle()
    desktop.project.write(str(farm.folder / "work.qgz"))
    desktop.project.clear()
    desktop.project.read(str(farm.folder / "work.qgz"))
    desktop.settle()
    assert list(desktop.counts.items()) == [("water", 0), ("crop", 1)]


def test_the_dock_reopens_in_another_project_after_side_layers_were_chosen(desktop, farm):
    extra, side = desktop.page.inputs.extra, desktop.add(farm.raster(values(seed=3))).id()
    extra.setItemCheckState(extra.findData(side), Qt.CheckState.Checked)
    extra.checkedItemsChanged.emit(extra.checkedItems())
    desktop.use(farm.labels)
    desktop.dock.close()
    desktop.project.clear()
    pause(1)
    image = desktop.add(farm.image)
    desktop.launcher.action.trigger()
    assert desktop.page.inputs.rasters() == {"INPUT": image}
