"""Essay cassettes: one prompt and one reply each. These alone hold generated text."""

import hashlib
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import TypeAdapter

from tokenprint.cassettes.storage import Cassette, DamagedFile, Moment, Stored, read_document
from tokenprint.wire import dig


class EssayMetadata(Stored):
    kind: Literal["essay"] = "essay"
    model: str
    local: bool
    time: Moment


class Completion(NamedTuple):
    text: str | None
    problem: str | None = None
    time: datetime | None = None


def essay_file(prompt: str) -> str:
    """For a corpus, where a prompt is asked once."""
    return f"{hashlib.sha256(prompt.encode()).hexdigest()[:16]}.json"


def signal_file(number: int) -> str:
    """For the writing signal, whose essays are replaced with each full measurement."""
    return f"signal-{number:03}.json"


@cache
def _shape() -> TypeAdapter[Cassette[EssayMetadata]]:
    return TypeAdapter(Cassette[EssayMetadata])


def read_essay(path: Path) -> Completion:
    try:
        cassette = read_document(path, _shape())
    except DamagedFile as error:
        return Completion(None, str(error))
    text = dig(cassette, "interactions.0.response.body.string.text")
    return Completion(text, None, cassette["metadata"].time) if isinstance(text, str) else Completion(None, "no text")
