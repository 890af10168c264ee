"""A model's file in `fingerprints/`. It holds decisions and no dates, so equal decisions give equal files."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import Field

from tokenprint.config.schema import InertText
from tokenprint.store.cassettes import Cassette, Stretch
from tokenprint.store.documents import DamagedFile, Stored
from tokenprint.wire import dig

RECORD_FORMAT = 2


class Record(Stored):
    format: int = RECORD_FORMAT
    model: InertText
    accepted: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """The accepted result of each series, in the shape that its probe gives it."""
    retired: bool = False
    """It has been accepted that the model left its catalogue."""
    former_ids: list[InertText] = Field(default_factory=list)
    """Another branch may go on recording under one of these until it is merged."""
    history: list[Stretch] = Field(default_factory=list)
    """The pruned runs of format 1. Later history is carried by the cassettes."""

    def encoded(self) -> bytes:
        unused = {name for name in ("retired", "former_ids", "history") if not getattr(self, name)}
        return f"{self.model_dump_json(indent=1, exclude=unused)}\n".encode()


class Migrated(NamedTuple):
    record: Record
    expected: set[str]
    settled: set[str]


def from_format_1(record: Record, cassettes: Sequence[Cassette]) -> Migrated:
    """Format 1 listed the cassettes in the record, and counted as settled every run before the accepted one."""
    fields: dict[str, Any] = record.model_dump() | {"format": RECORD_FORMAT}
    listed, settled = fields.pop("cassettes", []), set()
    if not isinstance(listed, list):
        raise DamagedFile("its list of cassettes is not a list")
    for series, accepted in fields["accepted"].items():
        if not isinstance(opening := accepted.pop("cassette", None), str):
            raise DamagedFile("its accepted fingerprint names no cassette")
        accepted.pop("time", None)
        accepted["provider"] = dig(accepted.pop("pin", None), "name")
        listed.append(opening)
        settled |= {each.name for each in cassettes if each.metadata.method == series and each.name < opening}
    return Migrated(Record.model_validate(fields), set(map(str, listed)), settled)
