"""What is asked of a model, and what may be kept of its reply."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tokenprint.wire.base import SMALLEST_CAP
from tokenprint.wire.logprobs import Step

AS_REQUESTED = "(as requested)"
"""What is stored where a reply names the very model that was asked for. It stays true when the model is renamed."""


class Output(NamedTuple):
    """What a model generated, without any reasoning."""

    text: str
    cut_off: bool
    logprobs: Sequence[Step] = ()
    reply_id: str = ""


class Question(NamedTuple):
    text: str
    role: str = ""
    """A label that is stored with the reply, so that the asker can tell its questions apart in replay."""
    output_tokens: int = SMALLEST_CAP
    temperature: float | None = None
    keeps_text: bool = False
    """Whether the generated text is recorded. Otherwise a route that only counts will do."""
    summarise: Callable[[Output], dict[str, Any]] | None = None
    """Returns what is recorded in place of the output."""
    options: Sequence[dict[str, Any]] = ()
    """Further request fields. The endpoint may refuse them, and that refusal is then the answer."""
    room_to_think: int = 0
    """Tokens added to the cap for reasoning. They are not in any plan, so the budget treats them as a surplus."""
    provider: str | None = None
    """Send this to another provider than the pinned one."""
    timeouts: int = 1
    """How many of the endpoint's timeouts the reply may take."""

    @property
    def cap(self) -> int:
        return self.output_tokens + self.room_to_think


class Exchange(NamedTuple):
    """One request and its reply, already cut down to what may be recorded.

    The reply holds the wire format's own counts, and whichever of `error`, `provider`, `estimated`, `text`,
    `cut_off`, `summary` and `cap` apply. The cap is the one that was sent, which a model may have demanded.
    """

    uri: str
    request: dict[str, Any] | None
    status: int
    reply: Any
