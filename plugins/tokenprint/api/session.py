"""One run of a suite, stage by stage. The pytest plugin and the Python API both drive this."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from tokenprint.catalogue.listings import Snapshot
from tokenprint.config.load import suggest
from tokenprint.errors import TokenprintError
from tokenprint.suite.evidence import Evidence, read_evidence
from tokenprint.suite.expectations import store_expectations
from tokenprint.suite.layout import MODELS_FILE, Suite
from tokenprint.suite.live import LiveRun
from tokenprint.suite.roster import Roster, Target, listing_subjects, read_roster
from tokenprint.suite.upkeep import Upkeep
from tokenprint.verdicts.assess import assess
from tokenprint.verdicts.gate import TestOutcomes, judge
from tokenprint.verdicts.schema import Report

# Stages are imported where they are used: a replay needs no HTTP client, and `identify` no site.


@dataclass
class SuiteRun:
    suite: Suite
    roster: Roster = field(default_factory=Roster)
    live: LiveRun = field(default_factory=LiveRun)
    accepted: list[str] = field(default_factory=list)
    published: bool = False
    in_ci: bool = field(default_factory=lambda: os.environ.get("CI", "").lower() not in ("", "0", "false"))
    _expectations_stored: set[str | None] = field(default_factory=set)
    _evidence: dict[str, Evidence] = field(default_factory=dict)

    def read_models(self) -> None:
        self.roster = read_roster(self.suite)

    def refresh_models(self, wanted: Callable[[str], bool]) -> None:
        """Take new snapshots of the listings, having first checked every key that the run is known to need."""
        from tokenprint.measuring.engine import connect
        from tokenprint.measuring.snapshots import take_snapshots

        self.read_models()
        named = [target for target in self.roster.tested if target.named and wanted(target.id)]
        connect(self.suite, (target.endpoint for target in named))
        self._store_expectations(named)
        # A run that selects only named models has no use for the catalogues of other endpoints.
        in_use = {target.endpoint for target in self.roster.tested if wanted(target.id)}
        subjects = [
            subject
            for subject, entry in listing_subjects(self.suite).items()
            if not in_use or entry.endpoint in in_use or wanted(f"{subject}/")
        ]
        self.live.problems += take_snapshots(self.suite, subjects, store=True)[1]
        self.read_models()

    def require_models(self, ids: Collection[str]) -> None:
        known = {target.id for target in self.roster.tested}
        if unknown := sorted(set(ids) - known):
            raise TokenprintError(
                f"`{unknown[0]}` is not a model that this suite measures. {suggest(unknown[0], known)}"
            )

    @property
    def evidence(self) -> dict[str, Evidence]:
        if not self._evidence:
            self._evidence = {id: read_evidence(self.suite, id) for id in self.roster.targets}
        return self._evidence

    def plan(self, wanted: Callable[[str], bool], *, quick: bool, budget: float | None) -> list[str]:
        """Nothing is sent or written, except that a listing with no snapshot is fetched."""
        from tokenprint.measuring.budget import limit_in_force
        from tokenprint.measuring.plan import describe_plan, plan_run
        from tokenprint.measuring.snapshots import take_snapshots

        self.read_models()
        unsaved: dict[str, Snapshot] = {}
        if unlisted := listing_subjects(self.suite).keys() - self.roster.snapshots.keys():
            unsaved, problems = take_snapshots(self.suite, unlisted, store=False)
            if problems:
                raise TokenprintError("\n".join(problems))
        self.roster = read_roster(self.suite, unsaved)
        plan = plan_run(self.suite, [t for t in self.roster.tested if wanted(t.id)], self.evidence, quick=quick)
        return describe_plan(plan, limit_in_force(budget))

    def measure(
        self, ids: Collection[str], *, quick: bool = False, budget: float | None = None, resume: bool = False
    ) -> None:
        from tokenprint.measuring.campaign import Campaign

        if not ids:
            causes = [*self.live.problems, *self.roster.problems]
            cure = f"Add one to {self.suite.root / MODELS_FILE}, or select by a part of its id."
            raise TokenprintError("\n".join([f"There are no models to measure. {cure}", *causes]))
        targets = [target for target in self.roster.tested if target.id in ids]
        self._store_expectations(targets)
        Campaign(self._upkeep(), self.evidence, self.live).measure(targets, quick=quick, budget=budget, resume=resume)

    def accept(self, ids: Collection[str]) -> None:
        targets, upkeep = [target for target in self.roster.tested if target.id in ids], self._upkeep()
        self._store_expectations(targets)
        self.accepted = [target.id for target in targets if upkeep.accept(target, self.evidence[target.id])]

    def assess(self) -> Report:
        return assess(self.suite, self.roster, self.evidence, self.live, in_ci=self.in_ci)

    def conclude(self, report: Report, outcomes: TestOutcomes) -> Report:
        """Judge the gate and write the reports."""
        from tokenprint.reports.output import write_reports

        judged = publication = judge(report, outcomes)
        outages = any(
            verdict.status == "unreachable" and verdict.id in self.live.attempted for verdict in report.models
        )
        if judged.gate.state == "open" and (outages or self.live.skipped or self.live.notes):
            # What is published must be what its cassettes replay to.
            publication = judge(assess(self.suite, self.roster, self.evidence, LiveRun(), in_ci=self.in_ci), outcomes)
        self.published = report.publish and judged.gate.state == publication.gate.state == "open"
        write_reports(self.suite, self.roster, self.evidence, judged, publication if self.published else None)
        return judged

    def _store_expectations(self, targets: Collection[Target]) -> None:
        """Once a run for each, since that loads a whole tokenizer."""
        store_expectations(self.suite, (target for target in targets if target.expect not in self._expectations_stored))
        self._expectations_stored |= {target.expect for target in targets}

    def _upkeep(self) -> Upkeep:
        return Upkeep(self.suite, self.suite.cited_by_publication(), self.in_ci)
