"""Measures the signs that a pool is by a release, and adds them up to one number, the fit.

A single text is a pool of one. An array of pools holds the positions of one pool's texts in each row.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tokenprint.authorship.attributor.features import Flags, Floats, Integers
from tokenprint.authorship.attributor.verification.geometry import Geometry
from tokenprint.authorship.attributor.verification.profiles import Profiler
from tokenprint.authorship.attributor.verification.sample import FULL_POOL, Sample, release_means
from tokenprint.authorship.attributor.verification.scores import Scores

# Each sign's weight for a single text and for a full pool, from a logistic regression of trained releases against
# untrained ones. The lead and the family's score are in the classifier's units, and the rest in standard errors.
_WEIGHTS = {
    "lead": (1.6, 10.0),
    "family": (3.3, 0.0),
    "habits": (0.3, 0.2),
    "diction": (0.5, 1.0),
    "length": (0.55, 0.85),
    "scatter": (0.0, 1.4),
}
# How far above the usual the lead and the family's score can count. A release without a near rival in the corpus gives
# its look-alikes a long lead too, and in a pool that must not outweigh the other signs.
_MOST_CREDIT = (0.6, 0.0)
# The classifier's ideal lead and score are 1. Where every release comes near that, this is what counts as usual, or a
# text would have to beat the ideal.
_HIGHEST_USUAL = 0.85
# Further texts than this do not shrink the standard errors, or the least change of topic would fail a trained release.
_MOST_EVIDENCE = 3 * FULL_POOL


@dataclass(frozen=True)
class Readings:
    """What verification needs of each text."""

    scores: Scores
    log_lengths: Floats
    profiles: Floats


class Placed(NamedTuple):
    """Texts as one gauge sees them. Any pool of them can then be gauged at little cost."""

    style_scores: Floats
    values: Floats
    points: Floats


@dataclass(frozen=True)
class Gauge:
    """Knows what is usual for each release's own texts, on topics that were not trained on."""

    family_of: Integers
    known: Flags
    texts: Floats
    habits: Geometry
    profiles: Geometry
    cosine_spread: float
    usual: Floats
    """A row for each release, and a column for each of `_values`."""
    spreads: Floats

    @classmethod
    def fit(
        cls, sample: Sample, known: Flags, held_out: Readings, profiler: Profiler, cosine_spread: float
    ) -> tuple[Self, Placed]:
        """Learn from the `known` releases. Each text's scores in `held_out` are from a model without its fold.

        Also return the training texts as if they were new. They can be gauged singly, and not in pools.
        """
        learnt, habits = (known & sample.verifiable)[sample.labels], held_out.profiles[:, : len(profiler.habits.centre)]
        distances = np.empty_like(sample.targets)
        for tested in (sample.folds == fold for fold in np.unique(sample.folds)):
            geometry = Geometry.fit(habits[learnt & ~tested], sample.targets[learnt & ~tested])
            distances[tested] = geometry.distances(geometry.points(habits[tested]))
        labels, targets = sample.labels[learnt], sample.targets[learnt]
        values = _values(held_out, distances, sample.family_of, known)
        own = values[learnt, labels]
        usual, texts = release_means(own, targets), targets.sum(axis=0)
        variances = release_means((own - usual[labels]) ** 2, targets)
        # A release has few texts to measure a variance on, so half of it comes from the other releases.
        spreads = np.sqrt((variances + variances[texts > 0].mean(axis=0)) / 2) + 1e-6
        of_habits = Geometry.fit(habits[learnt], targets)
        of_profiles = Geometry.fit(held_out.profiles[learnt], targets, profiler.importances)
        gauge = cls(sample.family_of, known, texts, of_habits, of_profiles, cosine_spread, usual, spreads)
        return gauge, Placed(held_out.scores.style, values, np.empty((len(values), 0)))

    def place(self, readings: Readings) -> Placed:
        habits = readings.profiles[:, : len(self.habits.scales)]
        distances = self.habits.distances(self.habits.points(habits))
        values = _values(readings, distances, self.family_of, self.known)
        return Placed(readings.scores.style, values, self.profiles.points(readings.profiles))

    def fits(self, placed: Placed, pools: Integers) -> tuple[Integers, Floats]:
        """Return each pool's nearest release, and its fit to that release. Another model's pools fit less well."""
        nearest = np.where(self.known, placed.style_scores[pools].mean(axis=1), -np.inf).argmax(axis=1)
        weights = [_for_size(ends, pools.shape[1]) for ends in _WEIGHTS.values()]
        return nearest, self._signs(placed, pools, nearest) @ weights

    def _signs(self, placed: Placed, pools: Integers, release: Integers) -> Floats:
        """Return a column for each of the weights. A higher sign speaks more for the release."""
        size, texts, measured = pools.shape[1], np.maximum(self.texts[release], 1), self.texts > 0
        means = placed.values[pools, release[:, None]].mean(axis=1)
        # Both the pool and the release's training texts are samples, so both add to the error of a difference.
        variance = 1 / min(size, _MOST_EVIDENCE) + 1 / texts
        # Three signs are compared with what is usual for all releases, so one that is hard to tell apart passes less.
        overall = self.usual[measured].mean(axis=0)
        above_usual = means[:, :2] - np.minimum(overall[:2], _HIGHEST_USUAL)
        lead, family = np.minimum(above_usual, _for_size(_MOST_CREDIT, size)).T
        habits = (overall[2] - means[:, 2]) / self.spreads[measured, 2].mean() / np.sqrt(variance)
        _, _, _, diction, length = ((means - self.usual[release]) / self.spreads[release]).T / np.sqrt(variance)
        scatter = np.zeros(len(pools))
        if size > 1:
            # A centre is only estimated, so even the release's own texts agree by one part in their number.
            agreement = self.profiles.agreement(placed.points, pools, release) - 1 / (texts + 1)
            scatter = -agreement / (np.sqrt(2) * self.cosine_spread * variance)
        return np.column_stack([lead, family, habits, np.minimum(diction, 0), -np.abs(length), scatter])


def _for_size(ends: tuple[float, float], size: int) -> float:
    """Interpolate between the value for a single text and that for a full pool. Larger pools get the latter."""
    return float(np.interp(np.log(size), [0, np.log(FULL_POOL)], ends))


def _values(readings: Readings, distances: Floats, family_of: Integers, known: Flags) -> Floats:
    """For each text and release: the lead over other families, the family's score, distance, diction and length."""
    # The classifier's scores add up to 0. With this they add up to 1, and those of one family can be added.
    scores = readings.scores.style + 1 / known.sum()
    same_family = family_of[:, None] == family_of
    rivals = np.column_stack([scores[:, known & ~own].max(axis=1) for own in same_family])
    lengths = np.broadcast_to(readings.log_lengths[:, None], scores.shape)
    return np.stack(
        [scores - rivals, scores * known @ same_family, distances, readings.scores.diction, lengths], axis=2
    )
