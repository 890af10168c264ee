"""The counts probe, as the rest of tokenprint sees it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from tokenprint.config.presets import presets
from tokenprint.findings import nothing_to_compare
from tokenprint.method import Method, Rows
from tokenprint.probes import Derived, Explanation, Naming, Occasion, Plan, Probe
from tokenprint.probes.counts import fingerprint
from tokenprint.probes.counts.asking.planning import plan_counts
from tokenprint.probes.counts.fingerprint import Fingerprint
from tokenprint.probes.counts.naming.diagnosis import diagnose
from tokenprint.probes.counts.naming.expectations import HUB_ID, Expectations
from tokenprint.probes.counts.naming.matching import check_expectation, could_be_a_gateways, marked_name, match
from tokenprint.probes.counts.naming.sales import contradicts_label, sale_of
from tokenprint.probes.counts.naming.second_opinion import SecondOpinion
from tokenprint.probes.counts.proof.measurement import Measurement, derive, rows_hash
from tokenprint.probes.counts.proof.readings import ask_of, reading_of
from tokenprint.probes.counts.reporting import wording
from tokenprint.probes.counts.reporting.observations import Claimed, Observation
from tokenprint.probes.counts.reporting.survey import Survey, survey
from tokenprint.references import Library, Reference, sold_as
from tokenprint.review import Case, Comparison, Doubt, Run
from tokenprint.roster import Target
from tokenprint.store.cassettes import Cassette, Stretch
from tokenprint.store.documents import DamagedFile
from tokenprint.suite import Suite
from tokenprint.wire import dig


class Counts(Probe[Measurement, Fingerprint]):
    """There is one of these for each method. Only the suite's own is on; the other still reads its old runs."""

    name = "counts"
    accepted_type = Fingerprint
    gating_controls = ("family", "divergence", "reproducibility", "corruption")

    def __init__(self, suite: Suite, method: Method) -> None:
        super().__init__(suite)
        self.method, self.series = method, method.label
        self.expectations = Expectations(suite, method)
        self.also_known: tuple[Rows, ...] = ()
        """Rows besides the references' that five requests may confirm."""
        self.naming_of: Callable[[Case, str], Naming | None] = lambda case, since: None
        """What a model's output has shown of its vocabulary since the run with this stamp."""

    @cached_property
    def library(self) -> Library:
        return self.suite.library_for(self.method)

    def is_on(self, target: Target) -> bool:
        return self.suite.config.method == self.method.name

    def plan(self, case: Case, occasion: Occasion) -> Plan:
        return plan_counts(self.suite, self.library, case, case.track(self), occasion, self.also_known)

    def derive(self, cassette: Cassette) -> Derived[Measurement]:
        metadata, size = cassette.metadata, len(self.method.strings)
        details = metadata.model_extra or {}
        if details.get("method_hash") != self.method.hash:
            raise DamagedFile("it was not recorded with this method's strings")
        wire = self.wire_of(cassette)
        try:
            asks = (ask_of(role, size) for role in metadata.roles)
            readings = [reading_of(ask, reply, wire) for ask, reply in zip(asks, cassette.replies, strict=True)]
        except ValueError:
            raise DamagedFile("its interactions do not match the roles in its metadata") from None
        rows = dig(details, "confirms.rows")
        if rows is not None and not (
            isinstance(rows, list) and len(rows) == size and set(map(type, rows)) <= {int, type(None)}
        ):
            raise DamagedFile("the fingerprint that it confirms is not a row for each string")
        measurement = derive(self.method, readings, confirming=tuple(rows) if rows else None)
        return Derived(measurement.status, measurement, measurement.reason)

    def read_accepted(self, fields: dict[str, Any]) -> Fingerprint:
        rows = fields.get("rows")
        if not isinstance(rows, dict) or rows.keys() != set(self.method.ids):
            raise DamagedFile("its rows are not this method's")
        return Fingerprint.model_validate(fields | {"rows": {id: rows[id] for id in self.method.ids}})

    def to_accept(self, run: Run[Measurement], previous: Fingerprint | None) -> Fingerprint:
        return fingerprint.fingerprint_of(self.library, run, previous)

    def completed(self, accepted: Fingerprint, run: Run[Measurement]) -> Fingerprint:
        return fingerprint.completed(self.library, accepted, run)

    def compare(self, accepted: Fingerprint, run: Run[Measurement]) -> Comparison:
        return fingerprint.compare(self.library, accepted, run, self.suite.config.template_tolerance)

    def doubt(self, case: Case, run: Run[Measurement]) -> Doubt | None:
        target = case.target
        if not run.valid:
            caught = run.result.fault == "two-backends" and target.strict
            return Doubt(wording.two_backends(target.id, run), lasting=True) if caught else None
        others = [t for t in case.tracks.values() if isinstance(t.judge, Counts) and t.judge is not self and t.accepted]
        for other in others:
            if isinstance(other.judge, Counts) and (doubt := self._unlike(other.judge, other.accepted, run)):
                return doubt
        claimed = self._claimed(case, run)
        if target.strict and claimed.is_contradicted:
            return Doubt(next(wording.findings_on_claims(claimed, [])))
        if self.suite.in_ci and target.strict and not (others or target.expect or target.unmeasurable):
            return Doubt(nothing_to_compare(target.id, "fingerprint"))
        return None

    def _unlike(self, other: "Counts", accepted: Any, run: Run[Measurement]) -> Doubt | None:
        """Rows of two methods cannot be compared, but the vocabularies that they name can."""
        before, after = match(other.library, accepted.vector), match(self.library, run.result.rows)
        reference = self.library.find(before.nearest.name)
        was_it = check_expectation(other.library, accepted.vector, before.nearest)[0] == "matches"
        outcome = check_expectation(self.library, run.result.rows, reference)[0] if reference else "undecided"
        if was_it and outcome == "matches":
            return None
        changed = was_it and outcome == "contradicted"
        sides = (f"under {probe.method.name}, {found.describe()}" for probe, found in ((other, before), (self, after)))
        finding = wording.unlike_other_method(run.metadata.model, *sides, changed=changed)
        return Doubt(finding, lasting=True, cause="tokenizer" if changed else None)

    def stretch(self, run: Run[Measurement]) -> Stretch:
        found, time = run.found, run.metadata.time
        return Stretch(
            first=time,
            last=time,
            status=run.status,
            fingerprint=rows_hash(self.method, run.result.rows) if run.valid else None,
            overheads=sorted(found.overheads) if found else [],
            provider=found.provider if found else None,
            since=run.stamp,
            until=run.stamp,
        )

    def continues(self, earlier: Stretch, later: Stretch) -> bool:
        near = fingerprint.overheads_near(earlier.overheads, self.suite.config.template_tolerance)
        return super().continues(earlier, later) and earlier.provider == later.provider and near >= set(later.overheads)

    def explain(self, accepted: Fingerprint, run: Run[Measurement], comparison: Comparison) -> Explanation:
        return wording.explain_change(self.library, accepted, run, comparison.cause or "tokenizer")

    def describe(self, run: Run[Measurement]) -> str:
        measurement, names = run.result, wording.names_in(run.metadata.served_as, run.metadata.model)
        summary = wording.summary(self.library, measurement.rows, measurement.overheads, measurement.provider)
        return f"{summary}; named {names}" if names else summary

    def describe_accepted(self, accepted: Fingerprint, run: Run[Measurement]) -> str:
        """The accepted result in the words of `describe`. `run` is any run of the same model."""
        names = wording.names_in(accepted.served_as, run.metadata.model)
        summary = wording.summary(self.library, accepted.vector, accepted.overheads, accepted.provider)
        return f"{summary}; named {names}" if names else summary

    def vocabulary_of(self, rows: Rows) -> str:
        """The references that match these rows, or else a name that stays the same as long as the rows do."""
        names = map(marked_name, match(self.library, rows).references)
        return " or ".join(names) or f"unknown-{rows_hash(self.method, rows)[:8]}"

    def describe_stretch(self, line: Stretch, run: Run[Measurement] | None) -> str:
        """A measured line of the history. `run` has the same rows, if any such run is kept."""
        if run:
            vocabulary = self.vocabulary_of(run.result.rows)
        else:
            known = (each for each in self.library if rows_hash(self.method, each.rows) == line.fingerprint)
            vocabulary = " or ".join(map(marked_name, known)) or f"unknown-{(line.fingerprint or '')[:8]}"
        served = f", served by {line.provider}" if line.provider else ""
        return f"counts as {vocabulary}; overhead {' or '.join(map(str, line.overheads))}{served}"

    def expected_of(self, target: Target) -> Reference | None:
        expected = self.expectations.get(target.expect) if target.expect else None
        return expected if isinstance(expected, Reference) else None

    def _second_opinion(self, case: Case, run: Run[Measurement] | None) -> SecondOpinion | None:
        """What a model wrote before its counts last changed may be another model's."""
        if not run or not run.answered or len(case.tracks) < 2:
            return None
        swaps = [after.stamp for _, after, how in case.track(self).turns if how.cause != "template"]
        if not (naming := self.naming_of(case, max(swaps, default=""))):
            return None
        fault = None if run.valid else diagnose(self.library, run.result)[0]
        return SecondOpinion(self.library, naming, run.result, fault)

    def _claimed(self, case: Case, run: Run[Measurement] | None) -> Claimed:
        target = case.target
        expected = self.expectations.get(target.expect) if target.expect else None
        excuse = self.suite.config.controls.exceptions.get(target.id)
        return Claimed(self.library, target, expected, excuse, run, self._second_opinion(case, run))

    def is_in_doubt(self, case: Case) -> bool:
        """Whether the latest counts cannot be taken as the model's own."""
        if not (run := case.track(self).latest_answer) or not run.valid:
            return run is not None
        endpoint, opinion = self.suite.config.endpoints[case.target.endpoint], self._second_opinion(case, run)
        is_openai = endpoint.preset == "azure" or endpoint.url == presets()["openai"]["url"]
        disputed = opinion and (opinion.agreement == "disagrees" or opinion.may_be_a_gateways_cut)
        return bool(disputed) or (could_be_a_gateways(self.library, run.result) and not is_openai)

    def assess(self, cases: Sequence[Case]) -> Survey:
        observations = [
            Observation(case, case.track(self), self._claimed(case, case.shown(self)), case.standing(self))
            for case in cases
        ]
        return survey(self.library, self.expectations, observations, self.suite.config.controls)

    def has_expectation(self, target: Target) -> bool:
        return bool(target.expect or sale_of(self.library, target))

    def prepare(self, targets: Sequence[Target]) -> None:
        for target in targets:
            self.expectations.refresh_for(target)

    def _unknown_repository(self, target: Target) -> str | None:
        """The hub repository that could show whether the model's label is wrong, where the library does not know it."""
        checkable = target.label and not (target.expect or target.family) and sold_as(self.library, target.label)
        hub_id = target.hub_id if checkable and self.suite.config.max_hub_fetches else None
        return hub_id if hub_id and HUB_ID.fullmatch(hub_id) and self.expectations.needs_the_hub(hub_id) else None

    def announce(self, cases: Sequence[Case]) -> Iterable[str]:
        sources = {case.target.expect for case in cases if case.target.expect}
        if expected := sorted(filter(self.expectations.needs_the_hub, sources)):
            yield f"These tokenizers, named by `expect`, are fetched from the hub: {', '.join(expected)}."
        if possible := sorted(filter(None, {self._unknown_repository(case.target) for case in cases})):
            yield (
                f"Where counts contradict a catalogue's label, at most {self.suite.config.max_hub_fetches} of these "
                f"tokenizers are fetched from the hub (`max_hub_fetches`): {', '.join(possible)}."
            )

    def follow_up(self, cases: Sequence[Case]) -> None:
        """Fetch the published tokenizers that can tell a wrong label from a serving layer's own count."""
        wanted = {
            repository
            for case in cases
            if (run := case.track(self).latest_answer)
            and run.valid
            and (repository := self._unknown_repository(case.target))
            and contradicts_label(self.library, case.target, run.result)
        }
        # Those that were never tried come first, so that a few gated repositories cannot use up every run's share.
        for repository in sorted(wanted, key=lambda each: (self.expectations.was_tried(each), each))[
            : self.suite.config.max_hub_fetches
        ]:
            self.expectations.refresh(repository)
