"""Snapshots of an endpoint's model list, or of one model's hosts."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import ValidationError

from tokenprint.client.listed import Listed
from tokenprint.client.questions import Exchange
from tokenprint.config.schema import InertText, Moment
from tokenprint.files import portable_name, write_atomically
from tokenprint.store.cassettes import CassetteFile, encode_cassette, next_stamp
from tokenprint.store.documents import DamagedFile, Stored, read_document
from tokenprint.store.folder import Folder
from tokenprint.wire import dig

_SUPERSEDED = b'{"superseded": true}\n'
"""An old snapshot is emptied and not deleted. Git would take a deletion for a rename, and branches would conflict."""


class _ListingMetadata(Stored):
    kind: Literal["listing"] = "listing"
    subject: InertText
    time: Moment


@dataclass(frozen=True)
class Snapshot:
    subject: str
    time: datetime
    entries: Mapping[str, Listed]
    uri: str = ""
    file: str = ""
    edited: bool = False
    """Entries have been left out or masked, so its file must not be published as it is."""

    @property
    def outline(self) -> dict[str, str | None]:
        """What counts as news when it changes: the names, and where aliases point."""
        return {id: entry.alias_of for id, entry in self.entries.items()}

    def encoded(self) -> bytes:
        body = {"data": [entry.model_dump(mode="json", exclude_defaults=True) for entry in self.entries.values()]}
        metadata = _ListingMetadata(subject=self.subject, time=self.time)
        return encode_cassette(metadata, [Exchange(self.uri, None, 200, body)])


def _folder_of(subject: str) -> str:
    return f"cassettes/_listings/{portable_name(subject)}"


def _files_newest_first(folder: Folder, subject: str) -> Iterator[str]:
    for name in reversed(folder.names_in(_folder_of(subject))):
        path = folder.root / (file := f"{_folder_of(subject)}/{name}")
        if name.endswith(".json") and not (path.stat().st_size < 100 and b"superseded" in path.read_bytes()):
            yield file


def _read(folder: Folder, subject: str, file: str) -> Snapshot:
    try:
        document = read_document(folder.root / file, CassetteFile[_ListingMetadata])
        entries = map(Listed.model_validate, dig(document, "interactions.0.response.body.string.data"))
        listed = {entry.id: entry for entry in entries}
    except (DamagedFile, ValidationError, TypeError):
        raise DamagedFile(f"The snapshot {file} is damaged. Record it again with `pytest --measure`.") from None
    return Snapshot(subject, document["metadata"].time, listed, f"https://{portable_name(subject)}.invalid", file)


def read_snapshots(folder: Folder, subject: str) -> list[Snapshot]:
    """The latest snapshot, then the last one before it that listed other models, as far as there are any."""
    files = _files_newest_first(folder, subject)
    if not (newest := next(files, None)):
        return []
    latest = _read(folder, subject, newest)
    for file in files:
        with contextlib.suppress(DamagedFile):
            if (earlier := _read(folder, subject, file)).outline != latest.outline:
                return [latest, earlier]
    return [latest]


def write_snapshot(folder: Folder, snapshot: Snapshot) -> None:
    """Nothing is written where the list is as it was."""
    subject = snapshot.subject
    with contextlib.suppress(DamagedFile):
        if any(latest.entries == snapshot.entries for latest in read_snapshots(folder, subject)[:1]):
            return
    stamp = next_stamp(snapshot.time, folder.names_in(_folder_of(subject)))
    write_atomically(folder.inside(f"{_folder_of(subject)}/{stamp}.json"), snapshot.encoded())
    needed = {each.file for each in read_snapshots(folder, subject)}
    for file in set(_files_newest_first(folder, subject)) - needed:
        write_atomically(folder.inside(file), _SUPERSEDED)


def move_snapshots(folder: Folder, old: str, new: str) -> None:
    if (path := folder.inside(_folder_of(old))).is_dir() and not (target := folder.inside(_folder_of(new))).exists():
        path.rename(target)
