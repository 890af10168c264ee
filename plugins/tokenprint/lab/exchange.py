"""What passes between the lab's server, its wire formats and its models."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass
class Request:
    method: str
    path: str
    """Percent-decoded, without the query."""
    query: dict[str, str]
    headers: dict[str, str]
    """Names are in lower case."""
    body: Any
    """The parsed JSON; None where there was none."""
    model: str | None = None
    text: str | None = None
    key: str | None = None
    cap_name: str | None = None
    cap: int | None = None


@dataclass
class Response:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)
    chunks: Iterable[bytes] | None = None
    """Sent in place of the body, `interval` seconds apart."""
    interval: float = 0.0
    hang_up: bool = False

    @classmethod
    def of(cls, document: object, status: int = 200, headers: Mapping[str, str] | None = None) -> "Response":
        return cls(status, json.dumps(document).encode(), dict(headers or {}))


@dataclass
class Answer:
    """A successful reply, before it is put in a wire format."""

    count: int | None
    text: str = ""
    output_tokens: int = 0
    cached: int | None = 0
    provider: str | None = None


@dataclass
class Refusal(Exception):
    """An error, before it is put in a wire format. Formats translate the well-known codes."""

    status: int
    message: str
    code: str | None = None
    param: str | None = None
    retry_after: float | None = None
    nested: bool = False
    """Whether a gateway wraps the message in `metadata.raw`."""
    headers: Mapping[str, str] = field(default_factory=dict)


BAD_KEY = "invalid_api_key"
UNKNOWN_MODEL = "model_not_found"
EMPTY_BALANCE = "insufficient_quota"
