"""Faults in what an endpoint counts and reports."""

import math
import zlib
from dataclasses import dataclass, field

from tokenprint.lab.exchange import Answer
from tokenprint.lab.faults.base import Fault, Turn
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
    """A prompt seen before gets `value` for its count: None leaves it out."""

    value: int | None = None

    def recount(self, count: int, turn: Turn) -> int | None:
        return self.value if turn.repeated else count


@dataclass(frozen=True)
class OverheadStep(Fault):
    """Adds `tokens`. With `after=N`, the template seems to change in the middle of a run."""

    tokens: int

    def recount(self, count: int, turn: Turn) -> int:
        return max(0, count + self.tokens)


@dataclass(frozen=True)
class FlippingOverhead(Fault):
    """Adds the first overhead, or to `share` of requests one of the others."""

    overheads: tuple[int, ...] = (5, 84)
    share: float = field(default=0.5, kw_only=True)

    def strikes(self, turn: Turn) -> bool:
        return self.is_active(turn)

    def recount(self, count: int, turn: Turn) -> int:
        usual, *others = self.overheads
        return count + (turn.random.choice(others) if turn.random.random() < self.share else usual)


@dataclass(frozen=True)
class Jitter(Fault):
    """Adds a random amount from -`spread` to `spread`."""

    spread: int = 1

    def recount(self, count: int, turn: Turn) -> int:
        return max(0, count + turn.random.randint(-self.spread, self.spread))


@dataclass(frozen=True)
class Miscounts(Fault):
    """Adds `tokens` to any message `containing` a text, so a row and its pack are wrong alike."""

    containing: str
    tokens: int = 1

    def recount(self, count: int, turn: Turn) -> int:
        return count + self.tokens * (self.containing in turn.text)


@dataclass(frozen=True)
class NonAdditive(Fault):
    """Adds up to `spread` tokens, always the same for one text: repeatable counts that do not add up."""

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
    """Rounds up to a multiple."""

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
class Rewrites(Fault):
    """Applies one of the method's REWRITINGS before counting."""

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
    """Reports a cache read. Formats that include it in the count show it whole, even above the count."""

    tokens: int = 32

    def annotate(self, answer: Answer) -> None:
        answer.cached = self.tokens


class NullDetails(Fault):
    """Reports null where the cache's details would be."""

    def annotate(self, answer: Answer) -> None:
        answer.cached = None
