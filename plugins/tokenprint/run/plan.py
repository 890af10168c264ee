"""What a run will ask of each model, in what order, and at what cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from statistics import median

from tokenprint.columns import aligned
from tokenprint.measuring.budget import dearest
from tokenprint.measuring.recorder import Job
from tokenprint.measuring.strategy import QUICK_REQUESTS
from tokenprint.method import Method
from tokenprint.references import library
from tokenprint.suite.changes import overheads_near, standing_change
from tokenprint.suite.evidence import Evidence
from tokenprint.suite.layout import Suite
from tokenprint.suite.roster import Target
from tokenprint.wire import OutputCap
from tokenprint.wire.base import SMALLEST_CAP

_USUAL_OVERHEAD = 30
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Planned:
    """An estimate for a run in which nothing is odd. Recovery costs more, within the budget."""

    target: Target
    job: Job
    requests: int
    prompt_tokens: int
    output_tokens: int

    @property
    def cost(self) -> float | None:
        return self.job.price.of(self.prompt_tokens, self.output_tokens, self.requests) if self.job.price else None


def _may_check_quickly(suite: Suite, evidence: Evidence, now: datetime) -> bool:
    full = evidence.latest_full
    return bool(
        suite.method.name == "anchored"
        and evidence.accepted
        and full
        and now - full.metadata.time < timedelta(days=suite.config.full_every_days)
        and not (evidence.damaged or evidence.unresolved)
        and not standing_change(suite, evidence, strict=False)
    )


def job_for(suite: Suite, target: Target, evidence: Evidence, *, quick: bool = False) -> Job:
    accepted, rows, latest = evidence.accepted, evidence.accepted_rows, evidence.latest_answer
    pin = latest.metadata.pin if latest else None
    parameters = target.contract.get("supported_parameters", [])
    cap = OutputCap(*latest.metadata.cap) if latest and latest.metadata.cap else None
    if not cap and isinstance(parameters, list) and "max_completion_tokens" in parameters:
        cap = None if "max_tokens" in parameters else OutputCap("max_completion_tokens")
    overheads = accepted.overheads_for(latest) or [] if accepted and latest else []
    return Job(
        target.id,
        target.endpoint,
        target.model,
        known=[*(reference.rows for reference in library(suite.method)), *([rows] if rows else [])],
        quick=[rows] if rows and quick else [],
        accepted=rows,
        overheads=overheads_near(suite, overheads),
        provider=target.provider,
        pin=pin,
        cap=cap,
        price=dearest([target.price, pin.price if pin else None]),
    )


def _estimate(method: Method, target: Target, job: Job, evidence: Evidence) -> Planned:
    rows = evidence.accepted_rows
    strings = sum(filter(None, rows)) if rows else int(median(sum(r.rows) for r in library(method)))
    overhead = (max(evidence.accepted.overheads) if evidence.accepted else _USUAL_OVERHEAD) + method.baseline_tokens
    size = len(method.strings)
    passes = 0 if job.quick else 2 if method.name == "bare" and not rows else 1
    requests = QUICK_REQUESTS + passes * size
    prompt_tokens = requests * overhead + (passes + 1) * strings + size
    return Planned(target, job, requests, prompt_tokens, requests * (job.cap.tokens if job.cap else SMALLEST_CAP))


def plan_run(
    suite: Suite, targets: Sequence[Target], evidence: Mapping[str, Evidence], *, quick: bool
) -> list[Planned]:
    """Stalest first, so that a budget goes where it is needed most."""
    now = datetime.now(UTC)

    def staleness(target: Target) -> tuple[datetime, bool]:
        latest = evidence[target.id].latest_answer
        return latest.metadata.time if latest else _NEVER, not target.named

    plan = []
    for target in sorted(targets, key=staleness):
        stored = evidence[target.id]
        job = job_for(suite, target, stored, quick=quick and _may_check_quickly(suite, stored, now))
        plan.append(_estimate(suite.method, target, job, stored))
    return plan


def describe_plan(plan: Sequence[Planned], budget: float) -> list[str]:
    def row(name: str, check: str, items: Sequence[Planned]) -> tuple[object, ...]:
        costs = [item.cost for item in items if item.cost is not None]
        tokens = sum(item.prompt_tokens + item.output_tokens for item in items)
        return (name, check, sum(item.requests for item in items), tokens, f"${sum(costs):.4f}" if costs else "unknown")

    rows = [row(item.target.id, "quick" if item.job.quick else "full", [item]) for item in plan]
    lines = aligned([("model", "check", "requests", "tokens", "cost"), *rows, row("total", "", plan)])
    if unpriced := sum(item.cost is None for item in plan):
        lines.append(f"{unpriced} of {len(plan)} models have no known price, so the budget cannot cover them.")
    lines.append(f"The budget is ${budget:g}. A new vector takes 9 more requests, and odd counts up to 550 more.")
    return lines
