"""The standard that a pool of one size must meet to pass as a release, and its calibration on strangers.

A stranger is a release that the style model was not trained on. Calibration makes strangers by leaving out each family
in turn, and each release that has another in its family.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tokenprint.authorship.attributor.features import Flags, Floats, Integers
from tokenprint.authorship.attributor.verification.signs import lead

LARGEST_POOL = 10
"""Larger pools meet this size's standard. A tighter one would refuse trained releases whose texts are on new topics."""
MIN_FAMILIES = 3
"""When one family is left out, two must remain for a lead to exist."""

# Each pair below gives the value for a single text, then for the largest pool. Other sizes are interpolated.

# The weights of the lead, the habits, the scatter and the scatter of the prose alone. One text's scatter is always 0.
_WEIGHTS = ((1.0, 0.9), (0.4, 0.25), (0.5, 1.0), (0.25, 0.5))
# At 0 a sign is compared with its usual value for all releases, and at 1 with that for the release itself. A release
# that is hard to tell apart then gets few verdicts on single texts, while its small, steady lead is enough in a pool.
_JUDGED_BY_RELEASE = ((0.0, 1.0), (0.3, 0.7), (0.0, 0.0), (0.0, 0.0))
# Where families are very distinct the lead barely varies, and a change of topic alone would then look like a stranger.
_LEAST_SPREAD_OF_LEAD = (0.0, 0.04)
# The most that one sign can count, in standard deviations, so that a strong sign cannot hide a weak one.
_MOST_CREDIT = (3.0, 1.0)
# The lowest bar. It refuses over half of a release's own texts and a few of its pools of ten, as a guard against
# strangers that are nearer than any in the corpus.
_FLOOR = (0.35, -2.0)
# A release whose bar must be higher than this has a look-alike: a release of another family that can pass as it.
_HIGHEST_USUAL_BAR = (0.35, -1.3)
# The share of any one stranger's pools that may pass as another family.
_WRONG_SHARE_OF_EACH = (0.1, 0.02)

# A release with one look-alike tends to have nearer ones, so its bar rises this many times what the known one needs.
_LOOK_ALIKE_CAUTION = 3
# The share of all strangers' pools that may pass as another family.
_WRONG_SHARE = 0.008
# Where look-alikes are common, a release without one may meet one next. So no bar is below the single bar at which this
# share of all strangers' pools would pass.
_WRONG_SHARE_AT_ONE_BAR = 0.015
# Few families give few strangers, so with this many, any rise that those call for is multiplied again.
_CAUTION_BY_FAMILIES = {3: 2.5, 4: 1.6}


@dataclass(frozen=True)
class Trial:
    """Pools of training texts, as seen by a style model that was trained without their topics and some releases."""

    scores: Floats
    """A row for each pool and a column for each release."""
    other_signs: Floats
    """Likewise, with the signs after the lead along a third axis."""
    truth: Integers
    known: Flags
    """For each release, whether the style model had seen it."""

    def signs(self, release: Integers, family_of: Integers) -> Floats:
        others = self.other_signs[np.arange(len(release)), release]
        return np.column_stack([lead(self.scores, release, family_of), others])


@dataclass(frozen=True)
class Gauge:
    """Combines the signs into a fit, which has mean 0 and standard deviation 1 on trained releases' own pools."""

    means: Floats
    spreads: Floats
    size: float
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, trial: Trial, family_of: Integers, size: int) -> Self:
        own = trial.known[trial.truth]
        signs, truth = trial.signs(trial.truth, family_of)[own], trial.truth[own]
        means, variances = (np.tile(each, (len(family_of), 1)) for each in (signs.mean(axis=0), signs.var(axis=0)))
        releases = np.unique(truth)
        own_means = np.array([signs[truth == release].mean(axis=0) for release in releases])
        own_variances = np.array([signs[truth == release].var(axis=0) for release in releases])
        share = np.array([_for_size(ends, size) for ends in _JUDGED_BY_RELEASE])
        means[releases] += share * (own_means - means[releases])
        # A release has few texts to measure a variance on, so half of it comes from the other releases.
        variances[releases] += share * ((own_variances + own_variances.mean(axis=0)) / 2 - variances[releases])
        spreads = np.sqrt(variances) + 1e-6
        spreads[:, 0] = np.maximum(spreads[:, 0], _for_size(_LEAST_SPREAD_OF_LEAD, size))
        fits = cls(means, spreads, size).fit(signs, truth)
        return cls(means, spreads, size, float(fits.mean()), float(fits.std() + 1e-6))

    def fit(self, signs: Floats, release: Integers) -> Floats:
        credited = np.minimum((signs - self.means[release]) / self.spreads[release], _for_size(_MOST_CREDIT, self.size))
        weights = [_for_size(ends, self.size) for ends in _WEIGHTS]
        return np.asarray((credited @ weights - self.centre) / self.spread)


