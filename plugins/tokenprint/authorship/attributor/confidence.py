"""Measures how well a pool of texts fits its likeliest author, and calibrates the bar for naming a family.

A pool is a set of texts from one model; a single text is a pool of one. An author is one release of a family, or the
whole family if the corpus does not separate its releases. A stranger is a family that was not trained on.

Each pool size has its own bar, because averaging more texts also makes a stranger look more consistently like its
nearest known family.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tokenprint.authorship.attributor.features import Flags, Floats, Integers
from tokenprint.authorship.attributor.style import Evidence

LARGEST_POOL = 10
"""Larger pools use this size's bar. A tighter one would refuse known families whose texts are on new topics."""

# How many pools calibration draws for each author. More draws steady the bars and take longer.
_DRAWS = 500
# An author with this many texts takes half of its variance from the mean of all authors.
_PRIOR_TEXTS = 10
# The share of answers on held-out texts that must be right. A higher share means more abstentions.
_RIGHT_OF_ANSWERED = 0.95

# Each pair below gives the value for a single text, then for the largest pool. Other sizes are interpolated.

# The share of strangers' pools that the bar must refuse. A higher share refuses more known authors too.
_REFUSED_OF_STRANGERS = (0.74, 0.8)
# The floor of the typicality bar, for corpora whose families are so distinct that calibration would set it too low.
_LOWEST_BAR = (-0.3, -3.5)
# The weights of lead, familiarity and nearness of habits. Habits are noisy in one text and count for more in a pool.
_SIGN_WEIGHTS = ((1.0, 0.7), (0.5, 0.7), (0.3, 1.5))
# The most that one sign can count, in standard deviations, so that a strong sign cannot hide a weak one.
_MOST_CREDIT = (1.0, 0.5)
# At 0 a lead is compared with all authors' leads, and at 1 with its own author's. A family that is hard to tell apart
# then gets few verdicts on single texts, while its small but steady lead is enough in a pool.
_LEAD_JUDGED_BY_AUTHOR = (0.0, 1.0)


@dataclass(frozen=True)
class Validation:
    """Evidence about texts on topics that the style model had not seen."""

    evidence: Evidence
    labels: Integers
    known: Flags
    """For each author, whether the style model had seen it."""
    family_of: Integers


@dataclass(frozen=True)
class Fit:
    """How well pools fit their likeliest authors. Every field has a row for each pool."""

    author: Integers
    rival: Integers
    """The likeliest author of another family."""
    lead: Floats
    """How far the author's score is ahead of other families'. A small lead suggests a wrong answer."""
    typicality: Floats
    """How typical the pool is of the author, in standard deviations. A low value suggests a stranger."""


@dataclass(frozen=True)
class Norms:
    """The usual values of three signs in each author's own pools of one size.

    The signs are the lead over other families, the share of the text that the training texts explain (familiarity), and
    how near the text's habits are to the author's.
    """

    means: Floats
    spreads: Floats
    size: float
    combined_mean: float
    combined_spread: float
    family_of: Integers

    @classmethod
    def of(cls, validation: Validation, size: int) -> Self:
        pools, truth = _draw(validation, size, validation.known)
        signs = _signs(validation.evidence, pools, truth, validation.family_of)
        authors = np.flatnonzero(validation.known)
        means, variances = np.zeros((2, len(validation.known), signs.shape[1]))
        means[authors] = [signs[truth == author].mean(axis=0) for author in authors]
        variances[authors] = [signs[truth == author].var(axis=0) for author in authors]
        # An author with few texts borrows its spread from the others.
        borrowed = _PRIOR_TEXTS / (_PRIOR_TEXTS + np.bincount(validation.labels)[:, None])
        variances += borrowed * (variances[authors].mean(axis=0) - variances)
        shared = 1 - _for_size(_LEAD_JUDGED_BY_AUTHOR, size)
        means[:, 0] += shared * (signs[:, 0].mean() - means[:, 0])
        variances[:, 0] += shared * (signs[:, 0].var() - variances[:, 0])
        spreads = np.sqrt(variances) + 1e-6
        combined = _combined((signs - means[truth]) / spreads[truth], size)
        return cls(means, spreads, size, float(combined.mean()), float(combined.std() + 1e-6), validation.family_of)

    def fit(self, evidence: Evidence, pools: Integers) -> Fit:
        scores = evidence.scores[pools].mean(axis=1)
        author = scores.argmax(axis=1)
        rival = _of_other_families(scores, author, self.family_of).argmax(axis=1)
        signs = _signs(evidence, pools, author, self.family_of)
        combined = _combined((signs - self.means[author]) / self.spreads[author], self.size)
        return Fit(author, rival, signs[:, 0], (combined - self.combined_mean) / self.combined_spread)


