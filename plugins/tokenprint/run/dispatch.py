"""Choosing which of an endpoint's models to start next, and how many to have under way."""

import asyncio
import random
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from itertools import chain, zip_longest

from tokenprint.client.connection import MODELS_THAT_SHOW_A_DEAD_ENDPOINT, Connection
from tokenprint.run.plan import Job

_REQUESTS_A_FULL_RUN_KEEPS_BUSY = 4  # A full run sends its rows together, but its baselines alone.
_FEWEST_MODELS_UNDER_WAY = 4

Measure = Callable[[Job, Callable[[], None]], Awaitable[None]]
"""Measures a model. It calls its second argument if the model stalls, so that another may start meanwhile."""


def scouts_among(jobs: Sequence[Job]) -> list[Job]:
    """The models on which to try the key: those that worked before, and from as many vendors as there are."""
    by_vendor: dict[tuple[bool, str], list[Job]] = defaultdict(list)
    for job in random.sample(jobs[1:], len(jobs[1:])):
        by_vendor[job.steps[0].callee.worked_before, re.split(r"[/\d-]", job.case.target.model)[0]].append(job)
    spread = filter(None, chain.from_iterable(zip_longest(*by_vendor.values())))
    ranked = sorted(spread, key=lambda job: not job.steps[0].callee.worked_before)
    chosen = {job.id for job in (*jobs[:1], *ranked[: MODELS_THAT_SHOW_A_DEAD_ENDPOINT - 1])}
    return [job for job in jobs if job.id in chosen]


class Dispatcher:
    """Few models are under way at a time, so that each is short and an interruption loses little."""

    def __init__(self, connection: Connection, jobs: Sequence[Job], measure: Measure) -> None:
        self._connection, self._jobs, self._measure = connection, jobs, measure
        callees = [job.steps[0].callee for job in jobs]
        self._trusted = any(c.worked_before for c in callees) and not any(c.habits.overloaded for c in callees)
        all_quick = all(job.steps[0].plan.kind == "quick" for job in jobs)
        busy = 1 if all_quick else _REQUESTS_A_FULL_RUN_KEEPS_BUSY
        self._places = max(_FEWEST_MODELS_UNDER_WAY, connection.endpoint.concurrency // busy)
        self._under_way: set[str] = set()
        self._changed = asyncio.Event()

    async def run(self) -> None:
        connection = self._connection
        if self._trusted and not connection.pace.overloaded:
            connection.pace.limit = connection.pace.most
        waiting, scouts = {job.id: job for job in self._jobs}, scouts_among(self._jobs)
        async with asyncio.TaskGroup() as group:
            watcher = group.create_task(self._notice_the_first_success())
            while waiting:
                while not self._has_room(scouting=bool(scouts)):
                    self._changed.clear()
                    await self._changed.wait()
                scouting = scouts and not connection.has_worked.is_set()
                job = waiting.pop(scouts.pop(0).id if scouting else next(iter(waiting)))
                self._under_way.add(job.id)
                group.create_task(self._measure_in_its_place(job))
            watcher.cancel()

    def _has_room(self, *, scouting: bool) -> bool:
        """Until the key has been seen to work, only the scouts go, and on a new endpoint only one at a time."""
        unhindered = self._connection.has_worked.is_set() or (self._trusted and scouting)
        return len(self._under_way) < (self._places if unhindered else 1)

    async def _notice_the_first_success(self) -> None:
        await self._connection.has_worked.wait()
        self._changed.set()

    async def _measure_in_its_place(self, job: Job) -> None:
        def give_up_its_place() -> None:
            self._under_way.discard(job.id)
            self._changed.set()

        try:
            await self._measure(job, give_up_its_place)
        finally:
            give_up_its_place()
