"""What a reader should know beside a verdict, from the runs around it. None of it fails a test."""

from collections.abc import Iterator

from tokenprint.cassettes.runs import Run
from tokenprint.comparison.matching import identify
from tokenprint.fingerprint.measurement import moved_rows
from tokenprint.suite.changes import standing_change
from tokenprint.suite.evidence import Evidence
from tokenprint.suite.history import LATEST_KEPT
from tokenprint.suite.layout import Suite
from tokenprint.suite.roster import Target
from tokenprint.verdicts.messages import when


def notes_on(suite: Suite, target: Target, evidence: Evidence, run: Run) -> Iterator[str]:
    if run.metadata.kind == "quick" and (full := evidence.latest_full):
        yield f"A quick check confirmed the full measurement of {when(full.metadata.time)}."
    if (last := evidence.runs[-1]) is not run:
        yield f"It was unreachable later, at {when(last.metadata.time)}: {last.measurement.reason}"
    if not run.valid:
        return
    if target.provider and not run.measurement.provider:
        yield f"The replies name no provider, so nothing confirms that {target.provider} served them."
    accepted = evidence.accepted
    if accepted and accepted.pin and accepted.provider_changed(run):
        yield f"It was accepted from {accepted.pin.name} and is now served by {run.measurement.provider}."
    just_accepted = len(evidence.since_acceptance) <= LATEST_KEPT
    since = [each for each in evidence.runs if just_accepted or not accepted or each.metadata.time > accepted.time]
    for unsound in [each for each in since if each.measurement.fault][-1:]:
        yield f"Its counts were unsound at {when(unsound.metadata.time)}: {unsound.measurement.reason}"
    # Just after a change is accepted, `unchanged` alone would hide it.
    other = [each for each in evidence.runs if each.valid and moved_rows(each.measurement.rows, run.measurement.rows)]
    if other and just_accepted and not standing_change(suite, evidence, strict=target.strict):
        before = identify(suite.method, other[-1].measurement.rows).describe()
        yield f"It has changed since {when(other[-1].metadata.time)}; the vector of that run {before}."
