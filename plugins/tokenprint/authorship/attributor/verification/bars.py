"""Sets the bar that a pool's fit must exceed, by the fits that strangers reach.

A stranger is a release that was left out of training. A look-alike is a stranger that can pass as a release of another
family.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tokenprint.authorship.attributor.features import Floats, Integers
from tokenprint.authorship.attributor.verification.sample import FULL_POOL, LARGE_POOL, MIN_FAMILIES, Sample

ENOUGH_FAMILIES = 5
"""With fewer families, calibration often meets no look-alike, so it cannot vouch for a small pool."""

# Each triple below gives the value for these sizes of pool. Other sizes are interpolated.
_SIZES = (1, FULL_POOL, LARGE_POOL)
# The lowest bar, as a guard against look-alikes that the corpus lacks. It refuses over half of a release's own single
# texts, and about one in ten of its full pools.
_FLOOR = (0.16, -3.4, -4.0)
# The floor rises this much without enough families.
_RISE_FOR_FEW_FAMILIES = (0.0, 1.2, 1.8)
# Each trained release is one more that a stranger might resemble, so the floor rises this much with many.
_RISE_FOR_MANY_RELEASES = (0.21, 1.1, 1.2)
# That rise starts at the first of these numbers of releases, and is whole at the second.
_MANY_RELEASES = (10, 16)

# The share of any one stranger's pools that may pass as any one release of another family.
_WRONG_SHARE_OF_EACH = 0.07
# The share of all strangers' pools that may pass as another family.
_WRONG_SHARE = 0.015
# The same for single texts. A few releases say little about the next stranger, so a smaller share of theirs may pass.
_WRONG_SHARE_OF_TEXTS = 0.025
_WRONG_SHARE_OF_TEXTS_OF_FEW_RELEASES = 0.01
_ENOUGH_RELEASES = 10
# The fewest families give only three strangers, so the bar stays this far above what they reach.
_MARGIN_FOR_FEWEST_FAMILIES = (0.0, 4.3, 7.5)


@dataclass(frozen=True)
class Stranger:
    """The pools of a release that was left out."""

    release: int
    family_is_known: bool
    nearest: Integers
    fits: Floats
    """Each pool's fit to its nearest release, or minus infinity where naming that release's family would be right."""


def pool_sizes(sample: Sample) -> list[int]:
    """Return the sizes that get a bar. A pool is held to the bar of the largest size that it reaches."""
    smallest = 1 if sample.verifiable_families >= ENOUGH_FAMILIES else FULL_POOL
    return [*range(smallest, FULL_POOL + 1), LARGE_POOL]


def lowest_bar(size: int) -> float:
    return _for_size(_FLOOR, size)


def calibrated_bars(strangers: Sequence[Stranger], sample: Sample, size: int) -> Floats:
    """Return the bar for each release. It is infinite for one that no pool of this size can pass as."""
    bars = np.maximum(_bars_for_look_alikes(strangers, len(sample.family_of)), _floor(sample, size))
    share = _wrong_share(sample, size)
    # A release whose family stays in training is seldom misnamed, and must not dilute the harder cases.
    for kind in sorted({each.family_is_known for each in strangers}):
        alike = [each for each in strangers if each.family_is_known == kind]
        passing = [np.where(each.fits > bars[each.nearest], each.fits, -np.inf) for each in alike]
        bars = np.maximum(bars, _exceeded_by(np.concatenate(passing), share))
    if sample.verifiable_families == MIN_FAMILIES:
        reached = _exceeded_by(np.concatenate([each.fits for each in strangers if not each.family_is_known]), share)
        bars = np.maximum(bars, reached + _for_size(_MARGIN_FOR_FEWEST_FAMILIES, size))
    # A few texts can pass on their genre alone, if only one family was trained on it. A full pool's scatter shows that.
    return np.where(sample.verifiable & (sample.comparable | (size >= FULL_POOL)), bars, np.inf)


def _wrong_share(sample: Sample, size: int) -> float:
    if size > 1:
        return _WRONG_SHARE
    has_enough_releases = sample.verifiable.sum() >= _ENOUGH_RELEASES
    return _WRONG_SHARE_OF_TEXTS if has_enough_releases else _WRONG_SHARE_OF_TEXTS_OF_FEW_RELEASES


def _floor(sample: Sample, size: int) -> float:
    few_families = sample.verifiable_families < ENOUGH_FAMILIES
    many_releases = float(np.interp(sample.verifiable.sum(), _MANY_RELEASES, (0, 1)))
    return lowest_bar(size) + max(
        few_families * _for_size(_RISE_FOR_FEW_FAMILIES, size), many_releases * _for_size(_RISE_FOR_MANY_RELEASES, size)
    )


def _bars_for_look_alikes(strangers: Sequence[Stranger], releases: int) -> Floats:
    bars = np.full(releases, -np.inf)
    for stranger in strangers:
        as_each = np.where(stranger.nearest[:, None] == np.arange(releases), stranger.fits[:, None], -np.inf)
        needed = _exceeded_by(as_each, _WRONG_SHARE_OF_EACH)
        bars = np.maximum(bars, needed)
        # Likeness runs both ways: what this release can pass as could pass as this release.
        bars[stranger.release] = max(bars[stranger.release], needed.max())
    return bars


def _exceeded_by(fits: Floats, share: float) -> Floats:
    """Return the value in each column that no more than `share` of the rows exceed."""
    return np.asarray(np.quantile(fits, 1 - share, axis=0, method="higher"))


def _for_size(values: tuple[float, float, float], size: int) -> float:
    return float(np.interp(size, _SIZES, values))
