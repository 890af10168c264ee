"""Holds a pool of texts to the bar for its size, and calibrates those bars."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tokenprint.authorship.attributor.features import Features, Flags, Floats
from tokenprint.authorship.attributor.rows import selected
from tokenprint.authorship.attributor.verification.bars import Stranger, calibrated_bars, lowest_bar, pool_sizes
from tokenprint.authorship.attributor.verification.diction import Diction
from tokenprint.authorship.attributor.verification.gauge import Gauge, Placed, Readings
from tokenprint.authorship.attributor.verification.geometry import cosine_spread
from tokenprint.authorship.attributor.verification.profiles import Profiler, PromptEffects
from tokenprint.authorship.attributor.verification.sample import FULL_POOL, Sample, release_means
from tokenprint.authorship.attributor.verification.scores import Scores

# How many pools calibration draws for each stranger and size. More draws steady the bars and take longer.
_DRAWS = 500


class Check(NamedTuple):
    """How a pool fares against its nearest release."""

    release: int
    fit: float
    bar: float
    lowest_bar: float
    """The bar if the corpus had given no cause to raise it."""
    paired: bool
    is_verifiable: bool
    """A large enough pool can pass as this release."""


@dataclass(frozen=True)
class _Standard:
    gauge: Gauge
    bars: dict[int, Floats]
    """For each size of pool, the fit that it must exceed to pass as each release."""


@dataclass(frozen=True)
class _Pairing:
    """A standard that allows for each text's prompt."""

    effects: PromptEffects
    standard: _Standard


@dataclass(frozen=True)
class Verifier:
    diction: Diction
    profiler: Profiler
    unpaired: _Standard
    pairing: _Pairing | None

    @classmethod
    def calibrate(cls, sample: Sample, held_out: Sequence[Scores], trained: Sequence[Scores]) -> tuple[Self, Flags]:
        """Both lists follow the sample's known sets. Also return whether each training text, held out, passes alone.

        A text's `held_out` scores are from a model that was trained without its fold, and show what is usual for a
        release. Its `trained` scores are from a model that saw every topic, and show what a stranger can reach.
        """
        profiler = Profiler.fit(sample.features)
        profiles = profiler.profiles(sample.features)
        (unpaired, passed), pairing = _calibrated(sample, profiler, profiles, held_out, trained), None
        residuals = profiles - sample.targets @ release_means(profiles, sample.targets)
        if found := PromptEffects.fit(residuals, sample.prompts):
            effects, by_others = found
            pairing = _Pairing(effects, _calibrated(sample, profiler, profiles - by_others, held_out, trained)[0])
        return cls(Diction.fit(sample), profiler, unpaired, pairing), passed

    @property
    def smallest_pool(self) -> int:
        return min(self.unpaired.bars)

    @property
    def verifiable(self) -> Flags:
        """For each release, whether a large enough pool can pass as it."""
        return np.isfinite(self.unpaired.bars[FULL_POOL])

    def read(self, features: Features, style_scores: Floats) -> Readings:
        scores = Scores(style_scores, self.diction.scores(features))
        return Readings(scores, features.log_lengths, self.profiler.profiles(features))

    def check(self, readings: Readings, prompts: Sequence[str | None]) -> Check:
        """Check the texts as one pool. The comparison is paired if there are several, all on training prompts."""
        standard, size = self.unpaired, len(prompts)
        if self.pairing and size > 1 and (effects := self.pairing.effects.of(prompts)) is not None:
            standard, readings = self.pairing.standard, replace(readings, profiles=readings.profiles - effects)
        [release], [fit] = standard.gauge.fits(standard.gauge.place(readings), np.arange(size)[None])
        reached = max(each for each in standard.bars if each <= size)
        bar, is_verifiable = standard.bars[reached][release], bool(self.verifiable[release])
        return Check(int(release), fit, bar, lowest_bar(reached), standard is not self.unpaired, is_verifiable)


def _calibrated(
    sample: Sample, profiler: Profiler, profiles: Floats, held_out: Sequence[Scores], trained: Sequence[Scores]
) -> tuple[_Standard, Flags]:
    """Return a standard, and whether each training text meets it alone."""
    learnt, lengths = sample.verifiable[sample.labels], sample.features.log_lengths
    spread = cosine_spread(profiles[learnt], sample.targets[learnt], profiler.importances, sample.folds[learnt])
    fitted = (
        Gauge.fit(sample, known, Readings(scores, lengths, profiles), profiler, spread)
        for known, scores in zip(sample.known_sets, held_out, strict=True)
    )
    whole, as_if_new = next(fitted)
    strangers: dict[int, list[Stranger]] = {size: [] for size in pool_sizes(sample)}
    for (gauge, _), scores in zip(fitted, trained[1:], strict=True):
        for release in np.flatnonzero(sample.verifiable & ~gauge.known).tolist():
            placed = gauge.place(
                selected(Readings(scores, lengths, profiles), np.flatnonzero(sample.labels == release))
            )
            for size, found in strangers.items():
                found.append(_stranger(sample, gauge, release, placed, size))
    bars = {size: calibrated_bars(found, sample, size) for size, found in strangers.items()}
    nearest, fits = whole.fits(as_if_new, np.arange(len(profiles))[:, None])
    return _Standard(whole, bars), fits > (bars[1][nearest] if 1 in bars else np.inf)


def _stranger(sample: Sample, gauge: Gauge, release: int, placed: Placed, size: int) -> Stranger:
    nearest, fits = gauge.fits(placed, sample.pools(release, size, _DRAWS))
    is_kin = sample.family_of == sample.family_of[release]
    return Stranger(release, bool((is_kin & gauge.known).any()), nearest, np.where(is_kin[nearest], -np.inf, fits))
