"""QGIS's own dialog of `classify`."""

import pytest
from processing.gui.AlgorithmDialog import AlgorithmDialog
from qgis.core import QgsApplication, QgsProject, QgsVectorLayer
from qgis.PyQt import sip


@pytest.fixture
def dialog():
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("neural_landcover:classify")
    dialog = AlgorithmDialog(algorithm)
    yield dialog
    sip.delete(dialog)
    QgsProject.instance().clear()


def layer_with(*fields):
    address = "Polygon?crs=EPSG:4326" + "".join(f"&field={name}:string" for name in fields)
    return QgsProject.instance().addMapLayer(QgsVectorLayer(address, fields[-1], "memory"))


def offered(dialog):
    return dialog.mainWidget().wrappers["CLASS_FIELD"].parameterValue()


def test_the_class_field_is_never_guessed_to_be_the_id(dialog):
    for second, expected in (("class", "class"), ("cover", None)):
        dialog.mainWidget().setParameters({"TRAINING": layer_with("fid", second).id()})
        assert (offered(dialog) or None) == expected


def test_a_class_field_that_the_panel_or_the_history_gives_is_kept(dialog):
    layer = layer_with("fid", "class", "cover")
    dialog.mainWidget().setParameters({"TRAINING": layer.id(), "CLASS_FIELD": "cover"})
    assert offered(dialog) == "cover"
