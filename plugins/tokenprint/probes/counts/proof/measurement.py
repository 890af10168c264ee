"""The result of one run."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Literal

from tokenprint.method import Method, Rows
from tokenprint.probes.counts.proof.analysis import Analysis, Fault
from tokenprint.probes.counts.proof.anchored import analyse_anchored
from tokenprint.probes.counts.proof.bare import analyse_bare
from tokenprint.probes.counts.proof.confirmation import confirm
from tokenprint.probes.counts.proof.estimators import estimator_behind
from tokenprint.probes.counts.proof.readings import BASELINE, Key, Reading
from tokenprint.probes.counts.proof.tally import Tally


@dataclass(frozen=True)
class Measurement:
    status: Literal["measured", "unmeasurable"]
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
    packs: tuple[tuple[Key, int], ...] = ()
    """The first packs that were read, each with what it added to the baseline. Empty where the overhead moved."""


@lru_cache(maxsize=4096)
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
        detail = "the replies held no usable prompt-token count, even for the shortest message"
        return Analysis((None,) * len(tally.method.strings), fault="no-counts", detail=detail, final=True)
    analysis = analyse_anchored(tally) if tally.method.additive else analyse_bare(tally)
    if not analysis.fault and (estimator := estimator_behind(tally.method, analysis.rows)):
        return Analysis(analysis.rows, fault="estimated", detail=estimator, final=True)
    return analysis


def derive(method: Method, readings: Sequence[Reading], *, confirming: Rows | None = None) -> Measurement:
    """The fingerprint that the readings prove, or why they prove none. A quick run is `confirming` one."""
    tally = Tally(method, readings)
    if confirming is None:
        analysis = analyse(tally)
    else:
        unconfirmed = Analysis(
            confirming,
            fault="not-additive",
            detail="the counts of a short check do not fit the vocabulary that it set out to confirm",
        )
        analysis = confirm(tally, confirming) or unconfirmed
    row_providers = {
        method.ids[row]: sorted(providers)
        for key, providers in tally.providers.items()
        if len(key) == 1 or confirming
        for row in key
    }
    if analysis.fault:
        return _unmeasurable(tally, readings, analysis, row_providers)
    return Measurement(
        "measured",
        rows=analysis.rows,
        overheads=tuple(count - method.baseline_tokens for count in analysis.baselines),
        overhead_shares=analysis.shares,
        provider=tally.provider,
        row_providers=row_providers,
        notes=(*analysis.notes, *_oddities(tally, readings)),
        packs=_first_packs(tally) if len(set(tally.baselines)) == 1 else (),
    )


def _first_packs(tally: Tally) -> tuple[tuple[Key, int], ...]:
    return tuple(islice(((key, count - tally.baselines[0]) for key, count in tally.counts if len(key) > 1), 3))


def _unmeasurable(
    tally: Tally, readings: Sequence[Reading], analysis: Analysis, row_providers: dict[str, list[str]]
) -> Measurement:
    distinct, fault, reason = tally.distinct(), analysis.fault, analysis.detail
    counts = {"baseline": distinct.get(BASELINE, [])}
    counts |= {id: distinct[(row,)] for row, id in enumerate(tally.method.ids) if (row,) in distinct}
    if any(reading.estimated for reading in readings):
        fault, reason = "estimated", "the gateway shows that it estimated the counts itself, without asking the model"
    if error := next((reading.error for reading in reversed(readings) if reading.error), None):
        reason += f" (the last error was {error})"
    return Measurement(
        "unmeasurable", reason, fault, provider=tally.provider, row_providers=row_providers, counts=counts
    )


def _oddities(tally: Tally, readings: Sequence[Reading]) -> list[str]:
    notes = []
    if blank := sum(reading.tokens is None and not reading.error for reading in readings):
        notes.append(f"{blank} replies had a zero or missing count, and were asked again.")
    if others := sorted({name for names in tally.providers.values() for name in names} - {tally.provider}):
        notes.append(f"Some requests went to {', '.join(others)}, whose own overhead was allowed for.")
    if odd := next((reading for reading in readings if reading.tokens and reading.cached > reading.tokens), None):
        notes.append(
            f"A reply gave {odd.cached} cached tokens for a prompt of {odd.tokens}; the prompt count is used as is."
        )
    return notes
