"""The behaviour probe's part of the report."""

from typing import Literal

from pydantic import Field

from tokenprint.config.schema import Moment
from tokenprint.findings import Part

Evidence = Literal["log-probabilities", "greedy text", "sampled answers"]


class Point(Part):
    """How far one check found a model from its enrolment."""

    time: Moment
    distance: float = Field(ge=0, allow_inf_nan=False)
    threshold: float = Field(gt=0, allow_inf_nan=False)
    """A distance above this is a change, if fresh requests confirm it."""


class SameAs(Part):
    model: str
    outcome: Literal["matches", "contradicted", "undecided"]
    detail: str


class BehaviourVerdict(Part):
    outcome: Literal["enrolled", "same", "changed", "undecided"]
    detail: str
    """The outcome in a sentence."""
    resembles: str | None = None
    """After a change, the enrolled model that it now behaves as."""
    evidence: Evidence | None = None
    """What it is enrolled on. Null where it is not enrolled."""
    points: list[Point] = Field(default_factory=list)
    """Its latest checks, oldest first."""
    same_as: SameAs | None = None


class BehaviourPower(Part):
    """What the probe can and cannot tell apart in this suite."""

    summary: str
    alike: list[tuple[str, str]] = Field(default_factory=list)
    """Pairs of models whose swap would probably go unseen. Each may be one model under two names."""
