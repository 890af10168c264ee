"""The entries of vocabularies.toml: what each vocabulary is, and where its maker publishes it."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True, kw_only=True)
class _File:
    sha256: str
    pattern: str | None = None
    """The split pattern, where the file is a tiktoken rank file."""
    rows_digest: str | None = None
    """A file with another hash is accepted if its anchored rows have this digest."""


@dataclass(frozen=True, kw_only=True)
class WheelFile(_File):
    requirement: str
    member: str

    @property
    def origin(self) -> str:
        return f"PyPI {self.requirement}, {self.member}"


@dataclass(frozen=True, kw_only=True)
class HubFile(_File):
    repository: str
    member: str
    revision: str | None = None

    @property
    def origin(self) -> str:
        return f"huggingface.co/{self.repository}, {self.member}"


@dataclass(frozen=True, kw_only=True)
class UnfetchableFile(_File):
    """The maker publishes this file neither on the hub nor in a wheel."""

    origin: str


Source = WheelFile | HubFile | UnfetchableFile


@dataclass(frozen=True)
class Entry:
    """One vocabulary. The head of vocabularies.toml explains the fields."""

    name: str
    maker: str
    used_by: Sequence[str]
    verified: str
    files: Mapping[str, Source]
    """Its files by name. The one that is counted has the entry's own name."""
    aliases: Sequence[str] = ()
    repositories: Sequence[str] = ()
    tiktoken: bool = False
    variants: Sequence[Mapping[str, Mapping[str, int]]] = ()
    reconstructed: str | None = None
    rows: Mapping[str, Sequence[int]] = field(default_factory=dict)


def _source(fields: dict[str, Any]) -> Source:
    if "wheel" in fields:
        return WheelFile(requirement=fields.pop("wheel"), **fields)
    if "published" in fields:
        return UnfetchableFile(origin=fields.pop("published"), **fields)
    return HubFile(**fields)


def _entry(name: str, fields: dict[str, Any]) -> Entry:
    files = ({name: fields.pop("file")} if "file" in fields else {}) | fields.pop("other_files", {})
    return Entry(name, files={key: _source(file) for key, file in files.items()}, **fields)


_DOCUMENT = tomllib.loads(Path(__file__).with_name("vocabularies.toml").read_text(encoding="utf-8"))

ENTRIES = {name: _entry(name, fields) for name, fields in _DOCUMENT.items()}
SOURCES = {name: source for entry in ENTRIES.values() for name, source in entry.files.items()}
RANK_FILE_PATTERNS = {source.sha256: source.pattern for source in SOURCES.values() if source.pattern}
