"""Reading an error reply, in any provider's shape: what went wrong, and whether trying again can help."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from tokenprint.wire.base import dig
from tokenprint.wire.retry_hints import retry_delay

FailureKind = Literal[
    "key",  # The endpoint refuses this key.
    "balance",  # The account has no credit left.
    "forbidden",  # A bare 403, which may be about the key or the model.
    "model",  # This model cannot be served, however often it is asked.
    "cap",  # The output cap's name or size was refused.
    "refused",  # This request was refused; another text may pass.
    "throttled",
    "transient",
    "timeout",
    "offline",  # No connection could be made.
]

_KEY = re.compile(r"api[ _-]?key|security token|credential|unrecognizedclient|authenticat|suspended", re.I)
_BALANCE = re.compile(
    r"insufficient[ _](quota|balance|credits?|funds)|billing_error|credit balance|budget_exceeded", re.I
)
_CAP = re.compile(r"max_?(completion_|output_?)?tokens|num_predict", re.I)
_MODEL = re.compile(r"model_not_found|invalid[ _]model|not a valid model|model.{0,80}not (exist|found)", re.I)
_TEXT = re.compile(r"flagged|moderation|guardrail|content.filter", re.I)
_ONE_MODELS_LIMIT = re.compile(r"per-day|can only afford|model_access|access (to )?(this |the )?model", re.I)


@dataclass(frozen=True)
class Failure:
    kind: FailureKind
    message: str
    retry_after: float | None = None
    upstream: bool = False
    """A gateway passed this on from one model's host, so it says nothing of the other models."""


def _message(body: Any) -> str:
    paths = ("error.message", "error", "choices.0.error.message", "message", "detail", "detail.0.msg")
    message = next((text for path in paths if isinstance(text := dig(body, path), str)), "")
    nested = dig(body, "error.metadata.raw")
    if isinstance(nested, str):
        try:
            nested = _message(json.loads(nested)) or nested
        except (ValueError, RecursionError):
            return f"{message}: {nested}"
    elif nested:
        nested = _message(nested)
    return f"{message}: {nested}" if nested else message


def _kind(status: int, signs: str, *, upstream: bool) -> FailureKind:
    if status in (400, 403) and _TEXT.search(signs):
        return "refused"
    if 300 <= status < 400 or (upstream and status in (401, 402, 403)) or _ONE_MODELS_LIMIT.search(signs):
        return "model"
    if status == 402 or (status < 500 and _BALANCE.search(signs)):
        return "model" if upstream else "balance"
    if status in (408, 409, 424) or status >= 500:
        return "transient"
    if status == 429:
        return "throttled"
    if _CAP.search(signs):
        return "cap"
    if status == 404 or _MODEL.search(signs):
        return "model"
    if status == 403 and re.search("model|region", signs, re.I):
        return "model"
    if status == 401 or (_KEY.search(signs) and not upstream):
        return "key"
    return "forbidden" if status == 403 else "refused"


def failure_in(status: int, headers: Mapping[str, str], body: Any) -> Failure | None:
    """What went wrong with a reply, or None. `body` is the parsed JSON, or None where there was none."""
    if 200 <= status < 300:
        if not isinstance(body, dict | list):
            return Failure("transient", f"HTTP {status} with no JSON body")
        if blocked := dig(body, "promptFeedback.blockReason"):
            return Failure("refused", f"the prompt was blocked ({blocked})")
        error = dig(body, "error") or dig(body, "choices.0.error")
        if not error:
            return None
        code = str(dig(error, "code"))
        status = int(code) if re.fullmatch(r"[45][0-9][0-9]", code) else 500
        prefix = f"an error ({status}) inside an HTTP 200 reply"
    else:
        prefix = f"HTTP {status}"
    message = _message(body)[:2000]
    if 300 <= status < 400:
        message = "a redirect, which is never followed; set `url` to the final address"
    labels = (dig(body, path) for path in ("error.code", "error.type", "error.param", "type"))
    signs = " ".join([message, *(str(label) for label in labels), headers.get("x-amzn-errortype", "")])
    upstream = bool(dig(body, "error.metadata.provider_name"))
    kind = _kind(status, signs, upstream=upstream)
    hopeless = headers.get("x-should-retry") == "false" or dig(body, "error.availability.retryable") is False
    if hopeless and kind in ("transient", "throttled"):
        kind = "model"
    delay = retry_delay(headers, body, throttled=kind == "throttled")
    return Failure(kind, f"{prefix}: {message}" if message else prefix, delay, upstream)
