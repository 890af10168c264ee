"""The other makers' formats, and the table of all built-in ones."""

from collections.abc import Sequence
from typing import Any, ClassVar
from urllib.parse import quote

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
from tokenprint.wire.logprobs import TOP_TOKENS, Step, chat_steps, gemini_steps
from tokenprint.wire.openai import OpenAIChat, OpenAIEmbeddings, OpenAIResponses


class Anthropic(WireFormat):
    name = "anthropic"
    prompt_fields = ("usage.input_tokens", "input_tokens")
    added_fields = ("usage.cache_read_input_tokens", "usage.cache_creation_input_tokens")
    output_fields = ("usage.output_tokens",)
    completion_field = text_field = "content"
    finish_field = "stop_reason"
    pasted_routes = r"/v1(/messages(/count_tokens)?)?"
    list_path = "/v1/models"
    reasoning_options: ClassVar[Options] = {
        "thinking-disabled": {"thinking": {"type": "disabled"}},
        "effort-low": {"output_config": {"effort": "low"}},
    }

    def generate(self, model: str, text: str, cap: OutputCap) -> Call:
        body = {"model": model, cap.field: cap.tokens, "messages": user_message(text), "stream": False}
        return Call("/v1/messages", body)

    def count_only(self, model: str, text: str) -> Call:
        return Call("/v1/messages/count_tokens", {"model": model, "messages": user_message(text)})

    def streaming(self, call: Call) -> Call:
        return Call(call.path, call.body | {"stream": True})

    def from_stream(self, events: Sequence[Any]) -> Any:
        message, finish = last(events, "message"), last(events, "delta.stop_reason")
        if not isinstance(message, dict) or not finish:
            return None
        opening, closing = message.get("usage") or {}, last(events, "usage") or {}
        # The closing counts are cumulative. Where they restate the prompt, they replace all its parts.
        usage = closing if closing.get("input_tokens") else opening | {"output_tokens": closing.get("output_tokens")}
        return message | {"content": [{"text": joined(events, "delta.text")}], "stop_reason": finish, "usage": usage}

    def marked(self, number: int) -> dict[str, Any]:
        return {"metadata": {"user_id": str(number)}}

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def model_page(self, body: Any) -> ModelPage:
        return ModelPage(body["data"], {"after_id": body["last_id"]} if body.get("has_more") else None)


class Gemini(WireFormat):
    name = "gemini"
    prompt_fields = ("usageMetadata.promptTokenCount", "totalTokens")
    cached_fields = ("usageMetadata.cachedContentTokenCount",)
    output_fields = ("usageMetadata.candidatesTokenCount", "usageMetadata.thoughtsTokenCount")
    completion_field = "candidates.0"
    text_field = "candidates.0.content.parts"
    finish_field = "candidates.0.finishReason"
    model_field = "modelVersion"
    cap_fields = ("maxOutputTokens",)
    pasted_routes = r"/v1beta(/models(/.*)?)?"
    list_path = "/v1beta/models"
    logprob_options: ClassVar[Options] = {
        "logprobs": {"generationConfig": {"responseLogprobs": True, "logprobs": TOP_TOKENS}}
    }
    reasoning_options: ClassVar[Options] = {
        "no-thinking-budget": {"generationConfig": {"thinkingConfig": {"thinkingBudget": 0}}},
        "effort-minimal": {"generationConfig": {"thinkingConfig": {"thinkingLevel": "MINIMAL"}}},
        "effort-low": {"generationConfig": {"thinkingConfig": {"thinkingLevel": "LOW"}}},
    }

    def _call(self, model: str, action: str, text: str, **fields: object) -> Call:
        path = f"/v1beta/models/{quote(model.removeprefix('models/'), safe='')}:{action}"
        return Call(path, {"contents": [{"role": "user", "parts": [{"text": text}]}], **fields})

    def generate(self, model: str, text: str, cap: OutputCap) -> Call:
        return self._call(model, "generateContent", text, generationConfig={cap.field: cap.tokens})

    def count_only(self, model: str, text: str) -> Call:
        return self._call(model, "countTokens", text)

    def streaming(self, call: Call) -> Call:
        return Call(call.path.replace(":generateContent", ":streamGenerateContent?alt=sse"), call.body)

    def from_stream(self, events: Sequence[Any]) -> Any:
        if not (finish := last(events, self.finish_field)):
            return None
        text = "".join(self.text(event) or "" for event in events)
        candidate = {"content": {"parts": [{"text": text}]}, "finishReason": finish}
        parts = ("chosenCandidates", "topCandidates")
        candidate["logprobsResult"] = {part: gathered(events, f"candidates.0.logprobsResult.{part}") for part in parts}
        return {name: last(events, name) for name in ("usageMetadata", "modelVersion")} | {"candidates": [candidate]}

    def logprobs(self, body: Any) -> list[Step]:
        given = dig(body, "candidates.0.logprobsResult")
        return gemini_steps(dig(given, "chosenCandidates"), dig(given, "topCandidates"))

    def marked(self, number: int) -> dict[str, Any]:
        return {"generationConfig": {"seed": number}}

    def headers(self, key: str | None) -> dict[str, str]:
        return {"x-goog-api-key": key} if key else {}

    def with_temperature(self, body: dict[str, Any], temperature: float) -> dict[str, Any]:
        return body | {"generationConfig": body["generationConfig"] | {"temperature": temperature}}

    def model_page(self, body: Any) -> ModelPage:
        entries = [
            {"id": model["name"].removeprefix("models/"), "context_length": model.get("inputTokenLimit")}
            for model in body["models"]
            if "generateContent" in model.get("supportedGenerationMethods", ["generateContent"])
        ]
        return ModelPage(entries, {"pageToken": token} if (token := body.get("nextPageToken")) else None)


