"""What the commands print."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from tokenprint.columns import aligned
from tokenprint.method import get_method
from tokenprint.references import find_reference, library

if TYPE_CHECKING:
    from tokenprint.api.comparing import Comparison
    from tokenprint.verdicts.schema import ModelVerdict


def describe_identification(verdict: "ModelVerdict") -> str:
    if verdict.status != "measured":
        return "\n".join([f"{verdict.id}: {verdict.status}", f"  {verdict.reason}", *(f"  {n}" for n in verdict.notes)])
    method = get_method()
    if verdict.tokenizer and (reference := find_reference(verdict.tokenizer, method)):
        answer, users = reference.name, [("used by", "; ".join(reference.used_by))]
    else:
        nearest = next(each for each in verdict.neighbours if find_reference(each.name, method))
        answer, users = f"unknown, nearest is {nearest.name} ({nearest.equal} of {nearest.shared} rows)", []
        if verdict.family:
            answer = f"consistent with {verdict.family}; no reference matches"
    facts = [
        *users,
        ("overhead", f"{' or '.join(map(str, verdict.overheads))} tokens"),
        *([("provider", verdict.provider)] if verdict.provider else []),
        ("confidence", f"{verdict.confidence or 'none'}. {verdict.reason}"),
        *(("note", note) for note in verdict.notes),
    ]
    return "\n".join([f"{verdict.id}: {answer}", *(f"  {line}" for line in aligned(facts))])


def describe_comparison(comparison: "Comparison", first: str, second: str, *, as_json: bool) -> str:
    differing, shared = comparison.differing, len(comparison.shared)
    if as_json:
        return json.dumps({"equal": shared - len(differing), "shared": shared, "rows": comparison.rows})
    rows = [(id, *costs, "differs" if id in differing else "") for id, costs in comparison.rows.items()]
    summary = f"{shared - len(differing)} of {shared} shared clean rows are equal."
    return "\n".join([*aligned([("row", first, second, ""), *rows]), "", summary])


def describe_references(*, as_json: bool) -> str:
    references = library(get_method())
    if as_json:
        return json.dumps([asdict(reference) for reference in references])
    rows = [(each.name, ", ".join(each.aliases) or None, "; ".join(each.used_by)) for each in references]
    return "\n".join(aligned([("name", "aliases", "used by"), *rows]))
