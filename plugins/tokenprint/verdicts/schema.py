"""The report: the one data model behind every output."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from tokenprint.findings import Check, Control, Part, State
from tokenprint.probes.behaviour.schema import BehaviourPower, BehaviourVerdict
from tokenprint.probes.counts.reporting.schema import (
    EchoVerdict,
    Expectation,
    Group,
    MethodEntry,
    Neighbour,
    ReferenceEntry,
    ResolvingPower,
    RowMap,
    SoldAs,
)
from tokenprint.probes.essays.schema import WritingSignal
from tokenprint.roster import News
from tokenprint.run.live import Spending
from tokenprint.store.cassettes import HistoryLine, Outcome

Status = Literal["measured", "unmeasurable", "unreachable", "inherited", "excluded"]
Claim = Literal["observed", "lineage", "family"]
Confidence = Literal["very-high", "high", "moderate", "low"]
ReplayCause = Literal[
    "outage",
    "age",
    "clock",
    "ci",
    "unreadable-files",
    "former-models",
    "attributor",
    "plugin",
    "listing",
    "own-tests",
    "partial-run",
]


class PastChange(Part):
    time: datetime
    """When it was first seen."""
    cause: str
    before: str
    after: str
    probe: str = "counts"
    """The probe that saw it."""
    last_unchanged: datetime | None = None
    """When the earlier result was last seen."""
    vocabularies: tuple[str, str] | None = None
    """What the counts named before and after. Null for another probe, and for unsound counts."""
    rows: dict[str, tuple[int, int]] = Field(default_factory=dict)
    """Every row that moved, with its cost before and after."""
    details: list[str] = Field(default_factory=list)
    """What another probe has to add about an open change."""
    reverted: bool = False
    """For an open change, the latest run equals the accepted result again."""


class Period(Part):
    """Consecutive runs of one probe with one result."""

    probe: str
    first: datetime
    last: datetime
    runs: int
    status: Outcome
    result: str | None = None
    """In a few words. Null where the runs gave none, or where all of their cassettes have been pruned."""


class Failure(Part):
    code: str
    text: str


class ReplayDifference(Part):
    """One reason why a replay of the evidence would not give this report."""

    cause: ReplayCause
    models: list[str] = Field(default_factory=list)
    """Those whose verdicts it concerns. Empty where it concerns the report as a whole."""


class ProbeResult(Part):
    status: Outcome
    change: str | None
    summary: str


def is_a_change(change: str | None) -> bool:
    """Whether a verdict's `change` names a cause."""
    return change not in (None, "new", "unchanged")


