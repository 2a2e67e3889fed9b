"""Self-contained HTML pages, and the other views of core's results."""

from .assessment import assessment_report
from .change import change_report, change_result
from .classification import all_notes, classification_report
from .comparison import comparison_report
from .label_check import label_report
from .metrics import metrics_json, plain_number
from .page import Provenance
from .prediction import prediction_report
from .summary import assessment_result, check_result, training_result
