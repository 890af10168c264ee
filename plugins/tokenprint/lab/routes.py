"""Each wire format's routes, and where a request keeps its model, text, output cap and key."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tokenprint.lab import errors, replies
from tokenprint.lab.exchange import Answer, Json, Refusal, Request, Response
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
    reply: Callable[[Answer, str], Json]
    messages: str
    """Dotted paths into the body, here and in `caps`."""
    caps: tuple[str, ...] = ()
    check: Callable[[Request], None] | None = None

    def read(self, request: Request, model: str | None) -> None:
        """Fill in the request's model, text and cap."""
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
        if self.check:
            self.check(request)


def _at(body: Any, path: str) -> Any:
    for name in path.split("."):
        body = body.get(name) if isinstance(body, dict) else None
    return body


def _text_of(message: Json) -> str:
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


def _check_ollama(request: Request) -> None:
    if request.body.get("stream") is not False:
        raise Refusal(400, 'This route streams by default, and the lab does not. Send "stream": false.')


_CHAT_CAPS = ("max_tokens", "max_completion_tokens")
_GEMINI_MODEL = r"/v1\w*/(?:projects/.+?/)?models/(?P<model>.+)"

ROUTES = (
    Route(r"(?:/api|/openai)?/v1/chat/completions", OPENAI, replies.chat, "messages", _CHAT_CAPS),
    Route(r"/openai/deployments/(?P<model>.+)/chat/completions", OPENAI, replies.chat, "messages", _CHAT_CAPS),
    Route(r"/v1/responses", RESPONSES, replies.responses, "input", ("max_output_tokens",), MinimumCap().admit),
    Route(r"/v1/responses/input_tokens", RESPONSES, replies.responses_count, "input"),
    Route(r"/v1/messages", ANTHROPIC, replies.anthropic, "messages", ("max_tokens",), _check_anthropic),
    Route(r"/v1/messages/count_tokens", ANTHROPIC, replies.anthropic_count, "messages", (), _check_anthropic_count),
    Route(
        _GEMINI_MODEL + ":generateContent", GEMINI, replies.gemini, "contents", ("generationConfig.maxOutputTokens",)
    ),
    Route(_GEMINI_MODEL + ":countTokens", GEMINI, replies.gemini_count, "contents"),
    Route(r"/api/chat", OLLAMA, replies.ollama, "messages", ("options.num_predict",), _check_ollama),
    Route(r"/model/(?P<model>.+)/converse", BEDROCK, replies.bedrock, "messages", ("inferenceConfig.maxTokens",)),
    Route(r"/model/(?P<model>.+)/count-tokens", BEDROCK, replies.bedrock_count, "input.converse.messages"),
)


def find_route(path: str) -> tuple[Route, str | None] | None:
    """The route for a path, and the model where the path names it."""
    for route in ROUTES:
        if match := re.fullmatch(route.path, path):
            return route, match.groupdict().get("model")
    return None
