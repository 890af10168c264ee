"""One run of a suite, stage by stage. The pytest plugin and the Python API both drive this."""

import gc
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from tokenprint.errors import TokenprintError, suggest
from tokenprint.probes import Occasion
from tokenprint.review import Case
from tokenprint.review.updates import after_accepting
from tokenprint.roster import Roster, Target, read_roster
from tokenprint.roster.selection import listing_subjects, without_accounts
from tokenprint.run.cases import orphan_cases, read_cases
from tokenprint.run.live import LiveRun
from tokenprint.run.probes import NewProbe, Probes
from tokenprint.store import MODELS_FILE, outputs
from tokenprint.store.models import ModelFiles
from tokenprint.store.snapshots import Snapshot, write_snapshot
from tokenprint.suite import Suite
from tokenprint.verdicts.assess import Assessed, assess
from tokenprint.verdicts.evidence import Evidence
from tokenprint.verdicts.gate import Outcomes, judge
from tokenprint.verdicts.replay import as_replayed
from tokenprint.verdicts.schema import Report

# Stages are imported where they are used: a replay needs no HTTP client, and `identify` no site.


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """These stages build many objects that all stay alive, and searching them for garbage adds a tenth to the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Session:
    def __init__(self, suite: Suite, added_probes: Iterable[NewProbe] = ()) -> None:
        self.suite, self.probes = suite, Probes(suite, added_probes)
        self.roster, self.live = Roster(), LiveRun()
        self.accepted: list[str] = []
        self.published = False
        self._bundle: Mapping[str, bytes] = {}

    def read_models(self) -> None:
        self.roster = read_roster(self.suite)

    def refresh_models(self, wanted: Callable[[str], bool]) -> None:
        """Take new snapshots of the listings, having first checked every key that the run is known to need."""
        from tokenprint.run.connections import connect
        from tokenprint.run.snapshots import take_snapshots

        self.read_models()
        named = [target for target in self.roster.measurable if target.named and wanted(target.id)]
        connect(self.suite, (target.endpoint for target in named))
        self._prepare(named)
        # A run that selects only named models has no use for the catalogues of other endpoints.
        in_use = {target.endpoint for target in self.roster.tested if wanted(target.id)}
        subjects = [
            subject
            for subject, entry in listing_subjects(self.suite.config).items()
            if not in_use or entry.endpoint in in_use or wanted(f"{subject}/")
        ]
        if fetched := take_snapshots(self.suite, subjects, self.roster.snapshots, self.live):
            self.store_listings(fetched)

    def fetch_listings(self, subjects: Collection[str]) -> dict[str, Snapshot]:
        """Nothing is written, and a listing that cannot be had is an error."""
        from tokenprint.run.snapshots import take_snapshots

        fetched = take_snapshots(self.suite, subjects, (), self.live)
        if self.live.problems:
            raise TokenprintError("\n".join(self._listing_failures()))
        return fetched

    def _listing_failures(self) -> list[str]:
        return [f"{what} could not be fetched: {why}" for what, why in self.live.servers_words.items()]

    def store_listings(self, fetched: Mapping[str, Snapshot]) -> None:
        for snapshot in fetched.values():
            write_snapshot(self.suite.folder, without_accounts(snapshot))
        self.roster = read_roster(self.suite, fetched)

    def require_models(self, ids: Collection[str]) -> None:
        known = {target.id for target in self.roster.tested}
        if unknown := sorted(set(ids) - known):
            raise TokenprintError(
                f"`{unknown[0]}` is not a model that this suite measures. {suggest(unknown[0], known)}"
            )

    @cached_property
    def orphans(self) -> list[Case]:
        return orphan_cases(self.roster, self.probes)

    @cached_property
    @_without_garbage_collection()
    def cases(self) -> dict[str, Case]:
        return read_cases(self.suite, self.roster, self.probes, self.orphans)

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.suite, self.probes, self.roster, self.cases, self.orphans)

    def list_for_a_plan(self) -> None:
        """Read the models, fetching only a listing that has no snapshot. Nothing is written."""
        self.read_models()
        if unlisted := listing_subjects(self.suite.config).keys() - self.roster.snapshots.keys():
            self.roster = read_roster(self.suite, self.fetch_listings(unlisted))

    def plan(
        self, wanted: Callable[[str], bool], occasion: Occasion, budget: float | None, *, each_model: bool = True
    ) -> list[str]:
        from tokenprint.client.budget import Budgets
        from tokenprint.reports.plan import describe_plan
        from tokenprint.run.plan import plan_run

        cases = [self.cases[target.id] for target in self.roster.measurable if wanted(target.id)]
        probes = self.probes.in_use(case.target for case in cases)
        fetches = (line for probe in probes for line in probe.announce(cases))
        budgets = Budgets(budget, self.suite.config.max_unpriced_tokens)
        return describe_plan(
            plan_run(self.suite, cases, self.probes, occasion), budgets, fetches, each_model=each_model
        )

    def measure(
        self, ids: Collection[str], occasion: Occasion, budget: float | None = None, *, resume: bool = False
    ) -> None:
        from tokenprint.run.campaign import Campaign

        if not ids:
            causes = self._listing_failures() or [problem.text for problem in self.roster.problems]
            cure = f"Add one to {self.suite.folder.root / MODELS_FILE}, or select by a part of its id."
            raise TokenprintError("\n".join([f"There are no models to measure. {cure}", *causes]))
        targets = [target for target in self.roster.measurable if target.id in ids]
        self._prepare(targets)
        campaign = Campaign(self.suite, self.probes, self.cases, self.live)
        campaign.measure({target.id for target in targets}, occasion, budget, resume=resume)

    def accept(self, ids: Collection[str]) -> None:
        targets = [target for target in self.roster.tested if target.id in ids]
        self._prepare(targets)
        for case in (self.cases[target.id] for target in targets):
            unseen = {case.tracks[series].runs[-1].name for series in case.attempted}
            if reviewed := after_accepting(case, unseen):
                ModelFiles(self.suite.folder, case.target.id).apply(reviewed[1])
                self.cases[case.target.id] = reviewed[0]
                self.accepted.append(case.target.id)

    def _prepare(self, targets: list[Target]) -> None:
        for probe in self.probes.in_use(targets):
            probe.prepare(targets)

    def assess(self) -> Assessed:
        return assess(self.evidence, self.live)

    @_without_garbage_collection()
    def assess_for_reports(self) -> Report:
        """This also reads the evidence for the site, so that the suite need not be held while the tests run."""
        from tokenprint.reports.bundle import evidence_bundle

        assessed = self.assess()
        self._bundle = evidence_bundle(self.evidence, assessed.files)
        return assessed.report

    @_without_garbage_collection()
    def conclude(self, report: Report, outcomes: Outcomes) -> Report:
        """Judge the gate and write the reports."""
        from tokenprint.reports.output import render_documents

        folder, judged = self.suite.folder, judge(report, outcomes)
        publication = self._publication(judged, outcomes)
        if publication:
            commit = {"commit": outputs.commit_of(folder)}
            judged, same = judged.model_copy(update=commit), publication is judged
            publication = judged if same else publication.model_copy(update=commit)
        documents = render_documents(judged)
        site = published = self._site(judged, documents)
        if publication and publication is not judged:
            published = self._site(publication, render_documents(publication))
        try:
            with folder.locked():
                outputs.write_reports(folder, documents, site, published if publication else None)
        except OSError as error:
            raise TokenprintError(
                f"The reports could not be written ({error}). Mend that, then run `pytest`."
            ) from None
        self.published = publication is not None
        return judged

    def _site(self, report: Report, documents: Mapping[str, bytes]) -> dict[str, bytes]:
        from tokenprint.reports.archive import evidence_archive
        from tokenprint.reports.replaying import ARCHIVE
        from tokenprint.reports.site import render_site

        return {**self._bundle, **documents, **render_site(report), ARCHIVE: evidence_archive(report, self._bundle)}

    def _publication(self, judged: Report, outcomes: Outcomes) -> Report | None:
        """What is published must be what its cassettes replay to, and a replay shows an outage only as a note."""
        if judged.gate.state != "open" or not judged.publish:
            return None
        cases = self.cases.values()
        if not any(case.skipped or not all(case.tracks[s].runs[-1].answered for s in case.attempted) for case in cases):
            return judged
        replayed = {id: as_replayed(case) for id, case in self.cases.items()}
        publication = judge(assess(self.evidence._replace(cases=replayed), LiveRun()).report, outcomes)
        return publication if publication.gate.state == "open" else None
