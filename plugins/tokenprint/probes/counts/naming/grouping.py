"""Sorting vectors into tokenizer groups. The result does not depend on their order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tokenprint.method import Rows
from tokenprint.probes.counts.naming.vectors import agreement, boundary_linked
from tokenprint.probes.counts.proof.measurement import rows_hash
from tokenprint.references import Library


@dataclass
class Grouping:
    group_of: dict[Rows, str] = field(default_factory=dict)
    """Leaves out a vector whose clean rows fit more than one group."""
    fits: dict[Rows, set[str]] = field(default_factory=dict)
    """Every group that a vector's clean rows fit."""
    rows_of: dict[str, Rows] = field(default_factory=dict)
    """The vector that stands for each group."""
    links: list[tuple[Rows, Rows]] = field(default_factory=list)


def _components(joined: NDArray[np.bool_]) -> list[list[int]]:
    unseen, components = np.ones(len(joined), bool), []
    for start in range(len(joined)):
        if unseen[start]:
            unseen[start] = False
            component = [start]
            for member in component:
                reached = np.flatnonzero(joined[member] & unseen)
                unseen[reached] = False
                component += reached.tolist()
            components.append(component)
    return components


def _link_signatures(named: list[Rows], others: list[Rows]) -> tuple[dict[Rows, Rows], list[tuple[Rows, Rows]]]:
    """Each signature's root, and the links that lead there. No chain of links joins two references."""
    root: dict[Rows, Rows] = {}
    links = []
    for rows, linked in zip(others, boundary_linked(others, named), strict=True):
        if linked.sum() == 1:
            root[rows] = named[int(linked.argmax())]
            links.append((root[rows], rows))
    loose = [rows for rows in others if rows not in root]
    joined = boundary_linked(loose, loose)
    links += [(loose[one], loose[other]) for one, other in np.argwhere(np.triu(joined))]
    root |= {loose[member]: loose[component[0]] for component in _components(joined) for member in component}
    return root, links


def _roots_of_partial(partial: list[Rows], root: Mapping[Rows, Rows]) -> dict[Rows, set[Rows]]:
    """For each vector with corrupt rows, the groups that its clean rows fit. Those that fit none group together."""
    exact = list(root)
    roots = {
        rows: {root[exact[index]] for index in np.flatnonzero(agrees)}
        for rows, agrees in zip(partial, agreement(partial, exact).complete, strict=True)
    }
    loose = [rows for rows in partial if not roots[rows]]
    joined = agreement(loose, loose).complete
    for component in _components(joined):
        all_agree = joined[np.ix_(component, component)].all()  # Otherwise one would bridge two others.
        roots |= {loose[member]: {loose[component[0] if all_agree else member]} for member in component}
    return roots


def group_vectors(library: Library, seniority: Mapping[Rows, str]) -> Grouping:
    """Group the vectors. A group with no reference is named after its most senior (lowest-ranked) vector."""
    method, grouping = library.method, Grouping()
    vectors = sorted(seniority, key=lambda rows: (seniority[rows], rows_hash(method, rows)))
    names: dict[Rows, str] = {reference.rows: reference.name for reference in library}
    root: dict[Rows, Rows] = {rows: each.rows for each in library for rows in (each.rows, *each.variants)}
    signatures = [rows for rows in vectors if None not in rows and rows not in root]
    root |= {rows: rows for rows in signatures}
    if method.template_reach:
        linked, grouping.links = _link_signatures(list(names), signatures)
        root |= linked
    roots = {rows: {root[rows]} for rows in vectors if rows in root}
    roots |= _roots_of_partial([rows for rows in vectors if None in rows], root)
    for rows in vectors:
        if len(roots[rows]) == 1:
            [head] = roots[rows]
            grouping.group_of[rows] = name = names.setdefault(head, f"unknown-{rows_hash(method, rows)[:8]}")
            grouping.rows_of[name] = head
    grouping.fits = {rows: {names[head] for head in heads} for rows, heads in roots.items()}
    return grouping


def hardest_rows(vectors: Sequence[Rows], number: int = 6) -> list[int]:
    """The rows on which these vectors part most: every pair differing first, then by the range."""

    def parting(row: int) -> tuple[int, int]:
        costs = [cost for rows in vectors if (cost := rows[row]) is not None]
        return len(set(costs)), max(costs, default=0) - min(costs, default=0)

    return sorted(range(len(vectors[0])), key=parting, reverse=True)[:number] if vectors else []
