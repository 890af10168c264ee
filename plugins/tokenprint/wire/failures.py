"""Reading an error reply, in any provider's shape: what went wrong, and whether trying again can help."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from tokenprint.wire.base import dig
from tokenprint.wire.retry_hints import retry_delay

FailureKind = Literal[
    "key",  # The key may be wrong, or may only lack this model or this text.
    "balance",  # The account may have no credit left.
    "quota",  # A limit was reached that will not lift during this run.
    "model",  # This model cannot be served, however often it is asked.
    "address",  # The URL does not lead to an API.
    "refused",  # This request was refused; another text or another setting may pass.
    "throttled",
    "busy",
    "transient",
    "timeout",
    "offline",  # No connection could be made.
]

_KEY = r"api[ _-]?key|security token|credential|unrecognizedclient|authenticat|suspended"
_BALANCE = r"insufficient[ _](quota|balance|credits?|funds)|billing_error|credit balance|budget_exceeded|no credit"
_MODEL = r"model_not_found|invalid[ _]model|not a valid model|model.{0,80}not (exist|found)"
_CLIENT_ERRORS = range(400, 500)
_KINDS: tuple[tuple[range | tuple[int, ...], str, FailureKind], ...] = (
    (range(300, 400), "", "address"),
    ((400, 403), r"flagged|moderation|guardrail|content.filter", "refused"),
    (_CLIENT_ERRORS, r"per-day", "quota"),
    (_CLIENT_ERRORS, r"can only afford|model_access|access (to )?(this |the )?model", "model"),
    (_CLIENT_ERRORS, _BALANCE, "balance"),
    ((402,), "", "balance"),
    ((429,), "", "throttled"),
    ((503, 529), "", "busy"),
    ((408, 409, 424, *range(500, 1000)), "", "transient"),
    ((400, 422), r"max_?(completion_|output_?)?tokens|num_predict", "refused"),
    ((404,), "", "model"),
    (_CLIENT_ERRORS, _MODEL, "model"),
    ((401, 403), "", "key"),
    (_CLIENT_ERRORS, _KEY, "key"),
)
"""Statuses, a pattern that the server's words must match, and the kind. The first line that fits wins."""
_ONE_MODEL = re.compile(r"capacity_exhausted|PerModel", re.I)
_MESSAGE_FIELDS = ("error", "message", "msg", "detail", "errors", "base_resp", "status_msg", "error_msg", "title")
_LONGEST_WORDS = 2000
_DEEPEST_MESSAGE = 8


@dataclass(frozen=True)
class Failure:
    kind: FailureKind
    summary: str
    """What happened in tokenprint's words, such as `HTTP 503`. It is always safe to store."""
    words: str = ""
    """The server's own words. They may hold anything."""
    status: int | None = None
    retry_after: float | None = None
    one_model: bool = False
    """The server says that this concerns one model's host or quota, and not the whole endpoint."""


def words_in(value: Any, depth: int = 0) -> str:
    """The message inside an error of any shape: text, an object, or a list of either."""
    if isinstance(value, str) or not value or depth > _DEEPEST_MESSAGE:
        return value if isinstance(value, str) else ""
    if isinstance(value, list):
        return words_in(value[0], depth + 1)
    if not isinstance(value, dict):
        return ""
    found = (words_in(value.get(name), depth + 1) for name in _MESSAGE_FIELDS)
    # An object with no field that we know is shown whole, unless it is the whole reply.
    words = next(filter(None, found), json.dumps(value, ensure_ascii=False) if depth else "")
    place = dig(value, "loc")
    return f"{'.'.join(map(str, place))}: {words}" if isinstance(place, list) else words


def _nested_words(body: Any) -> str:
    """A marketplace passes its host's own error on as a JSON string."""
    raw = dig(body, "error.metadata.raw")
    try:
        return words_in(json.loads(raw) if isinstance(raw, str) else raw, 1)
    except (ValueError, RecursionError):
        return str(raw)


def _kind(status: int, signs: str, *, one_model: bool, waits: bool) -> FailureKind:
    fitting = (kind for statuses, pattern, kind in _KINDS if status in statuses and re.search(pattern, signs, re.I))
    kind: FailureKind = next(fitting, "refused")
    if kind == "balance" and waits:
        return "throttled"  # The credit is only tied up by the requests in flight.
    return "model" if one_model and kind in ("key", "balance") else kind


def failure_of(status: int, summary: str, headers: Mapping[str, str], body: Any) -> Failure:
    """Classify a reply that is known to be an error. `body` is its parsed JSON, or else its text."""
    body = body[0] if isinstance(body, list) and body else body
    words = words_in(body) or (json.dumps(body, ensure_ascii=False) if body else "")
    words = ": ".join(filter(None, (words, _nested_words(body))))[:_LONGEST_WORDS]
    labels = [dig(body, path) for path in ("error.code", "error.type", "error.param", "type")]
    signs = " ".join([words, *map(str, labels), headers.get("x-amzn-errortype", "")])
    one_model = bool(dig(body, "error.metadata.provider_name") or _ONE_MODEL.search(str(dig(body, "error"))))
    kind = _kind(status, signs, one_model=one_model, waits="retry-after" in headers)
    hopeless = headers.get("x-should-retry") == "false" or dig(body, "error.availability.retryable") is False
    if hopeless and kind in ("transient", "busy", "throttled"):
        kind = "model"
    return Failure(kind, summary, words, status, retry_delay(headers, body, throttled=kind == "throttled"), one_model)
