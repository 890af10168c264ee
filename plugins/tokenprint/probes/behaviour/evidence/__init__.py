"""The three kinds of evidence, strongest first, and how fresh replies are compared with enrolled ones in each."""

from collections.abc import Sequence

from tokenprint.probes.behaviour.enrolment import Enrolment
from tokenprint.probes.behaviour.evidence import greedy, logprobs, sampled
from tokenprint.probes.behaviour.evidence.gap import Gap
from tokenprint.probes.behaviour.readings import Traces

__all__ = ["Gap", "gap_between", "gap_from"]


def gap_from(enrolment: Enrolment, fresh: Traces, rivals: Sequence[Traces] = ()) -> Gap | None:
    """None where the fresh replies hold too little of the evidence that the model was enrolled on."""
    if enrolment.evidence == "log-probabilities":
        return logprobs.gap(enrolment, fresh)
    if enrolment.evidence == "greedy text":
        return greedy.gap(enrolment, fresh)
    return sampled.gap(enrolment.replies, fresh, rivals)


def gap_between(one: Enrolment, other: Enrolment) -> Gap | None:
    """None where they have no kind of evidence in common. Log-probabilities come with greedy text."""
    if one.evidence == other.evidence == "sampled answers":
        return sampled.gap_between(one.replies, other.replies)
    if one.evidence == other.evidence == "log-probabilities":
        return logprobs.gap(one, other.replies)
    return greedy.gap(one, other.replies) if other.leaving is not None else None
