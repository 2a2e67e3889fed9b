"""The report on the training labels."""

import numpy as np

from ..training import LabelCheck
from . import charts
from .markup import Markup, caption, decimal, percent, section, table, tag
from .page import Provenance, next_steps, page
from .summary import check_result, scarce_classes

WELL_APART = 1.8
MOST_SUSPECTS = 100
MOST_INPUTS = 25


def label_report(check: LabelCheck, provenance: Provenance = Provenance()) -> str:
    """The HTML page of a check of the labels."""
    study, legend = check.study, check.study.legend
    bands = np.arange(check.means.shape[1]) + 1
    labels = ("Band, in the order used", "Value")
    signatures = charts.line_chart(
        bands, check.means, legend.colours, labels, spreads=check.deviations
    )
    named = (band.name for layer in study.scene.layers for band in layer.raster.bands)
    key = ", ".join(f"{at} is {name}" for at, name in zip(bands[:MOST_INPUTS], named) if name)
    texts = [[decimal(value) for value in row] for row in check.separability]
    overlap = np.where(check.separability < WELL_APART, 1 - check.separability / 2, 0)
    for index in range(len(legend)):
        texts[index][index], overlap[index, index] = "", 0
    ranked = dict(sorted(check.importance.items(), key=lambda item: -item[1])[:MOST_INPUTS])
    content = [
        tag("p", check_result(check), class_="lead"),
        next_steps(_advice(check), study.notes),
        _suspects(check),
        section(
            "Spectral signatures",
            signatures,
            charts.key(legend),
            caption("Each class's mean. With few classes, one standard deviation is shaded."),
            caption(f"Band {key}.") if key else Markup(),
        ),
        section(
            "Separability",
            charts.heat_map(legend, texts, overlap * 0, overlap, ("Class", "Other class")),
            caption(
                "Jeffries-Matusita distance on the pixels' own values: 0 is alike, 2 is fully "
                f"apart. Pairs below {WELL_APART} are shaded."
            ),
        ),
        section(
            "Importance of each input",
            charts.bar_chart(
                ("Input", "Held-out accuracy lost when it is shuffled"), ranked, percent
            ),
            caption("Inputs that repeat each other share their importance."),
        ),
    ]
    return page(f"Training labels: {study.shapes.labels.title}", content, provenance)


def _advice(check: LabelCheck) -> list[str]:
    names, advice = check.study.legend.names, []
    if any(verdict.suspect for verdict in check.verdicts.values()):
        advice.append(
            "View each suspect over the image. Correct or redraw it if it is wrong. If it is "
            "right, it is an unusual example: keep it, and draw more like it."
        )
    pairs = sorted(zip(*np.triu_indices(len(names), 1)), key=lambda pair: check.separability[pair])
    advice += [
        f"'{names[first]}' and '{names[second]}' overlap in the bands. Texture, another date or a "
        "DEM may tell them apart."
        for first, second in pairs[:3]
        if check.separability[first, second] < WELL_APART
    ]
    return advice + scarce_classes(check.study) or ["The labels look sound. Go on to classify."]


def _suspects(check: LabelCheck) -> Markup:
    suspects = [(key, verdict) for key, verdict in check.verdicts.items() if verdict.suspect]
    suspects.sort(key=lambda item: -item[1].pixels)
    rows = [
        (key, verdict.label, verdict.resembles, percent(verdict.accuracy), f"{verdict.pixels:,}")
        for key, verdict in suspects[:MOST_SUSPECTS]
    ]
    listing = table(
        ("Feature id", "Labelled", "Resembles", "Held-out accuracy", "Pixels"), rows, "text"
    )
    order = caption("Largest first. The output layer has every feature.")
    return section("Suspect labels", listing, order) if rows else Markup()
