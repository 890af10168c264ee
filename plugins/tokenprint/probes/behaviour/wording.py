"""How a change of behaviour is put in words."""

from tokenprint.probes import Explanation
from tokenprint.probes.behaviour.caches import are_stale
from tokenprint.probes.behaviour.enrolling import MOST_FOR_TEXT
from tokenprint.probes.behaviour.enrolment import Enrolment
from tokenprint.probes.behaviour.runs import Observed

ABOUT_THE_PLAN = (
    "An enrolment records a model's behaviour once, with what is left of the budget. It is planned with the most "
    f"requests that it can take; where temperature 0 is honoured, it takes at most {MOST_FOR_TEXT}. A suspected change "
    "takes more requests, and a model whose reasoning cannot be turned off takes many times the tokens."
)
DETAILS = {
    "behaviour": "It no longer answers as it did when it was enrolled, and fresh requests confirmed that.",
    "template": "It answers differently, but the text around each prompt changed too, which could explain that.",
    "provider": "It answers differently, but another provider now serves it, which could explain that.",
    "evidence": "It stopped giving the evidence that it was enrolled on, so a swap can no longer be ruled out.",
}
_MEANINGS = {
    "behaviour": "it answers as another model, or a more heavily quantised one, would",
    "template": "it answers differently, and the text around each prompt changed too",
    "provider": "it answers differently, and another provider now serves it",
    "evidence": "it stopped giving what its behaviour is checked by",
}


def describe(enrolment_id: str | None) -> str:
    return f"behaviour {enrolment_id[:6]}" if enrolment_id else "unknown behaviour"


def explain(accepted: Enrolment, observed: Observed, cause: str) -> Explanation:
    gap = observed.checked_against(accepted).gap if observed.notes.against == accepted.id else None
    became, details = observed.enrolment, []
    if gap:
        measured = f"a distance of {gap.distance:.2f} from that, where more than {gap.threshold:.2f} is a change"
    elif accepted.replaces and observed.describes == accepted.replaces:
        measured = "the behaviour that it had before that"
    elif are_stale(observed.readings.get("confirm", ())):
        measured = "replies from a cache"
    else:
        measured = f"no usable {accepted.evidence}" + (f"; it still gives {became.evidence}" if became else "")
    if observed.notes.why_not:
        details.append(f"It could not be enrolled again: {observed.notes.why_not}.")
    return Explanation(_MEANINGS[cause], f"its enrolment, on {accepted.evidence}", measured, details)
