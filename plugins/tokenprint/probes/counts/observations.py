"""The observed facts about one model, and what its three tests find."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from tokenprint.cassettes.runs import Run
from tokenprint.comparison.diagnosis import diagnose
from tokenprint.comparison.matching import check_expectation, identify
from tokenprint.fingerprint.measurement import Measurement, rows_hash
from tokenprint.method import Method, Rows
from tokenprint.references import Reference
from tokenprint.suite.changes import standing_change
from tokenprint.suite.evidence import Evidence
from tokenprint.suite.history import cited_runs, compact, line_of
from tokenprint.suite.layout import Suite
from tokenprint.suite.live import LiveRun
from tokenprint.suite.roster import Target
from tokenprint.suite.upkeep import has_nothing_to_compare
from tokenprint.verdicts.messages import change_message, command, contradiction_message, when
from tokenprint.verdicts.notes import notes_on
from tokenprint.verdicts.schema import Expectation, ModelVerdict


@dataclass
class Observation:
    """A verdict in the making, with the evidence behind it."""

    target: Target
    evidence: Evidence
    verdict: ModelVerdict
    expected: Reference | None = None
    run: Run | None = None
    """The run that the verdict shows; None where the evidence is missing, damaged or out of date."""

    @property
    def rows(self) -> Rows:
        return tuple(self.verdict.rows.values())

    @property
    def changed(self) -> bool:
        return self.verdict.change not in (None, "new", "unchanged")

    @property
    def settled(self) -> bool:
        """Measured, and not a catalogue model's change that awaits confirmation."""
        return self.verdict.status == "measured" and (self.target.strict or not self.changed)


def show_measurement(verdict: ModelVerdict, method: Method, measurement: Measurement) -> None:
    verdict.status, verdict.reason = measurement.status, measurement.reason
    verdict.provider, verdict.row_providers = measurement.provider, measurement.row_providers
    verdict.notes += measurement.notes
    if measurement.status == "unmeasurable":
        verdict.fault, verdict.reason = diagnose(method, measurement)
        verdict.counts = measurement.counts
    elif measurement.status == "measured":
        found = identify(method, measurement.rows)
        verdict.rows = dict(zip(method.ids, found.rows, strict=True))
        verdict.tokenizer, verdict.rewriting = found.tokenizer, found.rewriting
        verdict.overhead, verdict.overheads = measurement.overheads[0], list(measurement.overheads)
        verdict.signature = None if None in found.rows else rows_hash(method, found.rows)
        verdict.reason = verdict.observed = f"It {found.describe()}."
        if found.rewriting:
            verdict.notes.append(f"Text is rewritten before counting: {found.rewriting}. Those rows are set aside.")


