"""Phrases that several outputs share."""

from collections import defaultdict
from collections.abc import Iterable

from tokenprint.verdicts.messages import when
from tokenprint.verdicts.schema import ModelVerdict, Report


def claim_of(model: ModelVerdict) -> str:
    if not model.claim:
        return ""
    phrase = {"observed": "observed only", "lineage": "shared lineage", "family": f"consistent with {model.family}"}
    return phrase[model.claim] + (" (provisional)" if model.provisional else "")


def measured_when(model: ModelVerdict) -> str:
    if not model.measured_at:
        return ""
    kinds = [kind for kind in (model.check and f"{model.check} check", model.local and "local recording") if kind]
    return ", ".join([when(model.measured_at), *kinds])


def remarks(models: Iterable[ModelVerdict]) -> dict[str, list[str]]:
    """Each contradiction and note once, with the models that it is true of."""
    about = defaultdict(list)
    for model in models:
        for remark in (*model.contradictions, *model.notes):
            about[remark].append(model.id)
    return about


def spending_of(report: Report) -> str:
    if not (spending := report.spending):
        return "This is a replay of recorded cassettes; nothing was measured."
    unpriced = (
        f", not counting models with no known price ({spending.unpriced_models})" if spending.unpriced_models else ""
    )
    spent = f"${spending.usd:.4f} of ${spending.budget_usd:g}"
    return f"This run sent {spending.requests} requests and spent {spent}{unpriced}."
