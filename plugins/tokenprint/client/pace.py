"""How many requests may be in flight, and how far apart. Both follow what the server shows that it can take."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from tokenprint.client import clock

FIRST_WAIT = 0.5
LONGEST_BACKOFF = 32.0
"""Doubling from the first wait to this one spans 63.5 s in eight attempts, which outlasts a limit per minute."""
_GENTLE_START = 2  # One reply then allows three requests, which is all that a quick check sends together.
_RECURRING_WITHIN = 20
"""Refusals that come back within this many replies are a rate limit. Otherwise they were an outage."""
_EASING = 0.995
"""The nth reply in a row multiplies the interval by this to the power n: slowly at first, then fast."""
_MOST_STEADY_REPLIES = 16  # Each easing that is refused doubles the replies before the next, up to this many.
_NEAR_MISS = 0.15  # A request that was only just too early waits this share of the interval.
_REPLIES_BEFORE_A_RAISE = (8, 64)  # The fewest and the most. Each raise that fails doubles the number.
_TRIAL_REPLIES = 3  # A server with too few places shows it within this many replies of a raise.


class Turn(NamedTuple):
    """One request's place in the pace."""

    number: int
    started: float
    followed_others: bool


class Pace:
    def __init__(self, most: int, least_interval: float = 0.0, *, gentle: bool = False) -> None:
        self.most, self._least_interval = most, least_interval
        self.limit = min(most, _GENTLE_START) if gentle else most
        self.interval = 0.0
        self.overloaded = False
        self._known_safe = most
        self._replies_before_a_raise = _REPLIES_BEFORE_A_RAISE[0] // 2
        self._replies_since_a_raise = self._trial_replies_left = 0
        self._in_flight = self._started = 0
        self._last_start = self._paused_until = self._last_cut = -math.inf
        self._backoff = self._longest_refusal = 0.0
        self._refused_since: float | None = None
        self._streak, self._streak_began, self._steady_replies = 0, 0.0, 0
        self._queue, self._freed = asyncio.Lock(), asyncio.Event()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[Turn]:
        """Wait, in order of arrival, until a request may be sent."""
        async with self._queue:
            while (wait := self._wait()) > 0 or self._in_flight >= self.limit:
                self._freed.clear()
                await (clock.sleep(wait) if wait > 0 else self._freed.wait())
            self._started, self._last_start = self._started + 1, clock.now()
            turn = Turn(self._started, self._last_start, self._in_flight > 0)
            self._in_flight += 1
        try:
            yield turn
        finally:
            self._in_flight -= 1
            self._freed.set()

    def _wait(self) -> float:
        return max(self._paused_until, self._last_start + max(self.interval, self._least_interval)) - clock.now()

    @property
    def is_on_trial(self) -> bool:
        """Whether the limit has only just been raised, so that a failure now is probably its doing."""
        return self._trial_replies_left > 0 and (self.overloaded or self.limit <= 2 * _GENTLE_START)

    @property
    def is_rate_limited(self) -> bool:
        return self._refused_since is not None or self._is_recurring

    @property
    def _is_recurring(self) -> bool:
        return bool(self.interval) or (bool(self._longest_refusal) and self._streak < _RECURRING_WITHIN)

    def was_alone(self, turn: Turn) -> bool:
        return not turn.followed_others and turn.number == self._started

    def succeeded(self, turn: Turn) -> None:
        if self._refused_since is not None and turn.started >= self._refused_since:
            self._learn_interval(turn.started, turn.started - self._refused_since)
        self._streak += 1
        self.interval *= _EASING ** max(0, self._streak - self._steady_replies) if self.interval > 0.001 else 0
        self._replies_since_a_raise += 1
        self._trial_replies_left -= 1
        if self.limit >= self.most:
            return
        if self.limit < self._known_safe:
            self.limit, self._trial_replies_left = self.limit + 1, _TRIAL_REPLIES
        elif self._replies_since_a_raise >= max(self.limit, self._replies_before_a_raise):
            self.limit, self._replies_since_a_raise, self._trial_replies_left = self.limit + 1, 0, _TRIAL_REPLIES
            self._replies_before_a_raise = max(_REPLIES_BEFORE_A_RAISE[0], self._replies_before_a_raise - 1)

    def _learn_interval(self, resumed: float, refused_for: float) -> None:
        """Spread out the replies that the server allowed between its last two refusals."""
        recurring = self._is_recurring
        if not self.interval:
            self._longest_refusal = max(self._longest_refusal, refused_for)
        else:
            self._steady_replies = min(_MOST_STEADY_REPLIES, 2 * self._steady_replies + 2)
        if recurring:
            # The bound keeps refusals that come at random from slowing the run without end.
            self.interval = min((resumed - self._streak_began) / max(self._streak, 1), 2 * self._longest_refusal)
        self._refused_since, self._backoff, self._streak, self._streak_began = None, 0.0, 0, resumed

    def narrow(self, turn: Turn) -> None:
        """A request failed in company, so allow no more than the others that are still being served."""
        self.overloaded = True
        if turn.started >= self._last_cut:
            self._last_cut, self._known_safe = clock.now(), min(self.limit, self._in_flight) // 2
            self._replies_before_a_raise = min(_REPLIES_BEFORE_A_RAISE[1], 2 * self._replies_before_a_raise)
        self.limit, self._replies_since_a_raise = max(1, min(self.limit, self._in_flight - 1)), 0

    def back_off(self, turn: Turn, hint: float | None) -> None:
        """A request failed alone, or the server said how long to wait."""
        self.overloaded, self.limit, self._known_safe = True, 1, max(self._known_safe, self.limit) // 2
        if self._refused_since is not None:
            self._backoff = min(LONGEST_BACKOFF, 2 * self._backoff)
        else:
            self._refused_since = clock.now()
            usual = self._longest_refusal if self._is_recurring else FIRST_WAIT
            self._backoff = max(FIRST_WAIT / 4, _NEAR_MISS * self.interval) if self.interval else usual
        self._paused_until = max(self._paused_until, clock.now() + (hint or self._backoff))

    def stop_waiting(self) -> None:
        """The waiting has not helped, so let whoever is next try at once."""
        self._paused_until, self._refused_since = -math.inf, None
