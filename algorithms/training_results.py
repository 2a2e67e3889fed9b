"""The results of a training run, which `classify` and `train` both give."""

from __future__ import annotations

from qgis.core import QgsProcessing

from ..core.accuracy import Confusion
from ..core.files.model_file import save_model
from ..core.mapping import Mapped
from ..core.report.classification import all_notes, classification_report
from ..core.report.metrics import metrics_json, number
from ..core.report.summary import training_result
from ..core.training import Training
from .method_settings import other_settings
from .outputs import Outputs
from .record import record
from .widgets import JSON, Made, Parameter, advanced, file_output, layer_output

NUMBERS = {"OVERALL_ACCURACY": "Overall accuracy", "KAPPA": "Kappa", "MACRO_F1": "Macro-F1"}


def model_output(made: Made) -> Parameter:
    return file_output("MODEL", "Model", "For 'Predict land cover with a model'.", JSON, made)


def accuracy_outputs() -> list[Parameter]:
    table = QgsProcessing.SourceType.TypeVector
    return advanced(
        file_output("METRICS", "Metrics", "The report's figures as JSON.", JSON, Made.ON_REQUEST),
        layer_output(
            "MATRIX",
            "Confusion matrix",
            "A row for each map class, and a column for each reference class.",
            table,
            Made.ON_REQUEST,
        ),
    )


def write_results(
    outputs: Outputs, training: Training, mapped: Mapped | None
) -> dict[str, float | None]:
    call, legend, confusion = outputs.call, training.accuracy.legend, training.accuracy.confusion
    call.warn(all_notes(training, mapped))
    call.progress.say(training_result(training))
    if "MODEL" in outputs.paths:
        save_model(training.model, outputs.paths["MODEL"])
    outputs.write_text("METRICS", metrics_json(training, mapped))
    columns = [("code", int), ("map", str), *((name, int) for name in legend.names)]
    rows = zip(legend.codes, legend.names, *confusion.matrix.T.tolist())
    outputs.write_table("MATRIX", columns, rows)
    run = record(call, other_settings(training.method))
    outputs.write_text("REPORT", classification_report(training, mapped, run))
    return numbers(confusion)


def numbers(confusion: Confusion) -> dict[str, float | None]:
    return dict(zip(NUMBERS, map(number, (confusion.overall, confusion.kappa, confusion.macro_f1))))
