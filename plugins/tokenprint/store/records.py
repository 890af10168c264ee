"""A model's file in `fingerprints/`: its accepted fingerprint and its compact history."""

from functools import cache
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from tokenprint.cassettes.runs import Pin, Run
from tokenprint.cassettes.storage import InertText, Moment, Stored, read_document
from tokenprint.fingerprint.measurement import Outcome, rows_hash
from tokenprint.method import Method

CassetteName = Annotated[str, Field(pattern=r"^[\w-][\w. -]*\.json$")]


class Accepted(BaseModel):
    model_config = ConfigDict(defer_build=True)
    hash: str
    time: Moment
    """When the accepted run was measured. Reproducibility counts runs from here on."""
    cassette: CassetteName
    route: InertText
    pin: Pin | None = None
    overheads: list[int] = Field(min_length=1)
    elsewhere: dict[InertText, list[int]] = Field(default_factory=dict)
    """The overheads first seen, with these rows, at each other provider or route."""
    rows: dict[str, int | None]

    def provider_changed(self, run: Run) -> bool:
        return bool(self.pin and run.measurement.provider and self.pin.name != run.measurement.provider)

    def other_place(self, run: Run) -> str | None:
        """Where a run was served, unless as the accepted one was. Overheads are comparable only in one place."""
        if self.provider_changed(run):
            return f"{route_of(run)} at {run.measurement.provider}"
        return None if self.route == route_of(run) else route_of(run)

    def overheads_for(self, run: Run) -> list[int] | None:
        return self.elsewhere.get(place) if (place := self.other_place(run)) else self.overheads

    @classmethod
    def from_run(cls, run: Run, method: Method) -> Self:
        measurement = run.measurement
        return cls(
            hash=rows_hash(method, measurement.rows),
            time=run.metadata.time,
            cassette=run.name,
            route=route_of(run),
            pin=run.metadata.pin,
            overheads=list(measurement.overheads),
            rows=dict(zip(method.ids, measurement.rows, strict=True)),
        )


def route_of(run: Run) -> str:
    return f"{run.metadata.api} (counting only)" if run.metadata.count_only else run.metadata.api


class HistoryLine(BaseModel):
    """Consecutive runs with one result."""

    model_config = ConfigDict(defer_build=True, json_schema_serialization_defaults_required=True)
    first: Moment
    last: Moment
    runs: int = 1
    status: Outcome
    fingerprint: InertText | None = Field(default=None, description="The hash of the rows.")
    overheads: list[int] = Field(default=[], description="Every overhead seen in these runs.")
    provider: InertText | None = None


class Record(Stored):
    model: InertText
    accepted: dict[str, Accepted] = Field(default_factory=dict)
    """By method, since fingerprints of different methods are never compared."""
    cassettes: list[CassetteName] = Field(default_factory=list)
    """The cassettes that should exist, so that a lost one is noticed."""
    history: list[HistoryLine] = Field(default_factory=list)
    """Runs whose cassettes were pruned."""


@cache
def _record() -> TypeAdapter[Record]:
    return TypeAdapter(Record)


def read_record(path: Path) -> Record:
    return read_document(path, _record())
