"""Limits in time and concurrency. Each instance keeps its own tally, which the models that hold it share."""

import heapq
import time
from collections import deque
from dataclasses import dataclass, field

from tokenprint.lab.exchange import Request
from tokenprint.lab.faults.base import Fault
from tokenprint.lab.faults.refusing import Failing, Refuses


@dataclass(frozen=True)
class Slots(Fault):
    """The endpoint works on `at_once` requests, for `seconds` each. Any more get `refusal`, or wait in a `queue`."""

    at_once: int = 1
    seconds: float = 0.01
    queue: bool = False
    refusal: Fault = field(default_factory=lambda: Failing(503))
    _ends: list[float] = field(default_factory=list, init=False, repr=False, compare=False)

    def admit(self, request: Request) -> None:
        start = now = time.monotonic()
        if len(self._ends) == self.at_once:
            if self._ends[0] > now and not self.queue:
                self.refusal.admit(request)
            start = max(now, heapq.heappop(self._ends))
        heapq.heappush(self._ends, start + self.seconds)
        request.wait += start + self.seconds - now


@dataclass(frozen=True)
class RateLimit(Fault):
    """The endpoint serves `requests` in any span of `seconds`. The rest get `refusal` and use no allowance."""

    requests: int
    seconds: float
    refusal: Fault = field(default_factory=lambda: Failing(429))
    _served: deque[float] = field(default_factory=deque, init=False, repr=False, compare=False)

    def admit(self, request: Request) -> None:
        now = time.monotonic()
        while self._served and self._served[0] <= now - self.seconds:
            self._served.popleft()
        if len(self._served) >= self.requests:
            self.refusal.admit(request)
        self._served.append(now)

    def reset(self) -> None:
        """Give the whole allowance back, as a new day does."""
        self._served.clear()


@dataclass(frozen=True)
class DailyLimit(RateLimit):
    requests: int = 50
    seconds: float = 24 * 3600
    refusal: Fault = field(default_factory=lambda: Refuses(429, "Rate limit exceeded: free-models-per-day."))


@dataclass(frozen=True)
class Outage(Fault):
    """The endpoint gives `refusal` for `seconds`, counted from the first request that the fault strikes."""

    seconds: float
    refusal: Fault = field(default_factory=lambda: Refuses(503, "Loading model"))
    _end: list[float] = field(default_factory=list, init=False, repr=False, compare=False)

    def admit(self, request: Request) -> None:
        now = time.monotonic()
        if not self._end:
            self._end.append(now + self.seconds)
        if now < self._end[0]:
            self.refusal.admit(request)
