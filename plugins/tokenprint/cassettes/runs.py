"""One model's run: its cassette's metadata, and the measurement that the cassette yields."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from tokenprint.cassettes.storage import Cassette, DamagedFile, InertText, Moment, Stored, read_document
from tokenprint.config.schema import Price
from tokenprint.fingerprint.measurement import Measurement, derive
from tokenprint.fingerprint.readings import Ask, Reading
from tokenprint.method import Method, Rows
from tokenprint.redaction import printable
from tokenprint.wire import WireFormat, dig


class Pin(BaseModel):
    """A provider, as replies name it and as requests ask for it."""

    model_config = ConfigDict(frozen=True, defer_build=True)
    name: InertText
    tag: InertText
    price: Price | None = None


class Confirmation(BaseModel):
    """The fingerprint that a quick run checks."""

    model_config = ConfigDict(defer_build=True)
    hash: str
    rows: Rows


class RunMetadata(Stored):
    kind: Literal["full", "quick"]
    model: str
    api: str
    count_only: bool = False
    local: bool
    """The endpoint was on the recording machine, so this is no provider's recording."""
    method: str
    method_hash: str
    time: Moment
    seed: str
    roles: list[str]
    """For each interaction: `baseline`, `row:INDEX` or `pack:INDEX,...`, then `+N` for extra anchors."""
    confirms: Confirmation | None = None
    stopped: InertText | None = None
    """Why the run was cut short. Its readings are then never used."""
    departed: bool | None = None
    """Before it was cut short, its counts had already departed from the accepted fingerprint."""
    pin: Pin | None = None
    cap: tuple[str, int] | None = None
    reply_shape: list[InertText] = Field(default_factory=list)
    spent: float | None = Field(default=None, allow_inf_nan=False)


@dataclass(frozen=True)
class Run:
    name: str
    """The cassette's file name."""
    metadata: RunMetadata
    measurement: Measurement

    @property
    def valid(self) -> bool:
        return self.measurement.status == "measured"


def role_of(ask: Ask) -> str:
    rows = ",".join(map(str, ask.key))
    role = "baseline" if not ask.key else f"row:{rows}" if len(ask.key) == 1 else f"pack:{rows}"
    return f"{role}+{ask.padding}" if ask.padding else role


@lru_cache(maxsize=256)
def _ask_of(role: str, size: int) -> Ask:
    name, _, padding = role.partition("+")
    rows = name.partition(":")[2]
    key = tuple(map(int, rows.split(","))) if rows else ()
    if not all(0 <= row < size for row in key):
        raise ValueError(role)
    return Ask(key, int(padding or 0))


def reading_of(ask: Ask, reply: Any, wire: WireFormat) -> Reading:
    """What a recorded reply says. Live runs read their replies through this too."""
    if not isinstance(reply, dict):
        return Reading(ask, None)
    if "error" in reply:
        return Reading(ask, None, error=printable(str(dig(reply, "error.message"))))
    provider = reply.get("provider")
    return Reading(ask, wire.prompt_tokens(reply), printable(provider) if isinstance(provider, str) else None)


def measurement_of(metadata: RunMetadata, replies: list[Any], method: Method, wire: WireFormat) -> Measurement:
    if metadata.stopped:
        return Measurement("unreachable", metadata.stopped)
    size = len(method.strings)
    confirming = metadata.confirms.rows if metadata.confirms else None
    try:
        readings = [
            reading_of(_ask_of(role, size), reply, wire) for role, reply in zip(metadata.roles, replies, strict=True)
        ]
    except ValueError:
        raise DamagedFile("its interactions do not match the roles in its metadata") from None
    if confirming is not None and len(confirming) != size:
        raise DamagedFile("the fingerprint that it confirms has the wrong number of rows")
    measurement = derive(method, readings, confirming=confirming)
    counted = next(((reply, r.tokens) for reply, r in zip(replies, readings, strict=True) if r.tokens), None)
    if counted and (cached := wire.cached_tokens(counted[0])) > counted[1]:
        oddity = f"A reply gave {cached} cached tokens for a prompt of {counted[1]}; the prompt count is used as is."
        return replace(measurement, notes=(*measurement.notes, oddity))
    return measurement


@cache
def _run_cassette() -> TypeAdapter[Cassette[RunMetadata]]:
    return TypeAdapter(Cassette[RunMetadata])


def read_run(path: Path, model: str, method: Method, formats: Mapping[str, WireFormat]) -> Run | None:
    """The run in a cassette, or None where it was made with another method."""
    cassette = read_document(path, _run_cassette())
    metadata = cassette["metadata"]
    if metadata.model != model:
        raise DamagedFile(f"it is a recording of {printable(metadata.model)}")
    if metadata.method_hash != method.hash:
        return None
    if metadata.api not in formats:
        raise DamagedFile(f"its wire format, {printable(metadata.api)}, is not installed")
    replies = [interaction["response"]["body"]["string"] for interaction in cassette["interactions"]]
    return Run(path.name, metadata, measurement_of(metadata, replies, method, formats[metadata.api]))
