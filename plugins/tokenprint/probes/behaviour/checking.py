"""Checking an enrolled model: a few questions, and fresh ones to confirm anything suspicious."""

from collections.abc import Mapping, Sequence
from itertools import chain, islice, zip_longest
from random import Random
from typing import Literal, NamedTuple

from tokenprint.probes.behaviour.asking import Asker, Asking
from tokenprint.probes.behaviour.caches import are_stale
from tokenprint.probes.behaviour.enrolment import Enrolment, provider_of
from tokenprint.probes.behaviour.evidence import Gap, gap_from, greedy, sampled
from tokenprint.probes.behaviour.prompts import OPENINGS
from tokenprint.probes.behaviour.readings import Reading, Traces, by_question

ROUNDS = {"log-probabilities": (5,), "greedy text": (6, 4), "sampled answers": (sampled.QUESTIONS_IN_A_CHECK,)}
"""The questions in each round of a check. It ends after any round that leaves no doubt."""
_MOST_CONFIRMING_ROUNDS = {"log-probabilities": 2, "greedy text": 2, "sampled answers": 4}
_QUESTIONS_AIMED_AT_RIVALS = 6
_REPEATED_IN_CONFIRMING = 3

Cause = Literal["behaviour", "template", "provider", "evidence"]


class Checked(NamedTuple):
    cause: Cause | None
    """None where the model is the same."""
    gap: Gap | None


def _order(enrolment: Enrolment, rivals: Sequence[Traces], random: Random) -> list[str]:
    if enrolment.evidence != "sampled answers":
        return random.sample(list(OPENINGS), len(OPENINGS))
    in_turn = chain.from_iterable(zip_longest(*(sampled.best_against(enrolment.replies, each) for each in rivals)))
    aimed = list(dict.fromkeys(in_turn))[:_QUESTIONS_AIMED_AT_RIVALS]
    return list(dict.fromkeys([*aimed, *sampled.telling_questions(enrolment.replies)]))


def check(asker: Asker, enrolment: Enrolment, rivals: Sequence[Traces]) -> Asking[None]:
    assert enrolment.evidence
    names = _order(enrolment, rivals, asker.random)
    unasked = iter([names[0], *names])  # One is asked twice, to show a cache.
    for size in ROUNDS[enrolment.evidence]:
        yield from asker.ask_again_if_refused("check", islice(unasked, size), enrolment)
        gap = gap_from(enrolment, by_question(asker.readings["check"]), rivals)
        if gap and gap.is_clear and not are_stale(asker.readings["check"]):
            return
        if gap and gap.is_change:
            break
    repeated = names[-_REPEATED_IN_CONFIRMING:]
    for number in range(_MOST_CONFIRMING_ROUNDS[enrolment.evidence]):
        yield from asker.ask_again_if_refused("confirm", names if number else names + repeated, enrolment)
        if _is_settled(enrolment, by_question(asker.readings["confirm"]), rivals):
            return


def _is_settled(enrolment: Enrolment, fresh: Traces, rivals: Sequence[Traces]) -> bool:
    """Whether asking the same questions once more could not change the verdict."""
    gap = gap_from(enrolment, fresh, rivals)
    if enrolment.evidence == "sampled answers":
        return not gap or gap.is_clear
    if gap and enrolment.evidence == "log-probabilities":
        return True
    by_text = greedy.gap(enrolment, fresh)
    return not (by_text and by_text.is_change)  # Text that differs proves nothing unless it also repeats.


def judge(
    enrolment: Enrolment, readings: Mapping[str, Sequence[Reading]], rivals: Sequence[Traces], tolerance: int
) -> Checked:
    """A change rests on the confirming replies alone, since the first ones were picked for looking odd."""
    confirming = readings.get("confirm", ())
    fresh = by_question(confirming or readings.get("check", ()))
    gap = gap_from(enrolment, fresh, rivals)
    if are_stale(confirming):
        return Checked("evidence", None)
    if gap and not confirming:
        return Checked(None if gap.is_clear else "evidence", gap)
    if gap and not gap.is_change:
        return Checked(None, gap)
    if enrolment.evidence == "greedy text" or not gap:
        by_text = greedy.gap(enrolment, fresh)
        if not (by_text and by_text.is_change and greedy.is_steady(fresh)):
            return Checked("evidence", None)
    if enrolment.new_shift(confirming, tolerance) is not None:
        return Checked("template", gap)
    provider = provider_of(confirming)
    return Checked("provider" if provider and enrolment.provider not in (None, provider) else "behaviour", gap)
