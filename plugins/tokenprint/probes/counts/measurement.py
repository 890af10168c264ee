"""The result of one run."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tokenprint.fingerprint.analysis import Analysis, Fault
from tokenprint.fingerprint.anchored import analyse_anchored
from tokenprint.fingerprint.bare import analyse_bare
from tokenprint.fingerprint.estimators import estimator_behind
from tokenprint.fingerprint.readings import BASELINE, Reading, pack_cost
from tokenprint.fingerprint.tally import Tally
from tokenprint.method import Method, Rows

Outcome = Literal["measured", "unmeasurable", "unreachable"]


@dataclass(frozen=True)
class Measurement:
    status: Outcome
    reason: str = ""
    fault: Fault | None = None
    rows: Rows = ()
    overheads: tuple[int, ...] = ()
    """The fixed tokens around each message: one value, or several (commonest first) where it flips."""
    overhead_shares: tuple[float, ...] = (1,)
    provider: str | None = None
    row_providers: dict[str, list[str]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    counts: dict[str, list[int]] = field(default_factory=dict)
    """The evidence for an unmeasurable run: each message's raw counts, commonest first."""


def rows_hash(method: Method, rows: Rows) -> str:
    return hashlib.sha256(f"{method.hash}{list(rows)}".encode()).hexdigest()[:12]


def moved_rows(first: Rows, second: Rows) -> list[int]:
    """The rows that are clean in both and differ."""
    if first == second:
        return []
    pairs = enumerate(zip(first, second, strict=True))
    return [row for row, (one, other) in pairs if one != other and one is not None and other is not None]


def analyse(tally: Tally) -> Analysis:
    if len(tally.baselines) < 2:
        detail = "the replies held no usable prompt-token count for the baseline"
        return Analysis((None,) * len(tally.method.strings), fault="no-counts", detail=detail, final=True)
    analysis = analyse_anchored(tally) if tally.method.name == "anchored" else analyse_bare(tally)
    if not analysis.fault and (estimator := estimator_behind(tally.method, analysis.rows)):
        return Analysis(analysis.rows, fault="estimated", detail=estimator, final=True)
    return analysis


def implied_overheads(tally: Tally, rows: Rows) -> set[int | None]:
    """The overhead that each reading would have if these were the rows; None where it holds a corrupt one."""
    own = tally.method.baseline_tokens
    return {None if (cost := pack_cost(key, rows)) is None else count - cost - own for key, count in tally.counts}


def confirms(tally: Tally, rows: Rows) -> bool:
    """Whether steady baselines, and packs that hold every clean row, all cost what `rows` predict."""
    packed = {row for key, _ in tally.counts for row in key}
    covered = packed == {row for row, cost in enumerate(rows) if cost is not None}
    return covered and len(tally.baselines) >= 2 and len(implied_overheads(tally, rows)) == 1


def derive(method: Method, readings: Sequence[Reading], *, confirming: Rows | None = None) -> Measurement:
    """The fingerprint that the readings prove, or why they prove none. A quick run is `confirming` one."""
    tally = Tally(method, readings)
    if confirming is None:
        analysis = analyse(tally)
    elif confirms(tally, confirming):
        analysis = Analysis(confirming, (tally.baselines[0],))
    else:
        analysis = Analysis(confirming, fault="not-additive", detail="the packs do not confirm the fingerprint")
    row_providers = {
        method.ids[row]: sorted(providers)
        for key, providers in tally.providers.items()
        if len(key) == 1 or confirming
        for row in key
    }
    if analysis.fault:
        distinct = tally.distinct()
        counts = {"baseline": distinct.get(BASELINE, [])}
        counts |= {id: distinct[(row,)] for row, id in enumerate(method.ids) if (row,) in distinct}
        refusal = next(
            (f" (the last error was {reading.error})" for reading in reversed(readings) if reading.error), ""
        )
        reason = analysis.detail + refusal
        return Measurement(
            "unmeasurable", reason, analysis.fault, provider=tally.provider, row_providers=row_providers, counts=counts
        )
    notes = list(analysis.notes)
    if blank := sum(reading.tokens is None and not reading.error for reading in readings):
        notes.append(f"{blank} replies had a zero or missing count, and were asked again.")
    if others := sorted({name for names in tally.providers.values() for name in names} - {tally.provider}):
        notes.append(f"Routing moved to {', '.join(others)}; its own overhead was taken off those counts.")
    return Measurement(
        "measured",
        rows=analysis.rows,
        overheads=tuple(count - method.baseline_tokens for count in analysis.baselines),
        overhead_shares=analysis.shares,
        provider=tally.provider,
        row_providers=row_providers,
        notes=tuple(notes),
    )
