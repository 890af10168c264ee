"""Text at temperature 0: how soon it leaves the enrolled text."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from math import log
from typing import NamedTuple

from tokenprint.probes.behaviour.enrolment import Enrolment
from tokenprint.probes.behaviour.evidence.gap import Gap, weighed
from tokenprint.probes.behaviour.prompts import OPENINGS
from tokenprint.probes.behaviour.readings import Traces, words_in

# The chance that the next word differs, where all before it agreed.
_HONEST, _SWAPPED = 0.05, 0.3
_MOST_FOR_STEADY_TEXT = 0.06
_LEAST_FOR_ANOTHER_MODEL = 0.3
_ODD_REPLIES = 0.15  # The share of an honest fleet's replies that come from a mode which enrolment never met.
_CHANGE, _CLEAR = 2.0, -4.0
_FEWEST_REPLIES = 4
_FEWEST_WORDS_A_REPLY = 5


class _Match(NamedTuple):
    shared: int
    left: bool
    weight: float = 1
    """Repeats of a question go the same way, so together they count as one."""


def _match(enrolled: Sequence[str], trace: str, stock: int = 0) -> _Match:
    """With the enrolled reply that it follows furthest. The first `stock` words earn nothing."""
    words, matches = words_in(trace), []
    for other in map(words_in, enrolled):
        length = min(len(words), len(other))
        shared = next((place for place in range(length) if words[place] != other[place]), length)
        matches.append(_Match(shared, shared < length))
    best = max(matches)
    return best._replace(shared=max(0, best.shared - stock))


def _stock_opening(replies: Traces) -> int:
    """How many words open every reply, as "Okay, the user wants" does. A whole family may share those."""
    texts = [words_in(replies[name][0]) for name in OPENINGS if name in replies]
    return sum(1 for _ in takewhile(lambda words: len(set(words)) == 1, zip(*texts, strict=False)))


def _matches(enrolled: Traces, fresh: Traces) -> list[_Match]:
    stock, asked = _stock_opening(enrolled), (name for name in OPENINGS if name in enrolled and name in fresh)
    found = (
        _match(enrolled[name], trace, stock)._replace(weight=1 / len(fresh[name]))
        for name in asked
        for trace in fresh[name]
    )
    return [match for match in found if match.shared or match.left]


def _with_itself(replies: Traces) -> Iterator[_Match]:
    stock = _stock_opening(replies)
    for name in OPENINGS:
        if len(traces := replies.get(name, [])) > 1:
            yield from (_match(traces[:at] + traces[at + 1 :], trace, stock) for at, trace in enumerate(traces))


def _rate_of_leaving(matches: Sequence[_Match]) -> float:
    return sum(match.left for match in matches) / max(1, sum(match.shared + match.left for match in matches))


def own_rate_of_leaving(replies: Traces) -> float | None:
    """How often repeats part. None where that is too often, or over too few words to compare."""
    matches = list(_with_itself(replies))
    enough = sum(match.shared for match in matches) >= _FEWEST_WORDS_A_REPLY * max(len(matches), len(OPENINGS))
    return rate if enough and (rate := _rate_of_leaving(matches)) <= _MOST_FOR_STEADY_TEXT else None


def is_steady(replies: Traces) -> bool:
    return own_rate_of_leaving(replies) is not None


def are_one_text(one: str, other: str) -> bool:
    return not _match([one], other).left


def are_far_apart(enrolled: Traces, fresh: Traces) -> bool:
    return _rate_of_leaving(_matches(enrolled, fresh)) >= _LEAST_FOR_ANOTHER_MODEL


def gap(enrolment: Enrolment, fresh: Traces) -> Gap | None:
    matches = _matches(enrolment.replies, fresh)
    if len(matches) < _FEWEST_REPLIES or enrolment.leaving is None:
        return None
    honest = _HONEST + min(enrolment.leaving, _MOST_FOR_STEADY_TEXT)

    def log_ratio(match: _Match) -> float:
        same, swapped = ((1 - rate) ** match.shared * (rate if match.left else 1) for rate in (honest, _SWAPPED))
        return log(swapped / ((1 - _ODD_REPLIES) * same + _ODD_REPLIES * swapped))

    found = weighed((match.weight * log_ratio(match) for match in matches), change=_CHANGE, clear=_CLEAR, wide=_CHANGE)
    return found._replace(is_wide=found.is_change and _rate_of_leaving(matches) >= _LEAST_FOR_ANOTHER_MODEL)
