"""Sorting a run's readings by message, on one provider's scale, and setting the implausible aside."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from statistics import mode

from tokenprint.method import Method
from tokenprint.probes.counts.proof.readings import BASELINE, Key, Reading

Count = tuple[Key, int]


@cache
def _largest_costs(method: Method) -> tuple[int, ...]:
    """No vocabulary spends more than a token a byte, plus the spaces on either side."""
    return tuple(len(string.text.encode()) + 2 for string in method.strings)


def is_plausible(method: Method, row: int, cost: int) -> bool:
    return 1 <= cost <= _largest_costs(method)[row]


def provider_baselines(readings: Sequence[Reading]) -> dict[str | None, int]:
    """The usual baseline count at each provider that served one, in order of appearance."""
    seen = defaultdict(list)
    for reading in readings:
        if reading.tokens is not None and not reading.ask.key:
            seen[reading.provider].append(reading.tokens - reading.ask.padding)
    return {provider: mode(counts) for provider, counts in seen.items()}


def _offsets(readings: Sequence[Reading]) -> dict[str | None, int]:
    """What each provider adds to a count, up to one constant.

    That is its baseline. Where none could be had, it is judged from messages that others counted too, so
    that the provider's readings are still checked: dropping them could hide a second vocabulary.
    """
    offsets = provider_baselines(readings)
    if all(reading.provider in offsets or reading.tokens is None for reading in readings):
        return offsets
    counted = [(ask.key, tokens - ask.padding, by) for ask, tokens, by, *_ in readings if tokens is not None]
    costs = {key: count - offsets[by] for key, count, by in counted if by in offsets}
    gaps = defaultdict(list)
    for key, count, by in counted:
        if by not in offsets and key in costs:
            gaps[by].append(count - costs[key])
    return offsets | {by: mode(each) for by, each in gaps.items()}


class Tally:
    """The counts, on the scale of the provider that served most of them."""

    def __init__(self, method: Method, readings: Sequence[Reading]) -> None:
        self.method = method
        offsets = _offsets(readings)
        served = Counter(reading.provider for reading in readings if reading.tokens is not None)
        self.provider = max(offsets, key=served.__getitem__, default=None)
        self.counts: list[Count] = []
        self.from_other_providers: Counter[Count] = Counter()
        self.providers: dict[Key, set[str]] = defaultdict(set)
        for (key, padding, _), count, provider, _, _, _ in readings:
            if count is not None and provider in offsets:
                self.counts.append((key, count + offsets[self.provider] - offsets[provider] - padding))
                if provider != self.provider:
                    self.from_other_providers[self.counts[-1]] += 1
                if provider:
                    self.providers[key].add(provider)

        self.baselines = [count for key, count in self.counts if not key and count >= method.baseline_tokens]
        lowest, highest = min(self.baselines, default=0), max(self.baselines, default=0)
        largest = _largest_costs(method)
        surplus = method.baseline_surplus
        self.plausible: dict[Key, list[int]] = {BASELINE: self.baselines}
        self.implausible: list[Count] = []
        for key, count in self.counts:
            if len(key) > 1 or (key and lowest < count + surplus <= highest + largest[key[0]]):
                self.plausible.setdefault(key, []).append(count)
            elif key or count < method.baseline_tokens:
                self.implausible.append((key, count))

    def spreads(self) -> dict[Key, int]:
        """For each message that was counted in more than one way, how far apart its counts lie."""
        return {
            key: spread
            for key, counts in self.plausible.items()
            if len(counts) > 1 and (spread := max(counts) - min(counts))
        }

    def distinct(self) -> dict[Key, list[int]]:
        """Each message's different counts, implausible ones too, commonest first."""
        seen = defaultdict(list)
        for key, count in self.counts:
            seen[key].append(count)
        return {key: sorted(dict.fromkeys(counts), key=counts.count, reverse=True) for key, counts in seen.items()}
