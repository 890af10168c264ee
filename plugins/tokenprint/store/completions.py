"""Replies that were bought for a corpus, one to a cassette, so that none is paid for twice."""

import hashlib
from typing import Literal

from tokenprint.client.questions import Exchange
from tokenprint.config.schema import InertText, Moment
from tokenprint.files import portable_name, write_atomically
from tokenprint.store.cassettes import Cassette, CassetteFile, RunMetadata, encode_cassette, replies_in
from tokenprint.store.documents import DamagedFile, Stored, read_document
from tokenprint.store.folder import Folder
from tokenprint.wire import dig


class CompletionMetadata(Stored):
    kind: Literal["essay"] = "essay"
    model: InertText
    local: bool
    time: Moment


def completions_folder(name: str) -> str:
    return f"cassettes/_essays/{name}"


def _file(model: str, prompt: str) -> str:
    return f"{completions_folder(portable_name(model))}/{hashlib.sha256(prompt.encode()).hexdigest()[:16]}.json"


def _read(folder: Folder, file: str) -> CassetteFile[CompletionMetadata] | None:
    try:
        return read_document(folder.root / file, CassetteFile[CompletionMetadata])
    except DamagedFile:
        return None


def read_completion(folder: Folder, model: str, prompt: str) -> str | None:
    text = dig(_read(folder, _file(model, prompt)), "interactions.0.response.body.string.text")
    return text if isinstance(text, str) else None


def write_completion(folder: Folder, prompt: str, metadata: CompletionMetadata, exchange: Exchange) -> None:
    write_atomically(folder.inside(_file(metadata.model, prompt)), encode_cassette(metadata, [exchange]))


def essays_of_format_1(folder: Folder, name: str) -> list[Cassette]:
    """Format 1 kept a suite's essays here too, one to a file. Each is read as a run of one essay."""
    cassettes = []
    for each in folder.names_in(completions_folder(name)):
        file = f"{completions_folder(name)}/{each}"
        if each.startswith("signal-") and (document := _read(folder, file)):
            stated = document["metadata"].model_dump(include={"model", "local", "time"})
            cassettes.append(Cassette(file, RunMetadata(method="essays-1", **stated), replies_in(document)))
    return cassettes
