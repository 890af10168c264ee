"""A cap on spending, in any unit, that models draw on in the order in which they were admitted."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tokenprint.client.stops import Stopped, skipped

DEFAULT_DOLLARS = 10.0


class Budget:
    def __init__(self, limit: float, description: str) -> None:
        self.limit, self._description = limit, description
        self.spent = 0.0
        self._reserved = 0.0
        self._requests_in_flight = 0
        self._needs: dict[object, float] = {}
        """What each model under way is still expected to spend, oldest first."""
        self._needed = 0.0
        self._changed = asyncio.Event()

    def exhausted(self) -> Stopped:
        return skipped(f"{self._description} does not cover it")

    def _announce_change(self) -> None:
        self._changed.set()
        self._changed.clear()

    @asynccontextmanager
    async def admit(self, model: object, estimate: float) -> AsyncIterator[None]:
        """Wait until a model's whole run is likely to fit beside those under way."""
        while estimate and self.spent + self._needed + estimate > self.limit:
            if not self._needs:
                raise self.exhausted()
            await self._changed.wait()
        self.expect(model, estimate)
        try:
            yield
        finally:
            self._needed -= self._needs.pop(model)
            self._announce_change()

    def expect(self, model: object, need: float) -> None:
        self._needed += need - self._needs.get(model, 0)
        self._needs[model] = need

    def may_spend(self, model: object) -> bool:
        """When money is short, a model waits for those before it, so that what is paid for gets finished.

        The oldest model stops as soon as it is clear that it cannot finish.
        """
        if self.spent + self._needed <= self.limit or not self._needs[model]:
            return True
        total = self.spent
        for place, (other, need) in enumerate(self._needs.items()):
            total += need
            if other is model:
                if total > self.limit and not place:
                    raise self.exhausted()
                break
        return total <= self.limit

    async def wait_until_it_may_spend(self, model: object) -> None:
        while not self.may_spend(model):
            await self._changed.wait()

    def has_room(self, likely: float, worst: float) -> bool:
        """Whether a request may go now. One whose worst case does not fit goes alone, so only it can overspend."""
        if not worst or self.spent + self._reserved + worst <= self.limit:
            return True
        if self._requests_in_flight:
            return False
        if (likely and self.spent + likely > self.limit) or self.spent > self.limit:
            raise self.exhausted()
        return True

    async def wait_for_a_change(self) -> None:
        await self._changed.wait()

    def reserve(self, worst: float) -> None:
        self._reserved += worst
        self._requests_in_flight += worst > 0

    def settle(self, worst: float, cost: float) -> None:
        self._requests_in_flight -= worst > 0
        self._reserved = self._reserved - worst if self._requests_in_flight else 0
        self.spent += cost
        self._announce_change()


class Budgets:
    """The caps that all of a run's endpoints share."""

    def __init__(self, dollars: float | None, unpriced_tokens: int) -> None:
        self.stated = dollars is not None
        """A budget that the user chose is guarded more strictly, at some cost in speed."""
        limit = DEFAULT_DOLLARS if dollars is None else dollars
        self.dollars = Budget(limit, f"the budget of ${limit:g}")
        self.tokens = Budget(
            unpriced_tokens,
            f"the allowance of {unpriced_tokens} extra tokens for models with no `price` (`max_unpriced_tokens`)",
        )
        self.dearest_surprise = 0.0
        """The most that any one request has cost beyond its price. Another model's next request may do the same."""
        self.unpriced_tokens = 0
        """All the tokens, extra or not, that were billed with no known cost."""
