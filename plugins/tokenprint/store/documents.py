"""Reading stored files: cassettes, whatever they record, and the documents derived from them."""

from datetime import UTC
from pathlib import Path
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Json, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from tokenprint.errors import TokenprintError
from tokenprint.redaction import printable

FORMAT = 1
LARGEST_CASSETTE = 50_000_000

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
