"""OpenAI's formats, which most servers and gateways speak."""

from collections.abc import Sequence
from typing import Any, ClassVar
from urllib.parse import parse_qsl, urlsplit

from tokenprint.wire.base import (
    Call,
    ModelPage,
    Options,
    OutputCap,
    WireFormat,
    dig,
    gathered,
    joined,
    last,
    user_message,
)
from tokenprint.wire.logprobs import TOP_TOKENS, Step, chat_steps, parallel_steps

_EFFORTS = ("none", "minimal", "low")


class _OpenAIStyle(WireFormat):
    version_path = "/v1"
    pasted_routes = r"/(chat/completions|completions|responses|embeddings|models)"
    list_path = "/models"
    total_field = "usage.total_tokens"

    def model_page(self, body: Any) -> ModelPage:
        # Only the query is followed: a link to another host must never receive the key.
        link = dig(body, "links.next")
        next_query = dict(parse_qsl(urlsplit(link).query)) if link else None
        if dig(body, "has_more"):
            next_query = {"after": body["data"][-1]["id"]}
        return ModelPage(super().model_page(body).entries, next_query)


class OpenAIEmbeddings(_OpenAIStyle):
    name = "openai-embeddings"
    prompt_fields = ("usage.prompt_tokens", "usage.total_tokens")
    completion_field = "data.0"
    cap_fields = ()

    def __init__(self, path: str = "/embeddings") -> None:
        self._path = path
        self.embeddings = self

    def generate(self, model: str, text: str, cap: OutputCap) -> Call:
        return Call(self._path, {"model": model, "input": text})


class OpenAIChat(_OpenAIStyle):
    name = "openai"
    prompt_fields = ("usage.prompt_tokens", "usage.input_tokens")
    cached_fields = ("usage.prompt_tokens_details.cached_tokens", "usage.cached_tokens")
    output_fields = ("usage.completion_tokens",)
    completion_field = "choices.0"
    text_field = "choices.0.message.content"
    finish_field = "choices.0.finish_reason"
    # Servers that do not know the second name ignore it, which would leave the output uncapped.
    cap_fields = ("max_tokens", "max_completion_tokens")
    embeddings = OpenAIEmbeddings()
    logprob_options: ClassVar[Options] = {
        "logprobs": {"logprobs": True, "top_logprobs": TOP_TOKENS},
        "logprobs-as-a-number": {"logprobs": TOP_TOKENS},  # Together.
    }
    reasoning_options: ClassVar[Options] = {
        "effort-none": {"reasoning_effort": "none"},
        "thinking-disabled": {"thinking": {"type": "disabled"}},  # DeepSeek.
        "reasoning-disabled": {"reasoning": {"enabled": False}},  # OpenRouter and Together.
        "template-without-thinking": {"chat_template_kwargs": {"enable_thinking": False}},  # vLLM and llama.cpp.
        "effort-minimal": {"reasoning_effort": "minimal"},
        "effort-low": {"reasoning_effort": "low"},
    }

    def generate(self, model: str, text: str, cap: OutputCap) -> Call:
        body = {"model": model, "messages": user_message(text), cap.field: cap.tokens, "stream": False}
        return Call("/chat/completions", body)

    def streaming(self, call: Call) -> Call:
        return Call(call.path, call.body | {"stream": True, "stream_options": {"include_usage": True}})

    def from_stream(self, events: Sequence[Any]) -> Any:
        finish, usage = last(events, self.finish_field), last(events, "usage", "x_groq.usage")
        if not (finish or usage) or not last(events, self.completion_field):
            return None
        choice = {"message": {"content": joined(events, "choices.0.delta.content")}, "finish_reason": finish}
        parts = ("content", "tokens", "top_logprobs")
        choice["logprobs"] = {part: gathered(events, f"choices.0.logprobs.{part}") for part in parts}
        named = {name: last(events, name) for name in ("id", "model", "provider", "system_fingerprint")}
        return named | {"choices": [choice], "usage": usage}

    def marked(self, number: int) -> dict[str, Any]:
        return {"seed": number}

    def prompt_tokens(self, body: Any) -> int | None:
        count = super().prompt_tokens(body)
        if count is None or dig(body, "usage.prompt_tokens") is not None:
            return count
        # The relay passed Anthropic's counts on as they were, and those leave the cache out.
        cached = (dig(body, f"usage.cache_{kind}_input_tokens") for kind in ("read", "creation"))
        return count + sum(tokens for tokens in cached if type(tokens) is int and tokens > 0)

    def output_tokens(self, body: Any) -> int:
        passed_on = dig(body, "usage.output_tokens")
        return max(super().output_tokens(body), passed_on if type(passed_on) is int else 0)

    def recordable(self, body: Any) -> dict[str, Any]:
        kept = super().recordable(body)
        if count := self.prompt_tokens(body):
            kept["usage"]["prompt_tokens"] = count
        return kept

    def logprobs(self, body: Any) -> list[Step]:
        given = dig(body, "choices.0.logprobs")
        return chat_steps(dig(given, "content")) or parallel_steps(dig(given, "tokens"), dig(given, "top_logprobs"))

    def is_hollow(self, body: Any) -> bool:
        nothing_billed = dig(body, "usage.completion_tokens") == 0 and not self.output_tokens(body)
        return nothing_billed and self.was_cut_off(body) and not self.text(body)


class OpenAIResponses(_OpenAIStyle):
    name = "openai-responses"
    prompt_fields = ("usage.input_tokens", "input_tokens")
    cached_fields = ("usage.input_tokens_details.cached_tokens",)
    output_fields = ("usage.output_tokens",)
    completion_field = "output"
    text_field = "0.content"
    finish_field = "incomplete_details.reason"
    cap_fields = ("max_output_tokens",)
    logprob_options: ClassVar[Options] = {
        "logprobs": {"include": ["message.output_text.logprobs"], "top_logprobs": TOP_TOKENS}
    }
    reasoning_options: ClassVar[Options] = {
        f"effort-{effort}": {"reasoning": {"effort": effort}} for effort in _EFFORTS
    }
    embeddings = OpenAIEmbeddings()

    def generate(self, model: str, text: str, cap: OutputCap) -> Call:
        body = {"model": model, "input": user_message(text), cap.field: cap.tokens, "store": False, "stream": False}
        return Call("/responses", body)

    def count_only(self, model: str, text: str) -> Call:
        return Call("/responses/input_tokens", {"model": model, "input": user_message(text)})

    def streaming(self, call: Call) -> Call:
        return Call(call.path, call.body | {"stream": True})

    def from_stream(self, events: Sequence[Any]) -> Any:
        endings = ("response.completed", "response.incomplete", "response.failed")
        return last([event for event in events if dig(event, "type") in endings], "response")

    def marked(self, number: int) -> dict[str, Any]:
        return {"user": str(number)}

    def _messages(self, body: Any) -> list[Any]:
        return [item for item in dig(body, "output") or [] if dig(item, "type") == "message"]

    def text(self, body: Any) -> str | None:
        return super().text(self._messages(body))

    def logprobs(self, body: Any) -> list[Step]:
        return chat_steps(dig(self._messages(body), "0.content.0.logprobs"))
