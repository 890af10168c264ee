"""Asking one model a question until it is answered, refused, or not worth asking again."""

import asyncio
import time
from dataclasses import dataclass, replace
from typing import Any

from tokenprint.client import clock
from tokenprint.client.budget import Budgets
from tokenprint.client.connection import Connection
from tokenprint.client.habits import Habits
from tokenprint.client.meter import Bill, Estimate, Meter, dearest
from tokenprint.client.patience import LONGEST_HINT, Patience
from tokenprint.client.phrasing import NO_CAP, Negotiation, Phrasing
from tokenprint.client.questions import Exchange, Question
from tokenprint.client.replies import Sent, Testimony, exchange_of
from tokenprint.client.routing import Routing, routing_fields
from tokenprint.client.stops import PASSING, SKIPPED, Stopped, stopped_by
from tokenprint.client.transport import Reply, Request
from tokenprint.config.schema import Price
from tokenprint.wire import Call, OutputCap, WireFormat
from tokenprint.wire.failures import Failure

_PING = Question("Hello")
_ERRORS_THAT_BLAME_A_TEXT = 4  # With a fifth of requests failing at random, one text in 600 fails this often.
_MOST_REFUSALS_IN_A_ROW = 24  # A filter refuses a few texts. More than this, and the model itself is refused.


@dataclass(frozen=True)
class Callee:
    """The model to call, with what earlier runs have taught."""

    model: str
    wire: WireFormat
    habits: Habits
    price: Price | None = None
    price_is_stated: bool = False
    provider: str | None = None
    cap_field: str | None = None
    worked_before: bool = False
    last_chance: bool = False
    """It has been waited for once already in this run."""