@dataclass
class Observer:
    suite: Suite
    live: LiveRun
    now: datetime
    in_ci: bool

    def observe(self, target: Target, evidence: Evidence, expected: Reference | str | None) -> Observation:
        suite = self.suite
        verdict = ModelVerdict(
            id=target.id,
            endpoint=target.endpoint,
            model=target.id.partition("/")[2],
            status="unreachable",
            reason="",
            strict=target.strict or bool(evidence.damaged or evidence.damaged_record),
            declared_family=target.family or target.label,
            exception=suite.config.controls.exceptions.get(target.id) or target.unmeasurable,
            history=compact(suite, [*evidence.record.history, *(line_of(suite, run) for run in evidence.runs)]),
        )
        observation = Observation(target, evidence, verdict, None if isinstance(expected, str) else expected)
        if target.passed_over:
            verdict.status = "inherited" if target.inherits else "excluded"
            verdict.reason, verdict.inherits = target.passed_over, target.inherits
            return observation

        folder = suite.runs_folder(target.id)
        verdict.cassettes = [f"{folder}/{run.name}" for run in cited_runs(suite, evidence, strict=target.strict)]
        if not (lack := self._lack_of_evidence(target, evidence)):
            live = target.id in self.live.attempted
            observation.run = (
                evidence.runs[-1] if live else evidence.unresolved or evidence.latest_answer or evidence.runs[-1]
            )
            self._show_run(observation, observation.run)
        else:
            verdict.reason = lack
        self._check_measurable(observation)
        self._check_accepted(observation)
        self._check_expect(observation, expected)
        return observation

    def _lack_of_evidence(self, target: Target, evidence: Evidence) -> str | None:
        suite, again = self.suite, command("--measure", target.id)
        if evidence.damaged_record:
            return (
                f"{suite.record_file(target.id)} is damaged ({evidence.damaged_record}). Restore it from version "
                f"control, or start it afresh: {command('--accept-fingerprints', target.id)}"
            )
        if evidence.damaged and not standing_change(suite, evidence, strict=target.strict):
            name, fault = max(evidence.damaged.items())
            return f"Its cassette {suite.runs_folder(target.id)}/{name} {fault}. Record it again: {again}"
        if (why := self.live.skipped.get(target.id)) and (target.strict or not evidence.runs):
            return f"It was not measured: {why}."
        if not evidence.runs:
            return f"It has no cassette for the {suite.method.name} method. Record one: {again}"
        return None

    def _show_run(self, observation: Observation, run: Run) -> None:
        verdict, evidence, metadata = observation.verdict, observation.evidence, run.metadata
        show_measurement(verdict, self.suite.method, run.measurement)
        verdict.measured_at, verdict.local, verdict.spent = metadata.time, metadata.local, metadata.spent
        verdict.check = metadata.kind if verdict.status != "unreachable" else None
        verdict.cassette = f"{self.suite.runs_folder(verdict.id)}/{run.name}"
        verdict.notes += notes_on(self.suite, observation.target, evidence, run)
        if note := self.live.notes.get(verdict.id):
            verdict.notes.append(note)
        if why := self.live.skipped.get(verdict.id):
            verdict.notes.append(f"It was not measured in this run: {why}.")

    def _check_measurable(self, observation: Observation) -> None:
        verdict, target, run = observation.verdict, observation.target, observation.run
        again, most_days = command("--measure", target.id), self.suite.config.max_age_days
        if not run:
            verdict.problems["measurable"] = f"{target.id} could not be checked. {verdict.reason}"
        elif verdict.status == "unreachable":
            verdict.problems["measurable"] = f"{target.id} is unreachable: {verdict.reason}\n  To try again: {again}"
        elif verdict.status == "unmeasurable" and not target.unmeasurable:
            declare = 'If this is known, give its entry `unmeasurable = "the reason"`. ' if target.named else ""
            verdict.problems["measurable"] = (
                f"{target.id} is unmeasurable: {verdict.reason}\n  The evidence is in {verdict.cassette}.\n"
                f"  {declare}To try again: {again}"
            )
        elif most_days is not None and self.now - run.metadata.time > timedelta(days=most_days):
            verdict.problems["measurable"] = (
                f"{target.id} was last measured at {when(run.metadata.time)}, which is past "
                f"max_age_days = {most_days:g}. Measure it again: {again}"
            )

    def _check_accepted(self, observation: Observation) -> None:
        verdict, target, evidence = observation.verdict, observation.target, observation.evidence
        change = standing_change(self.suite, evidence, strict=target.strict)
        if evidence.accepted and change and (change[0].valid or not target.unmeasurable):
            run, cause = change
            reverted = run is not evidence.latest_answer
            message = change_message(self.suite.method, target.id, evidence.accepted, run, cause, reverted=reverted)
            verdict.problems["accepted"] = message
        if verdict.status == "unreachable":
            return
        if change:
            verdict.change = change[1]
        elif verdict.status == "measured":
            runs = sum(line.runs for line in verdict.history if line.status == "measured")
            verdict.change = "unchanged" if evidence.accepted and runs > 1 else "new"
        if (
            verdict.status == "measured"
            and target.strict
            and not evidence.accepted
            and (caught := evidence.second_backend)
        ):
            verdict.problems["accepted"] = (
                f"{target.id} was served by two backends at {when(caught.metadata.time)}, so it was not accepted."
                f"\n  If that is over: {command('--accept-fingerprints', target.id)}"
            )
        elif self.in_ci and verdict.status == "measured" and has_nothing_to_compare(target, evidence):
            verdict.problems["accepted"] = (
                f"{target.id} has neither an accepted fingerprint nor an `expect`, so in CI a swap could never fail it."
                f"\n  Set `expect`, or run this and commit the result: {command('--accept-fingerprints', target.id)}"
            )

    def _check_expect(self, observation: Observation, expected: Reference | str | None) -> None:
        verdict, run, method = observation.verdict, observation.run, self.suite.method
        if not (source := observation.target.expect) or expected is None:
            return
        if not run or not run.valid:
            verdict.expect = Expectation(source=source, outcome="undecided", detail=f"the model is {verdict.status}")
            return
        if isinstance(expected, str):
            verdict.expect = Expectation(source=source, outcome="undecided", detail=expected)
        else:
            outcome, detail = check_expectation(method, run.measurement.rows, expected)
            verdict.expect = Expectation(source=source, outcome=outcome, detail=detail)
            if outcome == "contradicted":
                message = contradiction_message(method, verdict.id, expected, run.measurement.rows, detail)
                verdict.problems["expect"] = message
                verdict.contradictions.append(f"It {detail} from its `expect`, {source}.")
        if verdict.expect.outcome == "undecided":
            verdict.problems["expect"] = f"{verdict.id} could not be checked against {source}: {verdict.expect.detail}"
