"""Lists a batch run's reports, on each of which QGIS's batch dialog stops with a TypeError."""

import time
import traceback
from functools import partial
from importlib import import_module
from pathlib import Path

from qgis.core import QgsProcessing, QgsProcessingFeedback, QgsProcessingUtils

from .main_thread import on_main_thread
from .run import AlgorithmRun


def list_batch_reports(run: AlgorithmRun) -> None:
    """In a batch, take the reports out of the results and put them in the Results Viewer."""
    for output in run.algorithm.outputDefinitions():
        name = output.name()
        if output.type() == "outputHtml" and name in run.outputs and _goes_to_batch(run, name):
            path = run.outputs.pop(name)
            title = f"{output.description()} [{Path(path).stem}]"
            on_main_thread(partial(_list, run.algorithm.icon(), title, path))


def _goes_to_batch(run: AlgorithmRun, name: str) -> bool:
    if _is_batch(run.feedback):
        return True
    # A model's step has the model's feedback. Its temporary files are for later steps.
    given = str(run.plain(name))
    is_kept = (
        given != QgsProcessing.TEMPORARY_OUTPUT and QgsProcessingUtils.tempFolder() not in given
    )
    if not (is_kept and run.context.expressionContext().hasVariable("model_name")):
        return False
    # In QGIS 3.22 only the caller tells: the dialog runs the model itself.
    callers = (Path(frame.f_code.co_filename).stem for frame, _ in traceback.walk_stack(None))
    return _is_batch(run.context.feedback()) or "BatchAlgorithmDialog" in callers


def _is_batch(feedback: QgsProcessingFeedback) -> bool:
    """The class is Python's in QGIS 3.22, and C++'s from 3.26."""
    return bool(feedback) and (
        type(feedback).__name__ == "BatchFeedback"
        or feedback.inherits("QgsProcessingBatchFeedback")
    )


def _list(icon: object, title: str, path: str) -> None:
    try:
        viewer = import_module("processing.core.ProcessingResults").resultsList
    except ImportError:  # it is private to Processing, and may move
        return
    viewer.addResult(icon, title, time.localtime(), path)
