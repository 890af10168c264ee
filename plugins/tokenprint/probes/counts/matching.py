"""Naming the vocabulary behind one vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from tokenprint.comparison.vectors import boundary_linked
from tokenprint.fingerprint.measurement import moved_rows
from tokenprint.method import Method, Rows
from tokenprint.method.rewriting import REWRITINGS
from tokenprint.references import Reference, library

Expected = Literal["matches", "contradicted", "undecided"]


@dataclass(frozen=True)
class Identity:
    rows: Rows
    """As measured, but with the rows that a rewriting moved set aside like corrupt ones."""
    matches: tuple[Reference, ...]
    """The references that agree on every clean row."""
    nearest: Reference
    rewriting: str | None = None

    @property
    def tokenizer(self) -> str | None:
        return self.matches[0].name if len(self.matches) == 1 else None

    def describe(self) -> str:
        clean = len(self.rows) - self.rows.count(None)
        if self.matches:
            names = " and ".join(reference.name for reference in self.matches)
            return f"matches {names} on {clean} of {clean} rows"
        equal = clean - len(moved_rows(self.rows, self.nearest.rows))
        return f"matches no reference; the nearest is {self.nearest.name}, on {equal} of {clean} rows"


def rewriting_behind(rows: Rows, reference: Reference) -> str | None:
    """What rewriting would make the reference cost exactly these rows, if any would."""
    moved = moved_rows(rows, reference.rows)
    explained = {
        name: {row for row in moved if costs.get(row) == rows[row]} for name, costs in reference.rewritten.items()
    }
    if len(moved) < 2 or set().union(*explained.values()) != set(moved):
        return None
    return " and ".join(dict.fromkeys(REWRITINGS[name].description for name in REWRITINGS if explained.get(name)))


def only_rewritable(method: Method, moved: Sequence[int]) -> bool:
    """Whether one kind of rewriting could reach all of these rows."""
    return any(rows.issuperset(moved) for rows in (*method.rewritable.values(), method.maskable))


def within_template_reach(method: Method, first: Rows, second: Rows) -> bool:
    """Whether two chat templates alone could part these vectors, as they can only under `bare`."""
    gaps = (abs((first[row] or 0) - (second[row] or 0)) for row in moved_rows(first, second))
    return method.name == "bare" and max(gaps, default=0) <= 2


@lru_cache(maxsize=4096)
def identify(method: Method, rows: Rows) -> Identity:
    references = library(method)
    distance = {reference: len(moved_rows(rows, reference.rows)) for reference in references}
    nearest = min(references, key=distance.__getitem__)
    if not distance[nearest]:
        return Identity(rows, tuple(reference for reference in references if not distance[reference]), nearest)
    rewritten = {reference: why for reference in references if (why := rewriting_behind(rows, reference))}
    if not rewritten:
        return Identity(rows, (), nearest)
    moved = {row for reference in rewritten for row in moved_rows(rows, reference.rows)}
    clean = tuple(None if row in moved else cost for row, cost in enumerate(rows))
    first = next(iter(rewritten))
    return Identity(clean, identify(method, clean).matches, first, rewritten[first])


def check_expectation(method: Method, rows: Rows, expected: Reference) -> tuple[Expected, str]:
    """Whether the rows are the expected vocabulary's, with the reason in a phrase."""
    moved = moved_rows(rows, expected.rows)
    clean = len(rows) - rows.count(None)
    found = identify(method, rows)
    if len(found.matches) > 1 and not moved_rows(found.rows, expected.rows):
        return "undecided", f"{found.describe()}, and the rows that would part them could not be read"
    if not moved:
        return "matches", f"equal on {clean} of {clean} rows"
    differs = f"differs on {len(moved)} of {clean} rows"
    if found.matches and not found.rewriting:
        return "contradicted", differs
    if rewriting := rewriting_behind(rows, expected):
        return "matches", f"equal, given text rewritten before counting: {rewriting}"
    if method.name == "bare" and boundary_linked([rows], [expected.rows])[0, 0]:
        return "matches", f"equal, but for a template's one-token shift on {len(moved)} rows"
    if within_template_reach(method, rows, expected.rows):
        return ("undecided", f"{differs}, by no more than a template can cause; use the anchored method to decide")
    if only_rewritable(method, moved) and not found.matches:
        return "undecided", f"{differs}, all of which a server's rewriting of the text could move"
    return "contradicted", differs
