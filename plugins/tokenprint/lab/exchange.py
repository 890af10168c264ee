"""What passes between the lab's server, its wire formats and its models."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]
CostSpelling = Literal["number", "ticks", "object"]
Purpose = Literal["generate", "count", "embed"]


@dataclass(frozen=True)
class Bill:
    """What the lab charged, for one request or for many."""

    prompt_tokens: int = 0
    output_tokens: int = 0
    """Hidden reasoning is included."""
    stated_usd: float = 0.0

    def __add__(self, other: "Bill") -> "Bill":
        return Bill(
            self.prompt_tokens + other.prompt_tokens,
            self.output_tokens + other.output_tokens,
            self.stated_usd + other.stated_usd,
        )


@dataclass
class Request:
    method: str
    path: str
    """The path is percent-decoded and has no query."""
    query: dict[str, str]
    headers: dict[str, str]
    """Names are in lower case."""
    body: Any
    """The parsed JSON, or None where the request held none."""
    model: str | None = None
    text: str | None = None
    key: str | None = None
    cap_name: str | None = None
    cap: int | None = None
    temperature: float = 1.0
    top_logprobs: int = 0
    """How many of the likeliest tokens it asks to be shown in each place."""
    purpose: Purpose = "generate"
    stream: bool = False
    stream_usage: bool = False
    """Whether a Chat stream is to end with its usage."""
    wait: float = 0.0
    """The seconds that faults have added to the lab's latency."""
    bill: Bill = Bill()
    status: int | None = None
    """The HTTP status that the lab answered with."""


@dataclass
class Response:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)
    chunks: Iterable[bytes] | None = None
    """These are sent in place of the body, `interval` seconds apart."""
    interval: float = 0.0
    streamed: bool = False
    """Whether the body is sent line by line."""
    unfinished: bool = False
    """Whether the connection closes before the end of a streamed body is marked."""
    hang_up: bool = False
    """Whether the connection closes with nothing sent."""

    @classmethod
    def of(cls, document: object, status: int = 200, headers: Mapping[str, str] | None = None) -> "Response":
        return cls(status, json.dumps(document).encode(), dict(headers or {}))


class Word(NamedTuple):
    """One generated token, with the likeliest ones in its place."""

    token: str
    logprob: float
    top: list[tuple[str, float]]


@dataclass
class Answer:
    """A successful reply, before it is put in a wire format."""

    count: int | None
    text: str = ""
    output_tokens: int = 0
    cached: int | None = 0
    provider: str | None = None
    model: str = ""
    """The name that the reply gives its model."""
    reached_cap: bool = False
    logprobs: list[Word] = field(default_factory=list)
    thought: str | None = None
    """A thought that Chat replies put first in a list of content chunks."""
    hidden_tokens: int = 0
    """Reasoning that is billed on top of `output_tokens`."""
    hidden_in_total_only: bool = False
    cost: float | None = None
    cost_spelling: CostSpelling = "number"
    stream_error: str | None = None
    """The message of an error that ends the reply, if it is streamed."""

    @property
    def billed_output(self) -> int:
        return self.output_tokens + self.hidden_tokens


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
    body: object = None
    """This replaces the format's error shape. A string or bytes is sent as it is, and anything else as JSON."""


BAD_KEY = "invalid_api_key"
UNKNOWN_MODEL = "model_not_found"
EMPTY_BALANCE = "insufficient_quota"
