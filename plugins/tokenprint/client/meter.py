"""What one model has cost so far, and from that, what its next request and the rest of its run may cost."""

from collections import deque
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import NamedTuple

from tokenprint.client.budget import Budget, Budgets
from tokenprint.client.habits import Surplus
from tokenprint.config.schema import Price

USUAL_OVERHEAD = 30  # Most chat templates add fewer tokens than this.
_LARGE_OVERHEAD = 1000  # Few hidden prompts are longer.
_RUNAWAY = Surplus(prompt_tokens=8000, output_tokens=32_000)
"""What a request is assumed able to bill until the model has shown otherwise: a long prompt, and reasoning."""
_UNSEEN_FEE = 0.25  # Dollars. The dearest fee for one call in a public catalogue is under a tenth of this.
_UNSEEN_TOKENS = 1000  # The default allowance can hold this much for each of 150 first requests.
_REPLIES_THAT_SHOW_A_HABIT = 4
_PROMPT_TOKENS_PER_OUTPUT_TOKEN = 10  # A prompt token is about this much cheaper.


class Estimate(NamedTuple):
    """A run in which nothing is odd. The tokens are those of its own texts and output caps."""

    requests: int
    prompt_tokens: int
    output_tokens: int
    overhead: int = USUAL_OVERHEAD
    """What the server adds to each request, up to the usual. Any more is learnt as a surplus."""

    def cost(self, price: Price | None) -> float:
        prompt_tokens = self.prompt_tokens + self.requests * self.overhead
        return price.of(prompt_tokens, self.output_tokens, self.requests) if price else 0


class Bill(NamedTuple):
    """What a reply reports."""

    prompt_tokens: int | None
    output_tokens: int
    dollars: float | None


def dearest(prices: Iterable[Price | None]) -> Price | None:
    return max(filter(None, prices), key=lambda price: price.of(50, 16), default=None)


def _mean(surpluses: Iterable[Surplus]) -> Surplus:
    *amounts, stated = zip(*((s.prompt_tokens, s.output_tokens, s.dollars, s.stated) for s in surpluses), strict=True)
    prompt, output, dollars = (sum(each) / len(each) for each in amounts)
    return Surplus(prompt_tokens=round(prompt), output_tokens=round(output), dollars=dollars, stated=any(stated))


