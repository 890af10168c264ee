"""Turning a model's stored files into a case, by having each probe read its own cassettes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from tokenprint.probes import Probe
from tokenprint.review import Case, Run, Track
from tokenprint.review.updates import after_accepting
from tokenprint.roster import Roster, Target
from tokenprint.roster.reading import pinned_model
from tokenprint.run.probes import Probes
from tokenprint.store.cassettes import Cassette
from tokenprint.store.documents import DamagedFile, first_error
from tokenprint.store.models import ModelFiles, StoredModel
from tokenprint.store.records import Record
from tokenprint.suite import Suite


def run_of(probe: Probe[Any, Any], cassette: Cassette) -> Run[Any]:
    """A live run goes through this too, so that it cannot disagree with its own replay."""
    if stopped := cassette.metadata.stopped:
        return Run(cassette.file, cassette.stamp, cassette.metadata, "unreachable", stopped)
    status, result, reason = probe.derive(cassette)
    return Run(cassette.file, cassette.stamp, cassette.metadata, status, reason, result)


def _accepted_in(record: Record, probes: Probes) -> dict[str, Any]:
    known = {series: fields for series, fields in record.accepted.items() if series in probes.by_series}
    try:
        return {series: probes.by_series[series].read_accepted(fields) for series, fields in known.items()}
    except ValidationError as error:
        raise DamagedFile(first_error(error)) from None


def case_of(target: Target, stored: StoredModel, probes: Probes) -> Case:
    damage, record = stored.damage, stored.record
    try:
        accepted = _accepted_in(record, probes)
    except DamagedFile as error:
        accepted, damage = {}, replace(damage, record=str(error))
    runs: dict[str, list[Run[Any]]] = defaultdict(list)
    newest: dict[str, Cassette] = {}
    unknown = set()
    for cassette in stored.cassettes:
        if not (probe := probes.by_series.get(series := cassette.metadata.method)):
            unknown.add(series)
            continue
        try:
            runs[series].append(run_of(probe, cassette))
            newest[series] = cassette
        except DamagedFile as error:
            damage = replace(damage, cassettes={**damage.cassettes, cassette.file: f"is damaged ({error})"})
    tracks = {
        series: Track(
            probes.by_series[series],
            accepted.get(series),
            tuple(runs[series]),
            stored.settled,
            tuple(newest[series].history) if series in newest else (),
        ).with_overtaken_runs_settled(stored.agreed)
        for series in dict.fromkeys([*newest, *accepted])
    }
    return Case(target, record, tracks, damage, stored.is_format_1, unknown_series=frozenset(unknown))


def orphan_cases(roster: Roster, probes: Probes) -> list[Case]:
    def target_of(stored: StoredModel) -> Target:
        return Target(stored.record.model, stored.record.model.partition("/")[0], pinned_model(stored))

    return [case_of(target_of(stored), stored, probes) for stored in roster.orphans]


def _latest_of(namesakes: Sequence[Case]) -> Case:
    def recency(case: Case) -> tuple[bool, str]:
        stamp = max((run.stamp for track in case.tracks.values() for run in track.runs), default="")
        return bool(case.damage.newer), stamp

    return max(namesakes, key=recency)


def _restored(orphan: Case) -> Case:
    """A damaged record is rebuilt from the cassettes as accepting would rebuild it, but nothing is written."""
    reviewed = after_accepting(orphan, unseen=()) if orphan.damage.record else None
    return reviewed[0] if reviewed else orphan


def _with_predecessor(case: Case, orphans: Mapping[str, Sequence[Case]]) -> Case:
    """A new id for a model of the same name is held to the old id's results, so that a rename cannot hide a swap."""
    namesakes = orphans.get(case.target.id.partition("/")[2]) or orphans.get(case.target.model)
    if case.tracks or case.damage or not namesakes:
        return case
    latest = _latest_of(namesakes)
    if latest.damage.newer:
        return replace(case, damage=latest.damage)
    tracks = {series: Track(track.judge, track.accepted) for series, track in latest.tracks.items()}
    record = Record(model=case.target.id, accepted=latest.record.accepted)
    return replace(case, record=record, tracks=tracks, record_is_unsaved=True)


def read_cases(suite: Suite, roster: Roster, probes: Probes, orphans: Sequence[Case]) -> dict[str, Case]:
    by_name: dict[str, list[Case]] = defaultdict(list)
    for orphan in map(_restored, orphans):
        if orphan.damage.newer or (orphan.record.accepted and not orphan.damage.record):
            by_name[orphan.target.model].append(orphan)
    cases = {}
    for id, target in roster.targets.items():
        case = case_of(target, ModelFiles(suite.folder, id).read(essays=bool(target.essays)), probes)
        cases[id] = case if target.passed_over else _with_predecessor(case, by_name)
    return cases
