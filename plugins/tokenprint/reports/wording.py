"""Phrases that several outputs share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tokenprint.findings import some_of, when
from tokenprint.verdicts.schema import ModelVerdict, Report


def claim_of(model: ModelVerdict) -> str:
    if not model.claim:
        return ""
    phrase = {"observed": "observed only", "lineage": "shared lineage", "family": f"consistent with {model.family}"}
    return (
        phrase[model.claim]
        + " (reconstructed)" * (model.reconstructed and model.claim == "family")
        + (" (provisional)" if model.provisional else "")
    )


def writes_as(model: ModelVerdict) -> str:
    """The vocabulary that the echo names, where the counts do not name it too."""
    return " or ".join(model.echo.candidates) if model.echo and model.echo.outcome != "agrees" else ""


def counts_as(model: ModelVerdict) -> str:
    marked = " (reconstructed)" * model.reconstructed
    if not (written := writes_as(model)):
        return (model.tokenizer or model.group or "") + marked
    return f"{model.tokenizer}{marked}, writes as {written}" if model.tokenizer else f"writes as {written}"


def is_checked(model: ModelVerdict) -> bool:
    """Whether the counts, or the echo in their place, are evidence of the model."""
    if {"gateway-counted", "echo-cut-by-openai", "names-another-model"} & set(model.codes):
        return False
    return model.status == "measured" or "named-by-echo" in model.codes


def disagreements(models: Iterable[ModelVerdict]) -> list[tuple[ModelVerdict, str]]:
    """The models whose counts are not their own. A contradiction already says so."""
    return [
        (model, f"{model.id} reports counts that are not its own: {model.echo.detail}.")
        for model in models
        if model.echo and model.echo.outcome == "disagrees" and not is_contradicted(model)
    ]


def sale_of(model: ModelVerdict) -> str:
    return f"{model.sold_as.label}: {model.sold_as.outcome}" if model.sold_as else ""


def is_contradicted(model: ModelVerdict) -> bool:
    return model.sold_as is not None and model.sold_as.outcome == "contradicts"


def confidence_of(model: ModelVerdict) -> str:
    """Confidence is in the vocabulary. Beside a contradiction it would be misread as confidence in the seller."""
    return "" if is_contradicted(model) else model.confidence or ""


def about_orphans(report: Report) -> str:
    cure = "Run `tokenprint rename OLD NEW` to carry one over, or `tokenprint remove ID` to delete it."
    return (
        f"Records are kept for models that are no longer in the suite: {some_of(report.orphans)}. {cure}"
        if report.orphans
        else ""
    )


def measured_when(model: ModelVerdict) -> str:
    if not model.measured_at:
        return ""
    kinds = [kind for kind in (model.check and f"{model.check} check", model.local and "local recording") if kind]
    return ", ".join([when(model.measured_at), *kinds])


def behaviour_of(model: ModelVerdict) -> str:
    if not (behaviour := model.behaviour):
        return ""
    return f"{behaviour.outcome}, now as {behaviour.resembles}" if behaviour.resembles else behaviour.outcome


def about_behaviour(report: Report) -> list[str]:
    """What the behaviour probe can tell apart in this suite."""
    if not (power := report.behaviour):
        return []
    pairs = some_of([" with ".join(pair) for pair in power.alike])
    return [power.summary, *([f"These swaps would probably go unseen: {pairs}."] if pairs else [])]


def _remarks_on_behaviour(model: ModelVerdict) -> Iterator[str]:
    """Those that neither the findings nor the model's notes make."""
    if not (behaviour := model.behaviour):
        return
    said = " ".join(model.notes).lower()
    if behaviour.outcome == "undecided" and behaviour.detail.lower() not in said:
        yield behaviour.detail
    if (peer := behaviour.same_as) and peer.outcome != "contradicted" and peer.detail.lower() not in said:
        verdict = "It matches" if peer.outcome == "matches" else "It may or may not be the same as"
        yield f"{verdict} {peer.model}. {peer.detail}"


def remarks(models: Iterable[ModelVerdict]) -> dict[str, list[str]]:
    """Each contradiction and note once, with the models that it is true of."""
    about = defaultdict(list)
    for model in models:
        for remark in (*model.contradictions, *model.notes, *_remarks_on_behaviour(model)):
            about[remark].append(model.id)
        for name, result in model.probes.items():
            about[f"Probe {name}: {result.change or result.status}. {result.summary}".strip()].append(model.id)
    return about


def about_gate(report: Report) -> str:
    """What the gate's state means for the reader."""
    return {
        "open": "The evidence passed all of tokenprint's checks on itself, so the report is published.",
        "pending": "The report is not published yet. The reasons:",
        "failed": "The report keeps what was measured, but draws no conclusions and is not published. The reasons:",
    }[report.gate.state]


def spending_of(report: Report) -> str:
    if not (spending := report.spending):
        return "This is a replay of earlier recordings. Nothing was measured just now."
    unpriced = f", and {spending.unpriced_tokens:,} tokens at no known price" if spending.unpriced_tokens else ""
    spent = f"${spending.usd:.4f} of ${spending.budget_usd:g}"
    return f"This run sent {spending.requests} requests and spent {spent}{unpriced}."
