"""The method: which strings are sent, how they are wrapped, and what their counts mean."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Literal

from tokenprint.method.rewriting import LOOKS_SENSITIVE, REWRITINGS

MethodName = Literal["anchored", "bare"]
Rows = tuple[int | None, ...]
"""Each string's marginal cost, in the method's order; None where the row is corrupt."""

VERSION = 1
ANCHOR = "the"
"""One token in every vocabulary tried, both at the start of a text and after a space."""


@dataclass(frozen=True)
class Probe:
    id: str
    category: str
    text: str


def anchor(texts: Sequence[str]) -> str:
    """The texts in one message, with the anchor before, between and after them."""
    return " ".join([ANCHOR, *(f"{text} {ANCHOR}" for text in texts)])


@dataclass(frozen=True, eq=False)
class Method:
    name: MethodName
    probes: tuple[Probe, ...]

    @property
    def label(self) -> str:
        return f"{self.name}-{VERSION}"

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(probe.id for probe in self.probes)

    @property
    def baseline(self) -> str:
        return f"{ANCHOR} {ANCHOR}" if self.name == "anchored" else ANCHOR

    @property
    def baseline_tokens(self) -> int:
        return len(self.baseline.split())

    @cached_property
    def messages(self) -> tuple[str, ...]:
        """What is sent for each row."""
        return tuple(anchor([p.text]) if self.name == "anchored" else p.text for p in self.probes)

    @cached_property
    def hash(self) -> str:
        """Changes with anything that is sent. Fingerprints are comparable only under one hash."""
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
        baseline = count(self.baseline) - (self.baseline_tokens if self.name == "bare" else 0)
        return tuple(count(message) - baseline for message in self.messages)


@cache
def get_method(name: MethodName = "anchored") -> Method:
    strings = json.loads(files(__name__).joinpath(f"strings-{VERSION}.json").read_bytes())
    return Method(name, tuple(Probe(**entry) for entry in strings))