@dataclass(frozen=True)
class Standard:
    gauge: Gauge
    bars: Floats
    """The fit that a pool must exceed to pass as each release. It is infinite for a release with too few texts."""

    @property
    def floor(self) -> float:
        return _for_size(_FLOOR, self.gauge.size)

    @classmethod
    def calibrate(cls, whole: Trial, partial: Sequence[Trial], family_of: Integers, size: int) -> Self:
        """`whole` comes from training on every release, and each of `partial` from training without some."""
        floor = _for_size(_FLOOR, size)
        strangers = [each for trial in partial for each in _strangers(trial, family_of, size)]
        needed = _bars_for_look_alikes(strangers, len(family_of), _for_size(_WRONG_SHARE_OF_EACH, size))
        bars = _cautious(np.maximum(needed, floor), _LOOK_ALIKE_CAUTION, size)
        # A release whose family stays in training is seldom misnamed, and must not dilute the harder cases.
        for kind in {each.family_is_known for each in strangers}:
            alike = [each for each in strangers if each.family_is_known == kind]
            bars = np.maximum(bars, _exceeded_by([each.fits_above(bars) for each in alike], _WRONG_SHARE))
            bars = np.maximum(bars, _exceeded_by([each.fits for each in alike], _WRONG_SHARE_AT_ONE_BAR))
        measured = np.isin(np.arange(len(family_of)), whole.truth)
        bars = _cautious(bars, _CAUTION_BY_FAMILIES.get(len(set(family_of[measured])), 1), size)
        return cls(Gauge.of(whole, family_of, size), np.where(measured, bars, np.inf))


@dataclass(frozen=True)
class _Stranger:
    """The pools of a release that was left out."""

    release: int
    family_is_known: bool
    nearest: Integers
    fits: Floats
    """Each pool's fit to its nearest release, or minus infinity where naming that release's family would be right."""

    def fits_above(self, bars: Floats) -> Floats:
        return np.where(self.fits > bars[self.nearest], self.fits, -np.inf)


def _strangers(trial: Trial, family_of: Integers, size: int) -> list[_Stranger]:
    nearest = trial.scores.argmax(axis=1)
    fits = Gauge.of(trial, family_of, size).fit(trial.signs(nearest, family_of), nearest)
    fits[family_of[nearest] == family_of[trial.truth]] = -np.inf
    rows_of = {int(release): trial.truth == release for release in np.unique(trial.truth[~trial.known[trial.truth]])}
    return [
        _Stranger(release, family_of[release] in family_of[trial.known], nearest[rows], fits[rows])
        for release, rows in rows_of.items()
    ]


def _bars_for_look_alikes(strangers: Sequence[_Stranger], releases: int, share: float) -> Floats:
    """Return the least bars at which no more than `share` of any stranger's pools pass."""
    bars = np.full(releases, -np.inf)
    for stranger in strangers:
        as_each = np.where(stranger.nearest[:, None] == np.arange(releases), stranger.fits[:, None], -np.inf)
        bars = np.maximum(bars, np.quantile(as_each, 1 - share, axis=0, method="higher"))
        # Likeness runs both ways: what this release can pass as could pass as this release.
        bars[stranger.release] = max(bars[stranger.release], np.quantile(stranger.fits, 1 - share, method="higher"))
    return bars


def _exceeded_by(fits: Sequence[Floats], share: float) -> float:
    return float(np.quantile(np.concatenate(fits), 1 - share, method="higher"))


def _cautious(bars: Floats, caution: float, size: int) -> Floats:
    """Multiply by `caution` the part of each bar that is above the usual height."""
    return bars + (caution - 1) * np.maximum(bars - _for_size(_HIGHEST_USUAL_BAR, size), 0)


def _for_size(ends: tuple[float, float], size: float) -> float:
    return float(np.interp(size, [1, LARGEST_POOL], ends))
