"""What is wrong with each model, in a sentence each. The terminal, the Markdown and the summary all say these."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from tokenprint.findings import LATEST_ATTEMPT_FAILED, SKIPPED_LATER
from tokenprint.reports.wording import is_checked, is_contradicted
from tokenprint.verdicts.schema import ModelVerdict, PastChange, is_a_change

KINDS = {
    "contradicted": ("is not what it is sold as", "are not what they are sold as"),
    "changed": ("has changed", "have changed"),
    "unlike": ("does not behave as the model that it should", "do not behave as the models that they should"),
    "faked-counts": ("reports counts that are not its own", "report counts that are not their own"),
    "unchecked": ("could not be checked", "could not be checked"),
    "failing": ("fails a check", "fail a check"),
    "behaviour-unchecked": ("could not be checked for behaviour", "could not be checked for behaviour"),
    "undecided": ("cannot be confirmed as what it should be", "cannot be confirmed as what they should be"),
}
"""What is said of one model and of several, gravest first."""

_WHAT_CHANGED = {
    "tokenizer": "its vocabulary",
    "model": "the model name in its replies",
    "template": "its chat template or hidden prompt",
    "provider": "its provider",
    "accounting": "how its tokens are counted",
    "behaviour": "how it answers",
    "evidence": "the evidence that it gives of its behaviour",
}
_REVERTED = "It has since changed back, and fails until that is accepted."
OUTAGE = "outage"
NOT_MEASURED_LATELY = frozenset({LATEST_ATTEMPT_FAILED, "skipped-now"})
_GRAVER_THAN_AN_OUTAGE = ("departed", "newer-files", "damaged-record", "damaged-cassette")

_NOT_COMPARED = {"expect-undecided", "undecided", "same-as-unchecked"}


class Concern(NamedTuple):
    kind: str
    about: str
    """What sets it apart from another of its kind. It stays the same from run to run, as the text may not."""
    text: str
    """The rest of a sentence that begins with the model's id."""
    cause: str | None = None
    """For a change, its cause."""


def _concern(kind: str, about: str, detail: str) -> Concern:
    return Concern(kind, about, f"{KINDS[kind][0]}: {detail.rstrip('.')}.")


def _what_changed(cause: str) -> str:
    return _WHAT_CHANGED.get(cause, f'in a way that is reported as "{cause}"')


def distinct_changes(changes: Sequence[PastChange]) -> list[PastChange]:
    """Several probes can see one swap. The first speaks for the rest, and a new vocabulary implies new answers."""
    first: dict[tuple[str, date], PastChange] = {}
    for change in changes:
        first.setdefault((change.cause, change.time.date()), change)
    return [each for (cause, day), each in first.items() if cause != "behaviour" or ("tokenizer", day) not in first]


def _resemblance(model: ModelVerdict, cause: str) -> str:
    other = model.behaviour.resembles if model.behaviour and cause == "behaviour" else None
    return f"It now answers as {other} does." if other else ""


def _from_and_to(change: PastChange) -> str:
    """Empty where the counts do not name two vocabularies."""
    is_named = change.cause == "tokenizer" and change.vocabularies and len(set(change.vocabularies)) == 2
    return " from {} to {}".format(*change.vocabularies or ()) if is_named else ""


def _sides_of(model: ModelVerdict, change: PastChange) -> str:
    if change.probe != "behaviour":
        return (
            "" if _from_and_to(change) else f"Before: {change.before.rstrip('.')}. After: {change.after.rstrip('.')}."
        )
    # Behaviour is described only by hashes, which tell a reader nothing.
    if any(each.before == change.after != change.before and each.time < change.time for each in model.changes):
        return "It is back to what it was earlier."
    return _resemblance(model, change.cause) or (model.behaviour.detail if model.behaviour else "")


def about_change(model: ModelVerdict, change: PastChange) -> Concern:
    what = f"{_what_changed(change.cause)}{_from_and_to(change)}"
    text = f"changed {what} on {change.time:%Y-%m-%d}. {_sides_of(model, change)}"
    return Concern("changed", change.cause, text.strip(), change.cause)


