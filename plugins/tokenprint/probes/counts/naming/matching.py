"""Naming the vocabulary behind one vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from tokenprint.method import Method, Rows
from tokenprint.method.rewriting import REWRITINGS
from tokenprint.probes.counts.naming.vectors import boundary_linked
from tokenprint.probes.counts.proof.measurement import Measurement, moved_rows
from tokenprint.references import Library, Reference

Expected = Literal["matches", "contradicted", "undecided"]

NEAR_SHARE = 0.5
"""Unrelated vocabularies agree on up to a third of the rows by chance, so a reference is near only from here on."""
GATEWAY_OVERHEADS = (6, 7)
"""What LiteLLM, one-api and new-api add to a message when they count it themselves. OpenAI adds the same."""


@dataclass(frozen=True)
class Match:
    rows: Rows
    """As measured, but with the rows that a rewriting moved set aside like corrupt ones."""
    references: tuple[Reference, ...]
    """The references that agree on every clean row."""
    nearest: Reference
    rewriting: str | None = None

    @property
    def tokenizer(self) -> str | None:
        return self.references[0].name if len(self.references) == 1 else None

    def describe(self) -> str:
        clean = len(self.rows) - self.rows.count(None)
        if self.references:
            return f"matches {' and '.join(map(marked_name, self.references))} on {clean} of {clean} rows"
        equal = clean - len(moved_from(self.rows, self.nearest))
        if equal < NEAR_SHARE * clean:
            return "matches no reference, and none is near"
        return f"matches no reference; the nearest is {marked_name(self.nearest)}, on {equal} of {clean} rows"


def marked_name(reference: Reference) -> str:
    return f"{reference.name} (reconstructed)" if reference.reconstructed else reference.name


def moved_from(rows: Rows, reference: Reference) -> list[int]:
    """The rows that differ from the closest of the reference's fingerprints."""
    return min((moved_rows(rows, each) for each in (reference.rows, *reference.variants)), key=len)


def rewriting_behind(rows: Rows, reference: Reference) -> str | None:
    """The rewriting that would make the reference cost exactly these rows, if any would."""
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
    """Whether two chat templates alone could account for the difference between these vectors."""
    return all(
        abs((first[row] or 0) - (second[row] or 0)) <= method.template_reach for row in moved_rows(first, second)
    )


@lru_cache(maxsize=4096)
def match(library: Library, rows: Rows) -> Match:
    distance = {reference: len(moved_from(rows, reference)) for reference in library}
    nearest = min(library, key=distance.__getitem__)
    if not distance[nearest]:
        return Match(rows, tuple(reference for reference in library if not distance[reference]), nearest)
    rewritten = {reference: why for reference in library if (why := rewriting_behind(rows, reference))}
    if not rewritten:
        return Match(rows, (), nearest)
    moved = {row for reference in rewritten for row in moved_rows(rows, reference.rows)}
    clean = tuple(None if row in moved else cost for row, cost in enumerate(rows))
    first = next(iter(rewritten))
    return Match(clean, match(library, clean).references, first, rewritten[first])


def could_be_a_gateways(library: Library, measurement: Measurement) -> bool:
    """Whether the counts are just what a gateway would report if it counted with tiktoken and asked no model."""
    found = match(library, measurement.rows)
    # Under the bare method a match is seldom exact, so the nearest reference stands in.
    references = found.references or ((found.nearest,) if library.method.template_reach else ())
    return set(measurement.overheads) <= set(GATEWAY_OVERHEADS) and any(each.tiktoken for each in references)


def check_expectation(library: Library, rows: Rows, expected: Reference) -> tuple[Expected, str]:
    """Whether the rows are the expected vocabulary's, with the reason in a phrase."""
    method, moved, found = library.method, moved_from(rows, expected), match(library, rows)
    clean = len(rows) - rows.count(None)
    if len(found.references) > 1 and not moved_rows(found.rows, expected.rows):
        return "undecided", f"{found.describe()}, and the test strings that tell them apart could not be counted"
    if not moved:
        return "matches", f"equal on {clean} of {clean} rows"
    differs = f"differs on {len(moved)} of {clean} rows"
    if found.references and not found.rewriting:
        return "contradicted", differs
    if rewriting := rewriting_behind(rows, expected):
        return "matches", f"equal, given text rewritten before counting: {rewriting}"
    if method.template_reach and boundary_linked([rows], [expected.rows])[0, 0]:
        return "matches", f"equal, but for a template's one-token shift on {len(moved)} rows"
    if within_template_reach(method, rows, expected.rows):
        return "undecided", f"{differs}, by no more than a template can cause; use the anchored method to decide"
    if not found.references and only_rewritable(method, moved):
        return "undecided", f"{differs}, all of which a server's rewriting of the text could move"
    if not found.references and expected.reconstructed:
        return "undecided", f"{differs}, but that reference is reconstructed and may itself be wrong"
    return "contradicted", differs
