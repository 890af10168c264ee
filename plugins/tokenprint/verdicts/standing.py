"""What stands against a model under any probe: missing evidence, a failed attempt, or a change."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from tokenprint.findings import LATEST_ATTEMPT_FAILED, Finding, command, when
from tokenprint.probes import Probe
from tokenprint.review import Case, Change, Run, Track
from tokenprint.verdicts.history import first_sighting, last_agreement

SEEN_FOR_GOOD = ("changed", "departed", "two-backends", "other-method", "contradicted", "not-same-as")
"""The codes of findings that fail any run of the suite, whichever models it selected."""


def lack_of_evidence(case: Case, probe: Probe[Any, Any]) -> Finding:
    """Why `case.shown` has no run to show."""
    id, damage = case.target.id, case.damage
    again = command("--measure", id)
    if damage.newer:
        return Finding("newer-files", damage.newer)
    if damage.record:
        restore = f"Restore it from version control, or from the cassettes: {command('--accept-fingerprints', id)}"
        return Finding("damaged-record", f"Its file in fingerprints/ is damaged ({damage.record}). {restore}")
    if damage.cassettes:
        file, fault = max(damage.cassettes.items())
        return Finding("damaged-cassette", f"Its cassette {file} {fault}. Record it again: {again}")
    if case.skipped:
        return Finding("skipped", f"It was not measured: {case.skipped}.")
    return Finding("no-cassette", f"It has no cassette for {probe.series}. Record one: {again}")


def reason_of(run: Run[Any]) -> str:
    return f"It was not measured: {run.reason}." if run.skipped else run.reason


def on_evidence(case: Case, probe: Probe[Any, Any], reason: str | None, now: datetime) -> Iterator[Finding]:
    """Whether the probe could check the model. `reason` is the probe's own account of an unsound run."""
    target, run, track = case.target, case.shown(probe), case.track(probe)
    id, again = target.id, command("--measure", target.id)
    if not run:
        lack = lack_of_evidence(case, probe)
        yield Finding(lack.code, f"{id} could not be checked. {lack.text}", "measurable")
        return
    if run.skipped:
        yield Finding("skipped", f"{id} could not be checked. {reason_of(run)}", "measurable")
    elif not run.answered:
        code = "departed" if run.metadata.departed else "unreachable"
        yield Finding(code, f"{id} is unreachable: {run.reason}\n  To try again: {again}", "measurable")
    elif not run.valid and not target.unmeasurable:
        declare = 'If this is known, give its entry `unmeasurable = "the reason"`. ' if target.named else ""
        text = f"{id} is unmeasurable: {reason or run.reason}\n  The evidence is in {run.file}."
        yield Finding("unmeasurable", f"{text}\n  {declare}To try again: {again}", "measurable")
    elif stale := _staleness(probe, track, run, now):
        yield Finding("stale", f"{id} {stale} Measure it again: {again}", "measurable")
    yield from _notes_on_attempts(case, track, run, now)


def _staleness(probe: Probe[Any, Any], track: Track[Any, Any], run: Run[Any], now: datetime) -> str | None:
    if (most_days := probe.suite.config.max_age_days) is None:
        return None
    if track.is_misdated(run, now):
        return f"has a run dated in the future, {when(run.metadata.time)}, so max_age_days cannot be checked."
    if now - run.metadata.time > timedelta(days=most_days):
        return f"was last measured at {when(run.metadata.time)}, which is past max_age_days = {most_days:g}."
    return None


def _notes_on_attempts(case: Case, track: Track[Any, Any], shown: Run[Any], now: datetime) -> Iterator[Finding]:
    if (last := track.runs[-1]) is not shown and not last.answered:
        what = "It was not measured" if last.skipped else "It was unreachable"
        yield Finding(LATEST_ATTEMPT_FAILED, f"{what} later, at {when(last.metadata.time)}: {last.reason}")
    if case.skipped:
        yield Finding("skipped-now", f"It was not measured in this run: {case.skipped}.")
    if shown.metadata.cut_short:
        yield Finding("cut-short", f"Its run ended early, with enough evidence: {shown.metadata.cut_short}")
    if misdated := next((run for run in reversed(track.runs) if track.is_misdated(run, now)), None):
        text = f"A run is dated {when(misdated.metadata.time)}, in the future or after a later run. Check the clocks."
        yield Finding("misdated", text)


def change_finding(case: Case, probe: Probe[Any, Any], change: Change, remarks: Sequence[str]) -> Finding:
    id, track, run = case.target.id, case.track(probe), change.run
    explanation = probe.explain(track.accepted, run, change.comparison)
    last_agreed, first = last_agreement(track, change), first_sighting(track, change)
    lines = [
        f"{id} changed: {change.comparison.cause} ({explanation.meaning})",
        f"accepted  {when(last_agreed.metadata.time) if last_agreed else 'earlier':20}  {explanation.accepted}",
        f"measured  {when(run.metadata.time)}  {explanation.measured}",
        *([f"It was first seen at {when(first.metadata.time)}."] if first is not run else []),
        *remarks,
        *explanation.details,
    ]
    if reverted := run is not track.latest_answer:
        lines.append("A later run equals the accepted fingerprint again; the change stands until you accept that.")
    if run.valid or reverted:
        lines.append(f"If this is as it should be: {command('--accept-fingerprints', id)}")
    else:
        lines.append(f"To measure it again: {command('--measure', id)}")
    return Finding("changed", "\n  ".join(lines), "accepted")


def on_acceptance(case: Case, probe: Probe[Any, Any], remarks: Sequence[str]) -> Iterator[Finding]:
    """How the model's runs stand to its accepted result. A probe that is now off still answers for its old runs."""
    track, change = case.track(probe), case.standing(probe)
    if change and (change.run.valid or change.comparison.swap or not case.target.unmeasurable):
        yield change_finding(case, probe, change, remarks)
    elif (doubt := case.doubt(probe)) and doubt[1].finding.fails == "accepted" and not case.damage.record:
        if doubt[1].lasting or probe.is_on(case.target):
            yield doubt[1].finding
    elif track.comparisons and track.comparisons[-1].comparison.outcome == "undecided" and probe.is_on(case.target):
        subject = case.target.id if probe.required else "It"
        why = f"{subject} could not be compared with its accepted result by the {probe.name} probe."
        yield Finding("undecided", why, "accepted" if probe.required else None)
    if not change and track.turns:
        before, after, comparison = track.turns[-1]
        what = f"({comparison.cause}). Before that: {probe.describe(before)}."
        yield Finding("changed-earlier", f"It changed at {when(after.metadata.time)} {what}")
