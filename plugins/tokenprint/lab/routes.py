"""Each wire format's routes, and where a request keeps its model, text, output cap and key."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tokenprint.lab import errors, replies, streams
from tokenprint.lab.exchange import Answer, Json, Purpose, Refusal, Request, Response
from tokenprint.lab.faults import MinimumCap, RefusesBlank


@dataclass(frozen=True)
class Provider:
    refuse: Callable[[Refusal], Response]
    key_headers: tuple[str, ...] = ("authorization",)
    key_parameter: str | None = None

    def key_in(self, request: Request) -> str | None:
        for name in self.key_headers:
            scheme = "Bearer " if name == "authorization" else ""
            if name in request.headers and request.headers[name].startswith(scheme):
                return request.headers[name].removeprefix(scheme)
        return request.query.get(self.key_parameter) if self.key_parameter else None


OPENAI = Provider(errors.openai, ("authorization", "api-key"))
RESPONSES = Provider(errors.responses, OPENAI.key_headers)
OPENROUTER = Provider(errors.openrouter)
ANTHROPIC = Provider(errors.anthropic, ("x-api-key", "authorization"))
GEMINI = Provider(errors.gemini, ("x-goog-api-key", "authorization"), "key")
OLLAMA = Provider(errors.ollama)
BEDROCK = Provider(errors.bedrock)


@dataclass(frozen=True)
class Route:
    path: str
    """A pattern for the whole path. Where it has no `model` group, the body names the model."""
    provider: Provider
    reply: Callable[[Answer], Json]
    messages: str
    """The dotted path to the messages in the body. `caps` holds such paths too."""
    caps: tuple[str, ...] = ()
    check: Callable[[Request], None] | None = None
    stream: Callable[[Answer, Request], Response] | None = None
    streams_by_default: bool = False
    purpose: Purpose = "generate"
    logprobs: tuple[str, str] | None = None
    """The paths to the switch for log-probabilities, and to their number."""

    def render(self, answer: Answer, request: Request) -> Response:
        return self.stream(answer, request) if self.stream and request.stream else Response.of(self.reply(answer))

    def read(self, request: Request, model: str | None) -> None:
        """Fill in the request's model, text and cap, and whether it asks for a stream."""
        try:
            request.model = model or request.body["model"]
            messages = _at(request.body, self.messages)
            request.text = messages if isinstance(messages, str) else _text_of(messages[-1])
        except (LookupError, TypeError, AttributeError):
            raise Refusal(400, f"The JSON body needs a model, and a message in '{self.messages}'.") from None
        if not isinstance(request.model, str):
            raise Refusal(400, "'model' must be a string.")
        for path in self.caps:
            if isinstance(cap := _at(request.body, path), int):
                request.cap_name, request.cap = path.rpartition(".")[2], cap
        for path in _TEMPERATURES:
            if type(temperature := _at(request.body, path)) in (int, float):
                request.temperature = temperature
        if (
            self.logprobs
            and _at(request.body, self.logprobs[0])
            and type(top := _at(request.body, self.logprobs[1])) is int
        ):
            request.top_logprobs = top
        request.purpose = self.purpose
        request.stream = request.body.get("stream", self.streams_by_default) is True
        request.stream_usage = _at(request.body, "stream_options.include_usage") is True
        if self.check:
            self.check(request)


def _at(body: Any, path: str) -> Any:
    for name in path.split("."):
        body = body.get(name) if isinstance(body, dict) else None
    return body


def _text_of(message: Json | str) -> str:
    if isinstance(message, str):
        return message
    content = message["parts" if "parts" in message else "content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _check_anthropic_count(request: Request) -> None:
    if "anthropic-version" not in request.headers:
        raise Refusal(400, "anthropic-version: header is required")
    RefusesBlank().admit(request)


def _check_anthropic(request: Request) -> None:
    _check_anthropic_count(request)
    if request.cap is None:
        raise Refusal(400, "max_tokens: Field required")


_OPENAI_BASE = r"(?:(?:/api|/openai)?/v1|/openai/deployments/(?P<model>.+))"
_GEMINI_MODEL = r"/v1\w*/(?:projects/.+?/)?models/(?P<model>.+)"
_CHAT_CAPS = ("max_tokens", "max_completion_tokens")
_TEMPERATURES = [f"{part}temperature" for part in ("", "generationConfig.", "options.", "inferenceConfig.")]
_CHAT_LOGPROBS = ("logprobs", "top_logprobs")
_GEMINI_LOGPROBS = ("generationConfig.responseLogprobs", "generationConfig.logprobs")
_GEMINI_CAPS = ("generationConfig.maxOutputTokens",)

ROUTES = (
    Route(
        _OPENAI_BASE + "/chat/completions",
        OPENAI,
        replies.chat,
        "messages",
        _CHAT_CAPS,
        stream=streams.chat,
        logprobs=_CHAT_LOGPROBS,
    ),
    Route(_OPENAI_BASE + "/embeddings", OPENAI, replies.embeddings, "input", purpose="embed"),
    Route(
        "/v1/responses",
        RESPONSES,
        replies.responses,
        "input",
        ("max_output_tokens",),
        MinimumCap().admit,
        streams.responses,
        logprobs=("include", "top_logprobs"),
    ),
    Route("/v1/responses/input_tokens", RESPONSES, replies.responses_count, "input", purpose="count"),
    Route(
        "/v1/messages", ANTHROPIC, replies.anthropic, "messages", ("max_tokens",), _check_anthropic, streams.anthropic
    ),
    Route(
        "/v1/messages/count_tokens",
        ANTHROPIC,
        replies.anthropic_count,
        "messages",
        check=_check_anthropic_count,
        purpose="count",
    ),
    Route(
        _GEMINI_MODEL + ":generateContent", GEMINI, replies.gemini, "contents", _GEMINI_CAPS, logprobs=_GEMINI_LOGPROBS
    ),
    Route(
        _GEMINI_MODEL + ":streamGenerateContent",
        GEMINI,
        replies.gemini,
        "contents",
        _GEMINI_CAPS,
        stream=streams.gemini,
        logprobs=_GEMINI_LOGPROBS,
        streams_by_default=True,
    ),
    Route(_GEMINI_MODEL + ":countTokens", GEMINI, replies.gemini_count, "contents", purpose="count"),
    Route(
        "/api/chat",
        OLLAMA,
        replies.ollama,
        "messages",
        ("options.num_predict",),
        stream=streams.ollama,
        logprobs=_CHAT_LOGPROBS,
        streams_by_default=True,
    ),
    Route("/model/(?P<model>.+)/converse", BEDROCK, replies.bedrock, "messages", ("inferenceConfig.maxTokens",)),
    Route(
        "/model/(?P<model>.+)/count-tokens", BEDROCK, replies.bedrock_count, "input.converse.messages", purpose="count"
    ),
)


def find_route(path: str) -> tuple[Route, str | None] | None:
    """Return the route for a path, and the model where the path names it."""
    for route in ROUTES:
        if match := re.fullmatch(route.path, path):
            return route, match.groupdict().get("model")
    return None
