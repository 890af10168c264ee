"""Measuring many models at once, and keeping each result as soon as it is complete."""

import asyncio
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from tokenprint.client import clock
from tokenprint.client.budget import Budgets
from tokenprint.client.caller import Caller
from tokenprint.client.connection import Connection
from tokenprint.client.engine import run_with
from tokenprint.client.stops import PASSING
from tokenprint.probes import Probe
from tokenprint.review import Case
from tokenprint.run.dispatch import Dispatcher, Measure
from tokenprint.run.live import LiveRun
from tokenprint.run.plan import Job, Step, after_the_counts, step_for
from tokenprint.run.probes import Probes
from tokenprint.run.recorder import Recorder, Recording
from tokenprint.suite import Suite

NO_PRICE = "a budget is set but its price is unknown; give it a `price`, or its endpoint `max_requests`"
_WORTH_ANOTHER_TRY = 5.0  # Seconds. A model that failed more recently than this has only just been tried.

Keep = Callable[[Case, Probe[Any, Any], Recording], Case]
"""Takes a recording into a model's case. It is called on a thread of its own, one recording at a time."""


class _Failed(NamedTuple):
    job: Job
    recording: Recording
    at: float


@contextmanager
def _progress(total: int) -> Iterator[Callable[[], object]]:
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from tqdm import tqdm

    with tqdm(total=total, desc="measuring", unit="model", file=sys.stderr, leave=False) as bar:
        yield bar.update


class Runner:
    def __init__(
        self, suite: Suite, probes: Probes, connections: Mapping[str, Connection], budgets: Budgets, live: LiveRun
    ) -> None:
        self._suite, self._probes, self._connections, self._budgets, self._live = (
            suite,
            probes,
            connections,
            budgets,
            live,
        )
        self._failed: list[_Failed] = []
        self._waiting: list[Job] = []
        self._announced: set[str] = set()

    def run(self, jobs: Sequence[Job], keep: Keep, batch: str | None = None, rest: Sequence[Job] = ()) -> None:
        """`rest` is what is left to ask of models that have been counted already."""
        self._keep, self._batch = keep, batch
        self._waiting = [job for job in rest if job.steps]
        with _progress(len(jobs) + len(self._waiting)) as self._advance, ThreadPoolExecutor(1) as self._writer:
            try:
                run_with(self._connections.values(), partial(self._measure_all, jobs))
            except ExceptionGroup as errors:
                cause: Exception = errors
                while isinstance(cause, ExceptionGroup):
                    cause = cause.exceptions[0]
                raise cause from None
        self._advise_on_keys()

    async def _measure_all(self, jobs: Sequence[Job]) -> None:
        # Endpoints run side by side, so the models that the budget may not cover wait for all that it does.
        covered, left = [], self._budgets.dollars.limit
        for job in jobs:
            if job.cost <= left:
                covered.append(job)
                left -= job.cost
        ids = {job.id for job in covered}
        await self._dispatch(covered, last_chance=False)
        await self._dispatch([job for job in jobs if job.id not in ids], last_chance=False)

        now = clock.now()
        for failed in self._failed:
            if now - failed.at < _WORTH_ANOTHER_TRY:
                await self._kept(failed.job.case, failed.job.steps[0], failed.recording)
                self._advance()
        for connection in self._connections.values():
            connection.try_again()
        await self._dispatch(
            [each.job for each in self._failed if now - each.at >= _WORTH_ANOTHER_TRY], last_chance=True
        )
        await self._side_by_side(self._waiting, self._measure_the_rest)

    async def _dispatch(self, jobs: Sequence[Job], *, last_chance: bool) -> None:
        await self._side_by_side(jobs, partial(self._measure, last_chance))

    async def _side_by_side(self, jobs: Sequence[Job], measure: Measure) -> None:
        async with asyncio.TaskGroup() as group:
            for name, connection in self._connections.items():
                if own := [job for job in jobs if job.case.target.endpoint == name]:
                    group.create_task(Dispatcher(connection, own, measure).run())

    async def _measure(self, last_chance: bool, job: Job, give_up_its_place: Callable[[], None]) -> None:
        first = job.steps[0]
        recording = await self._record(job.case, first, give_up_its_place, last_chance=last_chance)
        if recording.metadata.stop_code in PASSING and not (last_chance or recording.metadata.departed):
            self._failed.append(_Failed(job, recording, clock.now()))
            return
        if len(job.steps) == 1:
            give_up_its_place()
        case = await self._kept(job.case, first, recording)
        occasion = after_the_counts(job.occasion, case, self._probes, recording.metadata)
        waiting = []
        for probe in self._probes.on(case.target)[1:] if not recording.metadata.stopped else ():
            if step := step_for(self._suite, case, probe, occasion):
                if step.plan.can_wait:
                    waiting.append(step)
                else:
                    case = await self._take(case, step, give_up_its_place)
        if waiting:
            self._waiting.append(Job(case, occasion, waiting))
        else:
            self._advance()

    async def _measure_the_rest(self, job: Job, give_up_its_place: Callable[[], None]) -> None:
        case = job.case
        for step in job.steps:
            case = await self._take(case, step, give_up_its_place)
        self._advance()

    async def _take(self, case: Case, step: Step, stalled: Callable[[], None]) -> Case:
        return await self._kept(case, step, await self._record(case, step, stalled, last_chance=False))

    async def _record(self, case: Case, step: Step, stalled: Callable[[], None], *, last_chance: bool) -> Recording:
        connection, callee = self._connections[case.target.endpoint], replace(step.callee, last_chance=last_chance)
        inquiry = step.plan.start()
        caller = Caller(callee, connection, self._budgets, inquiry.estimate or step.plan.estimate)
        recorder = Recorder(case.target.id, step, inquiry, caller, self._batch)
        if self._budgets.stated and not (step.cost is not None or connection.endpoint.max_requests):
            return recorder.skip(NO_PRICE)

        def on_stall() -> None:
            stalled()
            if connection.name not in self._announced and caller.last_failure:
                self._announced.add(connection.name)
                print(f"tokenprint: waiting for {case.target.id} ({caller.last_failure.summary})", file=sys.stderr)

        caller.patience.on_stall = on_stall
        return await recorder.record()

    async def _kept(self, case: Case, step: Step, recording: Recording) -> Case:
        if recording.stop and recording.stop.detail:
            self._live.servers_words[case.target.id] = recording.stop.detail
        self._live.reply_ids.setdefault(case.target.id, recording.reply_ids)
        return await asyncio.shield(asyncio.wrap_future(self._writer.submit(self._keep, case, step.probe, recording)))

    def _advise_on_keys(self) -> None:
        for name, connection in self._connections.items():
            if connection.refused_every_model:
                key = connection.endpoint.key_env
                cure = (
                    f"Check the key in {key}." if key else "If it needs a key, name the key's variable with `key_env`."
                )
                self._live.servers_words[name] = f"It refused every model that was tried. {cure}"
