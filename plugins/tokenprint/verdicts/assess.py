"""Putting a report together from a suite's cases. The gate is judged afterwards, when the tests have run."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

from tokenprint import clock
from tokenprint.findings import LATEST_ATTEMPT_FAILED, Finding, some_of
from tokenprint.probes import Assessment
from tokenprint.probes.counts.naming.sales import sale_of
from tokenprint.probes.counts.reporting.observations import Observation
from tokenprint.probes.counts.reporting.survey import Survey
from tokenprint.review import Case
from tokenprint.run.live import LiveRun
from tokenprint.verdicts.claims import Claims
from tokenprint.verdicts.evidence import Evidence
from tokenprint.verdicts.models import verdict_of, verdict_of_unmeasured
from tokenprint.verdicts.replay import replay_differences
from tokenprint.verdicts.schema import Gate, ModelVerdict, Report

LIMITS = (
    "A swap between two models that share a vocabulary passes unless the behaviour probe is on (`behaviour = true`). "
    "Even then a slight one, such as 8-bit quantisation, passes.",
    "An endpoint can fake its token counts. Only the echo test, which looks at where a reply is cut off, shows that, "
    "and it cannot be used on a model that reasons before it answers.",
    "Many models share one vocabulary, across releases and even makers. A match shows a family, never an exact model.",
    "A quick check sends only five requests. If another model answers a fifth of the traffic, it notices about half "
    "the time. It sends the test strings in batches, so it can also miss changes that cancel out within one.",
    "The token counts, and the settings that a catalogue lists for a model, both come from the platform under test.",
)
_MOST_EXPECTED = 3


class Assessed(NamedTuple):
    report: Report
    survey: Survey
    files: Sequence[str]
    """What a replay needs besides the models' own files."""


def _ancestor(case: Case, cases: Mapping[str, Case]) -> str | None:
    """The model at the end of a chain of aliases and variants."""
    seen, target = set(), case.target
    while target.inherits and target.inherits in cases and target.id not in seen:
        seen.add(target.id)
        target = cases[target.inherits].target
    return None if target.passed_over else target.id


def _expected_rows(observation: Observation) -> dict[str, Any]:
    """What a model that contradicts its sale should have counted."""
    claimed, library = observation.claimed, observation.claimed.library
    if not (claimed.is_contradicted and observation.measured):
        return {}
    if observation.expected:
        fitting = [observation.expected]
    else:
        sale = sale_of(library, observation.target)
        fitting = [each for each in library if sale and sale.fits(each)][:_MOST_EXPECTED]
    return {"expected_rows": {each.name: dict(zip(library.method.ids, each.rows, strict=True)) for each in fitting}}


def _verdicts(evidence: Evidence, survey: Survey, assessments: Mapping[str, Assessment]) -> list[ModelVerdict]:
    probes, cases, now = evidence.probes, evidence.cases, clock.now()
    claims = Claims(probes.counts.library, survey)
    verdicts = {}
    for observation in survey.observations:
        case, id = observation.case, observation.target.id
        signals = {probe.series: assessments[probe.series].signals[id] for probe in probes.on(case.target)}
        claim = claims.of(observation, signals.values()) | _expected_rows(observation)
        verdicts[id] = verdict_of(case, probes, signals, claim, now)
    return [
        verdicts.get(id) or verdict_of_unmeasured(case, probes, verdicts.get(_ancestor(case, cases) or ""))
        for id, case in cases.items()
    ]


def _is_left_out(evidence: Evidence, orphan: Case) -> bool:
    catalogues = evidence.suite.config.catalogues
    return any(each.endpoint == orphan.target.endpoint and not each.selects(orphan.target.model) for each in catalogues)


def _problems_of_orphans(evidence: Evidence) -> Iterator[Finding]:
    renamed = {old: id for id, case in evidence.cases.items() for old in case.record.former_ids}
    for orphan in evidence.orphans:
        id = orphan.target.id
        if id in renamed:
            cure = f"Run `tokenprint rename {id} {renamed[id]}` again, so that they are checked."
            yield Finding("orphan-renamed", f"Runs of {id} were recorded after it was renamed. {cure}")
        elif orphan.damage.record:
            cure = f"Restore it from version control, or run `tokenprint remove {id}`."
            yield Finding("orphan-damaged", f"{id} is no longer in models.toml, and its record is damaged. {cure}")
        changes = [change.comparison for track in orphan.tracks.values() if (change := track.standing(strict=True))]
        changes = [each for each in changes if each.swap or (each.lasting and not _is_left_out(evidence, orphan))]
        if changes and not orphan.record.retired:
            text = (
                f"{id} is no longer in models.toml, but it changed ({changes[0].cause}) and that was never accepted. "
                f"If it has a new id, run `tokenprint rename {id} NEW`. If it is gone, run `tokenprint remove {id}`."
            )
            yield Finding("orphan-changed", text)


