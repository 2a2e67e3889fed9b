"""Results in plain words, for the reports and the log."""

import numpy as np

from ..assessment import Accuracy, Assessment, Confusion
from ..labels import Legend
from ..study import Study
from ..training import LabelCheck, Training
from ..wording import counted, feature_ids, quoted
from .markup import hectares, percent

ENOUGH_POLYGONS = 5
NOTABLE_CONFUSION = 0.05


def training_result(training: Training) -> str:
    """A training run's accuracy, in a sentence."""
    accuracy = training.accuracy
    if not accuracy.scored:
        return (
            f"Accuracy is not measurable: no pixel could be held out and scored.{_apart(accuracy)}"
        )
    return f"{_overall(accuracy)}, {how_measured(training)}.{_apart(accuracy)}{_split(training)}"


def how_measured(training: Training) -> str:
    """The source of a training run's accuracy, as a clause."""
    sample = f"{counted(training.accuracy.scored, 'pixel')} in {_shapes(training.accuracy)}"
    if validation := training.study.validation:
        return f"measured on the independent layer '{validation.title}' ({sample})"
    return f"measured by {training.folds}-fold cross-validation over whole polygons ({sample})"


def assessment_result(assessment: Assessment) -> str:
    """An assessment's accuracy, in a sentence."""
    counts = assessment.counts
    if not assessment.estimates:
        sample = f"{counted(counts.scored, 'pixel')} in {_shapes(counts)}"
        return f"{_overall(counts)}, counted on {sample}.{_apart(counts)}"
    share, _, low, high = map(percent, assessment.estimates.overall)
    lead = ""
    if assessment.change:
        area, _, least, most = assessment.change.total
        lead = f"An estimated {hectares(area)} ha changed (95% interval {hectares(least, most)}). "
    return (
        f"{lead}Overall accuracy is {share} (95% interval {low} to {high}), estimated for "
        f"the map's area from {counted(counts.scored, 'point')}.{_apart(counts)}"
    )


def check_result(check: LabelCheck) -> str:
    """The suspect labels, in a sentence."""
    suspects = [key for key, verdict in check.verdicts.items() if verdict.suspect]
    count = len(check.study.shapes.labels.records) - len(check.verdicts)
    rest = f" {counted(count, 'feature')} could not be checked." * bool(count)
    if not check.verdicts:
        return f"{rest} Each class needs labels in several places.".strip()
    if not suspects:
        checked = counted(len(check.verdicts), "feature")
        return f"None of the {checked} checked looks mislabelled.{rest}"
    return (
        f"Of {len(check.verdicts):,} checked, look again at {feature_ids(suspects)}: models that "
        "had not seen them took most of their pixels for another class, or another label "
        f"contradicts them.{rest}"
    )


def confusions(legend: Legend, confusion: Confusion) -> list[str]:
    """The worst few confusions, a sentence each."""
    matrix, names = confusion.matrix, legend.names
    shares = matrix / np.maximum(matrix.sum(axis=0), 1e-12) * (1 - np.eye(len(names)))
    notable = np.where(shares >= NOTABLE_CONFUSION, matrix, 0)
    worst = zip(*np.unravel_index(np.argsort(-notable, axis=None, kind="stable")[:3], matrix.shape))
    return [
        f"{shares[mapped, true]:.0%} of '{names[true]}' was mapped as '{names[mapped]}'."
        for mapped, true in worst
        if notable[mapped, true]
    ]


def training_advice(training: Training) -> list[str]:
    """The next steps after a training run."""
    advice = confusions(training.accuracy.legend, training.accuracy.confusion)
    if advice:
        advice.append(
            "Check those classes' labels with 'Check training labels', and draw more where they "
            "meet. If they look alike in the image, add another date or a DEM, or merge them."
        )
    return [
        *advice,
        *scarce_classes(training.study),
        *_lone_clusters(training),
        "The accuracy above describes the labelled places. To publish the map's accuracy and "
        "areas, use 'Create reference points' and then 'Assess map accuracy and areas'.",
    ]


def _lone_clusters(training: Training) -> list[str]:
    study = training.study
    lone = (training.clusters == 1) & (study.pixels.group_counts(len(study.legend)) > 1)
    kinds = ((~training.held_out, "not measurable"), (training.held_out, "flattered"))
    return [
        f"Only one cluster of points{f', so its accuracy is {fate}' * (not study.validation)}: "
        f"{quoted(np.array(study.legend.names, object)[lone & which])}. Add more, far apart."
        for which, fate in kinds
        if (lone & which).any()
    ]


def scarce_classes(study: Study) -> list[str]:
    """Advice on the classes that have too few labels."""
    names = np.array(study.legend.names, object)
    polygons = study.pixels.group_counts(len(names))
    single = np.bincount(study.pixels.classes) == 1
    split = ", which was split in two to be scored, so its accuracy is flattered"
    kinds = (
        (single, "Only one pixel", ", so its accuracy is not measurable"),
        ((polygons == 1) & ~single, "Only one polygon", split),
        (
            np.isin(polygons, range(2, ENOUGH_POLYGONS)),
            f"Fewer than {ENOUGH_POLYGONS} polygons",
            "",
        ),
    )
    return [
        f"{text}{effect * (not study.validation)}: {quoted(names[which])}. Draw more, far apart."
        for which, text, effect in kinds
        if which.any()
    ]


def _overall(accuracy: Accuracy) -> str:
    low, high = map(percent, accuracy.interval)
    share = percent(accuracy.confusion.overall)
    return f"Accuracy on the labelled places is {share} (95% interval {low} to {high})"


def _shapes(accuracy: Accuracy) -> str:
    return counted(accuracy.polygons.sum(), "polygon or point", "polygons or points")


def _apart(accuracy: Accuracy) -> str:
    kinds = ((accuracy.nodata, "on nodata"), (accuracy.unclassified, "left unclassified"))
    parts = [f"{counted(count, 'reference pixel')} {text}" for count, text in kinds if count]
    return f" Not scored: {' and '.join(parts)}." if parts else ""


def _split(training: Training) -> str:
    """The classes that were scored on the other half of their only polygon or cluster."""
    study, lone = training.study, (training.clusters == 1) & training.held_out
    if study.validation or not lone.any():
        return ""
    names = quoted(np.array(study.legend.names, object)[lone])
    return f" It flatters {names}, with only one polygon or cluster of points."