def _unaccepted_changes(model: ModelVerdict) -> Iterator[Concern]:
    """`change` holds only one cause, so each probe's own result is read too."""
    details = {result.change: result.summary for result in model.probes.values()}
    if model.behaviour and (model.behaviour.outcome == "changed" or model.change == "evidence"):
        details["evidence" if model.change == "evidence" else "behaviour"] = model.behaviour.detail
    opened = {change.cause: change for change in reversed(model.open_changes)}
    for cause in dict.fromkeys([model.change, *opened, *details]):
        if cause and is_a_change(cause):
            change, resemblance = opened.get(cause), _resemblance(model, cause)
            what = _what_changed(cause) + (_from_and_to(change) if change else "")
            detail = _REVERTED if change and change.reverted else resemblance or details.get(cause, "")
            yield Concern("changed", cause + resemblance, f"has changed {what}. {detail}".strip(), cause)


def was_passed_by(model: ModelVerdict) -> bool:
    """Whether the run left a catalogue's model for a later one, as it does when the budget is spent."""
    return not model.strict and not {"skipped", "skipped-now", SKIPPED_LATER}.isdisjoint(model.codes)


def _lack_of_evidence(model: ModelVerdict) -> Concern | None:
    if model.status in ("inherited", "excluded"):
        return _concern("unchecked", "vanished", "it is no longer listed") if "vanished" in model.codes else None
    if model.status == "unreachable":
        graver = next((code for code in _GRAVER_THAN_AN_OUTAGE if code in model.codes), None)
        return _concern("unchecked", graver or OUTAGE, model.reason)
    if not NOT_MEASURED_LATELY.isdisjoint(model.codes) and "measurable" not in model.problems:
        return _concern("unchecked", OUTAGE, "the latest attempt failed or was skipped, so an older result is shown")
    if "stale" in model.codes:
        return _concern("unchecked", "stale", "its last measurement is not known to be within `max_age_days`")
    if model.status == "unmeasurable" and not is_checked(model):
        return _concern("unchecked", model.fault or "", f"its token counts prove nothing ({model.reason.rstrip('.')})")
    if not (is_checked(model) or is_contradicted(model)):
        return _concern("unchecked", "unproven", model.sold_as.detail if model.sold_as else model.reason)
    return None


def _against_claims(model: ModelVerdict) -> Iterator[Concern]:
    sale, echo, behaviour = model.sold_as, model.echo, model.behaviour
    if sale and sale.outcome == "contradicts":
        yield _concern("contradicted", sale.label, sale.detail)
    elif echo and echo.outcome == "disagrees":
        yield _concern("faked-counts", "", echo.detail)
    if behaviour and (peer := behaviour.same_as) and peer.outcome == "contradicted":
        yield Concern("unlike", peer.model, f"does not behave as {peer.model} does: {peer.detail.rstrip('.')}.")


def _open_questions(model: ModelVerdict) -> Iterator[Concern]:
    behaviour = model.behaviour
    if behaviour and behaviour.outcome == "undecided":
        yield _concern("behaviour-unchecked", "", behaviour.detail)
    if model.sold_as and model.sold_as.outcome == "undecided":
        yield _concern("undecided", model.sold_as.label, model.sold_as.detail)
    if behaviour and behaviour.same_as and behaviour.same_as.outcome == "undecided":
        yield _concern("undecided", behaviour.same_as.model, behaviour.same_as.detail)


def _other_failures(model: ModelVerdict, kinds: Iterable[str]) -> Iterator[Concern]:
    """No failed check goes unsaid, whichever probe or rule it comes from."""
    check_of = {"changed": "accepted", "contradicted": "expect", "unlike": "expect", "unchecked": "measurable"}
    explained = {check_of.get(kind) for kind in kinds}
    for check, problem in model.problems.items():
        if check not in explained:
            kind = "unchecked" if check == "measurable" or _NOT_COMPARED.intersection(model.codes) else "failing"
            yield _concern(kind, check, _opening_of(problem, model))


def _opening_of(problem: str, model: ModelVerdict) -> str:
    """Without the model's id, so that models with one problem can share a line."""
    line = problem.partition("\n")[0].removeprefix(f"{model.id}: ")
    return f"it {line.removeprefix(f'{model.id} ')}" if line.startswith(f"{model.id} ") else line


def concerns_of(model: ModelVerdict) -> list[Concern]:
    """Gravest first. The list is empty only where the model was checked, and nothing stands against it."""
    found = [*_unaccepted_changes(model), *_against_claims(model), *filter(None, [_lack_of_evidence(model)])]
    found += _other_failures(model, [each.kind for each in found])
    # Where the model has changed or was not checked, that is why a question is open.
    if model.status not in ("inherited", "excluded") and not any(
        each.kind in ("changed", "unchecked") for each in found
    ):
        found += _open_questions(model)
    return sorted(found, key=lambda each: list(KINDS).index(each.kind))
