"""A training run's figures as JSON."""

from __future__ import annotations

import json
import math

import numpy as np

from ..mapping import Mapped
from ..training import Training
from .classification import all_notes


def plain_number(value: float) -> float | None:
    """A plain float, or None where it is not measurable."""
    return None if math.isnan(value) else float(value)


def metrics_json(training: Training, mapped: Mapped | None) -> str:
    """The text of the METRICS output."""
    accuracy, legend = training.accuracy, training.accuracy.legend
    confusion = accuracy.confusion
    columns = {
        "users_accuracy": confusion.users,
        "producers_accuracy": confusion.producers,
        "f1": confusion.f1,
        "prior": training.model.predictor.priors,
    }
    if mapped:
        columns["mapped_pixels"] = mapped.pixels
        columns["mapped_area_ha"] = np.empty(0) if mapped.hectares is None else mapped.hectares
    classes = [
        {"code": legend.codes[at], "name": legend.names[at]}
        | {
            key: plain_number(values[at]) if at < len(values) else None
            for key, values in columns.items()
        }
        for at in range(len(legend))
    ]
    document = {
        "method": training.method.key,
        "measured_by": "validation layer" if training.study.validation else "cross-validation",
        "overall_accuracy": plain_number(confusion.overall),
        "interval_95": [plain_number(end) for end in accuracy.interval],
        "kappa": plain_number(confusion.kappa),
        "macro_f1": plain_number(confusion.macro_f1),
        "scored_pixels": accuracy.scored,
        "nodata_pixels": accuracy.nodata,
        "unclassified_pixels": accuracy.unclassified,
        "partial_share": mapped and mapped.partial_share,
        "empty_share": mapped and mapped.empty_share,
        "classes": classes,
        "matrix": confusion.matrix.tolist(),
        "notes": all_notes(training, mapped),
    }
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"
