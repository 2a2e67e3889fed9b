"""QGIS's own batch dialog runs the algorithms and models to the end, and lists their reports."""

import sys
import time

import processing
import pytest
from processing.core.ProcessingResults import resultsList
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from qgis.core import (
    QgsApplication,
    QgsCoordinateTransform,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
)
from qgis.PyQt import sip


def model_of(job):
    step = QgsProcessingModelChildAlgorithm("neural_landcover:train")
    step.setChildId("train")
    for name, value in job.items():
        step.addParameterSources(
            name, [QgsProcessingModelChildParameterSource.fromStaticValue(value)]
        )
    output = QgsProcessingModelOutput("report")
    output.setChildId("train")
    output.setChildOutputName("REPORT")
    step.setModelOutputs({"report": output})
    model = QgsProcessingModelAlgorithm("Train", "Tests")
    model.setProvider(QgsApplication.processingRegistry().providerById("model"))
    model.addChildAlgorithm(step)
    model.updateDestinationParameters()
    return model


@pytest.mark.parametrize("in_a_model", [False, True])
def test_a_batch_ends_without_an_error_and_lists_its_reports(farm, monkeypatch, in_a_model):
    job = {name: str(value) for name, value in farm.job(METHOD=1).items()}
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("neural_landcover:train")
    reports, errors = [str(farm.path(".html")) for _ in range(2)], []
    rows = [job | {"REPORT": report} for report in reports]
    if in_a_model:
        algorithm = model_of(job)
        (output,) = algorithm.destinationParameterDefinitions()
        rows = [{output.name(): report} for report in reports]
    monkeypatch.setattr(sys, "excepthook", lambda *error: errors.append(error))
    dialog = BatchAlgorithmDialog(algorithm)
    dialog.mainWidget().batchRowCount = lambda: len(rows)
    dialog.mainWidget().parametersForRow = lambda row, **_: (rows[row], True)
    dialog.runAlgorithm()
    while dialog.cancelButton().isEnabled() and not errors:
        QgsApplication.processEvents()
        time.sleep(0.01)
    sip.delete(dialog)
    QgsCoordinateTransform.invalidateCache()  # another thread's would crash QGIS at exit
    listed = [result.filename for result in resultsList.getResults()]
    assert not errors and [listed.count(report) for report in reports] == [1, 1]


def test_a_model_outside_a_batch_returns_its_report(farm):
    model, report = model_of({k: str(v) for k, v in farm.job(METHOD=1).items()}), farm.path(".html")
    (output,) = model.destinationParameterDefinitions()
    results = processing.run(model, {output.name(): str(report)})
    assert results[output.name()] == str(report) and report.exists()
