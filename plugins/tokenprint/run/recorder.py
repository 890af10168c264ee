"""Running one probe on one model: sending what its inquiry asks for, and keeping what may be recorded."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from typing import Any

from tokenprint import clock
from tokenprint.client.caller import Caller
from tokenprint.client.questions import Exchange, Question
from tokenprint.client.stops import Stopped, skipped
from tokenprint.probes import Conclusion, Inquiry
from tokenprint.run.plan import Step
from tokenprint.store.cassettes import Cassette, RunMetadata


@dataclass(frozen=True)
class Recording:
    metadata: RunMetadata
    exchanges: list[Exchange]
    stop: Stopped | None
    reply_ids: list[str]

    def as_cassette(self, file: str) -> Cassette:
        return Cassette(file, self.metadata, [exchange.reply for exchange in self.exchanges])


class Recorder:
    def __init__(self, model: str, step: Step, inquiry: Inquiry, caller: Caller, batch: str | None) -> None:
        self._model, self._step, self._caller, self._batch = model, step, caller, batch
        self._inquiry = inquiry
        self._exchanges: list[Exchange] = []
        self._roles: list[str] = []
        self._started = clock.now()

    async def record(self) -> Recording:
        """A run that fails is recorded as one, with its cause."""
        try:
            async with self._caller.meter.admitted():
                self._started = clock.now()
                await self._caller.start()
                for questions in self._inquiry.batches():
                    if self._inquiry.estimate:
                        self._caller.meter.revise(self._inquiry.estimate)
                    # Requests in flight are awaited, not cancelled, so that each is paid for and recorded.
                    outcomes = await asyncio.gather(*map(self._ask, questions), return_exceptions=True)
                    for error in filter(None, outcomes):
                        raise error
            await self._settle_provider()
        except Stopped as stop:
            return self.recording(stop)
        except Exception as error:  # A third party's format or probe can fail in any way, and locals hold keys.
            words = self._caller.connection.address.redactor.message(repr(error))
            return self.recording(Stopped("crash", f"measuring it raised {type(error).__name__}", words))
        return self.recording(None)

    def skip(self, reason: str) -> Recording:
        return self.recording(skipped(reason))

    async def _ask(self, question: Question) -> None:
        exchange = await self._caller.ask(question)
        self._exchanges.append(exchange)
        self._roles.append(question.role)
        self._inquiry.hear(question, exchange.reply)

    async def _settle_provider(self) -> None:
        """Credit the run to whoever served most of it. A provider that the user named never takes another's blame."""
        routing = self._caller.routing
        served = Counter(each.reply.get("provider") for each in self._exchanges if "error" not in each.reply)
        if len(served) < 2:
            return
        await routing.follow(served.most_common(1)[0][0])
        if routing.requested and routing.pin:
            cassette = self.recording(None).as_cassette("")
            if self._step.probe.derive(cassette).status != "measured":
                raise routing.not_honoured(
                    min(name or "An unnamed provider" for name in served.keys() - {routing.pin.name})
                )

    def recording(self, stop: Stopped | None) -> Recording:
        caller, conclusion = self._caller, self._inquiry.conclude(stop)
        connection, meter, testimony = caller.connection, caller.meter, caller.testimony
        metadata = RunMetadata(
            method=self._step.probe.series,
            kind=conclusion.kind,
            model=self._model,
            api=caller.wire.name,
            count_only=connection.endpoint.count_only,
            local=connection.address.local,
            time=self._started,
            batch=self._batch,
            roles=self._roles,
            served_as=testimony.served_as,
            builds=testimony.builds,
            reply_shape=testimony.shape,
            spent=meter.spent if meter.price or meter.spent else None,
            **(self._habits(stop, conclusion) | _ending(stop, conclusion) | dict(conclusion.details)),
        )
        return Recording(metadata, self._exchanges, stop, testimony.reply_ids)

    def _habits(self, stop: Stopped | None, conclusion: Conclusion) -> dict[str, Any]:
        """A run in which nothing worked has taught nothing, so it passes on what it was given."""
        caller, habits = self._caller, dict(self._step.callee.habits)
        if not caller.patience.has_worked:
            return habits
        if stop and conclusion.usable and stop.code in ("quota", "throttled"):
            habits["rationed_since"] = self._started
        return habits | {
            "pin": caller.routing.pin,
            "cap": tuple(caller.phrasing.cap) if caller.wire.cap_fields else None,
            "streams": caller.phrasing.streams,
            "thinking_off": caller.phrasing.thinking_off,
            "surplus": caller.meter.surplus,
            "surplus_seen": self._started,
            "overloaded": caller.connection.pace.overloaded or caller.patience.pace.overloaded,
        }


def _ending(stop: Stopped | None, conclusion: Conclusion) -> dict[str, Any]:
    if not stop:
        return {}
    if conclusion.usable:
        return {"cut_short": str(stop)}
    reason = f"its counts left the accepted fingerprint, and then {stop}" if conclusion.departed else str(stop)
    return {"stopped": reason, "stop_code": stop.code, "departed": conclusion.departed or None}
