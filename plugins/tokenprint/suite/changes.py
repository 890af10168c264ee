"""Whether a run differs from an accepted fingerprint, and why."""

from typing import Literal

from tokenprint.cassettes.runs import Run
from tokenprint.comparison.matching import identify, only_rewritable, within_template_reach
from tokenprint.fingerprint.measurement import moved_rows
from tokenprint.suite.evidence import Evidence
from tokenprint.suite.layout import Suite
from tokenprint.suite.records import Accepted

Cause = Literal["tokenizer", "template", "provider", "accounting"]
_LEAST_SHARE_AT_THE_ACCEPTED_OVERHEAD = 0.25  # Above this, an overhead that flips is the same template.


def overheads_near(suite: Suite, overheads: list[int]) -> list[int]:
    """The overheads that a template holding today's date could have instead."""
    reach = suite.config.template_tolerance
    return sorted({overhead + step for overhead in overheads for step in range(-reach, reach + 1)})


def cause_of_change(suite: Suite, accepted: Accepted, run: Run) -> Cause | None:
    """For a run that reached the model. None where nothing that matters moved."""
    if not run.valid:
        return "accounting"
    method, before, after = suite.method, tuple(accepted.rows.values()), run.measurement.rows
    if not (moved := moved_rows(before, after)):
        if not (overheads := accepted.overheads_for(run)):
            return None
        near, measured = overheads_near(suite, overheads), run.measurement
        usual = sum(
            share for each, share in zip(measured.overheads, measured.overhead_shares, strict=True) if each in near
        )
        return "template" if usual < _LEAST_SHARE_AT_THE_ACCEPTED_OVERHEAD else None
    if accepted.provider_changed(run):
        return "provider"
    old, new = identify(method, before), identify(method, after)
    if old.matches and new.matches:
        return "accounting" if set(old.matches) & set(new.matches) else "tokenizer"
    if only_rewritable(method, moved):
        return "accounting"
    return "template" if within_template_reach(method, before, after) else "tokenizer"


def standing_change(suite: Suite, evidence: Evidence, *, strict: bool) -> tuple[Run, Cause] | None:
    """The latest change that awaits acceptance. For a strict model, one that has since reverted still does."""
    if not (accepted := evidence.accepted) or not (latest := evidence.latest_answer):
        return None
    # Unsound counts that pass are a mishap, but a second backend has been caught for good.
    since = (run for run in reversed(evidence.runs) if strict and run.metadata.time >= accepted.time)
    earlier = [run for run in since if run.valid or run.measurement.fault == "two-backends"]
    for run in (latest, *earlier):
        if cause := cause_of_change(suite, accepted, run):
            return run, cause
    return None


def runs_differ(suite: Suite, earlier: Run, later: Run) -> bool:
    if not earlier.valid:
        return later.valid
    return cause_of_change(suite, Accepted.from_run(earlier, suite.method), later) is not None
