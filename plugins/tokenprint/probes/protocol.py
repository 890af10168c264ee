"""What a probe must be able to do. The rest of tokenprint records, replays, compares, gates and reports it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, NamedTuple

from tokenprint.client.meter import Estimate
from tokenprint.client.questions import Question
from tokenprint.client.stops import Stopped
from tokenprint.findings import Control, Finding
from tokenprint.references import Reference
from tokenprint.review import Case, Comparison, Judge, Run
from tokenprint.review.judge import Accepted, Result
from tokenprint.roster import Target
from tokenprint.store.cassettes import Cassette, Outcome
from tokenprint.store.documents import DamagedFile
from tokenprint.suite import Suite
from tokenprint.wire import WireFormat


class Occasion(NamedTuple):
    """What kind of run is being planned."""

    quick: bool = False
    """The user asked for the cheapest check that will do."""
    rationed: bool = False
    """The endpoint allows too few requests for a full measurement."""
    in_full: bool = False
    """An earlier probe measures this model in full in the same run."""
    known_only: bool = False
    """Recognising a known result is enough, as nothing is being watched over time."""
    echo: bool = False
    """The user asked for the echo."""
    counts_in_doubt: bool = False
    """The model's latest counts are absent or unsound, or may be a gateway's own."""


class Conclusion(NamedTuple):
    kind: str = "full"
    details: Mapping[str, Any] = {}
    """Further fields for the cassette's metadata. They must be plain JSON."""
    usable: bool = False
    """The run was stopped, but what it had heard by then still gives a result."""
    departed: bool = False
    """The run was stopped after its replies had left the accepted result."""


class Inquiry(ABC):
    """One run's questions. It does no I/O: the recorder sends each batch, and passes on what may be recorded."""

    estimate: Estimate | None = None
    """What the whole run now looks like taking, where the inquiry knows better than its plan."""

    @abstractmethod
    def batches(self) -> Iterator[Sequence[Question]]:
        """The questions in a batch may be sent together. The next batch is asked for when all are heard."""

    def hear(self, question: Question, reply: Mapping[str, Any]) -> None:  # noqa: B027 - fixed questions need no ear.
        """Take in one reply, exactly as the cassette will hold it."""

    def conclude(self, stop: Stopped | None) -> Conclusion:
        return Conclusion()


class Plan(NamedTuple):
    kind: str
    estimate: Estimate
    start: Callable[[], Inquiry]
    can_wait: bool = False
    """It is dear and not urgent, so it gets what is left of the budget when every model has been checked."""


class Derived(NamedTuple, Generic[Result]):
    status: Outcome
    result: Result
    reason: str = ""


@dataclass(frozen=True)
class Naming:
    """The vocabularies that a model's output allows. With none, nothing was decided."""

    references: tuple[Reference, ...] = ()
    ruled_out: frozenset[tuple[int, ...]] = field(default=frozenset(), repr=False)
    """The boundaries of those that it does not allow."""
    reason: str = ""
    is_current: bool = True
    """False where a later attempt decided nothing. The `reason` is then that attempt's."""
    asked_at: datetime | None = None
    """Set where the echo was not asked again with the latest counts."""

    @property
    def label(self) -> str:
        return " or ".join(each.name for each in self.references)

    def allows(self, reference: Reference) -> bool:
        return any(each.boundaries == reference.boundaries for each in self.references)

    def rules_out(self, reference: Reference) -> bool:
        """A closed vocabulary has no known boundaries, but it is not one that another maker has published."""
        if reference.reconstructed:
            return bool(self.references) and all(each.maker != reference.maker for each in self.references)
        return reference.boundaries in self.ruled_out


class Explanation(NamedTuple):
    """A change in words, for the failure that shows it."""

    meaning: str
    accepted: str
    measured: str
    details: Sequence[str] = ()


@dataclass(frozen=True)
class Signal:
    """What a probe says of one model."""

    summary: str = ""
    """One line for the reports. It is not needed where `fields` say it all."""
    findings: Sequence[Finding] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)
    """Values for the fields that the report's schema sets aside for this probe."""
    about_change: Sequence[str] = ()
    """What the other models show of its change. The failure gives this before any details."""
    family: str | None = None
    """A family that the probe attributes the model to. It can count against a claim, and never for one."""


@dataclass(frozen=True)
class Assessment:
    signals: Mapping[str, Signal]
    """By the model's id."""
    controls: Sequence[Control] = ()
    files: Sequence[str] = ()
    """What a replay needs from the suite besides the models' own files."""
    sections: Mapping[str, Any] = field(default_factory=dict)
    """Values for the report's own fields that its schema sets aside for this probe."""


class Probe(Judge[Result, Accepted]):
    name: str
    required = True
    """Whether a model fails when this probe could not check it. Otherwise the probe is only supporting evidence."""
    has_own_fields = False
    """Whether the report's schema has fields for its result. Otherwise it is listed under a model's `probes`."""
    gating_controls: Sequence[str] = ()
    """A suite needs `controls/test_NAME_control.py` for each of these, where the probe is on."""

    def __init__(self, suite: Suite) -> None:
        self.suite = suite

    @abstractmethod
    def is_on(self, target: Target) -> bool: ...

    @abstractmethod
    def plan(self, case: Case, occasion: Occasion) -> Plan | None:
        """What to ask of this model now, and at what cost. None means nothing."""

    @abstractmethod
    def derive(self, cassette: Cassette) -> Derived[Result]:
        """The result, from the cassette alone. Raises `DamagedFile` where the cassette makes no sense."""

    @abstractmethod
    def assess(self, cases: Sequence[Case]) -> Assessment:
        """The probe's part of the report, given every model for which it is on."""

    def wire_of(self, cassette: Cassette) -> WireFormat:
        """The format in which the cassette's replies are written."""
        if not (wire := self.suite.formats.get(cassette.metadata.api)):
            raise DamagedFile(f"its wire format, {cassette.metadata.api}, is not installed")
        return wire

    def explain(self, accepted: Accepted, run: Run[Result], comparison: Comparison) -> Explanation:
        measured = str(self.to_accept(run, None)) if run.valid else run.reason
        return Explanation(f"the {self.name} probe gives another result", str(accepted), measured)

    def describe(self, run: Run[Result]) -> str:
        """A valid run's result in a few words, for the list of a model's changes."""
        return str(self.to_accept(run, None))

    def has_expectation(self, target: Target) -> bool:
        """Whether the model is held to anything besides its own past."""
        return False

    def announce(self, cases: Sequence[Case]) -> Iterable[str]:
        """Lines for the plan about anything that `prepare` or `follow_up` may fetch."""
        return ()

    def prepare(self, targets: Sequence[Target]) -> None:
        """Get what the models will be compared with, before any request is sent."""

    def meet(self, cases: Collection[Case]) -> None:
        """Take note of all the suite's models, before any is measured."""

    def follow_up(self, cases: Sequence[Case]) -> None:
        """Get whatever the new results call for."""