class ModelVerdict(Part):
    id: str
    endpoint: str
    model: str
    status: Status
    reason: str
    """Why the confidence is what it is or, without one, why there is none."""
    observed: str | None = None
    """How the rows compare with the references, in a sentence."""
    strict: bool = True
    """Whether its problems fail the run. A catalogue model's do so only after a swap, or damage to its files."""
    change: str | None = None
    """`new`, `unchanged`, `tokenizer`, `model`, `template`, `provider`, `accounting`, `behaviour` or `evidence`.

    An added probe may give a cause of its own. Null where the model was not reached.
    """
    sold_as: SoldAs | None = None
    """Null where nothing names a family."""
    echo: EchoVerdict | None = None
    """The vocabulary that its output shows. Null where the echo was not asked."""
    behaviour: BehaviourVerdict | None = None
    """Whether it still writes as it did when it was enrolled. Null where that probe is off."""
    served_as: str | None = None
    """The name that the endpoint itself gives the model."""
    tokenizer: str | None = None
    """The one reference that matches on every clean row."""
    reconstructed: bool = False
    """That reference is a third party's reconstruction of a closed vocabulary."""
    overhead: int | None = None
    overheads: list[int] = Field(default_factory=list)
    """Several where the overhead flips."""
    rows: RowMap = Field(default_factory=dict)
    """Each string's marginal cost; null where the row is corrupt, or was moved by rewriting."""
    rewriting: str | None = None
    signature: str | None = None
    """The hash of the rows, where all are clean."""
    group: str | None = None
    neighbours: list[Neighbour] = Field(default_factory=list)
    """Its nearest other groups and references, nearest first."""
    claim: Claim | None = None
    family: str | None = None
    """The family that a `family` claim is consistent with."""
    confidence: Confidence | None = None
    provisional: bool = False
    """No later run has reproduced it yet, or the gate is pending."""
    declared_family: str | None = None
    """The user's `family`, or else the catalogue's label."""
    contradictions: list[str] = Field(default_factory=list)
    expect: Expectation | None = None
    expected_rows: dict[str, RowMap] = Field(default_factory=dict)
    """For a model that contradicts what it is sold as, the rows of up to three vocabularies that would have fitted."""
    exception: str | None = None
    writing: WritingSignal | None = None
    probes: dict[str, ProbeResult] = Field(default_factory=dict)
    """The results of any further probes that compare runs, by name."""
    measured_at: datetime | None = None
    check: str | None = None
    local: bool = False
    """Recorded from a server on the recording machine, not from a provider."""
    provider: str | None = None
    row_providers: dict[str, list[str]] = Field(default_factory=dict)
    inherits: str | None = None
    fault: str | None = None
    """For an unmeasurable model, the kind of fault."""
    counts: dict[str, list[int]] = Field(default_factory=dict)
    """For an unmeasurable model, each message's raw counts, commonest first."""
    spent: float | None = None
    """US dollars that the run cost, where the price is known."""
    notes: list[str] = Field(default_factory=list)
    problems: dict[Check, str] = Field(default_factory=dict)
    """What each failing per-model test says."""
    failures: list[Failure] = Field(default_factory=list)
    """The same problems one by one, each with its code."""
    codes: list[str] = Field(default_factory=list)
    """A stable name for each problem and note, for programs to act on."""
    cassette: str | None = None
    """The run that the verdict shows, relative to the suite."""
    cassettes: list[str] = Field(default_factory=list)
    """Every run that the verdict rests on."""
    history: list[HistoryLine] = Field(default_factory=list)
    changes: list[PastChange] = Field(default_factory=list)
    """Every change that it has been through, oldest first."""
    open_changes: list[PastChange] = Field(default_factory=list)
    """For each probe, the change from the accepted result that has not been accepted."""
    timeline: list[Period] = Field(default_factory=list)
    """Its results under every probe that compares runs, oldest first."""


class Gate(Part):
    state: Literal["open", "pending", "failed"] = "pending"
    controls: dict[str, State] = Field(default_factory=dict)
    remarks: dict[str, str] = Field(default_factory=dict)
    """For each control whose test did not run or pass, what happened to it."""
    own_tests: dict[str, State] = Field(default_factory=dict)
    """The suite's own tests that are marked `tokenprint_gate`."""
    reasons: list[str] = Field(default_factory=list)
    """Why it is not open."""
    claims_withheld: bool = False


class Report(Part):
    """A tokenprint report."""

    format: Literal[1] = 1
    version: str | None = None
    """The release of tokenprint that wrote it."""
    gate: Gate = Field(default_factory=Gate)
    controls: list[Control] = Field(default_factory=list)
    min_gap_hours: float
    publish: bool
    commit: str | None = None
    """For a publication, the commit that the suite was at, with `-dirty` where its evidence was not yet committed."""
    spending: Spending | None = None
    """Null in a replay."""
    problems: list[str] = Field(default_factory=list)
    """What went wrong beyond any one model."""
    failed_tests: list[str] = Field(default_factory=list)
    """The suite's own tests that failed, each named once."""
    orphans: list[str] = Field(default_factory=list)
    """Models that have stored records and are no longer in the suite."""
    replay_differences: list[ReplayDifference] = Field(default_factory=list)
    """Empty where a replay of the evidence gives the same verdicts."""
    endpoint_notes: dict[str, str]
    snapshots: dict[str, datetime]
    news: list[News]
    resolving_power: ResolvingPower
    behaviour: BehaviourPower | None = None
    """Null where the behaviour probe is off for every model."""
    limits: list[str]
    method: MethodEntry
    references: list[ReferenceEntry]
    groups: list[Group]
    models: list[ModelVerdict]