def _problems(evidence: Evidence, verdicts: Sequence[ModelVerdict], live: LiveRun) -> list[Finding]:
    cases, counts = evidence.cases.values(), evidence.probes.counts
    problems = [*live.problems, *evidence.roster.problems]
    latest = [case.track(counts).runs[-1] for case in cases if counts.series in case.attempted]
    skips = [case.skipped for case in cases if case.skipped] + [run.reason for run in latest if run.skipped]
    if skips and all(run.skipped for run in latest):
        problems.append(Finding("nothing-measured", f"No model was measured: {skips[0]}."))
    if not cases and not problems:
        problems.append(
            Finding("no-models", "models.toml lists no models. Add one with `tokenprint add ENDPOINT/MODEL`.")
        )
    if not problems and not any(verdict.cassette or verdict.strict for verdict in verdicts):
        problems.append(Finding("nothing-measured", "No model has been measured. Run `pytest --measure`."))
    return [*problems, *_problems_of_orphans(evidence)]


def _failed_lately(evidence: Evidence, verdicts: Sequence[ModelVerdict]) -> list[str]:
    """A few of a catalogue's models are always down, so they count only when there are too many."""
    measurable = [each for each in verdicts if each.status not in ("inherited", "excluded")]
    codes = {LATEST_ATTEMPT_FAILED, "unreachable", "departed", "skipped"}
    failed = [each.id for each in measurable if codes.intersection(each.codes)]
    too_many = len(failed) > evidence.suite.config.controls.max_unreachable * len(measurable)
    return [id for id in failed if too_many or evidence.cases[id].target.strict]


def _reasons_to_wait(evidence: Evidence, verdicts: Sequence[ModelVerdict]) -> Iterator[str]:
    """What keeps the gate from opening, whatever the controls say."""
    if unchecked := [each.id for each in verdicts if each.status == "unreachable" and not each.cassette]:
        yield f"No usable evidence for {some_of(unchecked)}."
    others = [each for each in verdicts if each.cassette or each.status != "unreachable"]
    if failed := [id for id in _failed_lately(evidence, verdicts) if id not in unchecked]:
        yield f"The latest attempt to measure {some_of(failed)} failed or was skipped."
    if changed := [
        each.id for each in verdicts if "accepted" in each.problems and evidence.cases[each.id].target.strict
    ]:
        yield f"The latest result of {some_of(changed)} is not accepted."
    if lacking := [each.id for each in others if each.strict and {"vanished", "no-cassette"} & set(each.codes)]:
        yield f"{some_of(lacking)} could not be checked."


def assess(evidence: Evidence, live: LiveRun) -> Assessed:
    suite, probes, roster = evidence.suite, evidence.probes, evidence.roster
    cases = [case for case in evidence.cases.values() if not case.target.passed_over]
    survey = probes.counts.assess(cases)
    assessments: dict[str, Assessment] = {probes.counts.series: survey}
    for probe in probes.in_use(case.target for case in cases)[1:]:
        assessments[probe.series] = probe.assess([case for case in cases if probe.is_on(case.target)])
    verdicts = _verdicts(evidence, survey, assessments)
    problems = _problems(evidence, verdicts, live)
    orphans_fail = any(problem.code.startswith("orphan-") for problem in problems)
    report = Report(
        version=version("pytest-tokenprint"),
        gate=Gate(reasons=list(_reasons_to_wait(evidence, verdicts))),
        controls=[control for assessment in assessments.values() for control in assessment.controls],
        min_gap_hours=suite.config.controls.min_gap_hours,
        publish=suite.config.publish,
        spending=live.spending,
        problems=[problem.text for problem in problems],
        orphans=[orphan.target.id for orphan in evidence.orphans if not _is_left_out(evidence, orphan)],
        replay_differences=replay_differences(evidence, verdicts, live, orphans_fail=orphans_fail),
        endpoint_notes={name: endpoint.note for name, endpoint in suite.config.endpoints.items() if endpoint.note},
        snapshots={subject: snapshots[0].time for subject, snapshots in roster.snapshots.items()},
        news=list(roster.news),
        limits=list(LIMITS),
        models=verdicts,
        **{name: part for assessment in assessments.values() for name, part in assessment.sections.items()},
    )
    return Assessed(report, survey, [file for assessment in assessments.values() for file in assessment.files])
