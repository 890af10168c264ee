"""What is asked of a model, and what may be kept of its reply."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tokenprint.wire.base import SMALLEST_CAP

AS_REQUESTED = "(as requested)"
"""What is stored where a reply names the very model that was asked for. It stays true when the model is renamed."""


class Question(NamedTuple):
    text: str
    role: str = ""
    """A label that is stored with the reply, so that the asker can tell its questions apart in replay."""
    output_tokens: int = SMALLEST_CAP
    temperature: float | None = None
    keeps_text: bool = False
    """Whether the generated text is recorded. Otherwise a route that only counts will do."""
    summarise: Callable[[str, bool], dict[str, Any]] | None = None
    """Given the text and whether it was cut off, returns what is recorded in their place."""
    provider: str | None = None
    """Send this to another provider than the pinned one."""
    timeouts: int = 1
    """How many of the endpoint's timeouts the reply may take."""


class Exchange(NamedTuple):
    """One request and its reply, already cut down to what may be recorded.

    The reply holds the wire format's own counts, and whichever of `error`, `provider`, `estimated`, `text`,
    `cut_off`, `summary` and `cap` apply. The cap is the one that was sent, which a model may have demanded.
    """

    uri: str
    request: dict[str, Any] | None
    status: int
    reply: Any
