"""The counting method: which strings are sent, and how each is wrapped in a message."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import ClassVar, Literal

from tokenprint.method.rewriting import LOOKS_SENSITIVE, REWRITINGS

MethodName = Literal["anchored", "bare"]
Rows = tuple[int | None, ...]
"""What each string costs in tokens, in the method's order. A row that could not be read is None."""

VERSION = 1
ANCHOR = "the"
"""This word is one token in every vocabulary tried, both at the start of a text and after a space."""


@dataclass(frozen=True)
class MethodString:
    id: str
    category: str
    text: str


def anchor(texts: Sequence[str]) -> str:
    """Join the texts into one message, with the anchor word before, between and after them."""
    return " ".join([ANCHOR, *(f"{text} {ANCHOR}" for text in texts)])


@dataclass(frozen=True, eq=False)
class Method(ABC):
    strings: tuple[MethodString, ...]

    name: ClassVar[MethodName]
    baseline: ClassVar[str]
    """A message with no string in it. Its count shows what the server adds to every message."""
    anchors_in_a_row: ClassVar[int]
    """How many of the baseline's anchors also stand in the message for one string."""
    additive: ClassVar[bool]
    """Whether strings that are sent together cost exactly the sum of their rows."""
    template_reach: ClassVar[int]
    """The most tokens by which a chat template can move a row."""

    @abstractmethod
    def wrap(self, text: str) -> str:
        """The message that is sent for one string."""

    @property
    def label(self) -> str:
        return f"{self.name}-{VERSION}"

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(string.id for string in self.strings)

    @cached_property
    def baseline_tokens(self) -> int:
        return len(self.baseline.split())

    @cached_property
    def baseline_surplus(self) -> int:
        """The tokens of the baseline that a row's message lacks. They are added back after subtracting the baseline."""
        return self.baseline_tokens - self.anchors_in_a_row

    @cached_property
    def messages(self) -> tuple[str, ...]:
        return tuple(self.wrap(string.text) for string in self.strings)

    @cached_property
    def hash(self) -> str:
        """This changes with anything that is sent. Fingerprints are comparable only under one hash."""
        sent = json.dumps([self.label, self.baseline, self.ids, self.messages])
        return hashlib.sha256(sent.encode()).hexdigest()[:16]

    @cached_property
    def rewritable(self) -> dict[str, frozenset[int]]:
        """For each rewriting that servers are known to apply, the rows that it could move."""
        return {
            name: frozenset(row for row, text in enumerate(self.messages) if rewriting.apply(text) != text)
            for name, rewriting in REWRITINGS.items()
        }

    @cached_property
    def maskable(self) -> frozenset[int]:
        """The rows that a privacy filter could take for a link, an account number or a secret."""
        return frozenset(row for row, text in enumerate(self.messages) if LOOKS_SENSITIVE.search(text))

    def offline_rows(self, count: Callable[[str], int]) -> tuple[int, ...]:
        """The fingerprint of a vocabulary, given its token counter."""
        zero = count(self.baseline) - self.baseline_surplus
        return tuple(count(message) - zero for message in self.messages)


class Anchored(Method):
    """Each string stands between two anchors, where a template cannot trim it or glue text to it."""

    name = "anchored"
    baseline = f"{ANCHOR} {ANCHOR}"
    anchors_in_a_row = 2
    additive = True
    template_reach = 0

    def wrap(self, text: str) -> str:
        return anchor([text])


class Bare(Method):
    """Each string is sent alone, so a template can add or remove a token at either end of it."""

    name = "bare"
    baseline = ANCHOR
    anchors_in_a_row = 0
    additive = False
    template_reach = 2

    def wrap(self, text: str) -> str:
        return text


METHODS: dict[MethodName, type[Method]] = {"anchored": Anchored, "bare": Bare}


def get_method(name: MethodName = "anchored") -> Method:
    return _load(name)


@cache
def _load(name: MethodName) -> Method:
    strings = json.loads(files(__name__).joinpath(f"strings-{VERSION}.json").read_bytes())
    return METHODS[name](tuple(MethodString(**entry) for entry in strings))
