"""Row-by-row agreement of many vectors at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenprint.method import Rows

_CORRUPT = -1
HANDFUL = 10
"""The most rows that a template's boundary may shift for two bare signatures to be linked."""


class Agreement(NamedTuple):
    """For every pair: the rows that are clean in both, and those of them that are equal."""

    equal: NDArray[np.int16]
    shared: NDArray[np.int16]

    @property
    def complete(self) -> NDArray[np.bool_]:
        return np.equal(self.equal, self.shared)

    @property
    def diverges(self) -> NDArray[np.bool_]:
        """They differ on at least a fifth of their shared clean rows."""
        return np.greater_equal(5 * (self.shared - self.equal), self.shared)


def _columns(vectors: Sequence[Rows]) -> NDArray[np.int32]:
    return np.array([[_CORRUPT if cost is None else cost for cost in rows] for rows in vectors], np.int32).T


def agreement(first: Sequence[Rows], second: Sequence[Rows]) -> Agreement:
    equal, shared = np.zeros((2, len(first), len(second)), np.int16)
    if len(first) and len(second):
        for one, other in zip(_columns(first), _columns(second), strict=True):
            clean = (one != _CORRUPT)[:, None] & (other != _CORRUPT)
            shared += clean
            equal += clean & (one[:, None] == other)
    return Agreement(equal, shared)


def boundary_linked(first: Sequence[Rows], second: Sequence[Rows]) -> NDArray[np.bool_]:
    """Whether each pair differs only by one token, the same way, on a handful of rows."""
    up, down = np.zeros((2, len(first), len(second)), np.int16)
    found = agreement(first, second)
    if len(first) and len(second):
        for one, other in zip(_columns(first), _columns(second), strict=True):
            up += one[:, None] == other + 1
            down += one[:, None] == other - 1
    moved = found.shared - found.equal
    linked: NDArray[np.bool_] = (moved > 0) & (moved <= HANDFUL) & ((moved == up) | (moved == down))
    return linked
