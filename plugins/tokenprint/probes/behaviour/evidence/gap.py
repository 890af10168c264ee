"""How far fresh replies are from enrolled ones."""

from collections.abc import Iterable
from typing import NamedTuple


class Gap(NamedTuple):
    distance: float
    threshold: float
    is_clear: bool
    """They are so near that nothing more need be asked."""
    is_wide: bool
    """They are further apart than two honest hosts of one model are."""

    @property
    def is_change(self) -> bool:
        return self.distance > self.threshold


def weighed(log_ratios: Iterable[float], *, change: float, clear: float, wide: float) -> Gap:
    """The gap that some log-likelihood ratios add up to, given the sums at which each conclusion is drawn.

    A sum has no natural zero, so the distance is the evidence for a change as a share of what would be needed.
    """
    ratios = list(log_ratios)
    total, in_favour = sum(ratios), sum(ratio for ratio in ratios if ratio > 0)
    return Gap(in_favour / (change + in_favour - total), 1.0, total <= clear, total > wide)
