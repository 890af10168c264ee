"""What the commands print."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from tokenprint.columns import aligned
from tokenprint.method import get_method
from tokenprint.references import Library, bundled_library

if TYPE_CHECKING:
    from tokenprint.api.comparing import Comparison
    from tokenprint.verdicts.schema import ModelVerdict


def _vocabulary_of(verdict: "ModelVerdict") -> tuple[str, list[tuple[str, str]]]:
    """The answer for a measured model, with the models that are known to use its vocabulary."""
    from tokenprint.probes.counts.naming.matching import NEAR_SHARE, marked_name
    from tokenprint.reports.wording import counts_as, writes_as

    if writes_as(verdict):
        return f"counts as {counts_as(verdict)}", []
    if verdict.tokenizer:
        known = bundled_library(get_method()).find(verdict.tokenizer)
        return (marked_name(known), [("used by", "; ".join(known.used_by))]) if known else (verdict.tokenizer, [])
    if verdict.family:
        return f"consistent with {verdict.family}; no reference matches", []
    nearest = next(each for each in verdict.neighbours if not each.name.startswith("unknown-"))
    if nearest.equal >= NEAR_SHARE * nearest.shared:
        return f"unknown, nearest is {nearest.name} ({nearest.equal} of {nearest.shared} rows)", []
    return "unknown", []


def describe_identification(verdict: "ModelVerdict") -> str:
    from tokenprint.reports.wording import counts_as, is_checked, is_contradicted, sale_of, writes_as

    sale = [("sold as", f"{sale_of(verdict)} ({verdict.sold_as.detail})")] if verdict.sold_as else []
    if verdict.status != "measured":
        status = "" if is_checked(verdict) else verdict.status
        sales = (" ".join(each) for each in sale if writes_as(verdict))
        lines = (f"  {line}" for line in (*sales, verdict.reason, *verdict.notes))
        return "\n".join([f"{verdict.id}: {', '.join(filter(None, (status, counts_as(verdict))))}", *lines])
    answer, users = _vocabulary_of(verdict)
    facts = [
        *sale,
        *users,
        ("overhead", f"every request gains {' or '.join(map(str, verdict.overheads))} tokens"),
        *([("provider", verdict.provider)] if verdict.provider else []),
        *([] if is_contradicted(verdict) else [("confidence", f"{verdict.confidence or 'none'}. {verdict.reason}")]),
        *(("note", note) for note in verdict.notes),
    ]
    return "\n".join([f"{verdict.id}: {answer}", *(f"  {line}" for line in aligned(facts))])


def describe_comparison(comparison: "Comparison", first: str, second: str, *, as_json: bool) -> str:
    differing, shared = comparison.differing, len(comparison.shared)
    if as_json:
        return json.dumps({"equal": shared - len(differing), "shared": shared, "rows": comparison.rows})
    rows = [(id, *costs, "differs" if id in differing else "") for id, costs in comparison.rows.items()]
    summary = f"{shared - len(differing)} of {shared} rows are equal. A row is the token count of one test string."
    return "\n".join([*aligned([("row", first, second, ""), *rows]), "", summary])


def describe_references(references: Library, *, as_json: bool) -> str:
    if as_json:
        return json.dumps([asdict(reference) for reference in references])
    rows = [
        (
            each.name + " (reconstructed)" * each.reconstructed,
            ", ".join(each.aliases) or None,
            "; ".join(each.used_by) or each.origin,
        )
        for each in references
    ]
    return "\n".join(aligned([("name", "aliases", "used by"), *rows]))
