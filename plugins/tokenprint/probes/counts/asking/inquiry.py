"""One run of the counts probe, as the recorder sees it."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tokenprint.client.questions import Question
from tokenprint.client.stops import Stopped
from tokenprint.method import Method, Rows
from tokenprint.probes import Conclusion, Inquiry
from tokenprint.probes.counts.asking.packs import PACKS
from tokenprint.probes.counts.asking.strategy import Strategy
from tokenprint.probes.counts.proof.measurement import rows_hash
from tokenprint.probes.counts.proof.overheads import levels_under
from tokenprint.probes.counts.proof.readings import ask_of, reading_of
from tokenprint.probes.counts.proof.tally import Tally
from tokenprint.wire import WireFormat

_OUT_OF_ALLOWANCE = ("quota", "throttled")


@dataclass(frozen=True)
class Brief:
    """What is known before the run."""

    method: Method
    wire: WireFormat
    known: Sequence[Rows]
    quick: Sequence[Rows] = ()
    """The fingerprints that a quick check may confirm. With none, the run is a full one."""
    accepted: Rows | None = None
    overheads: Sequence[int] | None = None
    """The overheads that would be no change. None means any."""


class CountsInquiry(Inquiry):
    def __init__(self, brief: Brief) -> None:
        self._brief, self._seed = brief, secrets.token_hex(8)
        self._strategy = Strategy(brief.method, np.random.default_rng(int(self._seed, 16)), brief.known)

    def batches(self) -> Iterator[Sequence[Question]]:
        brief = self._brief
        for asks in self._strategy.steps(brief.quick, brief.overheads):
            yield [Question(ask.message(brief.method), ask.role, provider=ask.provider) for ask in asks]
            if error := self._error_on_every_pack():
                raise Stopped(
                    "refused", f"{error} [every long message is refused, so the counts cannot be cross-checked]"
                )

    def hear(self, question: Question, reply: Mapping[str, Any]) -> None:
        ask = ask_of(question.role, len(self._brief.method.strings))
        reading = reading_of(ask, reply, self._brief.wire)
        self._strategy.readings.append(reading)
        if reading.error and not ask.key and not question.provider:
            raise Stopped("refused", reading.error)

    def _error_on_every_pack(self) -> str | None:
        """A filter refuses only the packs with some string in them. A size limit refuses them all."""
        readings = self._strategy.readings
        if not (refused := [reading for reading in readings if reading.error and len(reading.ask.key) > 1]):
            return None
        answered = [reading.ask.key for reading in readings if not reading.error]
        harmless = {key[0] for key in answered if len(key) == 1}
        unexplained = {reading.ask.key for reading in refused if harmless.issuperset(reading.ask.key)}
        return refused[-1].error if len(unexplained) >= PACKS and all(len(key) < 2 for key in answered) else None

    def conclude(self, stop: Stopped | None) -> Conclusion:
        method, strategy = self._brief.method, self._strategy
        details: dict[str, Any] = {"method_hash": method.hash, "seed": self._seed}
        rows = strategy.confirmed or (strategy.recognised() if stop and stop.code in _OUT_OF_ALLOWANCE else None)
        if rows:
            confirms = {"hash": rows_hash(method, rows), "rows": list(rows)}
            return Conclusion("quick", details | {"confirms": confirms}, usable=True)
        return Conclusion("full", details, departed=bool(stop) and self._has_departed())

    def _has_departed(self) -> bool:
        """Whether the usual provider gave counts that the accepted rows and overheads cannot explain."""
        brief, readings = self._brief, self._strategy.readings
        if not brief.accepted or not brief.method.additive or not readings:
            return False
        tally = Tally(brief.method, [reading for reading in readings if reading.provider == readings[0].provider])
        levels = {level for _, level in levels_under(tally, brief.accepted) if level is not None}
        overheads = {level - brief.method.baseline_tokens for level in levels}
        return len(overheads) > 1 and not overheads <= set(brief.overheads or ())
