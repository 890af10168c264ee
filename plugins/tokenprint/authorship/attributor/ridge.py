"""Kernel ridge classification. Fitting is one linear solve, so it needs no iterations and no seed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from tokenprint.authorship.attributor.features import Flags, Floats
from tokenprint.authorship.attributor.similarity import Similarities


@dataclass(frozen=True)
class Centring:
    """Turns similarities into cosines around the mean training text, which removes what all texts share."""

    means: Floats
    lengths: Floats

    @classmethod
    def fit(cls, own: Similarities) -> Self:
        means = own.to_training.mean(axis=0)
        return cls(means, _lengths(own, means))

    def cosines(self, similarities: Similarities) -> Floats:
        raw = similarities.to_training
        centred = raw - raw.mean(axis=1, keepdims=True) - self.means + self.means.mean()
        return np.asarray(centred / _lengths(similarities, self.means)[:, None] / self.lengths)


def _lengths(similarities: Similarities, means: Floats) -> Floats:
    squares = similarities.to_itself - 2 * similarities.to_training.mean(axis=1) + means.mean()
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
        """Return a column of scores for each release. A typical text scores about 1 more for its own."""
        return self.centring.cosines(similarities) @ self.weights

    @classmethod
    def scores_without_some(
        cls, own: Similarities, similarities: Similarities, targets: Floats, known: Flags, penalty: float
    ) -> Floats:
        """Score texts as a classifier would that was trained only on the `known` releases."""
        kept = targets @ known > 0
        return cls.fit(own.among(kept), targets[kept], penalty)[0].scores(similarities.to(kept))

    def familiarity(self, similarities: Similarities, factor: Floats) -> Floats:
        """The share of each text that the training texts explain: 1 minus a Gaussian process's variance."""
        explained = solve_triangular(factor, self.centring.cosines(similarities).T, lower=True)
        return np.asarray((explained**2).sum(axis=0))
