"""What can be asked of an endpoint, and what comes back."""

from collections.abc import Sequence
from typing import NamedTuple

from tokenprint.method import ANCHOR, Method, anchor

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


class Reading(NamedTuple):
    ask: Ask
    tokens: int | None
    """The reported prompt-token count; None where the reply had none."""
    provider: str | None = None
    error: str | None = None


def pack_cost(key: Key, rows: Sequence[int | None]) -> int | None:
    """What a message adds to the baseline: its rows and the anchors between them. None if one is corrupt."""
    cost = len(key) - 1 if key else 0
    for row in key:
        if (row_cost := rows[row]) is None:
            return None
        cost += row_cost
    return cost
