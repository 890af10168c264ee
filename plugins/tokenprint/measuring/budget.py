"""The hard cap on spending."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from tokenprint.config.schema import Price
from tokenprint.measuring.stops import NotMeasured

DEFAULT_BUDGET = 10.0
NO_PRICE = "a budget is set but its price is unknown; give it a `price`, or its endpoint `max_requests`"
_UNSEEN_OVERHEAD = 1000


def limit_in_force(stated: float | None) -> float:
    return DEFAULT_BUDGET if stated is None else stated


class Budget:
    """Models are admitted in the order they ask, each only when its whole run is likely to fit."""

    def __init__(self, limit: float, description: str | None = None) -> None:
        """The limit is in dollars, unless `description` says otherwise."""
        self.limit = limit
        self._description = description or f"the budget of ${limit:g}"
        self.spent = 0.0
        self._promised = 0.0
        self._in_flight = 0.0
        self._open_accounts = 0
        self._requests_in_flight = 0
        self._queue = asyncio.Lock()
        self._waiting: list[asyncio.Event] = []

    def exhausted(self) -> NotMeasured:
        return NotMeasured(f"{self._description} does not cover it")

    async def _next_change(self) -> None:
        self._waiting.append(changed := asyncio.Event())
        await changed.wait()

    def _announce_change(self) -> None:
        while self._waiting:
            self._waiting.pop().set()

    @asynccontextmanager
    async def admit(self, estimate: float) -> AsyncIterator[None]:
        async with self._queue:
            while estimate and self.spent + self._promised + estimate > self.limit:
                if not self._open_accounts:
                    raise self.exhausted()
                await self._next_change()
            self._promised += estimate
            self._open_accounts += 1
        try:
            yield
        finally:
            self._promised -= estimate
            self._open_accounts -= 1
            self._announce_change()

    async def hold(self, worst_case: float) -> None:
        """Set aside the most that one request can cost, before it is sent."""
        while self.spent + self._in_flight + worst_case > self.limit:
            if not self._requests_in_flight:
                raise self.exhausted()
            await self._next_change()
        self._in_flight += worst_case
        self._requests_in_flight += 1

    def settle(self, worst_case: float, cost: float) -> None:
        self._in_flight -= worst_case
        self._requests_in_flight -= 1
        self.spent += cost
        self._announce_change()


def dearest(prices: Iterable[Price | None]) -> Price | None:
    return max(filter(None, prices), key=lambda price: price.of(50, 16), default=None)


@dataclass
class Meter:
    """What one model has cost, and from that, the most its next request could."""

    price: Price | None
    spent: float = 0.0
    _overhead: int | None = None
    _longest_output: int = 0
    _markup: float = 1.0
    _dearest_bill: float = 0.0

    def worst_case(self, text: str, cap: int) -> float:
        if not self.price:
            return self._dearest_bill
        overhead = _UNSEEN_OVERHEAD if self._overhead is None else self._overhead
        return self._markup * self.price.of(overhead + len(text.encode()), max(cap, self._longest_output))

    def charge(self, text: str, prompt: int | None, output: int, cap: int, billed: float | None) -> float:
        """A reply without counts is charged in full. A provider's own figure wins where it is higher."""
        cost = self.worst_case(text, cap)
        if self.price and prompt:
            cost = self.price.of(prompt, output)
            self._overhead = max(self._overhead or 0, prompt - len(text.split()) if len(text) < 80 else 0)
            self._longest_output = max(self._longest_output, output)
            self._markup = max(self._markup, (billed or 0) / cost if cost else 0)
        self._dearest_bill = max(self._dearest_bill, billed or 0)
        cost = max(cost if self.price else 0, billed or 0)
        self.spent += cost
        return cost
