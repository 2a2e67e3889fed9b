"""The classifiers. They know arrays only."""

from __future__ import annotations

from .base import Classifier, History, Method, TrainingSet
from .dnn import DiscriminantNetwork
from .lda import LinearDiscriminant
from .mlp import TwoPhaseMLP
from .mrbf import ModifiedRBF

__all__ = [
    "METHODS",
    "Classifier",
    "DiscriminantNetwork",
    "History",
    "LinearDiscriminant",
    "Method",
    "ModifiedRBF",
    "TrainingSet",
    "TwoPhaseMLP",
]

METHODS: dict[str, type[Method]] = {
    "mlp": TwoPhaseMLP,
    "dnn": DiscriminantNetwork,
    "mrbf": ModifiedRBF,
    "lda": LinearDiscriminant,
}
