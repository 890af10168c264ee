"""Calling one model: retries, the output cap and the cost of each attempt."""

import asyncio
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tokenprint.measuring.budget import Budget, Meter
from tokenprint.measuring.connection import LONGEST_WAIT, Connection, Reply
from tokenprint.measuring.stops import Stopped
from tokenprint.wire import Call, OutputCap, dig
from tokenprint.wire.failures import Failure

ATTEMPTS = 5
_ATTEMPTS_WHILE_OTHERS_SUCCEED = 12
_TIMEOUTS = 2
_LOST_REQUESTS = 8
_LARGEST_CAP = 1024
_FIRST_BACKOFF = {"throttled": 1.0, "transient": 0.2, "offline": 0.1, "timeout": 0.2}


def backoff(failure: Failure, attempt: int) -> float | None:
    """How long to wait before trying again, or None where that cannot help."""
    if failure.kind not in _FIRST_BACKOFF:
        return None
    if failure.retry_after:
        return failure.retry_after if failure.retry_after <= LONGEST_WAIT else None
    return float(min(8, _FIRST_BACKOFF[failure.kind] * 2 ** (attempt - 1)) * random.uniform(0.75, 1))


def _merged(extra: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """The user's extra fields beneath ours, so that their routing preferences cannot undo a pin."""
    shared = (key for key in extra if isinstance(extra[key], dict) and isinstance(own.get(key), dict))
    return extra | own | {key: extra[key] | own[key] for key in shared}


@dataclass
class Caller:
    connection: Connection
    budget: Budget
    meter: Meter
    cap: OutputCap
    successes: int = 0
    _timeouts: int = 0
    _lost: int = 0
    _not_before: float = 0.0
    _stopped: Stopped | None = None
    _refused_caps: set[OutputCap] = field(default_factory=set)

    async def call(self, text: str, build: Callable[[OutputCap], Call], heard: Callable[[Call, Reply], None]) -> Reply:
        """The final reply to one message; `heard` is told of every attempt. Raises `Stopped`."""
        fruitless = 0
        for attempt in range(1, _ATTEMPTS_WHILE_OTHERS_SUCCEED + 1):
            successes, cap = self.successes, self.cap
            call = build(cap)
            reply = await self._attempt(text, call)
            heard(call, reply)
            if not (failure := reply.failure):
                self.successes, self._timeouts = self.successes + 1, 0
                return reply
            if failure.kind == "cap" and self._change_cap(cap, failure):
                continue
            if failure.kind in ("refused", "forbidden"):
                return reply
            fruitless = fruitless + 1 if successes == self.successes else 1
            self._timeouts += failure.kind == "timeout"
            if (wait := backoff(failure, fruitless)) is None or self._timeouts >= _TIMEOUTS:
                hint = f" [asked to wait {failure.retry_after:.0f} s]" if failure.retry_after else ""
                raise self._stop(self.connection.refusal or failure.message + hint)
            if fruitless == ATTEMPTS or attempt == _ATTEMPTS_WHILE_OTHERS_SUCCEED:
                break
            if failure.kind == "throttled" and not failure.upstream:
                self.connection.pause(wait)
            elif failure.kind == "throttled" or failure.retry_after:
                self._not_before = max(self._not_before, time.monotonic() + wait)
            else:
                await asyncio.sleep(wait)
        self._lost += 1
        if reply.failure and self._lost >= _LOST_REQUESTS:
            raise self._stop(reply.failure.message)
        return reply

    def _stop(self, reason: str) -> Stopped:
        self._stopped = self._stopped or Stopped(reason)
        return self._stopped

    async def _attempt(self, text: str, call: Call) -> Reply:
        while True:
            if (wait := self._not_before - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            if self._stopped:
                raise self._stopped
            async with self.connection.turn():
                if not self._stopped and self._not_before <= time.monotonic():
                    return await self._send_within_budget(text, call)

    async def _send_within_budget(self, text: str, call: Call) -> Reply:
        wire, cap = self.connection.wire, self.cap.tokens
        worst_case, cost = self.meter.worst_case(text, cap), 0.0
        await self.budget.hold(worst_case)
        try:
            reply = await self.connection.send(call.path, _merged(self.connection.endpoint.body, call.body))
            billed = dig(reply.body, "usage.cost")
            # A reply that was cut off may still have been billed.
            if not reply.failure or (reply.status is None and reply.failure.kind != "offline"):
                prompt, output = wire.prompt_tokens(reply.body), wire.output_tokens(reply.body)
                cost = self.meter.charge(text, prompt, output, cap, billed if type(billed) is float else None)
            return reply
        finally:
            self.budget.settle(worst_case, cost)

    def _change_cap(self, refused: OutputCap, failure: Failure) -> bool:
        """Try the cap's other name where its name was refused, and otherwise a larger cap."""
        self._refused_caps.add(refused)
        if refused != self.cap:
            return True
        renamed = [refused._replace(field=name) for name in self.connection.wire.cap_fields]
        raised = [refused._replace(tokens=refused.tokens * 4)] if refused.tokens < _LARGEST_CAP else []
        too_small = any(sign in failure.message for sign in ("reached", "minimum", "at least", ">="))
        untried = [cap for cap in (raised if too_small else renamed + raised) if cap not in self._refused_caps]
        self.cap = untried[0] if untried else self.cap
        return bool(untried)
