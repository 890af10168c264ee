"""Measures whether a pool's texts share something that no training text has.

In a known author's texts, the part that training does not explain is noise, and differs from text to text. In texts by
an unknown family it is partly style, and recurs. This evidence therefore grows with the size of the pool.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from math import comb, sqrt
from typing import Self

import numpy as np

from tokenprint.authorship.attributor.confidence import LARGEST_POOL
from tokenprint.authorship.attributor.features import Floats, Integers

# Two texts that overlap by this many standard deviations more than usual are taken to share a topic. A lower value
# would discard shared style as well.
_SAME_TOPIC_SPREADS = 3


@dataclass(frozen=True)
class Quirks:
    """How far the unexplained parts of two held-out texts by one known author overlap."""

    mean: float
    spread: float

    @classmethod
    def fit(cls, folds: Iterable[tuple[Floats, Integers]]) -> Self:
        """Each fold is the overlaps among its held-out texts, and their authors."""
        pairs = np.concatenate([overlaps[np.triu(own[:, None] == own, 1)] for overlaps, own in folds])
        if len(pairs) < comb(LARGEST_POOL, 2):
            return cls(0.0, np.inf)  # Too few to say what is usual.
        return cls(float(pairs.mean()), float(pairs.std() + 1e-6))

    def shared(self, overlaps: Floats) -> float:
        """How much more a pool's texts share than a known author's do, in standard errors."""
        excess = np.sort(overlaps[np.triu_indices(len(overlaps), 1)] - self.mean) / self.spread
        # A suite asks for two essays on each topic, and what those two share is not style.
        same_topic = min(len(overlaps) // 2, int((excess > _SAME_TOPIC_SPREADS).sum()))
        kept = excess[: len(excess) - same_topic]
        return float(kept.mean()) * sqrt(min(len(kept), comb(LARGEST_POOL, 2))) if len(kept) else 0.0