class Meter:
    """Spends from three budgets: dollars, tokens where no cost is known, and the endpoint's cap on requests."""

    def __init__(
        self, budgets: Budgets, requests: Budget, price: Price | None, estimate: Estimate, remembered: Surplus | None
    ) -> None:
        self.price, self.spent = price, 0.0
        self._budgets, self._requests, self._estimate, self._remembered = budgets, requests, estimate, remembered
        self._all = (budgets.dollars, budgets.tokens, requests)
        self._seen: list[Surplus] = []
        self._recent: deque[Surplus] = deque([remembered] if remembered else [], maxlen=2)
        self._surplus_spent = self._dearest = self._most_tokens = 0.0
        self._overhead = self._longest_text = 0
        self._ignores_cap = bool(remembered and remembered.output_tokens)

    @property
    def surplus(self) -> Surplus | None:
        """What this run has shown. Its first reply is left out, as the shortest prompt is seldom typical."""
        return _mean(self._seen[1:] or self._seen) if self._seen else None

    def _extra_tokens(self, surplus: Surplus) -> float:
        if self.price or surplus.stated:
            return 0
        return surplus.output_tokens + max(0, surplus.prompt_tokens - _LARGE_OVERHEAD) / _PROMPT_TOKENS_PER_OUTPUT_TOKEN

    def _needs(self) -> tuple[float, float, float]:
        """What the rest of the run is expected to take from each budget."""
        left = max(0, self._estimate.requests - len(self._seen))
        planned = max(0, self._estimate.cost(self.price) - self.spent + self._surplus_spent) if left else 0
        # The smaller of the last two, so that one dear reply does not stop a model that could finish.
        dollars = min((each.cost(self.price) for each in self._recent), default=0)
        tokens = min(map(self._extra_tokens, self._recent), default=0)
        return planned + left * dollars, left * tokens, left

    def revise(self, estimate: Estimate) -> None:
        """Take a new estimate of the whole run. The next request waits, or stops the run, if that cannot be paid."""
        self._estimate = estimate
        self._tell_the_budgets()

    def _tell_the_budgets(self) -> None:
        for budget, need in zip(self._all, self._needs(), strict=True):
            budget.expect(self, need)

    @asynccontextmanager
    async def admitted(self) -> AsyncIterator[None]:
        dollars, tokens, requests = self._needs()
        async with (
            self._requests.admit(self, requests),
            self._budgets.dollars.admit(self, dollars),
            self._budgets.tokens.admit(self, tokens),
        ):
            yield

    async def wait_for_earlier_models(self) -> None:
        for budget in self._all[:2]:
            await budget.wait_until_it_may_spend(self)

    def _likely(self, size: int, cap: int) -> float:
        if not self.price:
            return self._dearest
        overhead = self._overhead if self._seen else _LARGE_OVERHEAD
        beyond = max((each.dollars + self.price.of(0, each.output_tokens, 0) for each in self._recent), default=0)
        return self.price.of(overhead + size, cap) + beyond

    def _worst(self, size: int, cap: int) -> tuple[float, float]:
        """The dollars and the extra tokens to set aside for one request."""
        # A cost may grow with the text, and doubling leaves room for replies that vary.
        growth = 2 * max(1, size / (self._longest_text or size or 1))
        dollars = max(self._likely(size, cap), growth * self._dearest, self._budgets.dearest_surprise)
        known = bool(self._seen or self._remembered)
        steady = not self._ignores_cap and (self._remembered or len(self._seen) >= _REPLIES_THAT_SHOW_A_HABIT)
        if self._budgets.stated or not steady:
            dollars += _RUNAWAY.cost(self.price)
        if not known:
            # With a stated budget, this is more than there is, which makes the request go alone.
            dollars += self._budgets.dollars.limit + 1 if self._budgets.stated else _UNSEEN_FEE
        tokens = max(growth * self._most_tokens, *map(self._extra_tokens, self._recent), 0, 0)
        return dollars, tokens if known or self.price else _UNSEEN_TOKENS

    async def reserve(self, size: int, cap: int) -> tuple[float, float] | None:
        """Set aside the most that a request may cost. None means that an earlier model has to go first."""
        dollars, tokens = self._budgets.dollars, self._budgets.tokens
        while dollars.may_spend(self) and tokens.may_spend(self):
            worst = self._worst(size, cap)
            if not dollars.has_room(self._likely(size, cap), worst[0]):
                await dollars.wait_for_a_change()
            elif not tokens.has_room(self._most_tokens, worst[1]):
                await tokens.wait_for_a_change()
            elif self._requests.spent >= self._requests.limit:
                raise self._requests.exhausted()
            else:
                self._requests.spent += 1
                dollars.reserve(worst[0])
                tokens.reserve(worst[1])
                return worst
        return None

    def settle(self, reserved: tuple[float, float], size: int, cap: int, bill: Bill | None) -> None:
        """Charge a request. `bill` is None where it was refused, and so cost nothing."""
        dollars, tokens = self._charge(size, cap, bill) if bill else (0, 0)
        self.spent += dollars
        self._tell_the_budgets()
        self._budgets.dollars.settle(reserved[0], dollars)
        self._budgets.tokens.settle(reserved[1], tokens)

    def _charge(self, size: int, cap: int, bill: Bill) -> tuple[float, float]:
        """A reply without counts is charged as a likely one. A cost that the reply states wins where it is higher."""
        prompt = bill.prompt_tokens or size + self._overhead
        output = bill.output_tokens if bill.prompt_tokens else max(cap, bill.output_tokens)
        priced = self.price.of(prompt, output) if self.price else 0
        surplus = Surplus(
            prompt_tokens=max(0, prompt - size - USUAL_OVERHEAD),  # No text costs more than a token a byte.
            output_tokens=max(0, output - cap),
            dollars=max(0, (bill.dollars or 0) - priced),
            stated=bill.dollars is not None,
        )
        dollars, tokens = priced + surplus.dollars, self._extra_tokens(surplus)
        if not self._seen:
            self._overhead = prompt
            self._recent.clear()
        self._seen.append(surplus)
        self._recent.append(surplus)
        self._surplus_spent += surplus.cost(self.price)
        self._budgets.dearest_surprise = max(self._budgets.dearest_surprise, surplus.cost(self.price))
        self._dearest, self._most_tokens = max(self._dearest, dollars), max(self._most_tokens, tokens)
        self._longest_text, self._ignores_cap = max(self._longest_text, size), self._ignores_cap or output > cap
        if not (self.price or surplus.stated):
            self._budgets.unpriced_tokens += prompt + output
        return dollars, tokens
