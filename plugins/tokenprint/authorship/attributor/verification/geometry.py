"""Places texts in a space where one release's texts lie close together, and different releases lie far apart."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist

from tokenprint.authorship.attributor.features import Floats, Integers
from tokenprint.authorship.attributor.verification.sample import release_means

# This is added to each measure's variance, so that one which never varied in training cannot decide alone.
_LEAST_VARIANCE = 0.2
# A measure's contrast is its variance between releases over that within one. Its weight grows with its contrast, and
# is a half at this one.
_HALF_WEIGHT_CONTRAST = 0.3
# This is added to each contrast, since an untrained model can differ in a measure on which the trained ones agree.
_LEAST_CONTRAST = 0.05
# An axis counts half if it parts the releases by this share of what the average axis does.
_HALF_WEIGHT_SHARE = 0.3
# This keeps a division defined where all the texts are alike.
_TINY = 1e-9


@dataclass(frozen=True)
class Geometry:
    """Turns the measures of each text into a point."""

    scales: Floats
    factor: Floats
    """The Cholesky factor of the covariance within a release. Dividing by it damps changes of topic and genre."""
    centres: Floats
    """Each release's mean point."""
    axes: Floats
    """A column for each direction in which the centres differ. It is shorter where they differ little."""

    @classmethod
    def fit(cls, measures: Floats, targets: Floats, importances: Floats | float = 1.0) -> Self:
        means, texts = release_means(measures, targets), targets.sum(axis=0)
        present, residuals = texts > 0, measures - targets @ means
        variances = residuals.var(axis=0) + _LEAST_VARIANCE
        by_chance = np.mean(1 / texts[present])
        contrasts = np.maximum(means[present].var(axis=0, ddof=1) / variances - by_chance, 0) + _LEAST_CONTRAST
        scales = np.sqrt(importances / variances * contrasts / (contrasts + _HALF_WEIGHT_CONTRAST))
        residuals *= scales
        covariance = residuals.T @ residuals / len(residuals)
        # There are about as many measures as texts, so the covariance is shrunk by its mean eigenvalue.
        covariance[np.diag_indices_from(covariance)] += np.trace(covariance) / min(residuals.shape) + _TINY
        factor = cholesky(covariance, lower=True)
        centres = solve_triangular(factor, (means * scales).T, lower=True).T
        _, spreads, directions = np.linalg.svd(centres[present] - centres[present].mean(axis=0), full_matrices=False)
        shares = spreads**2 / (np.mean(spreads**2) + _TINY)
        return cls(scales, factor, centres, directions.T * np.sqrt(shares / (shares + _HALF_WEIGHT_SHARE)))

    def points(self, measures: Floats) -> Floats:
        return np.asarray(solve_triangular(self.factor, (measures * self.scales).T, lower=True).T)

    def distances(self, points: Floats) -> Floats:
        """Return how far each point is from each centre, counting only the directions in which releases differ."""
        return np.asarray(cdist(points @ self.axes, self.centres @ self.axes))

    def agreement(self, points: Floats, pools: Integers, release: Integers) -> Floats:
        """Return how far the texts of each pool agree on the direction in which they depart from a release's centre.

        This is the mean cosine of two departures. It is about 0 for the release's own texts, which scatter around the
        centre, and higher for another model's, which lie to one side.
        """
        size, shares = pools.shape[1], np.zeros((len(pools), len(points)))
        np.put_along_axis(shares, pools, 1 / (cdist(points, self.centres)[pools, release[:, None]] + _TINY), axis=1)
        sums_of_directions = shares @ points - shares.sum(axis=1, keepdims=True) * self.centres[release]
        return np.asarray(((sums_of_directions**2).sum(axis=1) - size) / (size * (size - 1)))


def cosine_spread(measures: Floats, targets: Floats, importances: Floats, folds: Integers) -> float:
    """Return the standard deviation of the cosine between the departures of two new texts by one release."""
    cosines = []
    for tested in (folds == fold for fold in np.unique(folds)):
        geometry = Geometry.fit(measures[~tested], targets[~tested], importances)
        departures = geometry.points(measures[tested]) - targets[tested] @ geometry.centres
        directions = departures / (np.linalg.norm(departures, axis=1, keepdims=True) + _TINY)
        same_release = np.triu(targets[tested] @ targets[tested].T > 0, 1)
        cosines.append((directions @ directions.T)[same_release])
    return float(np.concatenate(cosines).std() + _TINY)
