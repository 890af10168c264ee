"""Measuring one model: sending what the strategy asks for, and keeping what may be recorded."""

import asyncio
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from tokenprint.cassettes.runs import Confirmation, Pin, RunMetadata, reading_of, role_of
from tokenprint.cassettes.storage import Exchange
from tokenprint.config.schema import Price
from tokenprint.fingerprint.measurement import derive, implied_overheads, rows_hash
from tokenprint.fingerprint.readings import Ask
from tokenprint.fingerprint.tally import Tally
from tokenprint.measuring.budget import Budget, Meter, dearest
from tokenprint.measuring.caller import Caller
from tokenprint.measuring.connection import Connection, Reply
from tokenprint.measuring.packs import PACKS
from tokenprint.measuring.routing import Routing, routing_fields
from tokenprint.measuring.stops import NotMeasured, Stopped
from tokenprint.measuring.strategy import Strategy
from tokenprint.method import Method, Rows
from tokenprint.redaction import without_account
from tokenprint.wire import Call, OutputCap, dig
from tokenprint.wire.base import SMALLEST_CAP
from tokenprint.wire.failures import Failure

_FIELD_NAME = re.compile(r"[A-Za-z_]{1,40}")


@dataclass(frozen=True)
class Job:
    """One model to measure, with what earlier runs have taught."""

    id: str
    endpoint: str
    model: str
    known: Sequence[Rows] = ()
    quick: Sequence[Rows] = ()
    """The fingerprints that a quick check may confirm. With none, the run is a full one."""
    accepted: Rows | None = None
    overheads: Sequence[int] | None = None
    provider: str | None = None
    pin: Pin | None = None
    pinning: bool = True
    cap: OutputCap | None = None
    price: Price | None = None


@dataclass
class Recording:
    metadata: RunMetadata
    exchanges: list[Exchange] = field(default_factory=list)


def new_caller(job: Job, connection: Connection, budget: Budget, cap_tokens: int = SMALLEST_CAP) -> Caller:
    field_name = connection.endpoint.cap_field or connection.wire.cap_fields[0]
    cap = job.cap if job.cap and job.cap.field in connection.wire.cap_fields else OutputCap(field_name)
    return Caller(connection, budget, Meter(job.price), cap._replace(tokens=max(cap.tokens, cap_tokens)))


def exchange_of(connection: Connection, model: str, call: Call, reply: Reply) -> Exchange:
    """An exchange cut down to the allow-list. The user's extra headers and fields are left out."""
    if reply.failure:
        kept: dict[str, Any] = {"error": {"message": reply.failure.message}}
    else:
        kept = connection.wire.recordable(reply.body)
        if isinstance(provider := dig(reply.body, "provider"), str) and provider:
            kept["provider"] = connection.address.redactor.name(provider)
    path, body = call
    if (public := without_account(model)) != model:
        path = re.sub(r"(?<=%3A)\d{12}(?=%3A)", "ACCOUNT", path)
        body = {key: public if value == model else value for key, value in body.items()}
    return Exchange(connection.public_uri(path), body, reply.status or 0, kept)


def _shape_of(body: Any) -> list[str]:
    """The reply's field names, part of the serving contract."""
    parts = {"": body, "usage.": dig(body, "usage"), "message.": dig(body, "choices.0.message")}
    names = [(prefix, name) for prefix, part in parts.items() if isinstance(part, dict) for name in part]
    return sorted(prefix + name for prefix, name in names if _FIELD_NAME.fullmatch(name))[:100]


