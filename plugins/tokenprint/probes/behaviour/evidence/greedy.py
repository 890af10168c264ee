"""Text at temperature 0: how soon it leaves the enrolled text."""

from collections.abc import Iterator, Sequence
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
_ODD_REPLIES = 0.05  # The share of an honest fleet's replies that come from a mode which enrolment never met.
_CHANGE, _CLEAR = 2.0, -5.0
_FEWEST_REPLIES = 4
_FEWEST_WORDS_A_REPLY = 5


class _Match(NamedTuple):
    shared: int
    left: bool


def _match(enrolled: Sequence[str], trace: str) -> _Match:
    """With the enrolled reply that it follows furthest."""
    words, matches = words_in(trace), []
    for other in map(words_in, enrolled):
        length = min(len(words), len(other))
        shared = next((place for place in range(length) if words[place] != other[place]), length)
        matches.append(_Match(shared, shared < length))
    return max(matches)


def _matches(enrolled: Traces, fresh: Traces) -> list[_Match]:
    found = (_match(enrolled[name], trace) for name in OPENINGS if name in enrolled for trace in fresh.get(name, ()))
    return [match for match in found if any(match)]


def _with_itself(replies: Traces) -> Iterator[_Match]:
    for name in OPENINGS:
        if len(traces := replies.get(name, [])) > 1:
            yield from (_match(traces[:place] + traces[place + 1 :], trace) for place, trace in enumerate(traces))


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

    # Repeats of a question go the same way, so together they count as one.
    repeats = max(1, len(matches) / len(OPENINGS))
    found = weighed((log_ratio(match) / repeats for match in matches), change=_CHANGE, clear=_CLEAR, wide=_CHANGE)
    return found._replace(is_wide=found.is_change and _rate_of_leaving(matches) >= _LEAST_FOR_ANOTHER_MODEL)
