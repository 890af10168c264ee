"""The one answer that the site gives for each model, and the sentences that back it."""

from collections.abc import Iterator
from typing import NamedTuple

from tokenprint.findings import when
from tokenprint.reports.concerns import NOT_MEASURED_LATELY, concerns_of
from tokenprint.reports.site.changes import open_changes_of, what_happened
from tokenprint.reports.site.prose import sentence
from tokenprint.reports.wording import is_checked, is_contradicted
from tokenprint.verdicts.schema import ModelVerdict, is_a_change


class Answer(NamedTuple):
    key: str
    """Its name in URLs."""
    label: str
    tone: str
    of_one: str
    of_many: str
    meaning: str

    def of(self, number: int) -> str:
        return self.of_one if number == 1 else self.of_many


CONTRADICTED = Answer(
    "contradicted",
    "not as sold",
    "fail",
    "is not what it is sold as",
    "are not what they are sold as",
    "It shows a vocabulary that the model it is sold as does not use.",
)
CHANGED = Answer(
    "changed",
    "changed",
    "fail",
    "has changed",
    "have changed",
    "It differs from its accepted result, which is the one that it is held to.",
)
FAULTY = Answer(
    "problem",
    "other problem",
    "fail",
    "has another problem",
    "have other problems",
    "Something else is wrong, such as token counts that are not the model’s own.",
)
UNCHECKED = Answer(
    "unchecked",
    "not checked",
    "pending",
    "could not be checked",
    "could not be checked",
    "The endpoint failed, its answers prove nothing, or its result is too old. This is not a pass.",
)
UNDECIDED = Answer(
    "undecided",
    "undecided",
    "pending",
    "is undecided",
    "are undecided",
    "It was measured, but the evidence does not settle whether it is what it should be.",
)
FITS = Answer(
    "fits",
    "vocabulary fits",
    "pass",
    "shows the right vocabulary",
    "show the right vocabulary",
    "It shows the vocabulary of what it is sold as. So would a smaller model of the same family and, unless the echo "
    "test confirms it, an endpoint that fakes its token counts.",
)
UNNAMED = Answer(
    "unnamed",
    "no name to check",
    "plain",
    "has no known name to check",
    "have no known name to check",
    "It was measured and shows no problem, but nothing says which vocabulary it should have.",
)
UNMEASURED = Answer(
    "unmeasured",
    "left out",
    "plain",
    "was left out",
    "were left out",
    "No request was sent to it: it is another name for a listed model, a router, no text model, or no longer listed.",
)
ANSWERS = (CONTRADICTED, CHANGED, FAULTY, UNCHECKED, UNDECIDED, FITS, UNNAMED, UNMEASURED)
"""The worst comes first."""
TROUBLES = (CONTRADICTED, CHANGED, FAULTY, UNCHECKED)
_ANSWER_TO = {
    "contradicted": CONTRADICTED,
    "changed": CHANGED,
    **dict.fromkeys(("unlike", "faked-counts", "failing"), FAULTY),
    "unchecked": UNCHECKED,
    **dict.fromkeys(("behaviour-unchecked", "undecided"), UNDECIDED),
}
"""By the kind of a model's gravest concern, so that the site and the terminal cannot disagree."""


def has_changed(model: ModelVerdict) -> bool:
    by_behaviour = model.behaviour is not None and model.behaviour.outcome == "changed"
    return by_behaviour or is_a_change(model.change)


def has_false_counts(model: ModelVerdict) -> bool:
    return model.echo is not None and model.echo.outcome == "disagrees"


def rests_on_counts_alone(model: ModelVerdict) -> bool:
    return model.status == "measured" and not (model.echo and model.echo.candidates)


def answer_for(model: ModelVerdict) -> Answer:
    if concerns := concerns_of(model):
        return _ANSWER_TO[concerns[0].kind]
    if model.status in ("inherited", "excluded"):
        return UNMEASURED
    return FITS if model.sold_as else UNNAMED


def other_failures(model: ModelVerdict) -> list[str]:
    """What its failing tests say, less the changes and the contradiction, which the site lays out itself."""
    laid_out = {"changed": bool(model.open_changes), "contradicted": is_contradicted(model)}
    return [each.text for each in model.failures if not laid_out.get(each.code)]


def _on_behaviour(model: ModelVerdict) -> Iterator[str]:
    if not (behaviour := model.behaviour):
        return
    if behaviour.outcome == "undecided" and not any(behaviour.detail in each.text for each in model.failures):
        yield f"Whether it still answers as it did is not known. {sentence(behaviour.detail)}"
    elif behaviour.outcome == "changed" and not any(each.probe == "behaviour" for each in model.open_changes):
        yield f"Its behaviour has changed. {sentence(behaviour.detail)}"
    if behaviour.outcome == "changed" and behaviour.resembles:
        yield f"It now behaves as {behaviour.resembles} does."
    if (same_as := behaviour.same_as) and same_as.outcome != "matches":
        found = "does not" if same_as.outcome == "contradicted" else "that could not be settled"
        yield f"It should behave as {same_as.model} does, and {found}."


def _on_counts(model: ModelVerdict) -> str:
    if not model.tokenizer or has_false_counts(model) or "gateway-counted" in model.codes:
        return sentence(model.observed or model.reason)
    clean, marked = sum(cost is not None for cost in model.rows.values()), " (reconstructed)" * model.reconstructed
    return f"Its token counts match the vocabulary {model.tokenizer}{marked} on {clean} of {clean} test strings."


def _on_echo(model: ModelVerdict) -> str | None:
    if not (model.echo and has_false_counts(model)):
        return None
    counted, written = model.tokenizer or "another vocabulary", " or ".join(model.echo.candidates)
    return f"The endpoint reports the token counts of {counted}, but the model’s replies show {written}."


def _on_sale(model: ModelVerdict) -> Iterator[str]:
    if model.sold_as and (is_contradicted(model) or is_checked(model) or model.status == "measured"):
        verdict = {
            "contradicts": "which the evidence contradicts",
            "fits": "and its vocabulary fits",
            "undecided": "which the evidence does not settle",
        }[model.sold_as.outcome]
        plainly_fits = model.sold_as.outcome == "fits" and model.tokenizer and not model.echo
        detail = _on_counts(model) if plainly_fits else sentence(model.sold_as.detail)
        parts = (f"It is sold as {model.sold_as.label}, {verdict}.", is_contradicted(model) and _on_echo(model), detail)
        yield " ".join(part for part in parts if part)


def grounds_for(model: ModelVerdict) -> list[str]:
    """Why it gets its answer, with the weightiest first."""
    grounds = list(_on_sale(model)) if is_contradicted(model) else []
    for change in open_changes_of(model):
        back = " A later run gave the earlier result again." * change.reverted
        grounds.append(f"{what_happened(change)}. That was first seen at {when(change.time)}.{back}")
    if model.echo and not is_contradicted(model) and (disagreement := _on_echo(model)):
        grounds.append(f"{disagreement} {sentence(model.echo.detail)}")
    grounds += (text.partition("\n")[0] for text in other_failures(model))
    if NOT_MEASURED_LATELY.intersection(model.codes) and model.measured_at:
        grounds.append(
            f"The latest run did not finish checking it. Its token counts are from {when(model.measured_at)}."
        )
    if "names-another-model" in model.codes:
        grounds.append(f"The endpoint’s own replies call it {model.served_as}.")
    grounds += _on_behaviour(model)
    if model.sold_as and (model.sold_as.outcome == "undecided" or not grounds):
        grounds += _on_sale(model)
    return grounds or [_on_counts(model)]
