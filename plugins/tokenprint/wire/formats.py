"""The six built-in wire formats."""

from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from tokenprint.wire.base import Call, ModelPage, OutputCap, WireFormat, dig


def _user_message(content: object) -> list[dict[str, object]]:
    return [{"role": "user", "content": content}]


def _joined_text(parts: Any) -> str | None:
    """The answer in a list of content parts, without the model's reasoning."""
    if not isinstance(parts, list):
        return None
    texts = [dig(part, "text") for part in parts if not dig(part, "thought")]
    return "".join(text for text in texts if isinstance(text, str))


class _OpenAIStyle(WireFormat):
    version_path = "/v1"
    pasted_routes = r"/(chat/completions|completions|responses|models)"
    list_path = "/models"
    total_field = "usage.total_tokens"

    def model_page(self, body: Any) -> ModelPage:
        # Only the query is followed: a link to another host must never receive the key.
        link = dig(body, "links.next")
        next_query = dict(parse_qsl(urlsplit(link).query)) if link else None
        if dig(body, "has_more"):
            next_query = {"after": body["data"][-1]["id"]}
        return ModelPage(super().model_page(body).entries, next_query)


class OpenAIChat(_OpenAIStyle):
    name = "openai"
    prompt_fields = ("usage.prompt_tokens",)
    cached_fields = ("usage.prompt_tokens_details.cached_tokens", "usage.cached_tokens")
    output_fields = ("usage.completion_tokens",)
    text_field = "choices.0.message.content"
    # Servers that do not know the second name ignore it, which would leave the output uncapped.
    cap_fields = ("max_tokens", "max_completion_tokens")

    def generate(self, model: str, text: str, cap: OutputCap) -> Call:
        body = {"model": model, "messages": _user_message(text), cap.field: cap.tokens}
        return Call("/chat/completions", body)


class OpenAIResponses(_OpenAIStyle):
    name = "openai-responses"
    prompt_fields = ("usage.input_tokens", "input_tokens")
    cached_fields = ("usage.input_tokens_details.cached_tokens",)
    output_fields = ("usage.output_tokens",)
    cap_fields = ("max_output_tokens",)

    def generate(self, model: str, text: str, cap: OutputCap) -> Call:
        body = {"model": model, "input": _user_message(text), cap.field: cap.tokens, "store": False}
        return Call("/responses", body)

    def count_only(self, model: str, text: str) -> Call:
        return Call("/responses/input_tokens", {"model": model, "input": _user_message(text)})

    def text(self, body: Any) -> str | None:
        messages = [item for item in dig(body, "output") or [] if dig(item, "type") == "message"]
        return _joined_text(dig(messages, "0.content"))


class Anthropic(WireFormat):
    name = "anthropic"
    prompt_fields = ("usage.input_tokens", "input_tokens")
    added_fields = ("usage.cache_read_input_tokens", "usage.cache_creation_input_tokens")
    output_fields = ("usage.output_tokens",)
    pasted_routes = r"/v1(/messages(/count_tokens)?)?"
    list_path = "/v1/models"

    def generate(self, model: str, text: str, cap: OutputCap) -> Call:
        return Call("/v1/messages", {"model": model, cap.field: cap.tokens, "messages": _user_message(text)})

    def count_only(self, model: str, text: str) -> Call:
        return Call("/v1/messages/count_tokens", {"model": model, "messages": _user_message(text)})

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def text(self, body: Any) -> str | None:
        return _joined_text(dig(body, "content"))

    def model_page(self, body: Any) -> ModelPage:
        return ModelPage(body["data"], {"after_id": body["last_id"]} if body.get("has_more") else None)


class Gemini(WireFormat):
    name = "gemini"
    prompt_fields = ("usageMetadata.promptTokenCount", "totalTokens")
    cached_fields = ("usageMetadata.cachedContentTokenCount",)
    output_fields = ("usageMetadata.candidatesTokenCount", "usageMetadata.thoughtsTokenCount")
    cap_fields = ("maxOutputTokens",)
    pasted_routes = r"/v1beta(/models(/.*)?)?"
    list_path = "/v1beta/models"

    def _call(self, model: str, action: str, text: str, **fields: object) -> Call:
        path = f"/v1beta/models/{quote(model.removeprefix('models/'), safe='')}:{action}"
        return Call(path, {"contents": [{"role": "user", "parts": [{"text": text}]}], **fields})

    def generate(self, model: str, text: str, cap: OutputCap) -> Call:
        return self._call(model, "generateContent", text, generationConfig={cap.field: cap.tokens})

    def count_only(self, model: str, text: str) -> Call:
        return self._call(model, "countTokens", text)

    def headers(self, key: str | None) -> dict[str, str]:
        return {"x-goog-api-key": key} if key else {}

    def with_temperature(self, body: dict[str, Any], temperature: float) -> dict[str, Any]:
        return body | {"generationConfig": body["generationConfig"] | {"temperature": temperature}}

    def text(self, body: Any) -> str | None:
        return _joined_text(dig(body, "candidates.0.content.parts"))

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
    text_field = "message.content"
    cap_fields = ("num_predict",)
    pasted_routes = r"/(api(/chat|/generate|/tags)?|v1)"
    list_path = "/api/tags"

    def generate(self, model: str, text: str, cap: OutputCap) -> Call:
        body = {"model": model, "messages": _user_message(text), "stream": False}
        return Call("/api/chat", body | {"options": {cap.field: cap.tokens}})

    def with_temperature(self, body: dict[str, Any], temperature: float) -> dict[str, Any]:
        return body | {"options": body["options"] | {"temperature": temperature}}

    def model_page(self, body: Any) -> ModelPage:
        return ModelPage([{"id": model["name"]} for model in body["models"]])


class Bedrock(WireFormat):
    name = "bedrock"
    prompt_fields = ("usage.inputTokens", "inputTokens")
    added_fields = ("usage.cacheReadInputTokens", "usage.cacheWriteInputTokens")
    output_fields = ("usage.outputTokens",)
    cap_fields = ("maxTokens",)
    pasted_routes = r"/model/.+/converse"

    def generate(self, model: str, text: str, cap: OutputCap) -> Call:
        body = {"messages": _user_message([{"text": text}]), "inferenceConfig": {cap.field: cap.tokens}}
        return Call(f"/model/{quote(model, safe='')}/converse", body)

    def count_only(self, model: str, text: str) -> Call:
        body = {"input": {"converse": {"messages": _user_message([{"text": text}])}}}
        return Call(f"/model/{quote(model, safe='')}/count-tokens", body)

    def with_temperature(self, body: dict[str, Any], temperature: float) -> dict[str, Any]:
        return body | {"inferenceConfig": body["inferenceConfig"] | {"temperature": temperature}}

    def text(self, body: Any) -> str | None:
        return _joined_text(dig(body, "output.message.content"))


BUILT_IN_FORMATS: dict[str, WireFormat] = {
    wire.name: wire for wire in (OpenAIChat(), OpenAIResponses(), Anthropic(), Gemini(), Ollama(), Bedrock())
}
