"""The four controls, judged on the evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import combinations

import numpy as np

from tokenprint.config.schema import Controls
from tokenprint.findings import Control, when
from tokenprint.method import Rows
from tokenprint.probes.counts.naming.grouping import Grouping
from tokenprint.probes.counts.naming.matching import GATEWAY_OVERHEADS
from tokenprint.probes.counts.naming.vectors import agreement
from tokenprint.probes.counts.proof.measurement import moved_rows
from tokenprint.probes.counts.reporting.observations import Observation
from tokenprint.roster.targets import plain_label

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


def _declared_families(observations: Sequence[Observation], settings: Controls) -> list[list[Observation]]:
    gating = {plain_label(label) for label in settings.families}
    families: dict[str, list[Observation]] = defaultdict(list)
    for each in observations:
        label = plain_label(each.target.declared_family or "")
        if each.settled and (each.target.family or label in gating):
            families[label].append(each)
    return [members for _, members in sorted(families.items())]


def _judge_family(members: Sequence[Observation], grouping: Grouping) -> tuple[bool, str] | None:
    """Whether the family measures as one group, and the line that says so. None where it shows nothing."""
    compared = [each for each in members if not each.claimed.exception]
    if len(compared) < 2:
        return None
    name = members[0].target.declared_family
    # In a tie, the group of a model that nothing contradicts is taken for the family's.
    credible_first = sorted(compared, key=lambda each: each.claimed.is_contradicted)
    sizes = Counter(group for each in credible_first for group in sorted(grouping.fits[each.rows]))
    majority, size = sizes.most_common(1)[0]
    if outside := [each for each in compared if majority not in grouping.fits[each.rows]]:
        strays = ", ".join(f"{e.target.id} ({grouping.group_of.get(e.rows, 'no one group')})" for e in outside)
        return False, f"{name}: {size} of {len(compared)} models are in group {majority}, but not {strays}"
    # Models that agree only in being something else do not show that a family measures as one.
    if sum(not (e.claimed.is_contradicted or e.label_is_contradicted or e.is_gateways_count) for e in compared) < 2:
        return None
    excused = "".join(f"; exception {m.target.id}: {m.claimed.exception}" for m in members if m.claimed.exception)
    return True, f"{name}: {len(members)} models, {size} in group {majority}{excused}"


def family_control(observations: Sequence[Observation], grouping: Grouping, settings: Controls) -> Control:
    judged = list(filter(None, (_judge_family(each, grouping) for each in _declared_families(observations, settings))))
    failures, passes = ([line for agrees, line in judged if agrees == wanted] for wanted in (False, True))
    summary = (
        "Models with the same `family` count with different vocabularies. Either one is not what it is sold as, or "
        "its `family` is wrong. If there is a good reason, give it under [controls] exceptions."
        if failures
        else f"Families whose models all count alike: {len(passes)}."
    )
    unsettled = "Give two measured models the same `family` in models.toml."
    requirement = "Models with the same `family` count alike, unless models.toml gives a reason."
    return _judged("family", requirement, failures, passes, summary, unsettled)


def _unrelated_pairs(
    observations: Sequence[Observation], settings: Controls
) -> Iterator[tuple[Observation, Observation]]:
    by_id = {each.target.id: each for each in observations if each.settled}
    for ids in settings.unrelated:
        yield from combinations([by_id[id] for id in ids if id in by_id], 2)
    # Models that are alike in every respect that matters here are compared once.
    kinds: dict[tuple[str, Rows, Rows, tuple[int, ...]], Observation] = {}
    for each in by_id.values():
        if each.expected and not each.claimed.exception:
            suspect = tuple(overhead for overhead in each.measurement.overheads if overhead in GATEWAY_OVERHEADS)
            kinds.setdefault((each.target.endpoint, each.expected.rows, each.rows, suspect), each)
    expected, standing = [rows for _, rows, _, _ in kinds], list(kinds.values())
    for one, other in np.argwhere(np.triu(agreement(expected, expected).diverges)):
        yield standing[one], standing[other]


def _a_gateway_could_part(one: Observation, other: Observation) -> bool:
    """Gateways choose their own tokenizer by the model's name, so such counts differ without any model being asked."""
    overheads = {*one.measurement.overheads, *other.measurement.overheads}
    both_tiktoken = all(any(reference.tiktoken for reference in each.match.references) for each in (one, other))
    return both_tiktoken or (len(overheads) == 1 and overheads <= set(GATEWAY_OVERHEADS))


