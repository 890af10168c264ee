"""Everything that is stored about one model, read back."""

import contextlib
import os
from dataclasses import dataclass, field
from itertools import takewhile

from tokenprint.cassettes.runs import Run, read_run
from tokenprint.cassettes.storage import DamagedFile
from tokenprint.method import Rows
from tokenprint.redaction import printable
from tokenprint.suite.layout import Suite
from tokenprint.suite.records import Accepted, Record, read_record


@dataclass
class Evidence:
    record: Record
    accepted: Accepted | None = None
    runs: list[Run] = field(default_factory=list)
    """Oldest first; only those of the suite's method."""
    files: list[str] = field(default_factory=list)
    """The names in the model's cassette folder, whatever their method."""
    damaged: dict[str, str] = field(default_factory=dict)
    """Cassettes that are missing or unreadable, with what is wrong."""
    damaged_record: str | None = None

    @property
    def accepted_rows(self) -> Rows | None:
        return tuple(self.accepted.rows.values()) if self.accepted else None

    @property
    def latest_answer(self) -> Run | None:
        """The last run that reached the model, whether or not its counts were sound."""
        return next((run for run in reversed(self.runs) if run.measurement.status != "unreachable"), None)

    @property
    def unresolved(self) -> Run | None:
        """A run since the latest answer that saw something wrong, and was cut short before it could say what."""
        since = takewhile(lambda run: run.measurement.status == "unreachable", reversed(self.runs))
        return next((run for run in since if run.metadata.departed), None)

    @property
    def second_backend(self) -> Run | None:
        return next((run for run in reversed(self.runs) if run.measurement.fault == "two-backends"), None)

    @property
    def latest_full(self) -> Run | None:
        return next((run for run in reversed(self.runs) if run.valid and run.metadata.kind == "full"), None)

    @property
    def since_acceptance(self) -> list[Run]:
        """The valid runs from the accepted one on, or all of them where none is accepted."""
        accepted = self.accepted
        return [run for run in self.runs if run.valid and (not accepted or run.metadata.time >= accepted.time)]


def read_evidence(suite: Suite, model: str) -> Evidence:
    evidence = Evidence(Record(model=model))
    method = suite.method
    if (record_path := suite.root / suite.record_file(model)).exists():
        try:
            record = read_record(record_path)
            accepted = record.accepted.get(method.label)
            if record.model != model or (accepted and accepted.rows.keys() != set(method.ids)):
                raise DamagedFile("its model or its rows are not this model's and this method's")
        except DamagedFile as error:
            evidence.damaged_record = str(error)
        else:
            evidence.record, evidence.accepted = record, accepted
            if accepted:
                accepted.rows = {id: accepted.rows[id] for id in method.ids}

    folder = suite.root / suite.runs_folder(model)
    with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        evidence.files = sorted(e.name for e in entries if e.name.endswith(".json") and e.name[0] != ".")
    for name in evidence.files:
        try:
            if run := read_run(folder / name, model, method, suite.formats):
                evidence.runs.append(run)
        except DamagedFile as error:
            evidence.damaged[printable(name)] = f"is damaged ({error})"
    evidence.runs.sort(key=lambda run: run.metadata.time)
    expected = [*evidence.record.cassettes, *([evidence.accepted.cassette] if evidence.accepted else [])]
    evidence.damaged |= {name: "is missing" for name in expected if name not in evidence.files}
    return evidence