class Ollama(WireFormat):
    name = "ollama"
    prompt_fields = ("prompt_eval_count",)
    output_fields = ("eval_count",)
    completion_field = "message"
    text_field = "message.content"
    finish_field = "done_reason"
    cap_fields = ("num_predict",)
    pasted_routes = r"/(api(/chat|/generate|/tags)?|v1)"
    list_path = "/api/tags"
    embeddings = OpenAIEmbeddings("/v1/embeddings")
    logprob_options: ClassVar[Options] = {"logprobs": {"logprobs": True, "top_logprobs": TOP_TOKENS}}
    reasoning_options: ClassVar[Options] = {"thinking-disabled": {"think": False}, "effort-low": {"think": "low"}}

    def generate(self, model: str, text: str, cap: OutputCap) -> Call:
        body = {"model": model, "messages": user_message(text), "stream": False}
        return Call("/api/chat", body | {"options": {cap.field: cap.tokens}})

    def streaming(self, call: Call) -> Call:
        return Call(call.path, call.body | {"stream": True})

    def from_stream(self, events: Sequence[Any]) -> Any:
        whole = {"message": {"content": joined(events, self.text_field)}, "logprobs": gathered(events, "logprobs")}
        return events[-1] | whole if dig(events[-1], "done") else None

    def logprobs(self, body: Any) -> list[Step]:
        return chat_steps(dig(body, "logprobs"))

    def marked(self, number: int) -> dict[str, Any]:
        return {"options": {"seed": number}}

    def has_completion(self, body: Any) -> bool:
        return super().has_completion(body) and dig(body, "done") is not False

    def with_temperature(self, body: dict[str, Any], temperature: float) -> dict[str, Any]:
        return body | {"options": body["options"] | {"temperature": temperature}}

    def model_page(self, body: Any) -> ModelPage:
        return ModelPage([{"id": each["name"], "capabilities": each.get("capabilities")} for each in body["models"]])


class Bedrock(WireFormat):
    name = "bedrock"
    prompt_fields = ("usage.inputTokens", "inputTokens")
    added_fields = ("usage.cacheReadInputTokens", "usage.cacheWriteInputTokens")
    output_fields = ("usage.outputTokens",)
    completion_field = "output"
    text_field = "output.message.content"
    finish_field = "stopReason"
    cap_fields = ("maxTokens",)
    pasted_routes = r"/model/.+/converse"
    reasoning_options: ClassVar[Options] = {
        "thinking-disabled": {"additionalModelRequestFields": {"thinking": {"type": "disabled"}}},
        "effort-low": {"outputConfig": {"effort": "low"}},
    }

    def generate(self, model: str, text: str, cap: OutputCap) -> Call:
        body = {"messages": user_message([{"text": text}]), "inferenceConfig": {cap.field: cap.tokens}}
        return Call(f"/model/{quote(model, safe='')}/converse", body)

    def count_only(self, model: str, text: str) -> Call:
        body = {"input": {"converse": {"messages": user_message([{"text": text}])}}}
        return Call(f"/model/{quote(model, safe='')}/count-tokens", body)

    def marked(self, number: int) -> dict[str, Any]:
        return {"requestMetadata": {"tokenprint": str(number)}}

    def with_temperature(self, body: dict[str, Any], temperature: float) -> dict[str, Any]:
        return body | {"inferenceConfig": body["inferenceConfig"] | {"temperature": temperature}}


BUILT_IN_FORMATS: dict[str, WireFormat] = {
    wire.name: wire
    for wire in (OpenAIChat(), OpenAIResponses(), OpenAIEmbeddings(), Anthropic(), Gemini(), Ollama(), Bedrock())
}
