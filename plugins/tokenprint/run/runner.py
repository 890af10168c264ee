"""Measuring many models at once, and storing each as soon as it is done."""

import asyncio
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from tqdm import tqdm

from tokenprint.cassettes.runs import read_run
from tokenprint.cassettes.writing import cassette_name, write_cassette
from tokenprint.errors import TokenprintError
from tokenprint.measuring.budget import Budget
from tokenprint.measuring.connection import Connection
from tokenprint.measuring.engine import run_with
from tokenprint.measuring.plan import Planned
from tokenprint.measuring.recorder import Recorder, Recording
from tokenprint.measuring.stops import NotMeasured
from tokenprint.suite.evidence import Evidence
from tokenprint.suite.live import LiveRun
from tokenprint.suite.roster import Target
from tokenprint.suite.upkeep import Upkeep

_REQUESTS_A_FULL_RUN_KEEPS_BUSY = 4


@dataclass
class Runner:
    upkeep: Upkeep
    evidence: Mapping[str, Evidence]
    connections: Mapping[str, Connection]
    budget: Budget
    live: LiveRun

    def run(self, plan: Sequence[Planned]) -> None:
        progress = tqdm(total=len(plan), desc="measuring", unit="model", file=sys.stderr, disable=None, leave=False)
        with progress, ThreadPoolExecutor(1) as writer:
            try:
                run_with(self.connections, partial(self._measure_all, plan, writer, progress.update))
            except ExceptionGroup as errors:
                if not isinstance(cause := errors.exceptions[0], OSError | TokenprintError):
                    raise
                raise TokenprintError(
                    f"A result could not be stored ({cause}). The models that finished are kept; "
                    "mend that, then run `pytest --measure-resume`."
                ) from None

    async def _measure_all(self, plan: Sequence[Planned], writer: Executor, advance: Callable[[], object]) -> None:
        # Few models are under way at a time, so that each is short and an interruption loses little.
        full = {item.job.endpoint for item in plan if not item.job.quick}
        places = {}
        for name, connection in self.connections.items():
            busy = _REQUESTS_A_FULL_RUN_KEEPS_BUSY if name in full else 1
            places[name] = asyncio.Semaphore(max(4, connection.endpoint.concurrency // busy))

        async def measure(item: Planned) -> None:
            requests = self.connections[item.job.endpoint].requests
            try:
                async with requests.admit(item.requests), self.budget.admit(item.cost or 0), places[item.job.endpoint]:
                    recording = await self._record(item)
            except NotMeasured as error:
                self.live.skipped[item.target.id] = str(error)
            else:
                await asyncio.shield(asyncio.wrap_future(writer.submit(self._store, item.target, recording)))
            advance()

        async with asyncio.TaskGroup() as group:
            for item in plan:
                group.create_task(measure(item))

    async def _record(self, item: Planned) -> Recording:
        connection = self.connections[item.job.endpoint]
        try:
            return await Recorder(item.job, connection, self.budget, self.upkeep.suite.method).record()
        except NotMeasured:
            raise
        except Exception as error:  # A third party's wire format can fail in any way, and locals hold keys.
            raise NotMeasured(connection.address.redactor.message(f"measuring it raised {error!r}")) from None

    def _store(self, target: Target, recording: Recording) -> None:
        suite, evidence = self.upkeep.suite, self.evidence[target.id]
        path = suite.inside(suite.runs_folder(target.id)) / cassette_name(recording.metadata.time)
        write_cassette(path, recording.metadata, recording.exchanges)
        # Read back from the file, so that a live run and its replay cannot disagree.
        if run := read_run(path, target.id, suite.method, suite.formats):
            evidence.runs.append(run)
            evidence.files.append(run.name)
            self.upkeep.after_measuring(target, evidence)
            self.live.attempted.add(target.id)
