"""Building one model's verdict, last of all, from what the rules and the probes have found."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from tokenprint.findings import Check, Finding, command
from tokenprint.probes import Probe, Signal
from tokenprint.review import Case
from tokenprint.review.retention import cited_runs, history_of
from tokenprint.run.probes import Probes
from tokenprint.verdicts import standing
from tokenprint.verdicts.history import open_changes, past_of
from tokenprint.verdicts.schema import Failure, ModelVerdict, ProbeResult, is_a_change

_INHERITED_FACTS = (
    *("tokenizer", "reconstructed", "overhead", "overheads", "rows", "signature", "group"),
    *("measured_at", "check", "local", "cassette"),
)
_ONLY_THE_VOCABULARY = Finding(
    "vocabulary-only",
    "Only the vocabulary was checked, so a swap to a smaller model of the same family would pass. "
    "A suite can watch for that too, with `behaviour = true` on the model's entry or at the top of models.toml.",
)


def _identity(case: Case, probes: Probes) -> dict[str, Any]:
    target = case.target
    return past_of(case, probes) | {
        "id": target.id,
        "endpoint": target.endpoint,
        "model": target.id.partition("/")[2],
        "declared_family": target.declared_family,
    }


def _from_findings(findings: list[Finding]) -> dict[str, Any]:
    problems: dict[Check, str] = {}
    for finding in dict.fromkeys(findings):
        if finding.fails:
            problems[finding.fails] = "\n".join(filter(None, (problems.get(finding.fails), finding.text)))
    return {
        "problems": problems,
        "failures": [Failure(code=each.code, text=each.text) for each in dict.fromkeys(findings) if each.fails],
        "notes": list(dict.fromkeys(finding.text for finding in findings if not finding.fails)),
        "codes": list(dict.fromkeys(finding.code for finding in findings)),
    }


def verdict_of_unmeasured(case: Case, probes: Probes, parent: ModelVerdict | None) -> ModelVerdict:
    """An alias or variant shows its parent's facts. It was not measured, so it gets no claim of its own."""
    target, findings = case.target, []
    if target.vanished and target.strict:
        accept = command("--accept-fingerprints", target.id)
        text = f"{target.id} has vanished from a strict catalogue.\n  If that is right: {accept}"
        findings.append(Finding("vanished", text, "measurable"))
    inherited = (
        {fact: getattr(parent, fact) for fact in _INHERITED_FACTS} if parent and parent.status == "measured" else {}
    )
    return ModelVerdict(
        status="inherited" if target.inherits else "excluded",
        reason=target.passed_over or "",
        inherits=target.inherits,
        strict=target.strict,
        **(_identity(case, probes) | _from_findings(findings) | inherited),
    )


def _findings(case: Case, probes: Probes, signals: Mapping[str, Signal], now: datetime) -> Iterator[Finding]:
    named = any(finding.code == "named-by-echo" for finding in signals[probes.counts.series].findings)
    for probe in probes.on(case.target):
        if probe.required:
            found = standing.on_evidence(case, probe, signals[probe.series].fields.get("reason"), now)
            yield from (
                each for each in found if not (named and probe is probes.counts and each.code == "unmeasurable")
            )
    for series in case.tracks:
        remarks = signals[series].about_change if series in signals else ()
        yield from standing.on_acceptance(case, probes.by_series[series], remarks)
    for signal in signals.values():
        yield from signal.findings
    if not case.target.behaviour and (run := case.shown(probes.counts)) and run.valid and not case.target.embeds:
        yield _ONLY_THE_VOCABULARY
    if case.unknown_series:
        series = ", ".join(sorted(case.unknown_series))
        yield Finding(
            "unknown-probe", f"It has cassettes of {series}, which this tokenprint cannot read, and leaves alone."
        )


def _change(case: Case, probe: Probe[Any, Any]) -> str | None:
    """Against the accepted result of one probe."""
    track, doubt = case.track(probe), case.doubt(probe)
    if change := case.standing(probe):
        return change.comparison.cause
    if doubt and doubt[1].cause:
        return doubt[1].cause
    if not (run := case.shown(probe)) or not run.valid:
        return None
    if track.turns and not track.accepted:  # Nothing was accepted before the change, and nothing has been since.
        return track.turns[-1][2].cause
    earlier = (
        len(track.since_acceptance) > 1
        or sum(line.runs for line in history_of(case, track) if line.status == "measured") > 1
    )
    return "unchanged" if track.accepted and earlier else "new"


def _overall_change(case: Case, probes: Probes) -> str | None:
    changes = [_change(case, probes.by_series[series]) for series in case.tracks if series != probes.counts.series]
    own = _change(case, probes.counts) or (_change(case, probes.echo) if probes.echo.series in case.tracks else None)
    return next((change for change in (own, *changes) if is_a_change(change)), own)


def _was_swapped(case: Case, probes: Probes) -> bool:
    judges = [probes.by_series[series] for series in case.tracks]
    changes, doubts = map(case.standing, judges), map(case.doubt, judges)
    return any(change and change.comparison.swap for change in changes) or any(d and d[1].cause for d in doubts)


def _other_probes(case: Case, probes: Probes, signals: Mapping[str, Signal]) -> dict[str, ProbeResult]:
    results = {}
    for probe in probes.on(case.target)[1:]:
        if probe.accepted_type and not probe.has_own_fields:
            run = case.shown(probe)
            status = run.status if run else "unreachable"
            results[probe.name] = ProbeResult(
                status=status, change=_change(case, probe), summary=signals[probe.series].summary
            )
    return results


def verdict_of(
    case: Case, probes: Probes, signals: Mapping[str, Signal], claim: Mapping[str, Any], now: datetime
) -> ModelVerdict:
    """`signals` are by series, for the probes that are on. `claim` holds the fields of the claim, if there is one."""
    run = case.shown(probes.counts)
    fields = _identity(case, probes) | _from_findings(list(_findings(case, probes, signals, now)))
    fields |= {
        "status": run.status if run else "unreachable",
        "reason": standing.reason_of(run) if run else standing.lack_of_evidence(case, probes.counts).text,
        "strict": case.target.strict or bool(case.damage) or _was_swapped(case, probes),
        "cassettes": [
            each.file for track in case.tracks.values() if track.judge.accepted_type for each in cited_runs(case, track)
        ],
        "probes": _other_probes(case, probes, signals),
        "open_changes": open_changes(case, probes) if "changed" in fields["codes"] else [],
    }
    if run:
        metadata = run.metadata
        fields |= {"measured_at": metadata.time, "local": metadata.local, "spent": metadata.spent, "cassette": run.file}
        fields |= {"check": metadata.kind, "change": _overall_change(case, probes)} if run.answered else {}
    for signal in signals.values():
        fields |= signal.fields
    return ModelVerdict(**(fields | dict(claim)))
