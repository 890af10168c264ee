"""Holding a reseller's model to the maker's own. A gap that a template or a host could explain accuses nobody."""

from collections.abc import Mapping
from typing import Literal

from tokenprint.findings import Finding
from tokenprint.probes.behaviour.enrolment import Enrolment
from tokenprint.probes.behaviour.evidence import gap_between
from tokenprint.probes.behaviour.peers import Watched
from tokenprint.probes.behaviour.schema import SameAs

_Outcome = Literal["matches", "contradicted", "undecided", "unchecked"]

# A template that prints the date moves by this many tokens. The suite's `template_tolerance` is not used, because a
# generous one would take a short hidden prompt for the same template, and the model would then be accused.
_SAME_TEMPLATE_WITHIN = 3


def _has_the_same_template(own: Enrolment, theirs: Enrolment) -> bool:
    """It is known to be the same only where both report their counts."""
    return (
        bool(own.prompt_tokens and theirs.prompt_tokens)
        and theirs.new_shift(own.readings, tolerance=_SAME_TEMPLATE_WITHIN) is None
    )


def _was_seen_since(maker: Watched, model: Watched, own: Enrolment) -> bool:
    """Whether the maker's model was checked since the other took up its present behaviour. Both may have moved on."""
    began = next((run.metadata for run in model.track.answers if run.result.enrolment_id == own.id), None)
    assert maker.latest
    seen = maker.latest.metadata
    return not began or seen.batch == began.batch or seen.time >= began.time


def _compare(model: Watched, maker: Watched, own: Enrolment, theirs: Enrolment) -> tuple[_Outcome, str]:
    gap = gap_between(theirs, own)
    if gap and gap.is_clear:
        return "matches", "they answer alike"
    if not _was_seen_since(maker, model, own):
        return "unchecked", f"they differ, but {maker.id} may have changed since it was last checked. Measure both"
    if maker.pending and own is model.accepted:
        return "undecided", f"they answer differently, but it is {maker.id} that has changed"
    if model.has_another_vocabulary(maker):
        return "contradicted", "they have different vocabularies"
    if not gap:
        return "unchecked", f"one gives {own.evidence} and the other {theirs.evidence}, which cannot be compared"
    if not _has_the_same_template(own, theirs):
        return "undecided", "they answer differently, but a different template or hidden prompt could explain that"
    if gap.is_wide:
        return "contradicted", "it answers as another model or a heavily quantised copy would"
    return "undecided", "they answer differently, but by no more than two hosts of one model can"


def judge_same_as(
    model: Watched, models: Mapping[str, Watched], enrolments: Mapping[str, Enrolment | None]
) -> tuple[SameAs | None, list[Finding]]:
    """`enrolments` describe the models as they are today."""
    if not (name := model.case.target.same_as) or name == model.id:
        return None, []
    outcome: _Outcome
    if (own := enrolments[model.id]) and (theirs := enrolments.get(name)):
        outcome, why = _compare(model, models[name], own, theirs)
    else:
        outcome, why = "unchecked", f"the behaviour of {name if own else model.id} is not known"
    findings = {
        "matches": [],
        "contradicted": [Finding("not-same-as", f"{model.id} is not the same as {name}: {why}.", "expect")],
        "undecided": [Finding("same-as-undecided", f"It may or may not be the same as {name}: {why}.")],
        "unchecked": [Finding("same-as-unchecked", f"{model.id} could not be compared with {name}: {why}.", "expect")],
    }[outcome]
    detail = f"{why[0].upper()}{why[1:]}."
    return SameAs(model=name, outcome="undecided" if outcome == "unchecked" else outcome, detail=detail), findings
