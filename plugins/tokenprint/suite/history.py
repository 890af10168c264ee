"""Keeping a model's history bounded: a few cassettes, and a line for each stretch of the rest."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import pairwise

from tokenprint.cassettes.runs import Run
from tokenprint.fingerprint.measurement import rows_hash
from tokenprint.suite.changes import overheads_near, runs_differ, standing_change
from tokenprint.suite.evidence import Evidence
from tokenprint.suite.layout import Suite
from tokenprint.suite.records import HistoryLine

LATEST_KEPT = 2


def line_of(suite: Suite, run: Run) -> HistoryLine:
    measurement = run.measurement
    return HistoryLine(
        first=run.metadata.time,
        last=run.metadata.time,
        status=measurement.status,
        fingerprint=rows_hash(suite.method, measurement.rows) if run.valid else None,
        overheads=sorted(measurement.overheads),
        provider=measurement.provider,
    )


def compact(suite: Suite, lines: Iterable[HistoryLine], gaps: Sequence[datetime] = ()) -> list[HistoryLine]:
    """Join neighbouring lines with one result, but not across `gaps`, the times of runs that are not lines."""
    joined: list[HistoryLine] = []
    for line in sorted(lines, key=lambda each: each.first):
        last = joined[-1] if joined else None
        if (
            last
            and (last.status, last.fingerprint, last.provider) == (line.status, line.fingerprint, line.provider)
            and set(line.overheads) <= set(overheads_near(suite, last.overheads))
            and not any(last.last < gap < line.first for gap in gaps)
        ):
            overheads = sorted({*last.overheads, *line.overheads})
            joined[-1] = last.model_copy(
                update={"last": line.last, "runs": last.runs + line.runs, "overheads": overheads}
            )
        else:
            joined.append(line)
    return joined


def cited_runs(suite: Suite, evidence: Evidence, *, strict: bool) -> list[Run]:
    """The runs that a verdict rests on. The accepted and the latest valid one show reproducibility."""
    change = standing_change(suite, evidence, strict=strict)
    valid = evidence.since_acceptance
    wanted = [*valid[:1], *valid[-1:], evidence.latest_full, evidence.latest_answer, change and change[0]]
    wanted += [evidence.unresolved, None if evidence.accepted else evidence.second_backend]
    names = {run.name for run in (*wanted, *evidence.runs[-1:]) if run}
    return [run for run in evidence.runs if run.name in names]


def runs_to_keep(suite: Suite, evidence: Evidence) -> set[str]:
    answers = [run for run in evidence.runs if run.measurement.status != "unreachable"]
    sides = [run for pair in pairwise(answers) if runs_differ(suite, *pair) for run in pair]
    return {run.name for run in (*cited_runs(suite, evidence, strict=True), *sides, *evidence.runs[-LATEST_KEPT:])}
