"""What is made from class maps."""

from .training_squares import MOST_SQUARES, TrainingSquares, draw_squares
