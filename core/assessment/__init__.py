"""Measures a map: the confusion matrix, reference samples, and areas with intervals."""

from .assessment import Assessment, assess
from .class_map import ClassMap
from .confusion import NODATA, UNCLASSIFIED, Accuracy, Confusion, ratio, resampled_interval
from .estimates import Estimates
from .reference_sample import MOST_POINTS, draw_sample, size_for
