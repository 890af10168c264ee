"""Everything that is stored about one model.

    cassettes/MODEL/STAMP.json           one run
    cassettes/MODEL/STAMP.receipt        an empty file that shows that the cassette should exist
    cassettes/MODEL/STAMP.agreed         an empty file that shows that the run equalled what was then accepted
    cassettes/MODEL/STAMP.pruned         an empty file in place of a pruned cassette of format 1
    fingerprints/MODEL.json              the accepted results
    fingerprints/MODEL.settled/STAMP     an empty file for each differing run that no longer stands against them

These marks are files of their own, and not lists, so that git merges them without conflict.
"""

import json
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from tokenprint import clock
from tokenprint.files import portable_name, write_atomically
from tokenprint.redaction import printable
from tokenprint.store.cassettes import RUN_FORMAT, Cassette, CassetteFile, RunMetadata, next_stamp, replies_in
from tokenprint.store.completions import completions_folder, essays_of_format_1
from tokenprint.store.documents import DamagedFile, NewerFile, read_document
from tokenprint.store.folder import Folder
from tokenprint.store.records import RECORD_FORMAT, Record, from_format_1

_RECEIPT, _AGREED, _PRUNED = ".receipt", ".agreed", ".pruned"


@dataclass(frozen=True)
class Damage:
    record: str | None = None
    cassettes: Mapping[str, str] = field(default_factory=dict)
    """What is wrong with each cassette that is missing or unreadable, by its file."""
    newer: str | None = None
    """Says which file a later release wrote. Nothing of this model may then be changed."""

    def __bool__(self) -> bool:
        return bool(self.record or self.cassettes or self.newer)


@dataclass(frozen=True)
class StoredModel:
    record: Record
    cassettes: Sequence[Cassette] = ()
    settled: frozenset[str] = frozenset()
    damage: Damage = Damage()
    is_format_1: bool = False
    agreed: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Update:
    """What a review has decided about one model's files."""

    record: Record | None = None
    settle: frozenset[str] = frozenset()
    agreed: Collection[str] = ()
    """The cassettes of new runs that equal the accepted result."""
    prune: Collection[str] = ()
    prune_for_good: Collection[str] = ()
    """The pruned cassettes of format 1. Another branch may migrate too, and give them receipts that must not count."""
    write_off: Collection[str] = ()
    """Missing or damaged cassettes that no longer count against the model."""
    still_missing: Collection[str] = ()
    """Those that do. A record of format 1 listed them, so they need receipts when it is replaced."""


def _marked(names: Sequence[str], mark: str) -> frozenset[str]:
    return frozenset(f"{name.removesuffix(mark)}.json" for name in names if name.endswith(mark))


