"""What the panel says of the session: the next step, and how good the labels are."""

from __future__ import annotations

from ..algorithms.shared.parameter_types import tr
from ..core.labelling import Preview
from .session import Session

ENOUGH_LABELS = 5
HIDDEN_LABELS = "To see the labels, tick their layer and drag it above the image."


def next_step(session: Session, has_image: bool, usage: str) -> str:
    """What to do now. `usage` is that of the tool in hand, if any."""
    classes = session.classes.classes
    if not has_image:
        return tr("Add an image to the project, and choose it here. Web maps must be exported.")
    if not classes:
        return tr("Type the name of a class, such as forest, and press Enter.")
    if len(classes) == 1 and classes[0].count:
        return tr("Add a second class and label it. The map then appears.")
    return tr(usage or "Choose a class and a tool, and label a few places of each class.")


def progress(session: Session, preview: Preview | None, drawing: bool) -> str:
    """What is being worked on, or else what was found."""
    if session.problem:
        return session.problem
    if session.opening.busy:
        return tr("Opening the image…")
    if session.fitting.busy:
        return tr("Learning…")
    if not session.model:
        return tr("The map appears when two classes have labels.")
    if preview and preview.done < 1:
        done = tr("Drawing the map: {:.0%}").format(preview.done)
        return done if drawing else tr("Zoom in to see the rest of the map.")
    if not session.review:
        return tr("Measuring the accuracy…")
    fewest = min(session.classes.classes, key=lambda each: each.count)
    more = tr("Label more of '{}', far apart.").format(fewest.name) * (fewest.count < ENOUGH_LABELS)
    if session.review.accuracy is None:
        return more
    accuracy = tr("Accuracy on the labelled places: {:.0%}.").format(session.review.accuracy)
    return f"{accuracy} {more}".strip()
