"""The report: the one data model behind every output."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from tokenprint.comparison.matching import Expected
from tokenprint.suite.changes import Cause
from tokenprint.suite.records import HistoryLine

State = Literal["pass", "fail", "pending"]
Status = Literal["measured", "unmeasurable", "unreachable", "inherited", "excluded"]
Claim = Literal["observed", "lineage", "family"]
Confidence = Literal["very-high", "high", "moderate", "low"]
Check = Literal["measurable", "accepted", "expect"]
RowMap = dict[str, int | None]


class Part(BaseModel):
    model_config = ConfigDict(
        defer_build=True, use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class Neighbour(Part):
    name: str
    """A group, or a reference that no model of the suite is in."""
    equal: int
    shared: int


class Expectation(Part):
    source: str
    outcome: Expected
    detail: str


class WritingSignal(Part):
    """Supporting evidence from the model's essays."""

    essays: int
    family: str | None
    """Null where the attributor abstained, or the signal is withheld."""
    reason: str
    cassettes: list[str] = Field(default_factory=list)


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
    """Whether its problems fail the run. A catalogue model's are news, unless its files are damaged."""
    change: Literal["new", "unchanged"] | Cause | None = None
    """Against the accepted fingerprint. Null where the model was not reached."""
    tokenizer: str | None = None
    """The one reference that matches on every clean row."""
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
    exception: str | None = None
    writing: WritingSignal | None = None
    measured_at: datetime | None = None
    check: Literal["full", "quick"] | None = None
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
    cassette: str | None = None
    """The run that the verdict shows, relative to the suite."""
    cassettes: list[str] = Field(default_factory=list)
    """Every run that the verdict rests on."""
    history: list[HistoryLine] = Field(default_factory=list)


class Link(Part):
    """Two bare signatures that differ by one token on a few rows: one tokenizer behind two templates."""

    signatures: tuple[str, str]
    rows: list[str]


class Group(Part):
    name: str
    reference: bool
    models: list[str]
    signatures: list[str]
    rows: RowMap
    links: list[Link]


class ReferenceEntry(Part):
    name: str
    aliases: list[str]
    used_by: list[str]
    origin: str
    sha256: str
    rows: RowMap


class Control(Part):
    """What the evidence says of one control, whether or not its test ran."""

    name: str
    requirement: str
    state: State
    summary: str
    """The result or, while pending, what would settle it."""
    details: list[str] = Field(default_factory=list)


class Gate(Part):
    state: Literal["open", "pending", "failed"] = "pending"
    controls: dict[str, State] = Field(default_factory=dict)
    own_tests: dict[str, State] = Field(default_factory=dict)
    """The suite's own tests that are marked `tokenprint_gate`."""
    reasons: list[str] = Field(default_factory=list)
    """Why it is not open."""
    claims_withheld: bool = False


class ProbeEntry(Part):
    id: str
    category: str
    text: str
    message: str
    """What is sent."""
    rewritable: bool


class MethodEntry(Part):
    name: str
    label: str
    hash: str
    baseline: str
    baseline_tokens: int
    strings: list[ProbeEntry]


class ResolvingPower(Part):
    measured: int
    fully_clean: int
    signatures: int
    groups: int
    pairs: int
    indistinguishable_pairs: int
    """Pairs of measured models in one group: a swap of one for the other would not change the group."""


class News(Part):
    endpoint: str
    kind: Literal["appeared", "vanished", "re-pointed"]
    model: str
    detail: str


class Spending(Part):
    requests: int
    usd: float
    budget_usd: float
    unpriced_models: int


class Report(Part):
    """A tokenprint report."""

    format: Literal[1] = 1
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
    endpoint_notes: dict[str, str]
    snapshots: dict[str, datetime]
    news: list[News]
    resolving_power: ResolvingPower
    limits: list[str]
    method: MethodEntry
    references: list[ReferenceEntry]
    groups: list[Group]
    models: list[ModelVerdict]
