"""What a run will ask of each model, in what order, and at what cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from tokenprint import clock
from tokenprint.client.caller import Callee
from tokenprint.client.habits import Habits
from tokenprint.client.meter import dearest
from tokenprint.probes import Occasion, Plan, Probe
from tokenprint.review import Case
from tokenprint.run.probes import Probes
from tokenprint.store.cassettes import RunMetadata
from tokenprint.suite import Suite


class Step(NamedTuple):
    """One probe's plan for one model. It is an estimate for a run in which nothing is odd."""

    probe: Probe[Any, Any]
    plan: Plan
    callee: Callee

    @property
    def tokens(self) -> int:
        estimate, surplus = self.plan.estimate, self.callee.habits.surplus
        beyond = estimate.overhead + (surplus.prompt_tokens + surplus.output_tokens if surplus else 0)
        return round(estimate.prompt_tokens + estimate.output_tokens + estimate.requests * beyond)

    @property
    def cost(self) -> float | None:
        estimate, price, surplus = self.plan.estimate, self.callee.price, self.callee.habits.surplus
        if not (price or (surplus and surplus.stated)):
            return None
        return estimate.cost(price) + (estimate.requests * surplus.cost(price) if surplus else 0)


@dataclass(frozen=True)
class Job:
    case: Case
    occasion: Occasion
    steps: Sequence[Step]

    @property
    def id(self) -> str:
        return self.case.target.id

    @property
    def cost(self) -> float:
        """Without the steps that can wait."""
        return sum(step.cost or 0 for step in self.steps if not step.plan.can_wait)


def _is_recent(suite: Suite, moment: datetime | None) -> bool:
    return moment is not None and abs(clock.now() - moment) < timedelta(days=suite.config.full_every_days)


def _habits(suite: Suite, case: Case, probe: Probe[Any, Any]) -> Habits:
    """The latest run's habits. What requests cost is taken from this probe's runs alone, and only while it is fresh."""
    runs = [run for track in case.tracks.values() for run in track.runs[-1:] if run.metadata.api]
    if not runs:
        return Habits()
    latest = max(runs, key=lambda run: run.stamp).metadata
    own = next(
        (run.metadata for run in case.track(probe).runs[-1:] if _is_recent(suite, run.metadata.surplus_seen)), None
    )
    return Habits(
        pin=latest.pin,
        cap=latest.cap,
        streams=latest.streams,
        thinking_off=latest.thinking_off,
        surplus=own and own.surplus,
        surplus_seen=own and own.surplus_seen,
        rationed_since=latest.rationed_since if _is_recent(suite, latest.rationed_since) else None,
        overloaded=latest.overloaded,
    )


def callee_for(suite: Suite, case: Case, probe: Probe[Any, Any]) -> Callee:
    target, habits = case.target, _habits(suite, case, probe)
    parameters = target.contract.get("supported_parameters")
    renamed = isinstance(parameters, list) and "max_completion_tokens" in parameters and "max_tokens" not in parameters
    wire = suite.wire_for(target.endpoint, target.embeds)
    return Callee(
        target.model,
        wire,
        habits,
        price=target.price
        if target.price_is_stated
        else dearest([target.price, habits.pin.price if habits.pin else None]),
        price_is_stated=target.price_is_stated,
        provider=target.provider,
        cap_field="max_completion_tokens" if renamed and "max_completion_tokens" in wire.cap_fields else None,
        worked_before=any(track.answers for track in case.tracks.values()),
    )


def step_for(suite: Suite, case: Case, probe: Probe[Any, Any], occasion: Occasion) -> Step | None:
    plan = probe.plan(case, occasion)
    return Step(probe, plan, callee_for(suite, case, probe)) if plan else None


def _steps(suite: Suite, case: Case, probes: Probes, occasion: Occasion) -> Iterator[Step]:
    occasion = occasion._replace(counts_in_doubt=probes.counts.is_in_doubt(case))
    for probe in probes.on(case.target):
        if step := step_for(suite, case, probe, occasion):
            occasion = occasion._replace(in_full=occasion.in_full or step.plan.kind == "full")
            yield step


def after_the_counts(occasion: Occasion, case: Case, probes: Probes, counted: RunMetadata) -> Occasion:
    """The occasion for a model's other probes, once its counts are stored."""
    return occasion._replace(in_full=counted.kind == "full", counts_in_doubt=probes.counts.is_in_doubt(case))


def plan_the_rest(suite: Suite, case: Case, probes: Probes, occasion: Occasion, batch: str) -> Job:
    """What an interrupted run had not yet asked of a model whose counts it had stored."""
    counts, *others = probes.on(case.target)
    occasion = after_the_counts(occasion, case, probes, case.track(counts).runs[-1].metadata)
    left = (probe for probe in others if not any(run.metadata.batch == batch for run in case.track(probe).answers))
    return Job(case, occasion, [step for probe in left if (step := step_for(suite, case, probe, occasion))])


def plan_run(suite: Suite, cases: Sequence[Case], probes: Probes, occasion: Occasion) -> list[Job]:
    """The stalest models come first, so that a budget goes where it is needed most."""

    def staleness(case: Case) -> tuple[float, bool]:
        track = case.track(probes.counts)
        latest = track.latest_answer
        trusted = latest and not track.is_misdated(latest, clock.now())
        return latest.metadata.time.timestamp() if latest and trusted else 0, not case.target.named

    rationed = {name for name, endpoint in suite.config.endpoints.items() if endpoint.is_rationed}
    for case in cases:
        if any(_is_recent(suite, run.metadata.rationed_since) for run in case.track(probes.counts).runs[-1:]):
            rationed.add(case.target.endpoint)
    jobs = []
    for case in sorted(cases, key=staleness):
        job = Job(case, occasion._replace(rationed=case.target.endpoint in rationed), ())
        jobs.append(replace(job, steps=list(_steps(suite, case, probes, job.occasion))))
    return jobs
