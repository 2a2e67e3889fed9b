"""Labelling with a live preview: all of it that needs no window."""

from .classes import ClassList, LabelClass, reference_classes
from .learning import Review, Suspect, quick_fit, review
from .preview import Preview, View, class_colours, doubt_colours, draw_preview
from .questions import BATCH, Questions, blind_order
