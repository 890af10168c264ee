"""Holds a pool of texts to the standard for its size, and calibrates those standards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tokenprint.authorship.attributor.features import Features, Flags, Floats, Integers
from tokenprint.authorship.attributor.rows import selected
from tokenprint.authorship.attributor.verification.profiles import Profiler, PromptEffects
from tokenprint.authorship.attributor.verification.signs import Centres, Habits, HeldOutProfiles, lead, release_means
from tokenprint.authorship.attributor.verification.standard import LARGEST_POOL, MIN_FAMILIES, Standard, Trial

MIN_TOPICS = 2 * LARGEST_POOL
"""A release needs this many topics to be verified: a pool of its own texts, and as many again to compare it with."""

# How many pools calibration draws for each release and size. More draws steady the bars and take longer.
_DRAWS = 500


@dataclass(frozen=True)
class Sample:
    """The training texts. The last two fields have a row for each release, and the others for each text."""

    features: Features
    labels: Integers
    topics: Integers
    prompts: Sequence[str | None]
    folds: Integers
    family_of: Integers
    is_mixture: Flags

    @property
    def targets(self) -> Floats:
        return np.eye(len(self.family_of))[self.labels]

    @property
    def verifiable(self) -> Integers:
        """The releases that texts can pass as."""
        releases = np.unique(np.column_stack([self.labels, self.topics]), axis=0)[:, 0]
        return np.flatnonzero((np.bincount(releases) >= MIN_TOPICS) & ~self.is_mixture)

    def known_sets(self) -> list[Flags]:
        """Return the sets of releases that calibration trains on, or none if the sample is too small for it."""
        families = self.family_of[self.verifiable]
        if len(set(families)) < MIN_FAMILIES:
            return []
        with_siblings = self.verifiable[np.bincount(self.family_of)[families] > 1]
        return [
            *(self.family_of != family for family in np.unique(families)),
            *(np.arange(len(self.family_of)) != release for release in with_siblings),
        ]


@dataclass(frozen=True)
class Readings:
    """What verification needs of each text."""

    scores: Floats
    habits: Floats
    profiles: Floats


class Check(NamedTuple):
    """How a pool fares against its nearest release."""

    release: int
    fit: float
    bar: float
    floor: float
    """The bar if the corpus had given no cause to raise it."""
    paired: bool


@dataclass(frozen=True)
class _Comparison:
    centres: Centres
    prose_centres: Centres
    """Two models can share a layout, which would drown a difference in their prose."""
    standards: dict[int, Standard]


@dataclass(frozen=True)
class _Pairing:
    """A comparison that allows for each text's prompt, with standards of its own."""

    effects: PromptEffects
    comparison: _Comparison


@dataclass(frozen=True)
class Verifier:
    family_of: Integers
    habits: Habits
    profiler: Profiler
    unpaired: _Comparison
    pairing: _Pairing | None

    @classmethod
    def calibrate(cls, sample: Sample, scores: Floats, partial_scores: Sequence[Floats]) -> tuple[Self, Flags]:
        """Calibrate on the style scores of held-out topics: with every release known, and with each of `known_sets`.

        Also return whether each training text, so held out, passes alone.
        """
        targets, measures = sample.targets, sample.features.measures["habits"]
        likelihoods = np.empty_like(scores)
        for tested in (sample.folds == fold for fold in np.unique(sample.folds)):
            likelihoods[tested] = Habits.fit(measures[~tested], targets[~tested]).likelihoods(measures[tested])
        models = [
            (np.ones(len(sample.family_of), bool), scores),
            *zip(sample.known_sets(), partial_scores, strict=True),
        ]
        profiler = Profiler.fit(sample.features)
        profiles = profiler.profiles(sample.features)
        unpaired, pairing = _calibrated(sample, profiles, likelihoods, models), None
        if found := PromptEffects.fit(profiles - targets @ release_means(profiles, targets), sample.prompts):
            effects, by_others = found
            pairing = _Pairing(effects, _calibrated(sample, profiles - by_others, likelihoods, models))
        verifier = cls(sample.family_of, Habits.fit(measures, targets), profiler, unpaired, pairing)
        held_out = Readings(scores, likelihoods, profiles)
        checks = [verifier.check(selected(held_out, row), [None]) for row in np.arange(len(scores))[:, None]]
        return verifier, np.array([check.fit > check.bar for check in checks])

    def read(self, features: Features, scores: Floats) -> Readings:
        return Readings(scores, self.habits.likelihoods(features.measures["habits"]), self.profiler.profiles(features))

    def check(self, readings: Readings, prompts: Sequence[str | None]) -> Check:
        """Check the texts as one pool. The comparison is paired if there are several, all on training prompts."""
        comparison, profiles, size = self.unpaired, readings.profiles, len(prompts)
        if self.pairing and size > 1 and (effects := self.pairing.effects.of(prompts)) is not None:
            comparison, profiles = self.pairing.comparison, profiles - effects
        scores = readings.scores.mean(axis=0, keepdims=True)
        nearest = scores.argmax(axis=1)
        release, standard = int(nearest[0]), comparison.standards[min(size, LARGEST_POOL)]
        signs = [
            lead(scores, nearest, self.family_of)[0],
            readings.habits[:, release].mean(),
            comparison.centres.scatter(profiles, release),
            comparison.prose_centres.scatter(profiles, release),
        ]
        [fit] = standard.gauge.fit(np.array([signs]), nearest)
        return Check(release, fit, standard.bars[release], standard.floor, comparison is not self.unpaired)


def _calibrated(
    sample: Sample, profiles: Floats, likelihoods: Floats, models: Sequence[tuple[Flags, Floats]]
) -> _Comparison:
    prose = profiles[:, : sample.features.measures["prose"].shape[1]]
    centres = [Centres.fit(part, sample.targets) for part in (profiles, prose)]
    held_out = [HeldOutProfiles.of(each, profiles, sample.targets, sample.folds) for each in centres]
    standards = {}
    for size in range(1, LARGEST_POOL + 1):
        pools = _draw(sample, size)
        others = np.stack([likelihoods[pools].mean(axis=1), *(each.scatter(pools) for each in held_out)], axis=2)
        truth = sample.labels[pools[:, 0]]
        whole, *partial = (Trial(scores[pools].mean(axis=1), others, truth, known) for known, scores in models)
        standards[size] = Standard.calibrate(whole, partial, sample.family_of, size)
    return _Comparison(centres[0], centres[1], standards)


def _draw(sample: Sample, size: int) -> Integers:
    """Draw pools, each of one release's texts on distinct topics. Every release gets as many, however few its texts."""
    rng = np.random.default_rng(size)
    pools = []
    for release in sample.verifiable:
        rows = np.flatnonzero(sample.labels == release)
        if size == 1:
            pools.append(np.resize(rng.permutation(rows), (_DRAWS, 1)))
            continue
        rows = rows[np.argsort(sample.topics[rows], kind="stable")]
        _, starts, counts = np.unique(sample.topics[rows], return_index=True, return_counts=True)
        topics = rng.random((_DRAWS, len(starts))).argsort(axis=1)[:, :size]
        pools.append(rows[starts[topics] + rng.integers(counts[topics])])
    return np.vstack(pools)
