"""Log-probabilities: how far the five likeliest tokens have moved, for as long as the text stays the same."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, median

from tokenprint.probes.behaviour.evidence import greedy
from tokenprint.probes.behaviour.evidence.gap import Gap
from tokenprint.probes.behaviour.readings import Traces, steps_in

# Distances are in nats. docs/behaviour.md says how these were set.
_FLOOR = 0.3
_FLOOR_FOR_SHORT_REPLIES = 0.5  # One token's values are noisier than the mean of a dozen.
_SHORT = 4
_TIMES_ITS_OWN_SPREAD = 3
_CLEAR = 0.8  # Of the threshold.
_BEYOND_HOSTS, _BEYOND_HOSTS_FOR_SHORT_REPLIES = 2, 4  # Times the threshold.
_FEWEST_REPLIES = 3


def _differences(one: Mapping[str, float], other: Mapping[str, float]) -> Iterator[float]:
    """The values are negated. A token that one list lacks is at least as unlikely as the last that it has."""
    for token in one.keys() | other.keys():
        if token in one and token in other:
            yield abs(one[token] - other[token])
        else:
            listed, lacking = (one, other) if token in one else (other, one)
            yield max(0.0, max(lacking.values()) - listed[token])


def _distance(one: str, other: str) -> float:
    differences: list[float] = []
    for (token, top), (other_token, other_top) in zip(steps_in(one), steps_in(other), strict=False):
        if top and other_top:
            differences += _differences(top, other_top)
        if token != other_token:
            break
    return fmean(differences)


def _to_nearest(enrolled: Sequence[str], trace: str) -> float:
    """A fleet may have several modes, so only the nearest enrolled reply counts."""
    return 0.0 if trace in enrolled else min(_distance(other, trace) for other in set(enrolled))


def _usable(replies: Traces) -> Traces:
    return {name: usable for name, traces in replies.items() if (usable := [each for each in traces if steps_in(each)])}


def spread(enrolled: Traces) -> float:
    """The distance within which three replies in four lie of the nearest other reply to their question."""
    distances = sorted(
        _to_nearest(traces[:place] + traces[place + 1 :], trace)
        for traces in _usable(enrolled).values()
        for place, trace in enumerate(traces)
        if len(traces) > 1
    )
    return distances[3 * len(distances) // 4] if distances else 0.0


def gap(enrolled: Traces, fresh: Traces) -> Gap | None:
    known, heard = _usable(enrolled), _usable(fresh)
    distances = [_to_nearest(known[name], trace) for name in heard if name in known for trace in heard[name]]
    if len(distances) < _FEWEST_REPLIES:
        return None
    short = median(len(steps_in(traces[0])) for traces in known.values()) < _SHORT
    threshold = max(_FLOOR_FOR_SHORT_REPLIES if short else _FLOOR, _TIMES_ITS_OWN_SPREAD * spread(known))
    distance = median(distances)
    if short:
        is_wide = distance > _BEYOND_HOSTS_FOR_SHORT_REPLIES * threshold
    else:  # Hosts can differ by much in the unlikely tokens, while their text stays alike.
        is_wide = distance > _BEYOND_HOSTS * threshold and greedy.are_far_apart(enrolled, fresh)
    return Gap(distance, threshold, distance <= _CLEAR * threshold, is_wide)
