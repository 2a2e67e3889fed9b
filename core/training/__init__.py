"""Fits models, and tests them on labels that they have not seen."""

from .comparison import ComparedMethod, compare, verdict
from .fit import fit_model
from .label_check import LabelCheck, check_labels
from .scene_shares import with_scene_shares
from .suggestions import MOST_SUGGESTIONS, Suggestion, suggest_labels
from .training import Training, train, train_method