class Recorder:
    def __init__(self, job: Job, connection: Connection, budget: Budget, method: Method) -> None:
        self._job, self._connection, self._method = job, connection, method
        self._caller = new_caller(job, connection, budget)
        self._routing = Routing(connection, job.model, job.provider, job.pin, job.pinning)
        self._seed = secrets.token_hex(8)
        self._strategy = Strategy(method, np.random.default_rng(int(self._seed, 16)), job.known)
        self._exchanges: list[Exchange] = []
        self._shape: list[str] = []
        self._answered = False

    async def record(self) -> Recording:
        """An outage is recorded as one. `NotMeasured` is raised, unless that would lose the signs of a change."""
        started, stopped, departed = datetime.now(UTC), None, None
        try:
            await self._routing.start()
            self._price_the_pin()
            for asks in self._strategy.steps(self._job.quick, self._job.overheads):
                await self._ask_all(asks)
            await self._settle_provider()
        except Stopped as error:
            departed = self._has_departed() or None
            if isinstance(error, NotMeasured):
                if not departed:
                    raise
            elif self._routing.guessed and self._caller.successes == 1:
                unpinned = replace(self._job, pin=None, pinning=False)
                return await Recorder(unpinned, self._connection, self._caller.budget, self._method).record()
            stopped = f"its counts left the accepted fingerprint, and then {error}" if departed else str(error)
        confirmed, meter = self._strategy.confirmed, self._caller.meter
        metadata = RunMetadata(
            kind="quick" if confirmed else "full",
            model=self._job.id,
            api=self._connection.wire.name,
            count_only=self._connection.endpoint.count_only,
            local=self._connection.address.local,
            method=self._method.label,
            method_hash=self._method.hash,
            time=started,
            seed=self._seed,
            roles=[role_of(reading.ask) for reading in self._strategy.readings],
            confirms=Confirmation(hash=rows_hash(self._method, confirmed), rows=confirmed) if confirmed else None,
            stopped=stopped,
            departed=departed,
            pin=self._routing.pin,
            cap=self._caller.cap,
            reply_shape=self._shape,
            spent=meter.spent if meter.price or meter.spent else None,
        )
        return Recording(metadata, self._exchanges)

    def _has_departed(self) -> bool:
        """Whether a pinned or lone host gave counts that the accepted rows and overheads cannot explain."""
        if not self._job.accepted or self._method.name == "bare":
            return False
        pin = self._routing.pin
        own = [reading for reading in self._strategy.readings if not pin or reading.provider == pin.name]
        overheads = implied_overheads(Tally(self._method, own), self._job.accepted) - {None}
        return len(overheads) > 1 and not overheads <= set(self._job.overheads or ())

    async def _ask_all(self, asks: list[Ask]) -> None:
        # Requests in flight are awaited, not cancelled, so that each is paid for and recorded.
        for outcome in await asyncio.gather(*map(self._ask, asks), return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
        if len(asks) > 1 and self._caller.successes == 1 and (error := self._strategy.readings[-1].error):
            raise Stopped(error)  # Nothing but the opening baseline was answered.

    async def _ask(self, ask: Ask) -> None:
        try:
            reply = await self._send(ask)
        except NotMeasured:
            raise
        except Stopped:
            if not self._drop_stale_pin():
                raise
            reply = await self._send(ask)
        if reply.failure and self._drop_stale_pin():
            reply = await self._send(ask)
        if not reply.failure:
            if not self._answered:
                self._answered, self._shape = True, _shape_of(reply.body)
                await self._routing.follow(self._strategy.readings[-1].provider)
                self._price_the_pin()
        elif not ask.provider and (not ask.key or (len(ask.key) > 1 and self._packs_are_hopeless(reply.failure))):
            raise Stopped(self._connection.refusal or reply.failure.message)
        elif reply.status is None:
            raise Stopped(reply.failure.message)

    def _packs_are_hopeless(self, failure: Failure) -> bool:
        """A filter may refuse one pack and pass another. A size limit refuses them all, and no row can be proven."""
        packs = [reading for reading in self._strategy.readings if len(reading.ask.key) > 1]
        return failure.kind != "refused" or (len(packs) > PACKS and all(reading.error for reading in packs))

    def _price_the_pin(self) -> None:
        """A catalogue gives the price of a model's cheapest host."""
        meter, pin = self._caller.meter, self._routing.pin
        meter.price = dearest([meter.price, pin.price if pin else None])

    async def _settle_provider(self) -> None:
        """The run is credited to whoever served most of it, and a named provider never with another's fault."""
        readings, routing = self._strategy.readings, self._routing
        if len(providers := {reading.provider for reading in readings if reading.tokens}) > 1:
            measurement = derive(self._method, readings)
            await routing.follow(measurement.provider)
            if routing.requested and routing.pin and measurement.status != "measured":
                raise routing.not_honoured(
                    min(name or "An unnamed provider" for name in providers - {routing.pin.name})
                )

    def _drop_stale_pin(self) -> bool:
        """The provider of an earlier run may no longer serve the model; then start again without it."""
        if self._answered or not self._routing.pin or self._routing.requested or self._connection.refusal:
            return False
        self._routing.pin = None
        self._caller = new_caller(self._job, self._connection, self._caller.budget)
        return True

    async def _send(self, ask: Ask) -> Reply:
        connection, model, text = self._connection, self._job.model, ask.message(self._method)
        routing = routing_fields(await self._routing.pin_for(ask.provider) if ask.provider else self._routing.pin)

        def build(cap: OutputCap) -> Call:
            counting = connection.wire.count_only(model, text) if connection.endpoint.count_only else None
            path, body = counting or connection.wire.generate(model, text, cap)
            return Call(path, body | routing)

        def heard(call: Call, reply: Reply) -> None:
            if reply.status is not None:
                exchange = exchange_of(connection, model, call, reply)
                self._exchanges.append(exchange)
                self._strategy.readings.append(reading_of(ask._replace(provider=None), exchange.reply, connection.wire))

        return await self._caller.call(text, build, heard)
