"""What a run's counts amount to, under either method."""

from dataclasses import dataclass
from typing import Literal

from tokenprint.method import Rows

Fault = Literal["no-counts", "corrupt-rows", "two-backends", "unstable", "not-additive", "estimated"]

MOST_CORRUPT_ROWS = 7
"""With more rows lost than this, close relatives could no longer be told apart."""


@dataclass(frozen=True)
class Analysis:
    rows: Rows
    """The best estimate so far. A fingerprint only where `fault` is None."""
    baselines: tuple[int, ...] = ()
    """The baseline's count at each overhead in force, commonest first."""
    fault: Fault | None = None
    detail: str = ""
    final: bool = False
    """No further reading could clear the fault."""
    steady: bool = False
    """Every reading agrees with every other."""
    rows_in_doubt: bool = False
    strays: int = 0
    """Readings that neither the rows nor any overhead explain."""
    notes: tuple[str, ...] = ()
    shares: tuple[float, ...] = (1,)
    """The share of readings at each overhead."""


def too_many_corrupt(rows: Rows, *, final: bool) -> Analysis | None:
    if (corrupt := rows.count(None)) <= MOST_CORRUPT_ROWS:
        return None
    detail = f"{corrupt} of {len(rows)} test strings had no plausible count"
    return Analysis(rows, fault="corrupt-rows", detail=detail, final=final, rows_in_doubt=True)
