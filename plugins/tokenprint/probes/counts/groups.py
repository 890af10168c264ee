"""Placing the measured models in groups, and saying how much those groups can tell apart."""

from collections import defaultdict
from collections.abc import Sequence
from math import comb

import numpy as np

from tokenprint.comparison.grouping import Grouping, group_vectors
from tokenprint.comparison.vectors import agreement
from tokenprint.fingerprint.measurement import moved_rows, rows_hash
from tokenprint.method import Method, Rows
from tokenprint.references import library
from tokenprint.verdicts.observations import Observation
from tokenprint.verdicts.schema import Group, Link, Neighbour, ResolvingPower

_NEIGHBOURS = 3


def neighbours_of(method: Method, vectors: Sequence[Rows], grouping: Grouping) -> dict[Rows, list[Neighbour]]:
    """Each vector's nearest groups and references other than its own; the nearest reference is always one."""
    references = library(method)
    others = {reference.name: reference.rows for reference in references} | dict(sorted(grouping.rows_of.items()))
    names = list(others)
    equal, shared = agreement(vectors, list(others.values()))
    neighbours = {}
    for at, rows in enumerate(vectors):
        ranked = np.argsort(shared[at] - equal[at], kind="stable")
        own = grouping.group_of.get(rows)
        nearest = [index for index in ranked[: _NEIGHBOURS + 1] if names[index] != own][:_NEIGHBOURS]
        if min(nearest) >= len(references):
            nearest[-1] = next(index for index in ranked[ranked < len(references)] if names[index] != own)
        neighbours[rows] = [
            Neighbour(name=names[i], equal=int(equal[at, i]), shared=int(shared[at, i])) for i in nearest
        ]
    return neighbours


def place_in_groups(method: Method, measured: Sequence[Observation]) -> tuple[Grouping, list[Group]]:
    seniority: dict[Rows, str] = {}
    for each in measured:
        first_seen = f"{each.verdict.history[0].first:%Y%m%d%H%M%S%f}"
        seniority[each.rows] = min(first_seen, seniority.get(each.rows, first_seen))
    grouping = group_vectors(method, seniority)
    neighbours = neighbours_of(method, list(seniority), grouping)
    members: dict[str, list[Observation]] = defaultdict(list)
    for each in measured:
        each.verdict.group, each.verdict.neighbours = grouping.group_of.get(each.rows), neighbours[each.rows]
        if each.verdict.group:
            members[each.verdict.group].append(each)
    links: dict[str, list[Link]] = defaultdict(list)
    for one, other in grouping.links:
        signatures = rows_hash(method, one), rows_hash(method, other)
        shifted = [method.ids[row] for row in moved_rows(one, other)]
        links[grouping.group_of[other]].append(Link(signatures=signatures, rows=shifted))
    references = {reference.name for reference in library(method)}
    groups = [
        Group(
            name=name,
            reference=name in references,
            models=sorted(each.target.id for each in models),
            signatures=sorted({each.verdict.signature for each in models if each.verdict.signature}),
            rows=dict(zip(method.ids, grouping.rows_of[name], strict=True)),
            links=links[name],
        )
        for name, models in members.items()
    ]
    return grouping, sorted(groups, key=lambda group: (-len(group.models), group.name))


def resolving_power(measured: Sequence[Observation], groups: Sequence[Group]) -> ResolvingPower:
    signatures = [each.verdict.signature for each in measured if each.verdict.signature]
    return ResolvingPower(
        measured=len(measured),
        fully_clean=len(signatures),
        signatures=len(set(signatures)),
        groups=len(groups),
        pairs=comb(len(measured), 2),
        indistinguishable_pairs=sum(comb(len(group.models), 2) for group in groups),
    )