def divergence_control(observations: Sequence[Observation], settings: Controls) -> tuple[Control, set[str]]:
    """The control, and the endpoints that it shows to count different models differently."""
    pairs = {frozenset((a.target.id, b.target.id)): (a, b) for a, b in _unrelated_pairs(observations, settings)}
    index = {rows: at for at, rows in enumerate({each.rows for pair in pairs.values() for each in pair})}
    found = agreement(list(index), list(index))
    diverges = found.diverges
    lines: dict[bool, list[str]] = {True: [], False: []}
    endpoints: dict[bool, set[str]] = {True: set(), False: set()}
    for one, other in pairs.values():
        at = index[one.rows], index[other.rows]
        if (parted := bool(diverges[at])) and _a_gateway_could_part(one, other):
            continue
        differing = f"{found.shared[at] - found.equal[at]} of {found.shared[at]} rows"
        lines[parted].append(f"{one.target.id} and {other.target.id} differ on {differing}")
        if one.target.endpoint == other.target.endpoint:
            endpoints[parted].add(one.target.endpoint)
    summary = (
        "Unrelated models count alike. Either the endpoint makes up their counts with one estimator, "
        "or one backend answers under several names."
        if lines[False]
        else f"Pairs of unrelated models that count differently: {len(lines[True])}."
    )
    unsettled = (
        "Measure two unrelated models, and list them under [controls] unrelated or give each its `expect`. "
        "Two of OpenAI's models are not enough, since a gateway can make up their counts without asking either."
    )
    requirement = "Unrelated models give different counts for at least a fifth of the test strings."
    control = _judged("divergence", requirement, lines[False], lines[True], summary, unsettled)
    return control, endpoints[True] - endpoints[False]


def reproduced_since(observation: Observation, settings: Controls, now: datetime) -> datetime | None:
    """The time of a run that agrees with a later one, at least the stated gap away. Misdated runs show no gap."""
    track = observation.track
    runs = [run for run in track.since_acceptance if not track.is_misdated(run, now)]
    if not observation.settled or not runs:
        return None
    gap = max(timedelta(hours=settings.min_gap_hours), _LEAST_GAP)
    agreeing = (run.metadata.time for run in runs if not moved_rows(run.result.rows, observation.measurement.rows))
    return next((time for time in agreeing if runs[-1].metadata.time - time >= gap), None)


def _why_not_reproducible(observation: Observation) -> str | None:
    if not observation.target.strict:
        return None
    change, runs = observation.change, observation.track.since_acceptance
    if change and (change.run.valid or not observation.target.unmeasurable):
        return f"{observation.target.id} has a change that is not accepted"
    if not observation.track.accepted and any(
        moved_rows(a.result.rows, b.result.rows) for a, b in combinations(runs, 2)
    ):
        return f"{observation.target.id} has runs that disagree, and no accepted fingerprint"
    return None


def reproducibility_control(
    observations: Sequence[Observation], reproduced: dict[str, datetime | None], settings: Controls, now: datetime
) -> Control:
    failures, passes, first_runs = [], [], []
    for each in observations:
        runs = each.track.since_acceptance
        if failure := _why_not_reproducible(each):
            failures.append(failure)
        elif since := reproduced[each.target.id]:
            passes.append(f"{each.target.id}: {when(since)} and {when(runs[-1].metadata.time)} agree")
        elif runs:
            first_runs.append(min(now, runs[0].metadata.time))
    gap = settings.min_gap_hours
    apart = f" at least {gap:g} hours apart" if gap else ""
    summary = (
        "A model no longer counts as it did. Its own failure shows the change and what to run next."
        if failures
        else f"Models that counted the same in two runs{apart}: {len(passes)}."
    )
    due = f"after {when(min(first_runs) + timedelta(hours=gap, minutes=1))}" if first_runs else "twice"
    unsettled = f"Run `pytest --measure` {due}, to see whether two runs{apart} agree."
    requirement = f"A model gives the same counts in runs{apart or ' at different times'}."
    return _judged("reproducibility", requirement, failures, passes, summary, unsettled)


def corruption_control(observations: Sequence[Observation], settings: Controls) -> Control:
    counted = (each for each in observations if not (each.claimed.exception or each.claimed.is_named_without_counts))
    runs = [each.run for each in counted if each.run and not each.run.skipped]
    statuses = Counter(run.status for run in runs)
    rows = [run.result.rows for run in runs if run.valid]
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
        "Too many counts are missing or unusable. See each model's reason; declare a known fault with `unmeasurable`."
        if failures
        else f"Models that gave usable counts: {statuses['measured']} of {len(runs)}."
    )
    requirement = "Most models answer with usable counts, and few test strings get an impossible one."
    return _judged("corruption", requirement, failures, passes, summary, "Measure a model with `pytest --measure`.")
