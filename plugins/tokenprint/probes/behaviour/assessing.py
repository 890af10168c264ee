"""Each model's behaviour verdict."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from tokenprint.findings import LATEST_ATTEMPT_FAILED, Finding, command, when
from tokenprint.probes import Assessment, Signal
from tokenprint.probes.behaviour import controls, wording
from tokenprint.probes.behaviour.enrolment import Enrolment
from tokenprint.probes.behaviour.peers import Peers, Watched
from tokenprint.probes.behaviour.same_as import judge_same_as
from tokenprint.probes.behaviour.schema import BehaviourVerdict
from tokenprint.review import Change


class _Standing(NamedTuple):
    outcome: Literal["enrolled", "same", "changed", "undecided"]
    detail: str
    findings: Sequence[Finding] = ()
    now: Enrolment | None = None
    """The enrolment that describes the model today, where one is known to."""


def _why_unchecked(model: Watched) -> str | None:
    """Why the latest run that reached the model says nothing of how it behaves today."""
    case, latest = model.case, model.latest
    last = model.track.runs[-1] if model.track.runs else None
    if case.damage:
        return "some of its files are damaged or missing"
    if last and not last.answered:
        return last.reason
    if not latest:
        return "it has not been enrolled yet"
    if not model.accepted:
        return None if latest.result.notes.why_not else "no enrolment of it is in fingerprints/"
    counted = (run for track in case.tracks.values() for run in track.answers[-1:] if run.metadata.batch)
    if any(run.stamp > latest.stamp and run.metadata.batch != latest.metadata.batch for run in counted):
        return "its latest measurement ended before this check"
    if model.track.comparisons[-1].comparison.outcome == "undecided":
        return "its latest run was not compared with the enrolment that is now in fingerprints/"
    return None


def _unchecked(model: Watched, why: str) -> _Standing:
    detail = f"Its behaviour could not be checked: {why.rstrip('.')}."
    if not model.case.target.strict and not model.track.runs:
        return _Standing("undecided", detail, [Finding("not-enrolled", detail)])  # A catalogue is enrolled in parts.
    text = f"{model.id}: {detail}\n  To try again: {command('--measure', model.id)}"
    if model.track.runs and model.track.runs[-1].skipped:
        text += "\n  If it will never fit, raise that limit, or give its entry `behaviour = false`."
    findings = [Finding("behaviour-unchecked", text, "measurable")]
    if model.accepted and not model.case.damage:
        findings.append(Finding(LATEST_ATTEMPT_FAILED, detail))
    return _Standing("undecided", detail, findings)


def _has_another_tokenizer(model: Watched) -> bool:
    changes = (model.case.standing(track.judge) for track in model.case.tracks.values())
    return any(change and change.comparison.cause == "tokenizer" for change in changes)


def _hidden_swap(model: Watched, shown: Change) -> Change | None:
    """An earlier change of behaviour that still awaits acceptance, behind a later change of another kind."""
    swaps = (each for each in model.track.unsettled if each.comparison.swap)
    return next(swaps, None) if model.case.target.strict and not shown.comparison.swap else None


def _standing(model: Watched) -> _Standing:
    why_unchecked = _why_unchecked(model)
    if change := model.case.standing(model.track.judge):
        cause = (
            "behaviour"
            if _has_another_tokenizer(model) or _hidden_swap(model, change)
            else change.comparison.cause or "behaviour"
        )
        now = None if why_unchecked else model.pending if change.run is model.latest else model.accepted
        return _Standing("changed" if cause == "behaviour" else "undecided", wording.DETAILS[cause], now=now)
    if why_unchecked:
        return _unchecked(model, why_unchecked)
    assert model.latest
    if not model.accepted:
        detail = f"Only its vocabulary is checked. It could not be enrolled: {model.latest.result.notes.why_not}."
        return _Standing("undecided", detail, [Finding("not-enrollable", detail)])
    if not model.gap:
        detail = f"It is enrolled on {model.accepted.evidence}. Each later measurement checks it against that."
        return _Standing("enrolled", detail, now=model.accepted)
    return _Standing(
        "same", f"It answers as it did when it was enrolled, by {model.accepted.evidence}.", (), model.accepted
    )


def assess(models: Sequence[Watched]) -> Assessment:
    peers, by_id = Peers(models), {each.id: each for each in models}
    standings = {each.id: _standing(each) for each in models}
    enrolments = {id: standing.now for id, standing in standings.items()}
    signals = {}
    for model in models:
        outcome, detail, findings, _ = standings[model.id]
        change = model.case.standing(model.track.judge)
        became = change.run.result.enrolment if change and outcome == "changed" else None
        resembles = became and peers.resembled_by(became, model.id)
        remarks = [f"It now answers as {resembles} does."] if resembles else []
        if change and (earlier := _hidden_swap(model, change)):
            remarks.append(f"Its behaviour also changed at {when(earlier.run.metadata.time)}; accepting settles both.")
        same_as, about_it = judge_same_as(model, by_id, enrolments)
        verdict = BehaviourVerdict(
            outcome=outcome,
            detail=" ".join([detail, *remarks]),
            resembles=resembles,
            evidence=model.accepted and model.accepted.evidence,
            points=model.points,
            same_as=same_as,
        )
        signals[model.id] = Signal(findings=[*findings, *about_it], fields={"behaviour": verdict}, about_change=remarks)
    own_controls = [controls.agreement(models), controls.separation(by_id, peers)]
    return Assessment(signals, own_controls, sections={"behaviour": controls.power(models, peers)})
