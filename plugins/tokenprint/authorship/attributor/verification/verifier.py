"""Holds a pool of texts to the standard for its size, and calibrates those standards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from tokenprint.authorship.attributor.features import Features, Flags, Floats, Integers
from tokenprint.authorship.attributor.rows import selected
from tokenprint.authorship.attributor.verification.profiles import Profiler, PromptEffects
from tokenprint.authorship.attributor.verification.signs import Centres, Habits, HeldOutProfiles, lead, release_means
from tokenprint.authorship.attributor.verification.standard import LARGEST_POOL, MIN_FAMILIES, Standard, Trial

MIN_TOPICS = 2 * LARGEST_POOL
"""A release needs this many topics to be verified: a pool of its own texts, and as many again to compare it with."""
MIN_FAMILIES_FOR_SMALL_POOLS = 5
"""A few texts can pass as a stranger's look-alike, and with fewer families calibration often meets no look-alike."""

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

    @cached_property
    def targets(self) -> Floats:
        return np.eye(len(self.family_of))[self.labels]

    @cached_property
    def verifiable(self) -> Integers:
        """The releases that texts can pass as."""
        releases = np.unique(np.column_stack([self.labels, self.topics]), axis=0)[:, 0]
        return np.flatnonzero((np.bincount(releases) >= MIN_TOPICS) & ~self.is_mixture)

    @property
    def verifiable_families(self) -> int:
        return len(set(self.family_of[self.verifiable]))

    def known_sets(self) -> list[Flags]:
        """Return the sets of releases that calibration trains on, starting with all. A small sample has none."""
        families = self.family_of[self.verifiable]
        if self.verifiable_families < MIN_FAMILIES:
            return []
        with_siblings = self.verifiable[np.bincount(self.family_of)[families] > 1]
        return [
            np.ones(len(self.family_of), bool),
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

    def no_laxer_than(self, other: Self) -> Self:
        standards = {
            size: replace(standard, bars=np.maximum(standard.bars, other.standards[size].bars))
            for size, standard in self.standards.items()
        }
        return replace(self, standards=standards)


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
    def calibrate(
        cls, sample: Sample, on_new_topics: Sequence[Floats], on_trained_topics: Callable[[Flags], Floats]
    ) -> tuple[Self, Flags]:
        """Calibrate on the style scores that the training texts get when held out, under each of the `known_sets`.

        A score depends on whether other texts on the topic were trained on, so each comparison has its own kind.
        Also return whether each training text, with its topic held out, passes alone.
        """
        scores, known_sets = on_new_topics[0], sample.known_sets()
        targets, measures = sample.targets, sample.features.measures["habits"]
        likelihoods = np.empty_like(scores)
        for tested in (sample.folds == fold for fold in np.unique(sample.folds)):
            likelihoods[tested] = Habits.fit(measures[~tested], targets[~tested]).likelihoods(measures[tested])
        models = list(zip(known_sets, on_new_topics, strict=True))
        profiler = Profiler.fit(sample.features)
        profiles = profiler.profiles(sample.features)
        unpaired, pairing = _calibrated(sample, profiles, likelihoods, models), None
        if found := PromptEffects.fit(profiles - targets @ release_means(profiles, targets), sample.prompts):
            effects, by_others = found
            models = [
                (known, _as_if_asked_again(sample, known, new, on_trained_topics(known))) for known, new in models
            ]
            paired = _calibrated(sample, profiles - by_others, likelihoods, models)
            # The fewest families give so few strangers that a look-alike found by either comparison has to count.
            if sample.verifiable_families == MIN_FAMILIES:
                paired = paired.no_laxer_than(unpaired)
            pairing = _Pairing(effects, paired)
        verifier = cls(sample.family_of, Habits.fit(measures, targets), profiler, unpaired, pairing)
        if verifier.smallest_pool > 1:
            return verifier, np.zeros(len(scores), bool)
        held_out = Readings(scores, likelihoods, profiles)
        checks = [verifier.check(selected(held_out, row), [None]) for row in np.arange(len(scores))[:, None]]
        return verifier, np.array([check.fit > check.bar for check in checks])

    @property
    def smallest_pool(self) -> int:
        return min(self.unpaired.standards)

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


def _as_if_asked_again(sample: Sample, known: Flags, on_new_topics: Floats, on_trained_topics: Floats) -> Floats:
    """Estimate the scores of new texts on the training prompts.

    A stranger's are known exactly. A trained release has no second text on a prompt, so its scores lie between two
    that are known: a trained topic dilutes the style, and holding out only its own text tilts the topic to its rivals.
    """
    return np.where(known[sample.labels, None], (on_new_topics + on_trained_topics) / 2, on_trained_topics)


def _calibrated(
    sample: Sample, profiles: Floats, likelihoods: Floats, models: Sequence[tuple[Flags, Floats]]
) -> _Comparison:
    prose = profiles[:, : sample.features.measures["prose"].shape[1]]
    centres = [Centres.fit(part, sample.targets) for part in (profiles, prose)]
    held_out = [HeldOutProfiles.of(each, profiles, sample.targets, sample.folds) for each in centres]
    standards = {}
    smallest = 1 if sample.verifiable_families >= MIN_FAMILIES_FOR_SMALL_POOLS else LARGEST_POOL
    for size in range(smallest, LARGEST_POOL + 1):
        pools = _draw(sample, size)
        others = np.stack([_pooled(likelihoods, pools, sample), *(each.scatter(pools) for each in held_out)], axis=2)
        truth = sample.labels[pools[:, 0]]
        whole, *partial = (Trial(_pooled(scores, pools, sample), others, truth, known) for known, scores in models)
        standards[size] = Standard.calibrate(whole, partial, sample.family_of, size)
    return _Comparison(centres[0], centres[1], standards)


def _pooled(values: Floats, pools: Integers, sample: Sample) -> Floats:
    """Average the values over each pool, as if the pool were new.

    A pool of training texts is part of its release's mean, so it lies nearer to that than a new pool would.
    """
    release = sample.labels[pools[:, 0]]
    means, texts = release_means(values, sample.targets)[release], np.bincount(sample.labels)[release, None]
    return np.asarray(means + (values[pools].mean(axis=1) - means) * texts / (texts - pools.shape[1]))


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
