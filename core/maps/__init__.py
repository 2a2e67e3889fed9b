"""What is made from class maps."""

from .change import Change, map_change
from .generalise import Generalised, generalise
from .training_squares import MOST_SQUARES, TrainingSquares, draw_squares
