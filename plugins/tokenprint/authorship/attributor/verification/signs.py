"""Measures the signs that a pool is by a release. Each is higher for the release's own texts than for a stranger's.

A pool is a set of texts by one model, and a single text is a pool of one. Releases are numbered, and an array of pools
holds the positions of one pool's texts in each row.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tokenprint.authorship.attributor.features import Floats, Integers
from tokenprint.authorship.attributor.similarity import Scale

# A release takes this share of each habit's variance from all releases, because its own texts are few.
_SHARED_VARIANCE = 0.2
# This is added to a habit's variance, so that one which never varied in training cannot decide alone.
_LEAST_VARIANCE = 0.02
# Habits follow Student's t with these degrees of freedom, whose heavy tails forgive one odd habit.
_FREEDOM = 4
# This is added to each variance of the profiles, since there are about as many measures as texts.
_SHRINKAGE = 0.6


def lead(scores: Floats, release: Integers, family_of: Integers) -> Floats:
    """Return how far each pool's score for its `release` is ahead of every other family's."""
    rivals = np.where(family_of == family_of[release, None], -np.inf, scores)
    return np.asarray(scores[np.arange(len(scores)), release] - rivals.max(axis=1))


@dataclass(frozen=True)
class Habits:
    """How likely a text's habits are for each release, which keeps some more strictly than others."""

    scale: Scale
    means: Floats
    variances: Floats

    @classmethod
    def fit(cls, habits: Floats, targets: Floats) -> Self:
        scale = Scale.fit(habits)
        means = release_means(scale(habits), targets)
        squares = (scale(habits) - targets @ means) ** 2
        variances = (1 - _SHARED_VARIANCE) * release_means(squares, targets) + _SHARED_VARIANCE * squares.mean(axis=0)
        return cls(scale, means, variances + _LEAST_VARIANCE)

    def likelihoods(self, habits: Floats) -> Floats:
        """Return a log-likelihood for each text and release."""
        squares = (self.scale(habits)[:, None] - self.means) ** 2 / self.variances
        return np.asarray(-((_FREEDOM + 1) * np.log1p(squares / _FREEDOM) + np.log(self.variances)).sum(axis=2) / 2)


@dataclass(frozen=True)
class Centres:
    """The scatter: a release's own texts scatter around its mean profile, and a stranger's all lie to one side."""

    whitening: Floats
    """This damps the directions in which one release's texts vary, such as from lists to prose."""
    means: Floats
    """Each release's mean profile, whitened. It may cover only the first measures of a profile."""

    @classmethod
    def fit(cls, profiles: Floats, targets: Floats) -> Self:
        means = release_means(profiles, targets)
        whitening = _whitening(profiles - targets @ means)
        return cls(whitening, means @ whitening)

    def scatter(self, profiles: Floats, release: int) -> float:
        departures = profiles[:, : len(self.whitening)] @ self.whitening - self.means[release]
        return float(_scatter((departures @ departures.T)[None])[0])


@dataclass(frozen=True)
class HeldOutProfiles:
    """The training texts' profiles, from which the scatter of any pool of them follows as if it were new."""

    products: Floats
    """The inner product of each two texts."""
    to_means: Floats
    labels: Integers

    @classmethod
    def of(cls, centres: Centres, profiles: Floats, targets: Floats, folds: Integers) -> Self:
        # A whitening shrinks the texts that it was fitted on, so each is whitened without its fold.
        profiles = profiles[:, : len(centres.whitening)]
        residuals = profiles - targets @ release_means(profiles, targets)
        whitened = np.empty_like(residuals)
        for fold in np.unique(folds):
            whitened[folds == fold] = residuals[folds == fold] @ _whitening(residuals[folds != fold])
        whitened += targets @ (centres.means - release_means(whitened, targets))
        return cls(whitened @ whitened.T, whitened @ centres.means.T, targets.argmax(axis=1))

    def scatter(self, pools: Integers) -> Floats:
        """Return the scatter of each pool around each release."""
        among, size = self.products[pools[:, :, None], pools[:, None]], pools.shape[1]
        columns = []
        for release, to_mean in enumerate(self.to_means.T):
            own = self.labels == release
            products = among - to_mean[pools][:, None] - to_mean[pools][:, :, None] + to_mean[own].mean()
            # A pool of the release's own texts is part of its mean. Taking it out moves the mean away from the pool.
            step = own[pools[:, :1, None]] * size / max(own.sum() - size, 1)
            to_pool = products.mean(axis=1, keepdims=True)
            products += step * (to_pool + to_pool.mT) + step**2 * to_pool.mean(axis=2, keepdims=True)
            columns.append(_scatter(products))
        return np.column_stack(columns)


def release_means(values: Floats, targets: Floats) -> Floats:
    """Average the rows of each release. `targets` has a row for each text, with a 1 in the column of its release."""
    return np.asarray(targets.T @ values / np.maximum(targets.sum(axis=0), 1)[:, None])


def _whitening(residuals: Floats) -> Floats:
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    # Rotating back keeps the axes the same in every fold.
    return np.asarray(axes / np.sqrt(variances + _SHRINKAGE) @ axes.T)


def _scatter(products: Floats) -> Floats:
    """From the inner products of each pool's departures, return minus the mean cosine of two of them."""
    size = products.shape[1]
    if size == 1:
        return np.zeros(len(products))
    inverse_lengths = np.maximum(np.einsum("pii->pi", products), 1e-9) ** -0.5
    cosines = np.einsum("pij,pi,pj->p", products, inverse_lengths, inverse_lengths)
    return np.asarray((size - cosines) / (size * (size - 1)))
