"""Choosing between a quick check and a full measurement, and estimating what it takes."""

from datetime import timedelta
from functools import cache
from statistics import median

from tokenprint import clock
from tokenprint.client.meter import USUAL_OVERHEAD, Estimate
from tokenprint.method import Rows
from tokenprint.probes import Inquiry, Occasion, Plan
from tokenprint.probes.counts.fingerprint import Fingerprint, overheads_near
from tokenprint.probes.counts.proof.measurement import Measurement
from tokenprint.references import Library
from tokenprint.review import Case, Track
from tokenprint.suite import Suite
from tokenprint.wire.base import SMALLEST_CAP

QUICK_REQUESTS = 5  # Two baselines and three packs.


@cache
def _reference_rows(library: Library) -> tuple[Rows, ...]:
    return tuple(rows for reference in library for rows in (reference.rows, *reference.variants))


@cache
def _usual_tokens(library: Library) -> int:
    return int(median(sum(reference.rows) for reference in library))


def _may_check_quickly(suite: Suite, case: Case, track: Track[Measurement, Fingerprint]) -> bool:
    full, now = track.latest_full, clock.now()
    if not full or track.is_misdated(full, now):
        return False
    fresh = now - full.metadata.time < timedelta(days=suite.config.full_every_days)
    return fresh and not (case.damage or track.unresolved or track.standing(strict=False))


def plan_counts(
    suite: Suite,
    library: Library,
    case: Case,
    track: Track[Measurement, Fingerprint],
    occasion: Occasion,
    also_known: tuple[Rows, ...],
) -> Plan:
    method, accepted, latest = library.method, track.accepted, track.latest_answer
    rows = accepted.vector if accepted else None
    known = (*_reference_rows(library), *also_known)
    known += (rows,) if rows and rows not in known else ()
    overheads = None
    if accepted and latest:
        overheads = sorted(overheads_near(accepted.overheads_for(latest) or [], suite.config.template_tolerance))
    quick: tuple[Rows, ...] = ()
    if method.additive and (occasion.known_only or occasion.rationed):
        quick, overheads = (rows,) if rows and None in rows else known, None
    elif method.additive and rows and occasion.quick and _may_check_quickly(suite, case, track):
        quick = (rows,)

    def start() -> Inquiry:
        # A replay asks nothing, so it need not load the strategy.
        from tokenprint.probes.counts.asking.inquiry import Brief, CountsInquiry

        return CountsInquiry(
            Brief(method, suite.wire_for(case.target.endpoint, case.target.embeds), known, quick, rows, overheads)
        )

    estimate = _estimate(library, accepted, quick=bool(quick), embeds=case.target.embeds)
    return Plan("quick" if quick else "full", estimate, start)


def _estimate(library: Library, accepted: Fingerprint | None, *, quick: bool, embeds: bool) -> Estimate:
    method = library.method
    passes = 0 if quick else 1 if method.additive or accepted else 2
    requests = QUICK_REQUESTS + passes * len(method.strings)
    strings = sum(filter(None, accepted.vector)) if accepted else _usual_tokens(library)
    prompt_tokens = requests * method.baseline_tokens + (passes + 1) * strings + len(method.strings)
    overhead = min(USUAL_OVERHEAD, max(accepted.overheads)) if accepted else USUAL_OVERHEAD
    return Estimate(requests, prompt_tokens, 0 if embeds else requests * SMALLEST_CAP, overhead)
