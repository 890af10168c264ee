"""Sampled one-word answers: whether fresh ones are likelier from the enrolled model or from another.

Ten enrolled answers do not show all that a model may say, so each prediction keeps a share for answers not yet seen,
and learns from the fresh answers as they come. This is a Pitman-Yor process. After ten times "otter", the chance of
anything else is 7%; after six "otter" and four "fox", it is 14%.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from math import log, sqrt
from statistics import mode
from typing import NamedTuple

from tokenprint.client.questions import Output
from tokenprint.probes.behaviour.evidence.gap import Gap, weighed
from tokenprint.probes.behaviour.prompts import CHOICES
from tokenprint.probes.behaviour.readings import Traces, summarise_choice

QUESTIONS_IN_A_CHECK = 20
FEWEST_QUESTIONS = 12
_FEWEST_ANSWERS = 5

# All of these were fitted to half of the recorded models. `benchmarks/behaviour_answers.py` scores the rest.
_DISCOUNT = 0.7
_OTHER_DISCOUNT, _OTHER_STRENGTH = 0.4, 0.3
_OVERLAP, _FLATTENING = 0.36, 0.75
"""A sibling that answers a question differently still gives an answer of chance p with 0.36 * p ** 0.75."""
_ONE_NEW_ANSWER = 0.15  # The chance that an answer not yet seen is one particular word.
_MOVED_BY_A_SWAP, _MOVED_IF_COMMON, _MOVED_ANYWAY = 0.7, 0.25, 0.002
"""The chance that a sibling answers a question differently; the same where the usual answer is a common one; and the
chance that the very same model does so on another day."""
_COMMON = frozenset(
    summarise_choice(Output(answer, cut_off=False))["trace"]
    for answer in (
        *("5", "7", "42", "blue", "red", "elephant", "paris", "tokyo"),
        *(
            "蓝色",
            "红色",
            "苹果",
            "北京",
            "东京",
            "синий",
            "красный",
            "москва",
            "к",
            "أزرق",
            "أحمر",
            "باريس",
            "القاهرة",
        ),
    )
)
"""A third of all models or more prefer these."""
_WORTH_OF_A_RARE_ANSWER = 4  # In repeats, when the questions are ranked.
# These are sums of weighted log-likelihood ratios.
_CHANGE, _WIDE = 11.0, 35.0
_CLEAR, _CLEAR_AFTER_DOUBT = -0.8, -4.0
_RIVAL_CHANGE, _RIVAL_CLEAR, _LEAST_DOUBT_FOR_A_RIVAL = 13.0, 0.0, -5.0
_APART, _ALIKE = 1.0, -3.0

Answers = tuple[str, ...]


def _chance_if_same(enrolled: Answers, fresh: Answers) -> float:
    counts, chance = Counter(enrolled), 1.0
    for seen, answer in enumerate(fresh, len(enrolled)):
        new = _DISCOUNT * len(counts) * _ONE_NEW_ANSWER
        chance *= (counts[answer] - _DISCOUNT if answer in counts else new) / seen
        counts[answer] += 1
    return chance


def _chance_if_moved(enrolled: Answers, fresh: Answers) -> float:
    first = {answer: _OVERLAP * (count / len(enrolled)) ** _FLATTENING for answer, count in Counter(enrolled).items()}
    unseen = (1 - sum(first.values())) * _ONE_NEW_ANSWER
    counts: Counter[str] = Counter()
    chance = 1.0
    for seen, answer in enumerate(fresh):
        anew = _OTHER_STRENGTH + _OTHER_DISCOUNT * len(counts)
        if answer in counts:
            chance *= (counts[answer] - _OTHER_DISCOUNT + anew * first.get(answer, 0)) / (seen + _OTHER_STRENGTH)
        else:
            chance *= anew * first.get(answer, unseen) / (seen + _OTHER_STRENGTH)
        counts[answer] += 1
    return chance


class _Chances(NamedTuple):
    """Of some fresh answers."""

    sibling: float
    same: float


@lru_cache(maxsize=1 << 16)
def _chances(enrolled: Answers, fresh: Answers) -> _Chances:
    same, moved = _chance_if_same(enrolled, fresh), _chance_if_moved(enrolled, fresh)
    by_a_swap = _MOVED_IF_COMMON if mode(enrolled) in _COMMON else _MOVED_BY_A_SWAP
    return _Chances(same + by_a_swap * (moved - same), same + _MOVED_ANYWAY * (moved - same))


def _answers(replies: Traces, name: str) -> Answers:
    return tuple(sorted(filter(None, replies.get(name, ()))))


def _is_telling(answers: Answers) -> bool:
    return len(answers) >= _FEWEST_ANSWERS and len(set(answers)) < len(answers)


def _worth(answers: Answers) -> int:
    usual = mode(answers)
    return answers.count(usual) + _WORTH_OF_A_RARE_ANSWER * (usual not in _COMMON)


def telling_questions(enrolled: Traces) -> list[str]:
    """Those to which the model has repeated an answer. The most consistent and least common come first."""
    answers = {name: _answers(enrolled, name) for name in CHOICES}
    return sorted((name for name in CHOICES if _is_telling(answers[name])), key=lambda name: -_worth(answers[name]))


def best_against(enrolled: Traces, rival: Traces) -> list[str]:
    """The telling questions, with those first whose answers the rival shares least."""

    def shared(name: str) -> float:
        own, other = _answers(enrolled, name), _answers(rival, name)
        return (Counter(own) & Counter(other)).total() / len(own) if other else 1

    return sorted(telling_questions(enrolled), key=shared)


def _weighted(enrolled: Answers, other: float, own: float) -> float:
    """The log-likelihood ratio. Scattered answers count for less, since most false alarms come from those."""
    return log(other / own) / sqrt(len(set(enrolled)))


def _asked(enrolled: Traces, fresh: Traces) -> list[tuple[str, Answers, Answers]]:
    names = (name for name in fresh if name in CHOICES and any(fresh[name]))
    return [(name, own, _answers(fresh, name)) for name in names if _is_telling(own := _answers(enrolled, name))]


def _against_a_stranger(enrolled: Traces, fresh: Traces) -> list[float]:
    return [_weighted(own, *_chances(own, heard)) for _, own, heard in _asked(enrolled, fresh)]


def _against_a_rival(enrolled: Traces, rival: Traces, fresh: Traces) -> list[float]:
    return [
        _weighted(own, _chances(theirs, heard).same, _chances(own, heard).same)
        for name, own, heard in _asked(enrolled, fresh)
        if _is_telling(theirs := _answers(rival, name))
    ]


def gap(enrolled: Traces, fresh: Traces, rivals: Sequence[Traces] = ()) -> Gap | None:
    """`rivals` are the nearest other enrolled models. A swap to one of them is seen on far less evidence."""
    ratios = _against_a_stranger(enrolled, fresh)
    if len(ratios) < FEWEST_QUESTIONS:
        return None
    clear = _CLEAR if sum(map(len, fresh.values())) <= QUESTIONS_IN_A_CHECK else _CLEAR_AFTER_DOUBT
    gaps = [weighed(ratios, change=_CHANGE, clear=clear, wide=_WIDE)]
    for rival in rivals:
        against = _against_a_rival(enrolled, rival, fresh)
        gaps.append(weighed(against, change=_RIVAL_CHANGE, clear=_RIVAL_CLEAR, wide=float("inf")))
    # A rival may be this very model on a slightly different day, so it cannot overrule answers that fit well.
    widest = max(gaps if sum(ratios) > _LEAST_DOUBT_FOR_A_RIVAL else gaps[:1])
    return widest._replace(is_clear=all(each.is_clear for each in gaps), is_wide=gaps[0].is_wide)


def gap_between(one: Traces, other: Traces) -> Gap | None:
    """Two enrolled models are each other's rivals, so less evidence parts them than a stranger needs."""
    ratios = _against_a_stranger(one, other)
    if len(ratios) < FEWEST_QUESTIONS:
        return None
    return weighed(ratios, change=_APART, clear=_ALIKE, wide=_WIDE)
