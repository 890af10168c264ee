"""What is kept of each entry in a provider's model list."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from tokenprint.config.schema import InertText, Price
from tokenprint.wire import dig

_CONTRACT_FIELDS = (
    "supported_parameters",
    "default_parameters",
    "context_length",
    "max_model_len",
    "context_window",
    "max_context_length",
    "max_input_tokens",
    "top_provider.max_completion_tokens",
    "max_completion_tokens",
    "reasoning.mandatory",
)
_NOT_TEXT = {
    "image": r"dall-e|\bimagen?\b|\bsora\b|\bflux\.",
    "audio": r"\b(tts|audio|realtime)\b",
    "transcripts": r"^whisper-(1|large)|\btranscribe\b",
    "embeddings": r"\bembed(ding)?\b",
    "scores": r"\b(moderation|rerank)",
}
_OUTPUT_OF_CAPABILITY = {
    **dict.fromkeys(("completion", "completion_chat", "chat_completion", "chat", "language", "code"), "text"),
    **dict.fromkeys(("embedding", "embeddings"), "embeddings"),
    **dict.fromkeys(("moderation", "classification", "rerank"), "scores"),
    "image": "image",
    "audio": "audio",
}
"""The words with which Ollama, Mistral, Azure and Together mark what a model is for."""
_DEAREST_TOKEN = 0.002
"""Dollars. This is three times the dearest public rate, so a list that says more must be using another unit."""
Setting = bool | int | float


class Listed(BaseModel):
    """A model in a catalogue, or a host of one model. Everything else in the provider's entry is dropped."""

    model_config = ConfigDict(defer_build=True)
    id: Annotated[InertText, Field(min_length=1, max_length=1000)]
    provider_name: InertText | None = None
    label: InertText | None = None
    """The catalogue's own word on the tokenizer."""
    hub_id: InertText | None = None
    alias_of: InertText | None = None
    outputs: list[InertText] = ["text"]
    price: Price | None = None
    contract: dict[InertText, Setting | list[InertText] | dict[InertText, Setting]] = {}


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def _price(entry: Any) -> Price | None:
    """None where it is absent, absurd, or negative as on a router."""
    try:
        pricing = entry["pricing"]
        prompt, completion = (float(pricing[part]) for part in ("prompt", "completion"))
        fee = float(pricing.get("request") or 0)
        # A model that takes tools searches only when it is given that tool. Any other may search on every call.
        if "tools" not in (entry.get("supported_parameters") or ()):
            fee += float(pricing.get("web_search") or 0)
        if max(prompt, completion) > _DEAREST_TOKEN:
            return None
        return Price(input=prompt * 1e6, output=completion * 1e6, request=fee)
    except (KeyError, TypeError, ValueError):
        return None


def _contract_term(value: Any) -> Any:
    if isinstance(value, list):
        return sorted(item for item in value if isinstance(item, str))
    if isinstance(value, dict):
        return {name: item for name, item in sorted(value.items()) if isinstance(item, Setting)}
    return value if isinstance(value, Setting) else None


def outputs_by_name(model: str) -> list[str]:
    """Most lists say nothing of what a model outputs, and mix such models in with the chat ones."""
    return [output for output, pattern in _NOT_TEXT.items() if re.search(pattern, model, re.I)] or ["text"]


def _outputs(entry: Any) -> Any:
    if stated := dig(entry, "architecture.output_modalities"):
        return stated
    by_name, marks = outputs_by_name(str(dig(entry, "id"))), dig(entry, "capabilities") or [dig(entry, "type")]
    if isinstance(marks, dict):
        if marks.get("inference") is False:
            return ["nothing"]
        if any(marks.get(name) is False for name in ("completion_chat", "chat_completion")):
            usable = [name for name, on in marks.items() if on is True and name != "completion"]
            others = [_OUTPUT_OF_CAPABILITY[name] for name in usable if name in _OUTPUT_OF_CAPABILITY]
            return others[:1] or (by_name if by_name != ["text"] else ["something other than chat"])
        return by_name
    outputs = [_OUTPUT_OF_CAPABILITY[mark] for mark in marks if isinstance(mark, str) and mark in _OUTPUT_OF_CAPABILITY]
    return ["text"] if "text" in outputs else outputs[:1] or by_name


def _alias_of(entry: Any, ids: set[str]) -> str | None:
    """Mistral lists every name of a model as an entry, each with the others as its `aliases`."""
    if target := _text(dig(entry, "alias_target.slug")):
        return target
    aliases = dig(entry, "aliases")
    names = [name for name in aliases if isinstance(name, str) and name in ids] if isinstance(aliases, list) else []
    if not names:
        return None
    # The dated name is the model itself, and a name such as `-latest` may be pointed elsewhere.
    own = min([*names, entry["id"]], key=lambda name: (not re.search(r"\d{4}", name), "latest" in name, name))
    return None if own == entry["id"] else own


def listed_from(entries: Sequence[Any]) -> list[Listed]:
    ids = {id for entry in entries if isinstance(id := dig(entry, "id"), str)}
    return [
        Listed(
            id=dig(entry, "id") or dig(entry, "tag"),
            provider_name=_text(dig(entry, "provider_name")),
            label=_text(dig(entry, "architecture.tokenizer")),
            hub_id=_text(dig(entry, "hugging_face_id")),
            alias_of=_alias_of(entry, ids),
            outputs=_outputs(entry),
            price=_price(entry),
            contract={p.rpartition(".")[2]: term for p in _CONTRACT_FIELDS if (term := _contract_term(dig(entry, p)))},
        )
        for entry in entries
        if dig(entry, "id") != ""
    ]
