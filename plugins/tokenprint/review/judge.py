"""A run, and the questions that the rules ask a probe about runs."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

from pydantic import BaseModel

from tokenprint.client.stops import SKIPPED
from tokenprint.findings import Finding
from tokenprint.store.cassettes import Outcome, RunMetadata, Stretch

if TYPE_CHECKING:
    from tokenprint.review.cases import Case

Result = TypeVar("Result")
Accepted = TypeVar("Accepted", bound=BaseModel)


@dataclass(frozen=True, eq=False)
class Run(Generic[Result]):
    """What one cassette yields."""

    file: str
    stamp: str
    metadata: RunMetadata
    status: Outcome
    reason: str = ""
    found: Result | None = None

    @property
    def name(self) -> str:
        return self.file.rpartition("/")[2]

    @property
    def result(self) -> Result:
        assert self.found is not None, "a run that did not reach the model has no result"
        return self.found

    @property
    def answered(self) -> bool:
        return self.status != "unreachable"

    @property
    def valid(self) -> bool:
        return self.status == "measured"

    @property
    def skipped(self) -> bool:
        return self.metadata.stop_code == SKIPPED and not self.metadata.departed


class Comparison(NamedTuple):
    outcome: Literal["same", "changed", "undecided"]
    cause: str | None = None
    """For a change, the code that reports give it."""
    lasting: bool = True
    """A change that stands until it is accepted, even if the model changes back."""
    swap: bool = True
    """A change that shows another model, and so fails even a catalogue's."""


SAME = Comparison("same")


class Doubt(NamedTuple):
    """A reason not to accept a model's first result unasked."""

    finding: Finding
    lasting: bool = False
    """It stands until a result is accepted by hand, whatever later runs show."""
    cause: str | None = None


class Judge(ABC, Generic[Result, Accepted]):
    series: str
    """A name and a version, such as `anchored-1`. Results are comparable only within one series."""
    accepted_type: type[Accepted] | None
    """The shape of an accepted result. None where results are only evidence, and are never compared."""

    def read_accepted(self, fields: dict[str, Any]) -> Accepted | None:
        """The accepted result as a record holds it. Raises `ValidationError` or `DamagedFile`."""
        return self.accepted_type.model_validate(fields) if self.accepted_type else None

    @abstractmethod
    def to_accept(self, run: Run[Result], previous: Accepted | None) -> Accepted:
        """What is stored when a valid run is accepted. It must hold no date, so that branches agree on it."""

    @abstractmethod
    def compare(self, accepted: Accepted, run: Run[Result]) -> Comparison:
        """How a run that reached the model stands to the accepted result."""

    def between(self, earlier: Run[Result], later: Run[Result]) -> Comparison:
        """How a run that reached the model stands to an earlier valid one."""
        return self.compare(self.to_accept(earlier, None), later)

    def completed(self, accepted: Accepted, run: Run[Result]) -> Accepted:
        """The accepted result with whatever an agreeing run shows for the first time."""
        return accepted

    def doubt(self, case: "Case", run: Run[Result]) -> Doubt | None:
        return None

    def digest(self, run: Run[Result]) -> str | None:
        """What stands for a valid run's result in the history."""
        return hashlib.sha256(repr(run.found).encode()).hexdigest()[:12]

    def stretch(self, run: Run[Result]) -> Stretch:
        """One run's line in the history."""
        digest = self.digest(run) if run.valid else None
        time = run.metadata.time
        return Stretch(first=time, last=time, status=run.status, fingerprint=digest, since=run.stamp, until=run.stamp)

    def continues(self, earlier: Stretch, later: Stretch) -> bool:
        """Whether two neighbouring lines of the history show one result."""
        return (earlier.status, earlier.fingerprint) == (later.status, later.fingerprint)
