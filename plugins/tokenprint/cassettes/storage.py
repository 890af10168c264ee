"""Writing and reading cassette files, whatever they record."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Json, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from tokenprint.errors import TokenprintError
from tokenprint.files import write_atomically
from tokenprint.redaction import printable

FORMAT = 1
LARGEST_CASSETTE = 50_000_000
_JSON = {"content-type": ["application/json"]}
_REASONS = {status.value: status.phrase for status in HTTPStatus}

InertText = Annotated[str, AfterValidator(printable)]
"""Stored files may come from a pull request, so their text is made harmless as it is read."""
Moment = Annotated[AwareDatetime, AfterValidator(lambda moment: moment.astimezone(UTC))]


class DamagedFile(TokenprintError):
    """A stored file that cannot be read."""


class Stored(BaseModel):
    """A document that is kept in the suite."""

    model_config = ConfigDict(defer_build=True)
    format: int = FORMAT


class Exchange(NamedTuple):
    """One request and its reply, already cut down to what may be recorded."""

    uri: str
    request: dict[str, Any] | None
    status: int
    reply: Any


class _Body(TypedDict):
    string: Json[Any]


class _Status(TypedDict):
    code: int


class _Response(TypedDict):
    status: _Status
    body: _Body


class _Interaction(TypedDict):
    response: _Response


Metadata = TypeVar("Metadata", bound=Stored)
Document = TypeVar("Document")


class Cassette(TypedDict, Generic[Metadata]):
    metadata: Metadata
    interactions: list[_Interaction]


def cassette_name(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y%m%dT%H%M%S.%f}Z.json"


class _LinePerInteraction:
    """A vcrpy serializer whose output is ordinary JSON, at half the size and readable in a diff."""

    @staticmethod
    def serialize(cassette: dict[str, Any]) -> str:
        head = json.dumps({key: value for key, value in cassette.items() if key != "interactions"})
        interactions = ",\n".join(map(json.dumps, cassette["interactions"]))
        return f'{head[:-1]},\n"interactions": [\n{interactions}\n]}}\n'


def write_cassette(path: Path, metadata: Stored, exchanges: Sequence[Exchange]) -> None:
    from vcr.request import Request  # Slow to import, and replay has no use for it.
    from vcr.serialize import serialize

    def encoded(body: Any) -> str:
        return json.dumps(body, ensure_ascii=False, separators=(",", ":"))  # As httpx encodes `json=`.

    cassette = {
        "metadata": metadata.model_dump(mode="json", exclude_none=True),
        "requests": [
            Request("POST", uri, encoded(body), _JSON) if body else Request("GET", uri, None, {})
            for uri, body, _, _ in exchanges
        ],
        "responses": [
            {
                "status": {"code": status, "message": _REASONS.get(status, "")},
                "headers": _JSON,
                "body": {"string": encoded(reply)},
            }
            for _, _, status, reply in exchanges
        ],
    }
    write_atomically(path, serialize(cassette, _LinePerInteraction).encode())


def read_document(path: Path, shape: TypeAdapter[Document]) -> Document:
    """Parse a stored JSON file. Nothing in it is ever run."""
    try:
        if path.stat().st_size > LARGEST_CASSETTE or not path.is_file():
            raise DamagedFile(f"it is not a plain file of at most {LARGEST_CASSETTE // 10**6} MB")
        document = shape.validate_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except OSError as error:
        raise DamagedFile(str(error.strerror)) from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise DamagedFile(printable(f"{place}: {first['msg']}" if place else first["msg"])) from None
    stored = document["metadata"] if isinstance(document, dict) else document
    if isinstance(stored, Stored) and stored.format > FORMAT:
        raise TokenprintError(f"{path} was written by a newer tokenprint. Upgrade tokenprint to read it.")
    return document