def _merged(extra: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """`extra` goes beneath `own`, so that a user's routing preferences cannot undo a pin."""
    shared = (key for key in extra if isinstance(extra[key], dict) and isinstance(own.get(key), dict))
    return extra | own | {key: extra[key] | own[key] for key in shared}


def _first_phrasing(callee: Callee, habits: Habits, connection: Connection) -> Phrasing:
    names = callee.wire.cap_fields
    cap = OutputCap(callee.cap_field or connection.endpoint.cap_field or next(iter(names), ""))
    if habits.cap and habits.cap[0] in names:
        cap = OutputCap(*habits.cap)
    return Phrasing(cap, habits.streams, habits.thinking_off)


class Caller:
    def __init__(self, callee: Callee, connection: Connection, budgets: Budgets, estimate: Estimate) -> None:
        habits = callee.habits
        self.connection, self.wire, self._callee = connection, callee.wire, callee
        self.meter = Meter(budgets, connection.requests, callee.price, estimate, habits.surplus)
        self.routing = Routing(connection, callee.model, callee.provider, habits.pin)
        self.patience = Patience(
            connection, callee.model, worked_before=callee.worked_before, last_chance=callee.last_chance
        )
        self.testimony = Testimony(callee.model, callee.wire, connection.address.redactor)
        self.last_failure: Failure | None = None
        self._negotiation = Negotiation(callee.wire, _first_phrasing(callee, habits, connection))
        self._stopped: Stopped | None = None
        self._refusals = 0
        self._pinging = asyncio.Lock()
        self._use_the_pins_price()

    @property
    def phrasing(self) -> Phrasing:
        return self._negotiation.current

    async def start(self) -> None:
        await self.routing.start()
        self._use_the_pins_price()

    def _use_the_pins_price(self) -> None:
        """A catalogue gives the price of a model's cheapest host."""
        if self.routing.pin and not self._callee.price_is_stated:
            self.meter.price = dearest([self.meter.price, self.routing.pin.price])

    async def ask(self, question: Question) -> Exchange:
        """The answer, or an error that concerns this text alone. Anything worse raises `Stopped`."""
        while True:
            pin, first = self.routing.pin, not self.patience.has_worked
            try:
                sent, reply = await self._ask_until_settled(question)
                failure = reply.failure
                may_be_an_option = failure and question.options and failure.status != 401
                if failure and not may_be_an_option and self.routing.release(pin):
                    continue
                if failure and not (may_be_an_option or question.provider) and self._refuses_everything(failure):
                    raise stopped_by(failure)
            except Stopped as stop:
                if stop.code in PASSING and not self._stopped and self.routing.release(pin):
                    continue
                raise self._stop(stop) from None
            exchange = exchange_of(self.connection, self.wire, question, sent, reply)
            if not failure:
                self.testimony.hear(reply)
                self.routing.was_accepted(pin)
                if first:
                    await self.routing.follow(exchange.reply.get("provider"))
                    self._use_the_pins_price()
            return exchange

    def _refuses_everything(self, failure: Failure) -> bool:
        self._refusals += 1
        # A filter can answer with any of these, but only a model that has answered can show that it is a filter.
        about_a_text = failure.kind in ("refused", "key", "transient") and failure.status != 401
        return not (about_a_text and self.patience.has_worked) or self._refusals > _MOST_REFUSALS_IN_A_ROW

    def _stop(self, stop: Stopped) -> Stopped:
        if not self._stopped:
            self._stopped = stop
            if stop.code != SKIPPED and stop is not self.connection.given_up:
                self.connection.note_lost_model(stop)
        return self._stopped

    async def _ask_until_settled(self, question: Question) -> tuple[Sent, Reply]:
        errors, last_error = 0, clock.now()
        while True:
            phrasing, sent, reply = await self._attempt(question)
            if self._rephrase(question, phrasing, reply):
                continue
            if not reply.failure or reply.failure.kind not in PASSING:
                return sent, reply
            if self._may_be_the_text(question, reply.failure):
                errors += 1
                if errors % 2 == 0 and not await self._has_answered_since(last_error):
                    errors = 0
                if errors >= _ERRORS_THAT_BLAME_A_TEXT:
                    return sent, reply
                last_error = clock.now()

    def _may_be_the_text(self, question: Question, failure: Failure) -> bool:
        return failure.kind == "transient" and self.patience.has_worked and question is not _PING

    async def _has_answered_since(self, moment: float) -> bool:
        """Tell a text that breaks the server from an outage, by trying a harmless one. An outage is waited out."""
        waited = self._pinging.locked()
        async with self._pinging:
            if self.patience.last_success > moment:
                return not waited
            while (failure := (await self._attempt(_PING))[2].failure) and failure.kind in PASSING:
                waited = True
            return not waited

    def _rephrase(self, question: Question, phrasing: Phrasing, reply: Reply) -> bool:
        if reply.failure and question.options:
            # The refusal of an option may speak of caps or streams, and must not change how later questions are put.
            return "temperature" in reply.failure.words and self._negotiation.without_temperature(phrasing)
        if reply.failure:
            refused = reply.failure.kind == "refused" or reply.failure.status == 500  # Gateways wrap a 400 in a 500.
            guess = reply.failure.status in (400, 422) and not self.patience.has_worked
            return refused and self._negotiation.after_refusal(phrasing, reply.failure.words, guess=guess)
        if self.wire.is_hollow(reply.body):
            return self._negotiation.after_hollow_reply(phrasing)
        if reply.streamed and not phrasing.streams and not self.wire.prompt_tokens(reply.body):
            return self._negotiation.after_uncounted_stream(phrasing)
        self._negotiation.settle(phrasing)
        return False

    async def _attempt(self, question: Question) -> tuple[Phrasing, Sent, Reply]:
        """Send one request when the pace and the budget allow it, and let both learn from the reply."""
        connection, size = self.connection, len(question.text.encode())
        other_pin = await self.routing.pin_for(question.provider) if question.provider else None
        while True:
            self._check_not_stopped()
            await self.meter.wait_for_earlier_models()
            async with self.patience.pace.turn() as own:
                self._check_not_stopped()
                async with connection.pace.turn() as shared:
                    self._check_not_stopped()
                    phrasing = self.phrasing
                    cap = phrasing.tokens_for(question.output_tokens) if self.wire.cap_fields else 0
                    if not (reserved := await self.meter.reserve(size, cap)):
                        continue
                    call, request = self._request(question, phrasing, routing_fields(other_pin or self.routing.pin))
                    sent = Sent(call, 0 if phrasing.cap.tokens == NO_CAP else phrasing.tokens_for(question.cap))
                    reply, started = None, time.monotonic()
                    try:
                        reply = self._reinterpreted(await connection.transports.send(request))
                    finally:
                        self.meter.settle(reserved, size, cap, self._bill_of(reply))
                    if not (failure := reply.failure):
                        self._refusals = 0
                        self.patience.succeeded(own, shared, time.monotonic() - started, request.timeout)
                        return phrasing, sent, reply
                    self.last_failure = failure
                    blameless = self._may_be_the_text(question, failure)
                    if failure.kind in PASSING and not self.patience.failed(
                        failure, own, shared, may_be_the_text=blameless
                    ):
                        too_long = failure.kind == "throttled" and (failure.retry_after or 0) > LONGEST_HINT
                        raise stopped_by(replace(failure, kind="quota") if too_long else failure)
                    return phrasing, sent, reply

    def _check_not_stopped(self) -> None:
        if stop := self._stopped or (None if self.patience.has_worked else self.connection.given_up):
            raise stop

    def _request(self, question: Question, phrasing: Phrasing, routing: dict[str, Any]) -> tuple[Call, Request]:
        endpoint, model, wire = self.connection.endpoint, self._callee.model, self.wire
        counting = wire.count_only(model, question.text) if endpoint.count_only and not question.keeps_text else None
        path, body = counting or phrasing.call(wire, model, question.text, question.cap)
        if question.temperature is not None and phrasing.takes_temperature:
            body = wire.with_temperature(body, question.temperature)
        for fields in question.options:
            body = _merged(body, fields)
        call = Call(path, body | routing)
        sent = _merged(endpoint.body, call.body) if wire is self.connection.wire else call.body
        timeout = question.timeouts * endpoint.timeout
        return call, Request(self.connection.url(path, model), sent, timeout, None if counting else wire)

    def _reinterpreted(self, reply: Reply) -> Reply:
        """Some servers report too many requests at once as an empty balance, which a working key disproves."""
        failure = reply.failure
        if failure and failure.kind == "balance" and failure.status == 429 and self.connection.has_worked.is_set():
            return reply._replace(failure=replace(failure, kind="throttled"))
        return reply

    def _bill_of(self, reply: Reply | None) -> Bill | None:
        if reply and not reply.failure:
            body, wire = reply.body, self.wire
            return Bill(wire.prompt_tokens(body), wire.output_tokens(body), wire.stated_cost(body))
        # A reply that broke off may still have been billed.
        broke_off = reply and reply.failure and reply.failure.kind != "offline" and (reply.streamed or not reply.status)
        return Bill(None, 0, None) if broke_off else None