class ModelFiles:
    def __init__(self, folder: Folder, id: str, name: str | None = None) -> None:
        self._folder, self.id = folder, id
        self._name = name or portable_name(id)
        self.runs, self.record = f"cassettes/{self._name}", f"fingerprints/{self._name}.json"
        self._settled = f"fingerprints/{self._name}.settled"

    @property
    def places(self) -> tuple[str, ...]:
        return self.runs, self.record, self._settled, completions_folder(self._name)

    def read(self, *, essays: bool = False) -> StoredModel:
        names = self._folder.names_in(self.runs)
        expected = _marked(names, _RECEIPT) - _marked(names, _PRUNED)
        settled = {f"{name}.json" for name in self._folder.names_in(self._settled)}
        try:
            record, record_fault = self._read_record()
            cassettes, faults = self._read_cassettes(names, (self.id, *record.former_ids))
        except NewerFile as error:
            return StoredModel(Record(model=self.id or error.model), damage=Damage(newer=str(error)))
        is_format_1 = record.format < RECORD_FORMAT
        try:
            if is_format_1:
                record, listed, before = from_format_1(record, cassettes)
                expected, settled = expected | listed, settled | before
        except DamagedFile as error:
            record, record_fault = Record(model=self.id), str(error)
        faults |= {f"{self.runs}/{printable(name)}": "is missing" for name in expected.difference(names)}
        if essays:
            cassettes += essays_of_format_1(self._folder, self._name)
        cassettes.sort(key=lambda cassette: cassette.stamp)
        damage = Damage(record_fault, faults)
        return StoredModel(record, cassettes, frozenset(settled), damage, is_format_1, _marked(names, _AGREED))

    def _read_cassettes(self, names: Sequence[str], ids: Collection[str]) -> tuple[list[Cassette], dict[str, str]]:
        cassettes, faults = [], {}
        for file in (f"{self.runs}/{name}" for name in names if name.endswith(".json")):
            try:
                document = read_document(self._folder.root / file, CassetteFile[RunMetadata], RUN_FORMAT)
                if self.id and document["metadata"].model not in ids:
                    raise DamagedFile(f"it is a recording of {document['metadata'].model}")
            except DamagedFile as error:
                faults[printable(file)] = f"is damaged ({error})"
            else:
                cassettes.append(
                    Cassette(file, document["metadata"], replies_in(document), document.get("history", ()))
                )
        return cassettes, faults

    def _read_record(self) -> tuple[Record, str | None]:
        if not (path := self._folder.root / self.record).exists():
            return Record(model=self.id), None
        try:
            record = read_document(path, Record, RECORD_FORMAT)
        except DamagedFile as error:
            return Record(model=self.id), str(error)
        if self.id and record.model != self.id:
            return Record(model=self.id), f"it is the record of {record.model}"
        return record, None

    def new_cassette(self, probe: str | None) -> str:
        """The file for a run that is about to be stored. The counts, which every model has, take no suffix."""
        stamp = next_stamp(clock.now(), self._folder.names_in(self.runs))
        return f"{self.runs}/{stamp}{f'.{probe}' if probe else ''}.json"

    def write_cassette(self, file: str, content: bytes) -> None:
        write_atomically(path := self._folder.inside(file), content)
        path.with_suffix(_RECEIPT).touch()

    def apply(self, update: Update) -> None:
        """Each step leaves the model readable, so that a run may be killed between any two."""
        inside = self._folder.inside
        if update.record:
            for name in self._folder.names_in(self.runs):
                if name.endswith(".json"):  # Format 1 had no receipts.
                    inside(f"{self.runs}/{name}").with_suffix(_RECEIPT).touch()
        for path in map(inside, update.still_missing):
            write_atomically(path.with_suffix(_RECEIPT), b"", durable=False)
        for name in update.settle:
            write_atomically(inside(f"{self._settled}/{name.removesuffix('.json')}"), b"", durable=False)
        if update.record:
            write_atomically(inside(self.record), update.record.encoded())
        for path in map(inside, update.agreed):
            path.with_suffix(_AGREED).touch()
        for path in map(inside, update.prune_for_good):
            path.with_suffix(_PRUNED).touch()
        for path in map(inside, update.write_off):
            path.with_suffix(_AGREED).unlink(missing_ok=True)
            path.with_suffix(_RECEIPT).unlink(missing_ok=True)
            if path.exists():
                path.replace(path.with_name(f"{path.name}.damaged"))
        for path in map(inside, update.prune):
            path.with_suffix(_RECEIPT).unlink(missing_ok=True)
            path.unlink(missing_ok=True)
            path.with_suffix(_AGREED).unlink(missing_ok=True)

    def decisions(self, settled: Collection[str]) -> list[str]:
        """The record, and the files that may show why these runs are settled. Not all of them exist."""
        stamps = [name.removesuffix(".json") for name in sorted(settled)]
        marks = ((f"{self._settled}/{stamp}", f"{self.runs}/{stamp}{_AGREED}") for stamp in stamps)
        return [self.record, *chain.from_iterable(marks)]

    def remove(self) -> None:
        for path in map(self._folder.inside, self.places):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    def copy_to(self, new: "ModelFiles") -> None:
        """Only the id in each file changes. A record that the new id already has is kept."""
        old_id, new_id = (f'"model": {json.dumps(each.id)}'.encode() for each in (self, new))
        for old_place, new_place in zip(self.places, new.places, strict=True):
            path = self._folder.inside(old_place)
            for name in self._folder.names_in(old_place):
                content = self._folder.inside(f"{old_place}/{name}").read_bytes().replace(old_id, new_id, 1)
                write_atomically(self._folder.inside(f"{new_place}/{name}"), content)
            if path.is_file() and not (copy := self._folder.inside(new_place)).exists():
                record = read_document(path, Record, RECORD_FORMAT)
                former = [id for id in (*record.former_ids, self.id) if id != new.id]
                write_atomically(copy, record.model_copy(update={"model": new.id, "former_ids": former}).encoded())


def other_models(folder: Folder, ids: Collection[str]) -> Iterator[StoredModel]:
    """What is stored for any model that is not among `ids`."""
    names = {name.removesuffix(".json") for name in folder.names_in("fingerprints") if name.endswith(".json")}
    names |= {name for name in folder.names_in("cassettes") if name[0] != "_"}
    for name in sorted(names - set(map(portable_name, ids))):
        stored = ModelFiles(folder, "", name).read()
        id = stored.record.model or next((cassette.metadata.model for cassette in stored.cassettes), "")
        if portable_name(id) == name:
            yield replace(stored, record=stored.record.model_copy(update={"model": id}))
