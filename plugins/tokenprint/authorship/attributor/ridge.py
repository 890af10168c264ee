"""Kernel ridge classification: one linear solve, no iterations and no seed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from tokenprint.authorship.attributor.features import Floats
from tokenprint.authorship.attributor.similarity import Similarities


@dataclass(frozen=True)
class Centring:
    """Turns similarities into cosines about the mean training text, so that what all share does not count."""

    means: Floats
    lengths: Floats

    @classmethod
    def fit(cls, own: Similarities) -> Self:
        means = own.to_references.mean(axis=0)
        return cls(means, _lengths(own, means))

    def cosines(self, similarities: Similarities) -> Floats:
        raw = similarities.to_references
        centred = raw - raw.mean(axis=1, keepdims=True) - self.means + self.means.mean()
        return np.asarray(centred / _lengths(similarities, self.means)[:, None] / self.lengths)


def _lengths(similarities: Similarities, means: Floats) -> Floats:
    squares = similarities.to_itself - 2 * similarities.to_references.mean(axis=1) + means.mean()
    return np.asarray(np.sqrt(np.maximum(squares, 1e-2)))


@dataclass(frozen=True)
class Ridge:
    centring: Centring
    weights: Floats

    @classmethod
    def fit(cls, own: Similarities, targets: Floats, penalty: float) -> tuple[Self, Floats]:
        """The classifier, and the Cholesky factor that `familiarity` needs."""
        centring = Centring.fit(own)
        factor = cholesky(centring.cosines(own) + penalty * np.eye(len(targets)), lower=True)
        return cls(centring, cho_solve((factor, True), targets - targets.mean(axis=0))), factor

    def scores(self, similarities: Similarities) -> Floats:
        """A column for each family. A typical text scores about 1 more for its own than for the others."""
        return self.centring.cosines(similarities) @ self.weights

    def familiarity(self, similarities: Similarities, factor: Floats) -> Floats:
        """The share of each text that the training texts explain: 1 minus a Gaussian process's variance."""
        explained = solve_triangular(factor, self.centring.cosines(similarities).T, lower=True)
        return np.asarray((explained**2).sum(axis=0))
