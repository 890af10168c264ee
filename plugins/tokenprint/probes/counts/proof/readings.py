"""What can be asked of an endpoint, and what comes back."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from tokenprint.method import ANCHOR, Method, anchor
from tokenprint.redaction import printable
from tokenprint.wire import WireFormat, dig

Key = tuple[int, ...]
"""The rows in one message: none for the baseline, one for a row, several for a pack."""
BASELINE: Key = ()


class Ask(NamedTuple):
    key: Key
    padding: int = 0
    """Extra anchors, one token each, that make a repeated message new to a cache."""
    provider: str | None = None
    """Send this to another provider than the pinned one."""

    def message(self, method: Method) -> str:
        if not self.key:
            text = method.baseline
        elif len(self.key) == 1:
            text = method.messages[self.key[0]]
        else:
            text = anchor([method.strings[row].text for row in self.key])
        return text + f" {ANCHOR}" * self.padding

    @property
    def role(self) -> str:
        """How a cassette names this: `baseline`, `row:INDEX` or `pack:INDEX,...`, then `+N` for any padding."""
        rows = ",".join(map(str, self.key))
        role = "baseline" if not self.key else f"row:{rows}" if len(self.key) == 1 else f"pack:{rows}"
        return f"{role}+{self.padding}" if self.padding else role


@lru_cache(maxsize=256)
def ask_of(role: str, size: int) -> Ask:
    name, _, padding = role.partition("+")
    rows = name.partition(":")[2]
    key = tuple(map(int, rows.split(","))) if rows else ()
    if not all(0 <= row < size for row in key):
        raise ValueError(role)
    return Ask(key, int(padding or 0))


class Reading(NamedTuple):
    ask: Ask
    tokens: int | None
    """The reported prompt-token count; None where the reply had none."""
    provider: str | None = None
    error: str | None = None
    cached: int = 0
    estimated: bool = False
    """The reply had a count, but it was the gateway's own."""


def reading_of(ask: Ask, reply: Any, wire: WireFormat) -> Reading:
    """What a recorded reply says. Live runs read their replies through this too."""
    if not isinstance(reply, dict):
        return Reading(ask, None)
    if "error" in reply:
        return Reading(ask, None, error=printable(str(dig(reply, "error.message"))))
    if "estimated" in reply:
        return Reading(ask, None, estimated=True)
    provider = printable(name) if isinstance(name := reply.get("provider"), str) else None
    return Reading(ask, wire.prompt_tokens(reply), provider, None, wire.cached_tokens(reply))


def pack_cost(key: Key, rows: Sequence[int | None]) -> int | None:
    """What a message adds to the baseline: its rows and the anchors between them. None if one is corrupt."""
    cost = len(key) - 1 if key else 0
    for row in key:
        if (row_cost := rows[row]) is None:
            return None
        cost += row_cost
    return cost
