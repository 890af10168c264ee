"""One measuring run over a suite's models, from checking keys to fetching published tokenizers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from tokenprint.cassettes.essays import signal_file
from tokenprint.comparison.labels import contradicts_label
from tokenprint.errors import TokenprintError
from tokenprint.files import write_atomically
from tokenprint.measuring.budget import NO_PRICE, Budget, limit_in_force
from tokenprint.measuring.connection import Connection
from tokenprint.measuring.engine import connect
from tokenprint.measuring.essays import EssayOrder, record_essays
from tokenprint.measuring.plan import job_for, plan_run
from tokenprint.measuring.prompts import essay_prompts
from tokenprint.measuring.runner import Runner
from tokenprint.suite.evidence import Evidence
from tokenprint.suite.expectations import HUB_ID, store_expectation
from tokenprint.suite.live import LiveRun
from tokenprint.suite.roster import Target
from tokenprint.suite.upkeep import Upkeep

_UNFINISHED = ".tokenprint/unfinished"


@dataclass
class Campaign:
    upkeep: Upkeep
    evidence: Mapping[str, Evidence]
    live: LiveRun

    def measure(self, targets: Sequence[Target], *, quick: bool, budget: float | None, resume: bool) -> None:
        suite, live = self.upkeep.suite, self.live
        connections = connect(suite, (target.endpoint for target in targets))
        if budget is not None:
            live.skipped |= {t.id: NO_PRICE for t in targets if not suite.can_cap(t.endpoint, t.price)}
        finished = self._finished_before(targets) if resume else set()
        self._begin(resume=resume)
        due = [target for target in targets if target.id not in finished and target.id not in live.skipped]
        cap = Budget(limit_in_force(budget))
        live.budget, live.unpriced = cap.limit, sum(not target.price for target in due)
        try:
            Runner(self.upkeep, self.evidence, connections, cap, live).run(
                plan_run(suite, due, self.evidence, quick=quick)
            )
            self._record_essays([target for target in due if target.id in live.attempted], connections, cap)
        finally:
            live.requests, live.spent = sum(connection.sent for connection in connections.values()), cap.spent
            live.skipped = {t.id: "the run was cut short" for t in due if t.id not in live.attempted} | live.skipped
        self._fetch_published_tokenizers(targets)
        if not live.skipped:
            suite.inside(_UNFINISHED).unlink()

    def _begin(self, *, resume: bool) -> None:
        suite = self.upkeep.suite
        if (marker := suite.inside(_UNFINISHED)).exists():
            for folder in ("cassettes", "fingerprints"):
                for leftover in suite.inside(folder).rglob(".*.partial"):
                    leftover.unlink()
        if not resume:
            write_atomically(marker, datetime.now(UTC).isoformat().encode())

    def _finished_before(self, targets: Sequence[Target]) -> set[str]:
        """The models that the interrupted run reached. Their records may lag their cassettes, so those catch up."""
        marker = self.upkeep.suite.inside(_UNFINISHED)
        try:
            started = datetime.fromisoformat(marker.read_text())
        except (FileNotFoundError, ValueError):
            raise TokenprintError("No run of this suite was interrupted. Leave out --measure-resume.") from None
        finished = set()
        for target in targets:
            evidence = self.evidence[target.id]
            if evidence.latest_answer and evidence.latest_answer.metadata.time >= started:
                self.upkeep.after_measuring(target, evidence)
                finished.add(target.id)
        return finished

    def _record_essays(self, targets: Sequence[Target], connections: Mapping[str, Connection], budget: Budget) -> None:
        suite, orders = self.upkeep.suite, []
        for target in targets:
            evidence = self.evidence[target.id]
            if target.essays and evidence.latest_full is evidence.runs[-1]:
                folder, prompts = suite.essays_folder(target.id), essay_prompts(target.essays)
                files = {f"{folder}/{signal_file(number)}": each.prompt for number, each in enumerate(prompts)}
                orders.append(EssayOrder(job_for(suite, target, evidence), files))
        problems = record_essays(suite, orders, connections, budget) if orders else {}
        for job, ordered in orders:
            if lost := [problems[file] for file in ordered if file in problems]:
                self.live.notes[job.id] = f"{len(lost)} of {len(ordered)} essays were not recorded: {lost[0]}"

    def _fetch_published_tokenizers(self, targets: Sequence[Target]) -> None:
        """Only where a fingerprint contradicts its label, to tell a wrong label from a serving layer's count."""
        suite = self.upkeep.suite
        for target in targets:
            run, label = self.evidence[target.id].latest_answer, target.family or target.label
            if not (run and run.valid and label) or target.expect or not HUB_ID.fullmatch(target.hub_id or ""):
                continue
            if target.hub_id and contradicts_label(suite.method, run.measurement.rows, label):
                store_expectation(suite, target.hub_id)
