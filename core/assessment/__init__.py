"""Measures a map: the confusion matrix, reference samples, and areas with intervals."""

from .assessment import Assessment, assess
from .change_areas import ChangeAreas
from .class_map import ClassMap
from .confusion import NODATA, UNCLASSIFIED, Accuracy, Confusion, ratio, resampled_interval
from .estimates import Estimates
from .picture import NO_CLASS, MapPicture, thinned
from .reference_sample import MOST_POINTS, draw_sample, size_for
from .transitions import DATE_FIELDS, OTHER_CHANGE, OTHER_UNCHANGED, Transitions, transition_name
from .zones import ZoneAreas
