"""The results of a training run, which `classify` and `train` both give."""

from __future__ import annotations

from ...core.assessment import Confusion
from ...core.files import model_json
from ...core.mapping import Mapped
from ...core.report import (
    all_notes,
    classification_report,
    metrics_json,
    plain_number,
    training_result,
)
from ...core.training import Training, with_scene_shares
from .method_settings import other_settings
from .outputs import Outputs
from .parameter_types import Made, Parameter, advanced, json_output, table_output
from .provenance import provenance_of

NUMBERS = {"OVERALL_ACCURACY": "Overall accuracy", "KAPPA": "Kappa", "MACRO_F1": "Macro-F1"}


def model_output(made: Made) -> Parameter:
    """The model file."""
    return json_output("MODEL", "Model", "For 'Predict land cover with a model'.", made)


def accuracy_outputs() -> list[Parameter]:
    """The report's figures, for programs."""
    layout = "A row for each map class, and a column for each reference class."
    return advanced(
        json_output("METRICS", "Metrics", "The report's figures as JSON.", Made.ON_REQUEST),
        table_output("MATRIX", "Confusion matrix", layout, Made.ON_REQUEST),
    )


def write_results(
    outputs: Outputs, training: Training, mapped: Mapped | None
) -> dict[str, float | None]:
    """Write all but the rasters, and return the number outputs."""
    run, legend, confusion = outputs.run, training.accuracy.legend, training.accuracy.confusion
    run.warn(all_notes(training, mapped))
    run.progress.say(training_result(training))
    if "MODEL" in outputs.paths:
        outputs.write_text(
            "MODEL", model_json(with_scene_shares(training, run.progress.part(1, 1)))
        )
    outputs.write_text("METRICS", metrics_json(training, mapped))
    columns = [("code", int), ("map", str), *((name, int) for name in legend.names)]
    rows = zip(legend.codes, legend.names, *confusion.matrix.T.tolist())
    outputs.write_table("MATRIX", columns, rows)
    provenance = provenance_of(run, other_settings(training.method))
    outputs.write_text("REPORT", classification_report(training, mapped, provenance))
    return numbers(confusion)


def numbers(confusion: Confusion) -> dict[str, float | None]:
    """The number outputs of a confusion matrix."""
    return dict(
        zip(NUMBERS, map(plain_number, (confusion.overall, confusion.kappa, confusion.macro_f1)))
    )
