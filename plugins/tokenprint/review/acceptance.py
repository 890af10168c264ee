"""Deciding what becomes a model's accepted result, with and without being asked."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import BaseModel

from tokenprint.review.cases import Case, Track
from tokenprint.review.judge import Run


class Decision(NamedTuple):
    accepted: BaseModel
    settled: frozenset[str] = frozenset()


def _accepting(track: Track[Any, Any], run: Run[Any], settling: Collection[Run[Any]]) -> Decision:
    """Accept `run`, and settle those of the other runs that differ from it."""
    accepted = track.judge.to_accept(run, track.accepted)
    differing = (each for each in settling if track.judge.compare(accepted, each).outcome == "changed")
    return Decision(accepted, frozenset(each.name for each in differing))


def _first_result(case: Case, track: Track[Any, Any], *, asked: bool) -> Decision | None:
    """Accept the earliest run that nothing speaks against, so that any change after it is shown and not absorbed."""
    candidates = [run for run in track.runs if run.valid and run.name not in track.settled]
    doubts = ((run, track.judge.doubt(case, run)) for run in candidates)
    first = next((run for run, doubt in doubts if not doubt or (doubt.lasting and not case.target.strict)), None)
    if not (first := first or (next(iter(candidates), None) if asked else None)):
        return None
    return _accepting(track, first, [run for run in track.answers if run.stamp < first.stamp])


def decide_unasked(case: Case, track: Track[Any, Any]) -> Decision | None:
    """What follows from the run that has just been added to the track."""
    latest, accepted = track.runs[-1], track.accepted
    if not track.judge.accepted_type or not latest.valid:
        return None
    if not accepted:
        return None if case.doubt(track.judge) else _first_result(case, track, asked=False)
    if not case.standing(track.judge):
        if track.comparisons[-1].comparison.outcome != "same":
            return None
        # Only a catalogue's model can get here with changes unsettled. They have reverted, and are over.
        return Decision(track.judge.completed(accepted, latest), frozenset(c.run.name for c in track.unsettled))
    if case.target.strict or len(track.answers) < 2:
        return None
    previous, comparison = track.comparisons[-2]
    confirmed = previous.valid and comparison.outcome == "changed" and not track.differ(previous, latest)
    return _accepting(track, previous, track.answers) if confirmed else None


def decide_when_asked(case: Case, track: Track[Any, Any], unseen: Collection[str]) -> Decision | None:
    """Accept the latest valid run. `unseen` names the runs that no failure can have shown yet."""
    latest = track.latest_answer
    if not (track.judge.accepted_type and latest and latest.valid) or track.unresolved:
        return None
    if any(file.rpartition("/")[2] > latest.name for file in case.damage.cassettes):
        return None  # The lost cassette may hold a later run.
    if not track.accepted:
        doubt = None if case.damage.record else case.doubt(track.judge)
        if doubt and doubt[1].lasting:
            return None if doubt[0].name in unseen else _accepting(track, latest, track.answers)
        return _first_result(case, track, asked=True)
    if not (standing := track.standing(strict=True)):
        return Decision(track.accepted) if case.damage.cassettes else None
    seen = [change.run for change in track.unsettled if change.run.name not in unseen and change.run.valid]
    if standing.run.name in unseen and all(track.differ(run, standing.run) for run in seen):
        return None
    return _accepting(track, latest, track.answers)


def with_decision(case: Case, track: Track[Any, Any], decision: Decision) -> Case:
    """Fields that a later release added to the accepted result are kept."""
    series = track.judge.series
    fields = case.record.accepted.get(series, {}) | decision.accepted.model_dump(mode="json")
    record = case.record.model_copy(update={"accepted": {**case.record.accepted, series: fields}})
    decided = replace(track, accepted=decision.accepted, settled=track.settled | decision.settled)
    return replace(case.with_track(decided), record=record)
