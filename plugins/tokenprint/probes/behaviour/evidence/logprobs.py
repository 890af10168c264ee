"""Log-probabilities: how far the five likeliest tokens have moved, for as long as the text stays the same."""

from collections.abc import Sequence
from statistics import fmean, median

from tokenprint.probes.behaviour.enrolment import Enrolment
from tokenprint.probes.behaviour.evidence import greedy
from tokenprint.probes.behaviour.evidence.gap import Gap
from tokenprint.probes.behaviour.readings import Traces, has_logprobs, read_step, steps_in

# Distances are in nats. On llama.cpp, honest servers differ by up to 0.13, and 4-bit copies by 0.4 or more.
_FLOOR = 0.3
_FLOOR_FOR_SHORT_REPLIES = 0.5  # One token's values are noisier than the mean of a dozen.
_SHORT = 4
_WITHIN_A_MODE = 0.08
_TIMES_ITS_OWN_SPREAD = 3
_CLEAR = 0.8  # Of the threshold.
_BEYOND_HOSTS, _BEYOND_HOSTS_FOR_SHORT_REPLIES = 2, 4  # Times the threshold.
_SHARE_OF_ODD_REPLIES = 0.25
_FEWEST_REPLIES = 3


def distance_between(one: str, other: str) -> float:
    """The mean difference. A token that one list lacks is at least as unlikely as the last that it has."""
    differences: list[float] = []
    for steps in zip(steps_in(one), steps_in(other), strict=False):
        (token, top), (other_token, other_top) = map(read_step, steps)
        if top and other_top:
            last, other_last = max(top.values()), max(other_top.values())
            differences += [
                abs(value - other_top[name]) if name in other_top else max(0, other_last - value)
                for name, value in top.items()
            ]
            differences += [max(0, last - value) for name, value in other_top.items() if name not in top]
        if token != other_token:
            break
    return fmean(differences)


def _to_nearest(enrolled: Sequence[str], trace: str) -> float:
    """A fleet may have several modes, so only the nearest enrolled reply counts."""
    return 0.0 if trace in enrolled else min(distance_between(other, trace) for other in set(enrolled))


def _usable(replies: Traces) -> Traces:
    return {name: usable for name, traces in replies.items() if (usable := list(filter(has_logprobs, traces)))}


def are_one_mode(one: str, other: str) -> bool:
    if has_logprobs(one) and has_logprobs(other):
        return distance_between(one, other) <= _WITHIN_A_MODE
    return has_logprobs(one) == has_logprobs(other)


def spread(enrolled: Traces) -> float:
    """The distance within which three replies in four lie of the nearest other reply to their question."""
    distances = sorted(
        _to_nearest(traces[:place] + traces[place + 1 :], trace)
        for traces in _usable(enrolled).values()
        for place, trace in enumerate(traces)
        if len(traces) > 1
    )
    return distances[3 * len(distances) // 4] if distances else 0.0


def gap(enrolment: Enrolment, fresh: Traces) -> Gap | None:
    known, heard = _usable(enrolment.replies), _usable(fresh)
    distances = [_to_nearest(known[name], trace) for name in heard if name in known for trace in heard[name]]
    if len(distances) < _FEWEST_REPLIES:
        return None
    short = median(len(steps_in(traces[0])) for traces in known.values()) < _SHORT
    threshold = max(_FLOOR_FOR_SHORT_REPLIES if short else _FLOOR, _TIMES_ITS_OWN_SPREAD * enrolment.spread)
    distance = median(distances)
    by_text = greedy.gap(enrolment, fresh)
    if distance <= threshold and by_text and by_text.is_wide:
        return None  # Values that stay put while the text changes are not the model's.
    if short:
        is_wide = distance > _BEYOND_HOSTS_FOR_SHORT_REPLIES * threshold
    else:  # Hosts can differ by much in the unlikely tokens, while their text stays alike.
        is_wide = distance > _BEYOND_HOSTS * threshold and greedy.are_far_apart(enrolment.replies, fresh)
    odd_replies = sum(each > threshold for each in distances)
    is_clear = distance <= _CLEAR * threshold and odd_replies <= _SHARE_OF_ODD_REPLIES * len(distances)
    return Gap(distance, threshold, is_clear, is_wide)
