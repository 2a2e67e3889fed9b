"""From a vector layer to a legend and to labelled pixels."""

from .encoding import UNLABELLED, EncodedLabels, encode_labels, shown_names
from .layer import ID_FIELDS, LabelRecord, Labels, Value, find_columns
from .legend import LARGEST_CODE, MOST_CLASSES, Legend, class_key, clean_name, label_text, number_in
from .matching import PLACEHOLDERS, count_matches, match_labels
from .palette import colours_for, quiet, rgb, vivid
from .pixels import LabelledPixels, covered, reference_pixels, training_pixels
from .region import Region, RegionGrower
from .shapes import NOTHING, Shapes, burn
