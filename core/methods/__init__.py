"""The classifiers. They know arrays only."""

from .base import Classifier, History, Method, TrainingSet
from .dnn import DiscriminantNetwork
from .dnn_nodes import MOST_NODES
from .lda import LinearDiscriminant
from .mlp import TwoPhaseMLP
from .mrbf import ModifiedRBF

METHODS: dict[str, type[Method]] = {
    "mlp": TwoPhaseMLP,
    "dnn": DiscriminantNetwork,
    "mrbf": ModifiedRBF,
    "lda": LinearDiscriminant,
}
