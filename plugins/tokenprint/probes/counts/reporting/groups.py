"""Placing the measured models in groups, and describing the groups, the references and the method."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from math import comb

import numpy as np

from tokenprint.method import Method, Rows
from tokenprint.probes.counts.naming.grouping import Grouping, group_vectors
from tokenprint.probes.counts.naming.vectors import agreement
from tokenprint.probes.counts.proof.measurement import moved_rows, rows_hash
from tokenprint.probes.counts.reporting.observations import Observation
from tokenprint.probes.counts.reporting.schema import (
    Group,
    Link,
    MethodEntry,
    Neighbour,
    ReferenceEntry,
    ResolvingPower,
    StringEntry,
)
from tokenprint.references import Library

_NEIGHBOURS = 3


def group_models(library: Library, measured: Sequence[Observation]) -> Grouping:
    """A group with no reference is named after its oldest member, so that its name outlasts newcomers."""
    seniority: dict[Rows, str] = {}
    for each in measured:
        earlier = (*each.case.record.history[:1], *each.track.pruned[:1])
        first_seen = min([each.track.runs[0].stamp, *(line.span[0] for line in earlier)])
        seniority[each.rows] = min(first_seen, seniority.get(each.rows, first_seen))
    return group_vectors(library, seniority)


def neighbours_of(library: Library, grouping: Grouping) -> dict[Rows, list[Neighbour]]:
    """Each vector's nearest groups and references other than its own; the nearest reference is always one."""
    others = {reference.name: reference.rows for reference in library} | dict(sorted(grouping.rows_of.items()))
    names, vectors = list(others), list(grouping.fits)
    equal, shared = agreement(vectors, list(others.values()))
    neighbours = {}
    for at, rows in enumerate(vectors):
        ranked = np.argsort(shared[at] - equal[at], kind="stable")
        own = grouping.group_of.get(rows)
        nearest = [index for index in ranked[: _NEIGHBOURS + 1] if names[index] != own][:_NEIGHBOURS]
        if min(nearest) >= len(library):
            nearest[-1] = next(index for index in ranked[ranked < len(library)] if names[index] != own)
        neighbours[rows] = [
            Neighbour(name=names[i], equal=int(equal[at, i]), shared=int(shared[at, i])) for i in nearest
        ]
    return neighbours


def describe_groups(library: Library, grouping: Grouping, observations: Sequence[Observation]) -> list[Group]:
    method, rows_of = library.method, dict(grouping.rows_of)
    members: dict[str, list[Observation]] = defaultdict(list)
    for each in observations:
        if written := each.writes_as:
            members[written.name].append(each)
            rows_of.setdefault(written.name, written.rows or (None,) * len(method.ids))
        elif each.measured and (group := grouping.group_of.get(each.rows)):
            members[group].append(each)
    links: dict[str, list[Link]] = defaultdict(list)
    for one, other in grouping.links:
        signatures = rows_hash(method, one), rows_hash(method, other)
        shifted = [method.ids[row] for row in moved_rows(one, other)]
        links[grouping.group_of[other]].append(Link(signatures=signatures, rows=shifted))
    groups = [
        Group(
            name=name,
            reference=library.find(name) is not None,
            models=sorted(each.target.id for each in models),
            signatures=sorted({each.signature for each in models if each.signature and not each.writes_as}),
            rows=dict(zip(method.ids, rows_of[name], strict=True)),
            links=links[name],
        )
        for name, models in members.items()
    ]
    return sorted(groups, key=lambda group: (-len(group.models), group.name))


def resolving_power(measured: Sequence[Observation], groups: Sequence[Group]) -> ResolvingPower:
    signatures = [each.signature for each in measured if each.signature]
    return ResolvingPower(
        measured=len(measured),
        fully_clean=len(signatures),
        signatures=len(set(signatures)),
        groups=len(groups),
        pairs=comb(len(measured), 2),
        indistinguishable_pairs=sum(comb(len(group.models), 2) for group in groups),
    )


def describe_method(method: Method) -> MethodEntry:
    rewritable = method.maskable.union(*method.rewritable.values())
    return MethodEntry(
        name=method.name,
        label=method.label,
        hash=method.hash,
        baseline=method.baseline,
        baseline_tokens=method.baseline_tokens,
        strings=[
            StringEntry(**asdict(string), message=method.messages[row], rewritable=row in rewritable)
            for row, string in enumerate(method.strings)
        ],
    )


def describe_references(library: Library) -> list[ReferenceEntry]:
    return [
        ReferenceEntry(
            name=reference.name,
            aliases=list(reference.aliases),
            used_by=list(reference.used_by),
            origin=reference.origin,
            sha256=reference.sha256,
            rows=dict(zip(library.method.ids, reference.rows, strict=True)),
            reconstructed=reference.reconstructed,
        )
        for reference in library
    ]
