"""One measuring run over a suite's models, from checking the keys to storing the results."""

import secrets
from collections.abc import Collection, MutableMapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tokenprint.client.budget import Budgets
from tokenprint.errors import TokenprintError
from tokenprint.probes import Occasion, Probe
from tokenprint.review import Case
from tokenprint.review.updates import after_run
from tokenprint.run.cases import run_of
from tokenprint.run.connections import connect
from tokenprint.run.live import LiveRun, Spending
from tokenprint.run.plan import Job, plan_run, plan_the_rest
from tokenprint.run.probes import Probes
from tokenprint.run.recorder import Recording
from tokenprint.run.runner import Runner
from tokenprint.store.cassettes import encode_cassette
from tokenprint.store.models import ModelFiles
from tokenprint.store.outputs import cited_by_publication
from tokenprint.suite import Suite


@dataclass
class Campaign:
    suite: Suite
    probes: Probes
    cases: MutableMapping[str, Case]
    """Each model's case is replaced here as soon as its result is stored."""
    live: LiveRun
    _protected: Collection[str] = ()

    def measure(self, ids: Collection[str], occasion: Occasion, budget: float | None, *, resume: bool = False) -> None:
        suite, folder = self.suite, self.suite.folder
        cases = [case for id, case in self.cases.items() if id in ids and not case.damage.newer]
        connections = connect(suite, (case.target.endpoint for case in cases))
        if not (batch := folder.unfinished_batch() if resume else secrets.token_hex(6)):
            raise TokenprintError("No run of this suite was interrupted. Leave out --measure-resume.")
        folder.begin_batch(batch)
        self._protected = cited_by_publication(folder)
        for probe in self.probes.in_use(case.target for case in cases):
            probe.meet(self.cases.values())
        counted = [case.target.id for case in cases if resume and self._catch_up(case, batch)]
        rest = [plan_the_rest(suite, self.cases[id], self.probes, occasion, batch) for id in counted]
        done = set(counted)
        jobs = plan_run(suite, [case for case in cases if case.target.id not in done], self.probes, occasion)
        budgets = Budgets(budget, suite.config.max_unpriced_tokens)
        try:
            Runner(suite, self.probes, connections, budgets, self.live).run(jobs, self._store, batch, rest)
        except (OSError, TokenprintError) as error:
            raise TokenprintError(
                f"A result could not be stored ({error}). The models that finished are kept; "
                "mend that, then run `pytest --measure-resume`."
            ) from None
        finally:
            self.live.spending = Spending(
                requests=sum(connection.sent for connection in connections.values()),
                usd=budgets.dollars.spent,
                budget_usd=budgets.dollars.limit,
                unpriced_models=sum(job.steps[0].cost is None for job in jobs),
                unpriced_tokens=budgets.unpriced_tokens,
            )
            self._mark_unasked(jobs)
        self._finish([self.cases[job.id] for job in jobs])

    def _mark_unasked(self, jobs: Sequence[Job]) -> None:
        for case in (self.cases[job.id] for job in jobs):
            if not (case.attempted or case.skipped):
                self.cases[case.target.id] = replace(case, skipped="the run was cut short")

    def _finish(self, measured: Sequence[Case]) -> None:
        for probe in self.probes.in_use(case.target for case in measured):
            probe.follow_up(measured)
        if not any(case.skipped or case.track(self.probes.counts).runs[-1].skipped for case in measured):
            self.suite.folder.finish_batch()

    def _catch_up(self, case: Case, batch: str) -> bool:
        """Whether the interrupted run stored this model's counts. It may have died before writing the record."""
        probe = self.probes.counts
        track = case.track(probe)
        if not (track.runs and track.runs[-1].answered and track.runs[-1].metadata.batch == batch):
            return False
        before = case.with_track(replace(track, runs=track.runs[:-1]))
        everything = [run.file for run in track.runs]  # Nothing is pruned, as no cassette is there to note it.
        self.cases[case.target.id], update = after_run(before, probe, track.runs[-1], everything)
        ModelFiles(self.suite.folder, case.target.id).apply(update)
        return True

    def _store(self, case: Case, probe: Probe[Any, Any], recording: Recording) -> Case:
        id, stop = case.target.id, recording.stop
        files = ModelFiles(self.suite.folder, id)
        run = run_of(
            probe, recording.as_cassette(files.new_cassette(None if probe is self.probes.counts else probe.name))
        )
        if run.skipped and not (case.target.strict or recording.exchanges):
            # A large catalogue is measured a part at a time, and the rest need not gain a file each night.
            self.cases[id] = replace(case, skipped=str(stop)) if probe is self.probes.counts else case
            return self.cases[id]
        reviewed, update = after_run(case, probe, run, self._protected)
        files.write_cassette(
            run.file, encode_cassette(recording.metadata, recording.exchanges, reviewed.track(probe).pruned)
        )
        files.apply(update)
        self.cases[id] = reviewed
        return reviewed
