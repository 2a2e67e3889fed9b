"""A trained model: what it expects, how it decides, and one window mapped in memory."""

from .calibration import Calibration, fit_sharpness
from .expected_inputs import ExpectedInputs
from .familiarity import NOTABLE, Familiarity, reach_of
from .model import Model
from .predictor import Predictor, confidence
from .priors import ClassResponses, Priors
from .smoothing import STRONGEST, Smoothing
from .training_range import TrainingRange
