"""Finding a form of request that a model accepts: the name and size of its output cap, a stream, no thinking."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tokenprint.wire import Call, OutputCap, WireFormat

NO_CAP = 0
_LARGEST_CAP = 16_384  # Above the thinking budgets that gateways set by default.
_LARGEST_CAP_FOR_A_HOLLOW_REPLY = 1024
_ABOVE_A_THINKING_BUDGET = 2048  # The smallest budget that Anthropic allows is 1,024.
_CAP = re.compile(r"max_?(completion_|output_?)?tokens|num_predict", re.I)
_TOO_SMALL = re.compile(r"reached|minimum|at least|>=|greater|larger|budget", re.I)


def _without(field: str, body: dict[str, Any]) -> dict[str, Any]:
    return {k: _without(field, v) if isinstance(v, dict) else v for k, v in body.items() if k != field}


class Phrasing(NamedTuple):
    cap: OutputCap
    streams: bool = False
    thinking_off: bool = False
    takes_temperature: bool = True

    def tokens_for(self, wanted: int) -> int:
        return max(wanted, self.cap.tokens)

    def call(self, wire: WireFormat, model: str, text: str, output_tokens: int) -> Call:
        path, body = wire.generate(model, text, self.cap._replace(tokens=self.tokens_for(output_tokens)))
        if self.cap.tokens == NO_CAP:
            body = _without(self.cap.field, body)
        call = Call(path, body | {"enable_thinking": False} if self.thinking_off else body)
        return (self.streams and wire.streaming(call)) or call

    def with_cap(self, tokens: int) -> "Phrasing":
        return self._replace(cap=self.cap._replace(tokens=tokens))


class Negotiation:
    """Each method is given the phrasing that failed, and says whether there is another to try."""

    def __init__(self, wire: WireFormat, phrasing: Phrasing) -> None:
        self.current = self._suggested = phrasing
        self._wire = wire
        self._tried = {phrasing}
        self._can_stream = wire.streaming(Call("", {})) is not None

    def _move_on(self, failed: Phrasing, options: Iterator[Phrasing]) -> bool:
        if failed != self.current:
            return True  # Another request has already moved on.
        if untried := next((option for option in options if option not in self._tried), None):
            self.current = untried
            self._tried.add(untried)
        return untried is not None

    def after_refusal(self, failed: Phrasing, words: str, *, guess: bool) -> bool:
        """Follow the server's words. With `guess`, go on to try the usual cures, since it may give no clue."""
        if self._move_on(failed, self._named_in(words, failed)):
            self._suggested = self.current
            return True
        if guess and not _CAP.search(words) and self._move_on(failed, self._guesses(self._suggested)):
            return True
        self.current = self._suggested
        return False

    def after_hollow_reply(self, failed: Phrasing) -> bool:
        larger = failed.with_cap(4 * failed.cap.tokens)
        return larger.cap.tokens <= _LARGEST_CAP_FOR_A_HOLLOW_REPLY and self._move_on(failed, iter([larger]))

    def after_uncounted_stream(self, failed: Phrasing) -> bool:
        """A server that always streams reports its counts only when it is asked for a stream that has them."""
        return self._move_on(failed, self._streaming(failed))

    def without_temperature(self, failed: Phrasing) -> bool:
        return self._move_on(failed, iter([failed._replace(takes_temperature=False)]))

    def settle(self, accepted: Phrasing) -> None:
        self._suggested = accepted

    def _named_in(self, words: str, failed: Phrasing) -> Iterator[Phrasing]:
        if "temperature" in words:
            yield failed._replace(takes_temperature=False)
        if "enable_thinking" in words:
            yield failed._replace(thinking_off=not failed.thinking_off)
        if re.search("stream", words.replace("pstream", ""), re.I):
            yield from self._streaming(failed)
            yield failed._replace(streams=False)
        if not (_CAP.search(words) and self._wire.cap_fields):
            return
        if not _TOO_SMALL.search(words):
            yield from self._renamed(failed)
            yield failed.with_cap(NO_CAP)
        elif NO_CAP < failed.cap.tokens < _LARGEST_CAP:
            least = _ABOVE_A_THINKING_BUDGET if "budget" in words else 0
            yield failed.with_cap(min(_LARGEST_CAP, max(least, 4 * failed.cap.tokens)))

    def _guesses(self, base: Phrasing) -> Iterator[Phrasing]:
        yield from self._renamed(base)
        yield from self._streaming(base)
        if self._wire.cap_fields:
            yield base.with_cap(_ABOVE_A_THINKING_BUDGET)
            yield base.with_cap(NO_CAP)

    def _renamed(self, base: Phrasing) -> Iterator[Phrasing]:
        yield from (base._replace(cap=base.cap._replace(field=name)) for name in self._wire.cap_fields)

    def _streaming(self, base: Phrasing) -> Iterator[Phrasing]:
        if self._can_stream:
            yield base._replace(streams=True)
