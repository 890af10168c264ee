"""Turning the bytes of a reply into one JSON document, or into a failure."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pydantic_core
from markupsafe import Markup

from tokenprint.wire.base import WireFormat, dig
from tokenprint.wire.failures import Failure, failure_of, words_in

_EVENT_STREAM = re.compile(r"\s*(data|event|id|retry)?:")
_WEB_PAGE = re.compile(r"\s*<(!doctype|html|head|body)", re.I)
_PAGE_CODE = re.compile(r"<(script|style)\b.*?(</\1>|$)", re.I | re.S)
_LONGEST_PAGE_READ = 20_000
_ERROR_FIELDS = ("error", "choices.0.error", "response.error")


class Decoded(NamedTuple):
    body: Any
    failure: Failure | None = None
    streamed: bool = False


class _TooDeep(Exception):
    pass


def _parsed(text: str, *, generated: bool = True) -> Any:
    """Python servers write -Infinity for a log-probability. A model list must not hold it, since lists are stored."""
    try:
        return pydantic_core.from_json(text, allow_inf_nan=generated)
    except ValueError as error:
        if "recursion" in str(error):
            raise _TooDeep from None
        return None


def _events_in(text: str) -> list[Any]:
    """The JSON events of a stream, whether they come as server-sent events or one to a line."""
    if _EVENT_STREAM.match(text):
        import httpx
        from httpx_sse import EventSource

        # Servers often label a stream as JSON, or leave out the blank line that ends the last event.
        response = httpx.Response(200, headers={"content-type": "text/event-stream"}, text=f"{text.lstrip()}\n\n")
        lines = [event.data for event in EventSource(response).iter_sse()]
    else:
        lines = text.split("\n")
    return [event for line in lines if isinstance(event := _parsed(line), dict)]


def _visible(text: str) -> str:
    if not _WEB_PAGE.match(text):
        return text
    return Markup(_PAGE_CODE.sub("", text[:_LONGEST_PAGE_READ]).replace("<", " <")).striptags()


def _error_in(body: Any, status: int, headers: Mapping[str, str]) -> Failure | None:
    """An error that was sent under a status of success."""
    if blocked := dig(body, "promptFeedback.blockReason"):
        return Failure("refused", "the prompt was blocked", str(blocked), status)
    if not (error := next(filter(None, (dig(body, path) for path in _ERROR_FIELDS)), None)):
        error = body if dig(body, "type") == "error" else None
    if not error:
        return None
    code = str(dig(error, "code"))
    meant = int(code) if re.fullmatch(r"[45][0-9][0-9]", code) else 500
    return failure_of(meant, f"an error ({meant}) inside an HTTP {status} reply", headers, {"error": error})


def _from_events(events: list[Any], status: int, headers: Mapping[str, str], wire: WireFormat) -> Decoded:
    for event in events:
        if failure := _error_in(event, status, headers):
            return Decoded(None, failure, streamed=True)
    if (body := wire.from_stream(events)) is None:
        return Decoded(None, Failure("transient", "the stream ended before the reply did", words_in(events[-1])), True)
    return Decoded(body, streamed=True)


def _success(status: int, headers: Mapping[str, str], text: str, wire: WireFormat | None) -> Decoded:
    if isinstance(body := _parsed(text, generated=bool(wire)), dict) or (isinstance(body, list) and not wire):
        return Decoded(body, _error_in(body, status, headers))
    if wire and (events := body if isinstance(body, list) else _events_in(text)):
        return _from_events(events, status, headers, wire)
    if _WEB_PAGE.match(text):
        return Decoded(None, Failure("address", f"HTTP {status} with a web page", _visible(text), status))
    return Decoded(None, Failure("transient", f"HTTP {status} with no JSON body", text, status))


def decode(status: int, headers: Mapping[str, str], content: bytes, wire: WireFormat | None = None) -> Decoded:
    """`wire` is the format that was asked to generate. With none, any JSON document will do."""
    text = content.decode("utf-8-sig", "replace")
    try:
        if not 200 <= status < 300:
            body = _parsed(text) or next(iter(_events_in(text)), None) or _visible(text)
            summary = f"HTTP {status}, a redirect" if 300 <= status < 400 else f"HTTP {status}"
            return Decoded(None, failure_of(status, summary, headers, body))
        decoded = _success(status, headers, text, wire)
    except _TooDeep:
        return Decoded(None, Failure("model", "the reply is nested deeper than the limit of 200 levels"))
    if decoded.failure or not wire or wire.has_completion(decoded.body):
        return decoded
    if isinstance(wrapped := dig(decoded.body, "data"), dict) and wire.has_completion(wrapped):
        return decoded._replace(body=wrapped)
    failure = failure_of(400, f"HTTP {status} with no completion", headers, decoded.body)
    return Decoded(None, replace(failure, kind="transient") if failure.kind == "refused" else failure)
