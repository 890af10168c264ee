"""The training texts as verification sees them, and which of their releases calibration leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tokenprint.authorship.attributor.features import Features, Flags, Floats, Integers

FULL_POOL = 10
"""A pool is a set of texts by one model. From this size on, most pools of a trained release get a verdict."""
LARGE_POOL = 20
"""This size parts models that write alike better, so it has a bar of its own."""
MIN_TOPICS = LARGE_POOL
"""A release needs this many topics to be verified, since calibration draws pools of every size from its texts."""
MIN_FAMILIES = 3
"""When calibration leaves one family out, two must remain to be told apart."""

# A release is comparable if this share of its texts are on topics that another family answered too.
_COMPARABLE_SHARE = 0.8


@dataclass(frozen=True)
class Sample:
    """The last two fields have a row for each release, and the others for each text."""

    features: Features
    labels: Integers
    topics: Integers
    prompts: Sequence[str | None]
    folds: Integers
    family_of: Integers
    is_mixture: Flags

    @cached_property
    def targets(self) -> Floats:
        """A row for each text, with a 1 in the column of its release."""
        return np.eye(len(self.family_of))[self.labels]

    @cached_property
    def verifiable(self) -> Flags:
        """For each release, whether texts can pass as it."""
        releases = np.unique(np.column_stack([self.labels, self.topics]), axis=0)[:, 0]
        return np.asarray((np.bincount(releases) >= MIN_TOPICS) & ~self.is_mixture)

    @cached_property
    def comparable(self) -> Flags:
        """For each release, whether other families answered its prompts too. If not, genre may be learnt as style."""
        topics = np.unique(np.column_stack([self.family_of[self.labels], self.topics]), axis=0)[:, 1]
        is_shared = np.bincount(topics)[self.topics] > 1
        return np.asarray(np.bincount(self.labels, is_shared) >= _COMPARABLE_SHARE * np.bincount(self.labels))

    @property
    def verifiable_families(self) -> int:
        return len(set(self.family_of[self.verifiable]))

    @cached_property
    def known_sets(self) -> list[Flags]:
        """The sets of releases that calibration trains on. A sample that is too small to calibrate on has none.

        The first is all of them. Each other set lacks one family, or one release that has another in its family.
        """
        if self.verifiable_families < MIN_FAMILIES:
            return []
        has_sibling = np.bincount(self.family_of)[self.family_of] > 1
        return [
            np.ones(len(self.family_of), bool),
            *(self.family_of != family for family in np.unique(self.family_of[self.verifiable])),
            *(np.arange(len(self.family_of)) != release for release in np.flatnonzero(self.verifiable & has_sibling)),
        ]

    def pools(self, release: int, size: int, count: int) -> Integers:
        """Draw pools on distinct topics. Each row holds the positions of one pool's texts among the release's."""
        rng, topics = np.random.default_rng([release, size]), self.topics[self.labels == release]
        if size == 1:
            return np.resize(rng.permutation(len(topics)), (count, 1))
        by_topic = np.argsort(topics, kind="stable")
        _, starts, texts = np.unique(topics[by_topic], return_index=True, return_counts=True)
        drawn = rng.random((count, len(starts))).argsort(axis=1)[:, :size]
        return np.asarray(by_topic[starts[drawn] + rng.integers(texts[drawn])])


def release_means(values: Floats, targets: Floats) -> Floats:
    """Average the rows of each release. A release without texts gets zeros."""
    return np.asarray(targets.T @ values / np.maximum(targets.sum(axis=0), 1)[:, None])
