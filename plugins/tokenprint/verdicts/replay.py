"""The ways in which replaying a report's evidence would not give that report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tokenprint.review import Case
from tokenprint.run.live import LiveRun
from tokenprint.verdicts.evidence import Evidence
from tokenprint.verdicts.schema import ModelVerdict, ReplayCause, ReplayDifference
from tokenprint.wire import BUILT_IN_FORMATS

_CAUSE_OF_CODE: dict[str, ReplayCause] = {
    "stale": "age",
    "misdated": "clock",
    "nothing-to-compare": "ci",
    "unknown-probe": "unreadable-files",
}


def as_replayed(case: Case) -> Case:
    """The case without what only the run that measured it knows."""
    return replace(case, attempted=frozenset(), skipped=None)


def _comes_from_a_plugin(probe: object) -> bool:
    return not type(probe).__module__.startswith("tokenprint.")


def _causes(evidence: Evidence, case: Case, verdict: ModelVerdict) -> Iterator[ReplayCause]:
    probes = evidence.probes.on(case.target)
    if case.attempted or case.skipped:
        replayed = as_replayed(case)
        compared = (probe for probe in probes if probe.accepted_type)
        if case.skipped or any(case.shown(probe) is not replayed.shown(probe) for probe in compared):
            yield "outage"
    yield from (_CAUSE_OF_CODE[code] for code in verdict.codes if code in _CAUSE_OF_CODE)
    if case.damage:
        yield "unreadable-files"
    if case.record_is_unsaved and not any(track.runs for track in case.tracks.values()):
        yield "former-models"
    if verdict.writing:
        yield "attributor"
    judges = (*probes, *(track.judge for track in case.tracks.values()))
    if evidence.suite.wire(case.target.endpoint).name not in BUILT_IN_FORMATS or any(map(_comes_from_a_plugin, judges)):
        yield "plugin"


def replay_differences(
    evidence: Evidence, verdicts: Sequence[ModelVerdict], live: LiveRun, *, orphans_fail: bool
) -> list[ReplayDifference]:
    models: dict[ReplayCause, list[str]] = {}
    for verdict in verdicts:
        if not (case := evidence.cases[verdict.id]).target.passed_over:
            for cause in dict.fromkeys(_causes(evidence, case, verdict)):
                models.setdefault(cause, []).append(verdict.id)
    if live.problems:
        models["listing"] = []
    if orphans_fail:
        models.setdefault("former-models", [])
    return [ReplayDifference(cause=cause, models=ids) for cause, ids in models.items()]
