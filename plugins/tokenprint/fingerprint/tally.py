"""Sorting a run's readings by message, on one provider's scale, and setting the implausible aside."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from statistics import mode

from tokenprint.fingerprint.readings import BASELINE, Key, Reading
from tokenprint.method import Method

Count = tuple[Key, int]


@cache
def _largest_costs(method: Method) -> tuple[int, ...]:
    """No vocabulary spends more than a token a byte, plus the spaces on either side."""
    return tuple(len(probe.text.encode()) + 2 for probe in method.probes)


def is_plausible(method: Method, row: int, cost: int) -> bool:
    return 1 <= cost <= _largest_costs(method)[row]


def provider_baselines(readings: Sequence[Reading]) -> dict[str | None, int]:
    """The usual baseline count at each provider that served one, in order of appearance."""
    seen = defaultdict(list)
    for reading in readings:
        if reading.tokens is not None and not reading.ask.key:
            seen[reading.provider].append(reading.tokens - reading.ask.padding)
    return {provider: mode(counts) for provider, counts in seen.items()}


class Tally:
    """Counts from a provider whose own baseline was never read are left out."""

    def __init__(self, method: Method, readings: Sequence[Reading], pinned: str | None = None) -> None:
        self.method = method
        baseline_at = provider_baselines(readings)
        self.provider = pinned if pinned in baseline_at else next(iter(baseline_at), None)
        self.counts: list[Count] = []
        self.providers: dict[Key, set[str]] = defaultdict(set)
        for (key, padding, _), count, provider, _ in readings:
            if count is not None and provider in baseline_at:
                shift = baseline_at[self.provider] - baseline_at[provider] - padding
                self.counts.append((key, count + shift))
                if provider:
                    self.providers[key].add(provider)

        self.baselines = [count for key, count in self.counts if not key and count >= method.baseline_tokens]
        lowest, highest = min(self.baselines, default=0), max(self.baselines, default=0)
        largest = _largest_costs(method)
        own_token = method.baseline_tokens if method.name == "bare" else 0
        self.plausible: dict[Key, list[int]] = {BASELINE: self.baselines}
        self.implausible: list[Count] = []
        for key, count in self.counts:
            if len(key) > 1 or (key and lowest < count + own_token <= highest + largest[key[0]]):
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
        return {
            key: sorted(dict.fromkeys(counts), key=counts.count, reverse=True) for key, counts in seen.items()
        }
