"""Keeping a model's history bounded: a few cassettes, and a line for each stretch of the rest."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any

from tokenprint.review.cases import Case, Track
from tokenprint.review.judge import Judge, Run
from tokenprint.store.cassettes import Stretch

LATEST_KEPT = 2


def joined(judge: Judge[Any, Any], stretches: Iterable[Stretch], gaps: Collection[str] = ()) -> list[Stretch]:
    """Join neighbouring lines with one result, but not across `gaps`, the stamps of runs that are not among them."""
    lines: list[Stretch] = []
    for line in sorted(stretches, key=lambda each: each.span):
        last = lines[-1] if lines else None
        if last and judge.continues(last, line) and not any(last.span[1] < gap < line.span[0] for gap in gaps):
            overheads = sorted({*last.overheads, *line.overheads})
            longer = {"last": line.last, "until": line.span[1], "runs": last.runs + line.runs, "overheads": overheads}
            lines[-1] = last.model_copy(update=longer)
        else:
            lines.append(line)
    return lines


def history_of(case: Case, track: Track[Any, Any]) -> list[Stretch]:
    return joined(track.judge, [*case.record.history, *track.pruned, *map(track.judge.stretch, track.runs)])


def stretches_of(track: Track[Any, Any]) -> list[Stretch]:
    """The history of one series alone. A record of format 1 also has lines, which are all of the counts."""
    return joined(track.judge, [*track.pruned, *map(track.judge.stretch, track.runs)])


def cited_runs(case: Case, track: Track[Any, Any]) -> list[Run[Any]]:
    """The runs that a verdict rests on. The first and the last since the acceptance show reproducibility."""
    change, doubt = case.standing(track.judge), case.doubt(track.judge)
    valid = track.since_acceptance if track.judge.accepted_type else []
    wanted = {*valid[:1], *valid[-1:], *track.runs[-1:], track.latest_full, track.latest_answer, track.unresolved}
    wanted |= {change and change.run, doubt and doubt[0]}
    return [run for run in track.runs if run in wanted]


def _sides_of_changes(track: Track[Any, Any]) -> Iterable[Run[Any]]:
    for before, after, _ in track.turns:
        yield from (before, after)
    for before, after in pairwise(track.answers):
        if before.valid != after.valid:
            yield from (before, after)
    yield from (change.run for change in track.unsettled[:1] + track.unsettled[-1:])


def prune(case: Case, track: Track[Any, Any], protected: Collection[str]) -> tuple[Track[Any, Any], list[Run[Any]]]:
    """The track less the runs that nothing needs, and those runs. `protected` files are kept as well."""
    needed = {*cited_runs(case, track), *_sides_of_changes(track), *track.runs[-LATEST_KEPT:]}
    kept = [run for run in track.runs if run in needed or run.file in protected]
    if not (dropped := [run for run in track.runs if run not in kept]):
        return track, []
    if not track.judge.accepted_type:  # Such results differ each time, so their history would gain a line a run.
        return replace(track, runs=tuple(kept)), dropped
    # A pruned cassette comes back when shards are merged by copying, and its line is then already there.
    spans = [line.span for line in (*case.record.history, *track.pruned)]
    new = [track.judge.stretch(run) for run in dropped if not any(a <= run.stamp <= b for a, b in spans)]
    lines = joined(track.judge, [*track.pruned, *new], [run.stamp for run in kept])
    return replace(track, runs=tuple(kept), pruned=tuple(lines)), dropped