@dataclass(frozen=True)
class Bar:
    """The lead and typicality that a pool of one size must reach for its family to be named."""

    norms: Norms
    lead: float
    typicality: float

    @classmethod
    def calibrate(cls, whole: Validation, partial: Sequence[Validation], size: int) -> Self:
        """Set the bar for pools of `size` texts.

        `whole` comes from training on every family. Each of `partial` comes from training without some families, which
        then serve as strangers.
        """
        norms = Norms.of(whole, size)
        pools, truth = _draw(whole, size, whole.known)
        own = norms.fit(whole.evidence, pools)
        lead = _bar_for_precision(own.lead, whole.family_of[own.author] == whole.family_of[truth])
        strangers = [
            Norms.of(validation, size).fit(validation.evidence, _draw(validation, size, ~validation.known)[0])
            for validation in partial
        ]
        # The corpus's strangers may all be easy to refuse, so the bar has a floor for harder ones.
        lowest = _for_size(_LOWEST_BAR, size)
        reached = np.concatenate([np.where(fit.lead < lead, lowest, fit.typicality) for fit in strangers])
        return cls(norms, lead, max(lowest, float(np.quantile(reached, _for_size(_REFUSED_OF_STRANGERS, size)))))


def singly(count: int) -> Integers:
    """Each of `count` texts as a pool of its own."""
    return np.arange(count)[:, None]


def _for_size(ends: tuple[float, float], size: float) -> float:
    return float(np.interp(np.sqrt(size), np.sqrt([1, LARGEST_POOL]), ends))


def _draw(validation: Validation, size: int, authors: Flags) -> tuple[Integers, Integers]:
    """Draw random pools, each of one author's texts. Return the pools and the author of each."""
    rng = np.random.default_rng(size)
    members = [np.flatnonzero(validation.labels == author) for author in np.flatnonzero(authors)]
    # Every author gets the same number of pools, so that one with few texts counts as much as the others.
    pools = np.vstack([_pools_of(rows, size, rng) for rows in members])
    return pools, validation.labels[pools[:, 0]]


def _pools_of(rows: Integers, size: int, rng: np.random.Generator) -> Integers:
    if size == 1:
        return np.resize(rng.permutation(rows), (_DRAWS, 1))
    return rng.choice(rows, (_DRAWS, size))


def _of_other_families(scores: Floats, author: Integers, family_of: Integers) -> Floats:
    return np.where(family_of == family_of[author, None], -np.inf, scores)


def _signs(evidence: Evidence, pools: Integers, author: Integers, family_of: Integers) -> Floats:
    scores = evidence.scores[pools].mean(axis=1)
    lead = scores[np.arange(len(scores)), author] - _of_other_families(scores, author, family_of).max(axis=1) / 2
    distance = (evidence.offsets[pools, author[:, None]].mean(axis=1) ** 2).sum(axis=1)
    return np.column_stack([lead, evidence.familiarity[pools].mean(axis=1), -np.log(distance + 1e-9)])


def _combined(signs: Floats, size: float) -> Floats:
    # Each sign is capped, because a stranger's unusually large lead must not make up for its other, weak signs.
    credited = np.minimum(signs, _for_size(_MOST_CREDIT, size))
    return np.asarray(credited @ [_for_size(ends, size) for ends in _SIGN_WEIGHTS])


def _bar_for_precision(lead: Floats, right: Flags) -> float:
    """The least lead above which enough answers are right; infinite if there is none."""
    order = np.argsort(-lead)
    precise = np.flatnonzero(right[order].cumsum() >= _RIGHT_OF_ANSWERED * np.arange(1, len(order) + 1))
    return float(lead[order[precise[-1]]]) if len(precise) else np.inf
