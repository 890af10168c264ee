"""What is kept of a listing, and how snapshots of it are stored."""

import contextlib
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from tokenprint.cassettes.storage import Cassette, DamagedFile, InertText, Moment, Stored, read_document
from tokenprint.config.schema import Price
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


def _price(pricing: Any) -> Price | None:
    """None where it is absent, or negative as on a router."""
    try:
        per_million = [float(pricing[part]) * 1e6 for part in ("prompt", "completion")]
        return Price(input=per_million[0], output=per_million[1], request=float(pricing.get("request") or 0))
    except (KeyError, TypeError, ValueError):
        return None


def _contract_term(value: Any) -> Any:
    if isinstance(value, list):
        return sorted(item for item in value if isinstance(item, str))
    if isinstance(value, dict):
        return {name: item for name, item in sorted(value.items()) if isinstance(item, Setting)}
    return value if isinstance(value, Setting) else None


def _outputs_by_name(model: str) -> list[str]:
    """Most lists say nothing of what a model outputs, and mix such models in with the chat ones."""
    return [output for output, pattern in _NOT_TEXT.items() if re.search(pattern, model, re.I)] or ["text"]


def listed_from(entry: Any) -> Listed:
    terms = {path.rpartition(".")[2]: term for path in _CONTRACT_FIELDS if (term := _contract_term(dig(entry, path)))}
    return Listed(
        id=dig(entry, "id") or dig(entry, "tag"),
        provider_name=_text(dig(entry, "provider_name")),
        label=_text(dig(entry, "architecture.tokenizer")),
        hub_id=_text(dig(entry, "hugging_face_id")),
        alias_of=_text(dig(entry, "alias_target.slug")),
        outputs=dig(entry, "architecture.output_modalities") or _outputs_by_name(str(dig(entry, "id"))),
        price=_price(dig(entry, "pricing")),
        contract=terms,
    )


class ListingMetadata(Stored):
    kind: Literal["listing"] = "listing"
    subject: str
    time: Moment


@dataclass(frozen=True)
class Snapshot:
    name: str
    time: datetime
    entries: dict[str, Listed]

    @property
    def outline(self) -> dict[str, str | None]:
        """What counts as news when it changes: the names, and where aliases point."""
        return {id: entry.alias_of for id, entry in self.entries.items()}


@cache
def _shapes() -> tuple[TypeAdapter[Cassette[ListingMetadata]], TypeAdapter[list[Listed]]]:
    return TypeAdapter(Cassette[ListingMetadata]), TypeAdapter(list[Listed])


def _read_snapshot(path: Path) -> Snapshot:
    cassette_shape, entries_shape = _shapes()
    try:
        cassette = read_document(path, cassette_shape)
        entries = entries_shape.validate_python(dig(cassette, "interactions.0.response.body.string.data"))
    except (DamagedFile, ValidationError):
        raise DamagedFile(f"The snapshot {path} is damaged. Record it again with `pytest --measure`.") from None
    return Snapshot(path.name, cassette["metadata"].time, {entry.id: entry for entry in entries})


def read_snapshots(folder: Path) -> tuple[Snapshot | None, Snapshot | None]:
    """The latest snapshot, and the last one before it that listed other models."""
    paths = sorted(folder.glob("*.json"), reverse=True)
    if not paths:
        return None, None
    latest = _read_snapshot(paths[0])
    for path in paths[1:]:
        with contextlib.suppress(DamagedFile):
            if (earlier := _read_snapshot(path)).outline != latest.outline:
                return latest, earlier
    return latest, None
