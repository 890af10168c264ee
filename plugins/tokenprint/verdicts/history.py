"""A model's past under any probe: its results over time, its changes, and those that still await acceptance."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from tokenprint.method import Rows
from tokenprint.probes import Probe
from tokenprint.probes.counts.probe import Counts
from tokenprint.probes.counts.proof.measurement import moved_rows
from tokenprint.review import Case, Change, Run, Track
from tokenprint.review.retention import history_of, stretches_of
from tokenprint.run.probes import Probes
from tokenprint.store.cassettes import HistoryLine, Stretch
from tokenprint.verdicts.schema import PastChange, Period


def first_sighting(track: Track[Any, Any], change: Change) -> Run[Any]:
    """The earliest of the unbroken series of runs that show this change. Later runs do not move it."""

    def shows_it(other: Change) -> bool:
        run, comparison = other
        alike = (comparison.outcome, comparison.cause) == (change.comparison.outcome, change.comparison.cause)
        return alike and run.valid == change.run.valid and not (run.valid and track.differ(run, change.run))

    # A run that decided nothing does not show that the change had ended.
    earlier = (
        each
        for each in reversed(track.comparisons)
        if each.run.stamp < change.run.stamp and each.comparison.outcome != "undecided"
        if each.run.valid or not change.run.valid
    )
    return [change, *takewhile(shows_it, earlier)][-1].run


def last_agreement(track: Track[Any, Any], change: Change) -> Run[Any] | None:
    """The last run before this change that equalled the accepted result."""
    agreeing = (each.run for each in reversed(track.comparisons) if each.comparison.outcome == "same")
    return next((run for run in agreeing if run.stamp < change.run.stamp), None)


def _of_rows(counts: Counts, before: Rows, after: Rows) -> dict[str, Any]:
    moved = {counts.method.ids[row]: (before[row], after[row]) for row in moved_rows(before, after)}
    return {"vocabularies": (counts.vocabulary_of(before), counts.vocabulary_of(after)), "rows": moved}


def _changes(probe: Probe[Any, Any], track: Track[Any, Any]) -> Iterator[tuple[str, PastChange]]:
    for before, after, comparison in track.turns:
        of_rows = _of_rows(probe, before.result.rows, after.result.rows) if isinstance(probe, Counts) else {}
        change = PastChange(
            time=after.metadata.time,
            cause=comparison.cause or "",
            before=probe.describe(before),
            after=probe.describe(after),
            probe=probe.name,
            last_unchanged=before.metadata.time,
            **of_rows,
        )
        yield after.stamp, change


def _open_change(probe: Probe[Any, Any], track: Track[Any, Any], change: Change) -> PastChange:
    run, agreed = change.run, last_agreement(track, change)
    explanation = probe.explain(track.accepted, run, change.comparison)
    sides: dict[str, Any] = {"before": explanation.accepted, "after": explanation.measured}
    if not isinstance(probe, Counts):
        sides["details"] = list(explanation.details)
    elif run.valid and track.accepted:
        sides |= _of_rows(probe, track.accepted.vector, run.result.rows)
        if change.comparison.cause == "model":
            sides |= {"before": probe.describe_accepted(track.accepted, run), "after": probe.describe(run)}
    latest = track.comparisons[-1]
    return PastChange(
        time=first_sighting(track, change).metadata.time,
        cause=change.comparison.cause or "",
        probe=probe.name,
        last_unchanged=agreed.metadata.time if agreed else None,
        reverted=latest.run is not run and latest.comparison.outcome == "same",
        **sides,
    )


def open_changes(case: Case, probes: Probes) -> list[PastChange]:
    judges = (probes.by_series[series] for series in case.tracks)
    return [_open_change(each, case.track(each), change) for each in judges if (change := case.standing(each))]


def _periods(probe: Probe[Any, Any], track: Track[Any, Any], lines: Sequence[Stretch]) -> Iterator[tuple[str, Period]]:
    runs = {probe.stretch(run).fingerprint: run for run in track.runs if run.valid}
    for line in lines:
        run, result = runs.get(line.fingerprint), None
        if line.status == "measured" and isinstance(probe, Counts):
            result = probe.describe_stretch(line, run)
        elif line.status == "measured" and run:
            result = probe.describe(run)
        facts = {"first": line.first, "last": line.last, "runs": line.runs, "status": line.status}
        yield line.span[0], Period(probe=probe.name, result=result, **facts)


def past_of(case: Case, probes: Probes) -> dict[str, Any]:
    """The verdict's `history`, `timeline` and `changes`. Stamps give the order, since a clock may have been wrong."""
    history = history_of(case, case.track(probes.counts))
    periods = list(_periods(probes.counts, case.track(probes.counts), history))
    changes: list[tuple[str, PastChange]] = []
    for series, track in case.tracks.items():
        probe = probes.by_series[series]
        changes += _changes(probe, track)
        if probe.accepted_type and probe is not probes.counts:
            periods += _periods(probe, track, stretches_of(track))
    return {
        "history": [
            HistoryLine(**{name: getattr(line, name) for name in HistoryLine.model_fields}) for line in history
        ],
        "timeline": [period for _, period in sorted(periods, key=lambda each: each[0])],
        "changes": [change for _, change in sorted(changes, key=lambda each: each[0])],
    }
