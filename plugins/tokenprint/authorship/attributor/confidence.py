"""How well a pool of texts fits its likeliest family, and how well it must for a verdict.

A single text is a pool of one. Each size of pool has a bar of its own: averaging sharpens an unknown
family's resemblance to its nearest known one just as it sharpens the truth.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tokenprint.authorship.attributor.features import Flags, Floats, Integers
from tokenprint.authorship.attributor.style import Evidence

LARGEST_POOL = 10
"""Larger pools are held to this size's bar, since other topics shift a family's mean a little too."""

_DRAWS = 500
_REFUSED_OF_UNKNOWN = 0.75
_RIGHT_OF_ANSWERED = 0.96
_MOST_ANSWERED_SINGLES = 0.85
_LOWEST_BAR = -3.5
_SIGN_WEIGHTS = {1: (1.0, 0.5, 0.3), LARGEST_POOL: (1.0, 0.6, 1.0)}
_MOST_CREDIT = 1.0
_PRIOR_TEXTS = 10


@dataclass(frozen=True)
class Trial:
    """Evidence about texts on topics that the style model had not seen."""

    evidence: Evidence
    labels: Integers
    known: Flags
    """For each family, whether the style model had seen it."""


@dataclass(frozen=True)
class Fit:
    """A row for each pool."""

    family: Integers
    signs: Floats
    """Lead over the other families, familiarity, and nearness of habits, in standard deviations."""
    confidence: Floats


@dataclass(frozen=True)
class Norms:
    """The signs of each family's own pools of one size."""

    means: Floats
    spreads: Floats
    weights: Floats
    confidence_mean: float
    confidence_spread: float

    @classmethod
    def of(cls, trial: Trial, size: int) -> Self:
        pools, truth = _draw(trial, size, trial.known)
        signs = _signs(trial.evidence, pools, truth)
        families = np.flatnonzero(trial.known)
        means, variances = np.zeros((2, len(trial.known), signs.shape[1]))
        means[families] = [signs[truth == family].mean(axis=0) for family in families]
        variances[families] = [signs[truth == family].var(axis=0) for family in families]
        # A family with few texts borrows its spread from the others.
        own_share = 1 - _PRIOR_TEXTS / (_PRIOR_TEXTS + np.bincount(trial.labels)[:, None])
        spreads = np.sqrt(own_share * variances + (1 - own_share) * variances[families].mean(axis=0)) + 1e-6
        weights = np.array([np.interp(size, list(_SIGN_WEIGHTS), w) for w in zip(*_SIGN_WEIGHTS.values())])
        combined = _combined((signs - means[truth]) / spreads[truth], weights)
        return cls(means, spreads, weights, float(combined.mean()), float(combined.std() + 1e-6))

    def fit(self, evidence: Evidence, pools: Integers, known: Flags | bool = True) -> Fit:
        family = np.where(known, evidence.scores[pools].mean(axis=1), -np.inf).argmax(axis=1)
        signs = (_signs(evidence, pools, family) - self.means[family]) / self.spreads[family]
        combined = _combined(signs, self.weights)
        return Fit(family, signs, (combined - self.confidence_mean) / self.confidence_spread)


@dataclass(frozen=True)
class Bar:
    """What a pool of one size must reach."""

    norms: Norms
    least_confidence: float

    @classmethod
    def calibrate(cls, whole: Trial, partial: Sequence[Trial], size: int) -> Self:
        """`whole` knew every family. Each of `partial` was trained without some, which stand for strangers."""
        norms = Norms.of(whole, size)
        pools, truth = _draw(whole, size, whole.known)
        own = norms.fit(whole.evidence, pools)
        strangers = [
            Norms.of(trial, size).fit(trial.evidence, _draw(trial, size, ~trial.known)[0], trial.known)
            for trial in partial
        ]
        bars = [
            np.quantile(np.concatenate([fit.confidence for fit in strangers]), _REFUSED_OF_UNKNOWN),
            _bar_for_precision(own.confidence, own.family == truth),
            # The strangers at hand may all be easy ones, so some doubt is kept even when they need none.
            np.quantile(own.confidence, 1 - _MOST_ANSWERED_SINGLES) if size == 1 else _lowest_bar(size),
        ]
        return cls(norms, float(max(bars)))


def singly(count: int) -> Integers:
    """Each of `count` texts as a pool of its own."""
    return np.arange(count)[:, None]


def _lowest_bar(size: int) -> float:
    return float(-np.sqrt(size / LARGEST_POOL) * -_LOWEST_BAR)


def _draw(trial: Trial, size: int, families: Flags) -> tuple[Integers, Integers]:
    """Pools of one family's texts each, and those families."""
    rng = np.random.default_rng(size)
    members = [np.flatnonzero(trial.labels == family) for family in np.flatnonzero(families)]
    # As many for each family, so that one with few texts counts as much as any.
    pools = np.vstack([_pools_of(rows, size, rng) for rows in members])
    return pools, trial.labels[pools[:, 0]]


def _pools_of(rows: Integers, size: int, rng: np.random.Generator) -> Integers:
    if size == 1:
        return np.resize(rng.permutation(rows), (_DRAWS, 1))
    return rng.choice(rows, (_DRAWS, size))


def _signs(evidence: Evidence, pools: Integers, family: Integers) -> Floats:
    scores = evidence.scores[pools].mean(axis=1)
    own = np.arange(scores.shape[1]) == family[:, None]
    lead = scores[own] - np.where(own, -np.inf, scores).max(axis=1) / 2
    distance = (evidence.offsets[pools, family[:, None]].mean(axis=1) ** 2).sum(axis=1)
    return np.column_stack([lead, evidence.familiarity[pools].mean(axis=1), -np.log(distance + 1e-9)])


def _combined(signs: Floats, weights: Floats) -> Floats:
    # A stranger can lead by more than the family itself does. That must not make up for its strangeness.
    return np.asarray(np.minimum(signs, _MOST_CREDIT) @ weights)


def _bar_for_precision(confidence: Floats, right: Flags) -> float:
    """The least confidence above which enough answers are right; infinite if there is none."""
    order = np.argsort(-confidence)
    precise = np.flatnonzero(right[order].cumsum() >= _RIGHT_OF_ANSWERED * np.arange(1, len(order) + 1))
    if len(precise) and precise[-1] == len(order) - 1:
        return -np.inf
    return float(confidence[order[precise[-1]]]) if len(precise) else np.inf
