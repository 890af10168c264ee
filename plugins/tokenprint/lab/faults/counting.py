"""Faults in what an endpoint counts and reports."""

import math
import zlib
from dataclasses import dataclass, field

from tokenprint.lab.exchange import Answer, Response
from tokenprint.lab.faults.base import Fault, Turn
from tokenprint.lab.faults.shaping import AddsFields
from tokenprint.lab.templates import Template
from tokenprint.method.rewriting import REWRITINGS
from tokenprint.vocabularies import Vocabulary


class ZeroCount(Fault):
    def recount(self, count: int, turn: Turn) -> int:
        return 0


class MissingCount(Fault):
    def recount(self, count: int, turn: Turn) -> None:
        return None


@dataclass(frozen=True)
class MissingOnRepeat(Fault):
    """A prompt seen before gets `value` for its count, or no count where that is None."""

    value: int | None = None

    def recount(self, count: int, turn: Turn) -> int | None:
        return self.value if turn.repeated else count


@dataclass(frozen=True)
class OverheadStep(Fault):
    """The count gains `tokens`. With `after=N`, the template seems to change in the middle of a run."""

    tokens: int

    def recount(self, count: int, turn: Turn) -> int:
        return max(0, count + self.tokens)


@dataclass(frozen=True)
class FlippingOverhead(Fault):
    """The count gains the first overhead, except that `share` of requests gain one of the others."""

    overheads: tuple[int, ...] = (5, 84)
    share: float = field(default=0.5, kw_only=True)

    def strikes(self, turn: Turn) -> bool:
        return self.is_active(turn)

    def recount(self, count: int, turn: Turn) -> int:
        usual, *others = self.overheads
        return count + (turn.random.choice(others) if turn.random.random() < self.share else usual)


@dataclass(frozen=True)
class Jitter(Fault):
    """The count gains a random amount from -`spread` to `spread`."""

    spread: int = 1

    def recount(self, count: int, turn: Turn) -> int:
        return max(0, count + turn.random.randint(-self.spread, self.spread))


@dataclass(frozen=True)
class Miscounts(Fault):
    """Any message `containing` a text gains `tokens`, so a row and its pack are wrong alike."""

    containing: str
    tokens: int = 1

    def recount(self, count: int, turn: Turn) -> int:
        return count + self.tokens * (self.containing in turn.text)


@dataclass(frozen=True)
class NonAdditive(Fault):
    """The count gains up to `spread` tokens, the same each time for one text, so counts repeat but do not add up."""

    spread: int = 3

    def recount(self, count: int, turn: Turn) -> int:
        return count + zlib.crc32(turn.text.encode()) % (self.spread + 1)


@dataclass(frozen=True)
class Padded(Fault):
    factor: float = 1.1

    def recount(self, count: int, turn: Turn) -> int:
        return round(count * self.factor)


@dataclass(frozen=True)
class Rounded(Fault):
    """The count is rounded up to a multiple."""

    multiple: int = 8

    def recount(self, count: int, turn: Turn) -> int:
        return math.ceil(count / self.multiple) * self.multiple


@dataclass(frozen=True)
class LengthEstimator(Fault):
    characters_per_token: float = 4
    overhead: int = 0

    def recount(self, count: int, turn: Turn) -> int:
        return self.overhead + math.ceil(len(turn.text) / self.characters_per_token)


@dataclass(frozen=True)
class SecondBackend(Fault):
    """Another vocabulary counts `share` of requests. At 1, it is a gateway's own estimator."""

    vocabulary: str | Vocabulary
    template: str | Template | None = None

    def prepare(self, turn: Turn) -> None:
        turn.vocabulary = self.vocabulary
        turn.template = self.template or turn.template


@dataclass(frozen=True)
class GatewayEstimate(Fault):
    """A gateway counts the bare message with its own vocabulary and adds `overhead`, as LiteLLM and one-api do."""

    vocabulary: str | Vocabulary = "cl100k"
    overhead: int = 7
    marked: bool = False
    """Whether the reply admits it, in `litellm_count_source`."""

    def prepare(self, turn: Turn) -> None:
        turn.vocabulary, turn.template = self.vocabulary, "none"

    def recount(self, count: int, turn: Turn) -> int:
        return count + self.overhead

    def deliver(self, response: Response) -> Response:
        return AddsFields({"litellm_count_source": "local_estimate"}).deliver(response) if self.marked else response


@dataclass(frozen=True)
class Rewrites(Fault):
    """The endpoint applies one of the method's REWRITINGS before counting."""

    rewriting: str

    def prepare(self, turn: Turn) -> None:
        turn.text = REWRITINGS[self.rewriting].apply(turn.text)


@dataclass(frozen=True)
class ReplacesBlank(Fault):
    placeholder: str = "Please continue."

    def prepare(self, turn: Turn) -> None:
        if not turn.text.strip():
            turn.text = self.placeholder


@dataclass(frozen=True)
class CachedTokens(Fault):
    """The reply reports a cache read. Formats that count it within the prompt show it even where it is larger."""

    tokens: int = 32

    def annotate(self, answer: Answer) -> None:
        answer.cached = self.tokens


class NullDetails(Fault):
    """The reply has null where the cache's details would be."""

    def annotate(self, answer: Answer) -> None:
        answer.cached = None
