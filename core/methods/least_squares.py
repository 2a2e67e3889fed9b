"""Orthogonal least squares (Chen, Cowan and Grant, 1991), for several targets at once."""

from __future__ import annotations

import numpy as np
from scipy.linalg import solve_triangular

from ..arrays import Array
from ..progress import Progress

# A centre that another module uses costs nothing more to map, so it wins near ties.
SHARED_CENTRE_BONUS = 1.5


def orthogonal_least_squares(
    gram: Array, moments: Array, limit: int, favour: Array | float = 1.0
) -> tuple[Array, Array]:
    """The regressors that forward selection picks, from P'P and P't for the candidates P.

    Returns the candidates in the order chosen, and weights whose column k fits the first k + 1.
    """
    limit = min(limit, len(gram))
    factor = np.zeros((limit, len(gram)))
    lengths, left = gram.diagonal().copy(), moments.copy()
    usable = lengths > 0
    chosen: list[int] = []
    explained = []
    while len(chosen) < limit and usable.any():
        reduction = favour * left**2 / np.where(usable, lengths, 1)
        best, done = int(np.argmax(np.where(usable, reduction, -1))), len(chosen)
        length = np.sqrt(lengths[best])
        factor[done] = (gram[best] - factor[:done, best] @ factor[:done]) / length
        explained.append(left[best] / length)
        left -= factor[done] * explained[-1]
        lengths -= factor[done] ** 2
        usable &= lengths > 1e-10 * gram.diagonal()
        chosen.append(best)
    inverse = solve_triangular(factor[: len(chosen), chosen], np.eye(len(chosen)))
    return np.array(chosen), np.cumsum(inverse * explained, axis=1)


class Regression:
    """The normal equations that all modules share, with the bias taken out by centring."""

    def __init__(self, responses: Array, targets: Array, weights: Array) -> None:
        shares = weights / weights.sum()
        self.mean_response, self.mean_target = responses @ shares, targets @ shares
        centred = (responses - self.mean_response[:, None]) * np.sqrt(shares)
        self.gram = centred @ centred.T
        self.moments = targets * np.sqrt(shares) @ centred.T

    def ridged(self, ridge: float) -> Array:
        """The Gram matrix with a ridge."""
        return self.gram + ridge * np.eye(len(self.gram))

    def modules(self, ridge: float, limit: int, progress: Progress) -> list[tuple[Array, Array]]:
        """Each target's chosen regressors and their fits."""
        gram, favour = self.ridged(ridge), np.ones(len(self.gram))
        modules = []
        for moments in self.moments:
            progress.check()
            modules.append(orthogonal_least_squares(gram, moments, limit, favour))
            favour[modules[-1][0]] = SHARED_CENTRE_BONUS
        return modules
