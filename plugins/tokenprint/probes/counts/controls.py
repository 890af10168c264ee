"""The four controls, judged on the evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import combinations

import numpy as np

from tokenprint.comparison.grouping import Grouping
from tokenprint.comparison.labels import plain_label
from tokenprint.comparison.vectors import agreement
from tokenprint.config.schema import Controls
from tokenprint.fingerprint.measurement import moved_rows
from tokenprint.method import Rows
from tokenprint.verdicts.messages import when
from tokenprint.verdicts.observations import Observation
from tokenprint.verdicts.schema import Control

_MOST_DETAILS = 30
_LEAST_GAP = timedelta(microseconds=1)


def _judged(
    name: str, requirement: str, failures: list[str], passes: list[str], summary: str, unsettled: str
) -> Control:
    details = failures or passes
    if len(details) > _MOST_DETAILS:
        details = [*details[:_MOST_DETAILS], f"... and {len(details) - _MOST_DETAILS} more"]
    if not details:
        return Control(name=name, requirement=requirement, state="pending", summary=unsettled)
    return Control(
        name=name, requirement=requirement, state="fail" if failures else "pass", summary=summary, details=details
    )


def family_control(observations: Sequence[Observation], grouping: Grouping, settings: Controls) -> Control:
    gating = {plain_label(label) for label in settings.families}
    families: dict[str, list[Observation]] = defaultdict(list)
    for each in observations:
        label = plain_label(each.verdict.declared_family or "")
        if each.settled and (each.target.family or label in gating):
            families[label].append(each)
    failures, passes = [], []
    for _, members in sorted(families.items()):
        compared = [each for each in members if not each.verdict.exception]
        if len(compared) < 2:
            continue
        name = members[0].verdict.declared_family
        sizes = Counter(group for each in compared for group in sorted(grouping.fits[each.rows]))
        majority, size = sizes.most_common(1)[0]
        outside = [each for each in compared if majority not in grouping.fits[each.rows]]
        if outside:
            strays = ", ".join(f"{each.target.id} ({each.verdict.group or 'no one group'})" for each in outside)
            failures.append(f"{name}: {size} of {len(compared)} models are in group {majority}, but not {strays}")
        else:
            excused = "".join(
                f"; exception {m.target.id}: {m.verdict.exception}" for m in members if m.verdict.exception
            )
            passes.append(f"{name}: {len(members)} models, {size} in group {majority}{excused}")
    summary = (
        "A declared family spans several groups. Correct `family`, or give the reason under [controls] exceptions."
        if failures
        else f"Declared families that each measure as one group: {len(passes)}."
    )
    unsettled = "Give two measured models the same `family` in models.toml."
    requirement = "Each declared family measures as one group, written exceptions aside."
    return _judged("family", requirement, failures, passes, summary, unsettled)


def _unrelated_pairs(
    observations: Sequence[Observation], settings: Controls
) -> Iterator[tuple[Observation, Observation]]:
    by_id = {each.target.id: each for each in observations if each.settled}
    for ids in settings.unrelated:
        yield from combinations([by_id[id] for id in ids if id in by_id], 2)
    # Models that are alike in every respect that matters here are compared once.
    kinds: dict[tuple[str, Rows, Rows], Observation] = {}
    for each in by_id.values():
        if each.expected and not each.verdict.exception:
            kinds.setdefault((each.target.endpoint, each.expected.rows, each.rows), each)
    expected, standing = [rows for _, rows, _ in kinds], list(kinds.values())
    for one, other in np.argwhere(np.triu(agreement(expected, expected).diverges)):
        yield standing[one], standing[other]


def divergence_control(observations: Sequence[Observation], settings: Controls) -> tuple[Control, set[str]]:
    """The control, and the endpoints that it shows to count different models differently."""
    pairs = {frozenset((a.target.id, b.target.id)): (a, b) for a, b in _unrelated_pairs(observations, settings)}
    index = {rows: at for at, rows in enumerate({each.rows for pair in pairs.values() for each in pair})}
    found = agreement(list(index), list(index))
    diverges = found.diverges
    failures: list[str] = []
    passes: list[str] = []
    endpoints: dict[bool, set[str]] = {True: set(), False: set()}
    for one, other in pairs.values():
        at = index[one.rows], index[other.rows]
        differing = f"{found.shared[at] - found.equal[at]} of {found.shared[at]} rows"
        (passes if diverges[at] else failures).append(f"{one.target.id} and {other.target.id} differ on {differing}")
        if one.target.endpoint == other.target.endpoint:
            endpoints[bool(diverges[at])].add(one.target.endpoint)
    summary = (
        "Unrelated models count alike. Either one estimator counts for all of them, or one backend serves them."
        if failures
        else f"Pairs of unrelated models that diverge: {len(passes)}."
    )
    unsettled = "Measure two unrelated models, and list them under [controls] unrelated or give each its `expect`."
    requirement = "Unrelated models differ on at least a fifth of their shared clean rows."
    return _judged("divergence", requirement, failures, passes, summary, unsettled), endpoints[True] - endpoints[False]


def is_reproduced(observation: Observation, settings: Controls) -> bool:
    """Whether a run at least the stated gap from the one shown agrees with it."""
    if not (run := observation.run) or not observation.settled:
        return False
    gap = max(timedelta(hours=settings.min_gap_hours), _LEAST_GAP)
    return any(
        run.metadata.time - earlier.metadata.time >= gap
        and not moved_rows(earlier.measurement.rows, run.measurement.rows)
        for earlier in observation.evidence.since_acceptance
    )


def reproducibility_control(observations: Sequence[Observation], settings: Controls) -> Control:
    failures, passes, first_runs = [], [], []
    for each in observations:
        if each.target.passed_over:
            continue
        runs = each.evidence.since_acceptance
        disagree = any(moved_rows(a.measurement.rows, b.measurement.rows) for a, b in combinations(runs, 2))
        unaccepted = each.evidence.accepted and "accepted" in each.verdict.problems
        if each.target.strict and unaccepted:
            failures.append(f"{each.target.id} has a change that is not accepted")
        elif each.target.strict and disagree:
            failures.append(f"{each.target.id} has runs that disagree, and no accepted fingerprint")
        elif is_reproduced(each, settings):
            passes.append(f"{each.target.id}: {when(runs[0].metadata.time)} and {when(runs[-1].metadata.time)} agree")
        elif runs:
            first_runs.append(runs[0].metadata.time)
    gap = settings.min_gap_hours
    summary = (
        "A model no longer reproduces. Its own failure shows the change and what to run next."
        if failures
        else f"Models that reproduce across at least {gap:g} hours: {len(passes)}."
    )
    due = f"after {when(min(first_runs) + timedelta(hours=gap, minutes=1))}" if first_runs else "twice"
    unsettled = f"Run `pytest --measure` {due}, for two runs at least {gap:g} hours apart."
    requirement = f"Runs at least {gap:g} hours apart agree on every clean row."
    return _judged("reproducibility", requirement, failures, passes, summary, unsettled)


def corruption_control(observations: Sequence[Observation], settings: Controls) -> Control:
    runs = [each.run.measurement for each in observations if each.run and not each.verdict.exception]
    statuses = Counter(measurement.status for measurement in runs)
    rows = [measurement.rows for measurement in runs]
    shares = (
        (statuses["unmeasurable"], len(runs), "models are unmeasurable", settings.max_unmeasurable),
        (sum(each.count(None) for each in rows), sum(map(len, rows)), "rows are corrupt", settings.max_corrupt_rows),
        (statuses["unreachable"], len(runs), "models are unreachable", settings.max_unreachable),
    )
    failures: list[str] = []
    passes: list[str] = []
    for part, whole, what, bound in shares:
        if whole:
            (failures if part / whole > bound else passes).append(f"{part} of {whole} {what} (at most {bound:.0%})")
    summary = (
        "Too much of the evidence is unsound. See each model's reason; declare a known fault with `unmeasurable`."
        if failures
        else f"Models measured soundly: {statuses['measured']} of {len(runs)}."
    )
    requirement = "Few models are unmeasurable or unreachable, and few rows are corrupt."
    return _judged("corruption", requirement, failures, passes, summary, "Measure a model with `pytest --measure`.")
