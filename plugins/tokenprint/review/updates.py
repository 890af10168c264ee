"""The two reviews that change a model's files: after a run, and when the user accepts."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from tokenprint.review.acceptance import decide_unasked, decide_when_asked, with_decision
from tokenprint.review.cases import Case
from tokenprint.review.judge import Judge, Run
from tokenprint.review.retention import prune
from tokenprint.store.cassettes import RUN_FORMAT
from tokenprint.store.models import Damage, Update


def _settled(case: Case) -> frozenset[str]:
    return frozenset(name for track in case.tracks.values() for name in track.settled)


def _update(before: Case, after: Case) -> tuple[Case, Update]:
    changed = before.record_is_unsaved or after.record != before.record or before.damage.record != after.damage.record
    update = Update(
        record=after.record if changed else None,
        settle=_settled(after) - (frozenset() if before.record_is_unsaved else _settled(before)),
        still_missing=after.damage.cassettes.keys() if before.record_is_unsaved else (),
        write_off=before.damage.cassettes.keys() - after.damage.cassettes.keys(),
    )
    return replace(after, record_is_unsaved=False), update


def after_run(case: Case, judge: Judge[Any, Any], run: Run[Any], protected: Collection[str]) -> tuple[Case, Update]:
    """Add a new run, accept what needs no asking, and prune."""
    track = case.track(judge)
    track = replace(track, runs=(*track.runs, run))
    after = replace(case.with_track(track), attempted=case.attempted | {judge.series})
    if case.damage.record:
        return after, Update()  # A new record in place of a damaged one would make a swapped model look new.
    if run.answered:
        after = replace(after, damage=Damage())
    if case.record.retired:
        after = replace(after, record=case.record.model_copy(update={"retired": False}))
    decision = decide_unasked(after, track)
    if decision and (decision.accepted != track.accepted or decision.settled):
        after = with_decision(after, track, decision)
    track, pruned = prune(after, after.track(judge), protected)
    after, update = _update(case, after.with_track(track))
    agrees = run.valid and track.accepted and track.comparisons[-1].comparison.outcome == "same"
    return after, replace(
        update,
        agreed=[run.file] if agrees else (),
        prune=[each.file for each in pruned],
        prune_for_good=[each.file for each in pruned if each.metadata.format < RUN_FORMAT],
    )


def after_accepting(case: Case, unseen: Collection[str]) -> tuple[Case, Update] | None:
    """None where there is nothing that may be accepted."""
    if case.damage.newer:
        return None
    if case.target.vanished:
        record = case.record.model_copy(update={"retired": True})
        retired = replace(case, record=record, target=replace(case.target, strict=False), damage=Damage())
        return _update(case, retired) if case.target.strict else None
    after = case
    for track in case.tracks.values():
        if decision := decide_when_asked(case, track, unseen):
            after = replace(with_decision(after, track, decision), damage=Damage())
    return None if after is case else _update(case, after)
