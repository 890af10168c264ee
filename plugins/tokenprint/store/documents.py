"""Reading stored JSON files. Nothing in one is ever run."""

from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import pydantic_core
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from tokenprint.errors import TokenprintError
from tokenprint.redaction import printable
from tokenprint.wire import dig

LARGEST_FILE = 50_000_000
Document = TypeVar("Document")


class DamagedFile(TokenprintError):
    """A stored file that cannot be read."""


class NewerFile(TokenprintError):
    """A stored file in a format that only a later release knows. It must be left alone."""

    def __init__(self, path: Path, model: str) -> None:
        super().__init__(f"{path.name} was written by a newer tokenprint. Upgrade tokenprint to read it.")
        self.model = model
        """The id that the file states, if any."""


class Stored(BaseModel):
    """A document that is kept in the suite. Fields that a later release added are carried along."""

    model_config = ConfigDict(frozen=True, defer_build=True, extra="allow")
    format: int = 1


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _format_of(document: Any) -> int:
    stored = document.get("metadata", document) if isinstance(document, dict) else document
    stated = getattr(stored, "format", None) or dig(stored, "format")
    return stated if isinstance(stated, int) else 1


def _refuse_newer(path: Path, content: bytes, newest_format: int) -> None:
    try:
        document = pydantic_core.from_json(content)
    except ValueError:
        return
    if _format_of(document) > newest_format:
        model = dig(document, "model") or dig(document, "metadata.model")
        raise NewerFile(path, printable(model) if isinstance(model, str) else "") from None


def read_document(path: Path, shape: type[Document], newest_format: int = 1) -> Document:
    """Each kind of file has its own newest format. A later one is never taken for damage."""
    try:
        if path.stat().st_size > LARGEST_FILE or not path.is_file():
            raise DamagedFile(f"it is not a plain file of at most {LARGEST_FILE // 10**6} MB")
        content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    except OSError as error:
        raise DamagedFile(str(error.strerror)) from None
    try:
        document = _adapter(cast(Any, shape)).validate_json(content)
    except ValidationError as error:
        _refuse_newer(path, content, newest_format)
        raise DamagedFile(first_error(error)) from None
    if _format_of(document) > newest_format:
        _refuse_newer(path, content, newest_format)
    return cast(Document, document)


def first_error(error: ValidationError) -> str:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return printable(f"{place}: {first['msg']}" if place else first["msg"])
