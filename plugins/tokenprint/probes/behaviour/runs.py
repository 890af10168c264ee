"""What a cassette of this probe holds besides its replies, and what is derived from it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from tokenprint.config.schema import Amount, InertText
from tokenprint.probes.behaviour.asking import reading_of
from tokenprint.probes.behaviour.checking import Cause, Checked, judge
from tokenprint.probes.behaviour.enrolling import enrolment_of, id_of
from tokenprint.probes.behaviour.enrolment import Enrolment, Manner
from tokenprint.probes.behaviour.prompts import CHOICES, PROMPTS
from tokenprint.probes.behaviour.readings import TRACE, Reading, Traces
from tokenprint.probes.behaviour.schema import Point
from tokenprint.store.cassettes import Cassette
from tokenprint.store.documents import DamagedFile
from tokenprint.wire import WireFormat

_TRACE = re.compile(TRACE)


class Notes(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)
    against: InertText | None = None
    """The id of the enrolment that the model was checked against."""
    tolerance: int = 0
    """The suite's `template_tolerance` at the time."""
    rivals: list[Enrolment] = Field(default_factory=list)
    """The nearest other models at the time, so that a replay needs no other model's files."""
    cause: Cause | None = None
    """What the check found. This is for the history; a verdict works it out again from the replies."""
    measured: tuple[Amount, Annotated[Amount, Field(gt=0.001)]] | None = None
    """Likewise, its distance and its threshold."""
    manner: Manner | None = None
    """Set where the run tried to enrol the model, and finished trying."""
    why_not: InertText | None = None
    carried: Enrolment | None = None
    """An earlier run's enrolment, which still describes the changed model."""
    points: list[Point] = Field(default_factory=list)
    """The earlier checks, whose own cassettes are soon pruned."""

    @property
    def rival_replies(self) -> list[Traces]:
        return [rival.replies for rival in self.rivals]


@dataclass(frozen=True)
class Observed:
    notes: Notes
    readings: Mapping[str, Sequence[Reading]]
    """By stage."""
    _checks: dict[str, Checked] = field(default_factory=dict, repr=False, compare=False)

    def checked_against(self, enrolment: Enrolment) -> Checked:
        if enrolment.id not in self._checks:
            self._checks[enrolment.id] = judge(enrolment, self.readings, self.notes.rival_replies, self.notes.tolerance)
        return self._checks[enrolment.id]

    @property
    def _enrolled(self) -> list[Reading]:
        """An enrolment that fell back on sampled answers has no use for the text that it tried first."""
        if not (evidence := self.notes.manner and self.notes.manner.evidence):
            return []
        by_choices = evidence == "sampled answers"
        return [each for each in self.readings.get("enrol", ()) if (each.question in CHOICES) == by_choices]

    @cached_property
    def enrolment(self) -> Enrolment | None:
        """The enrolment that this run made."""
        if self.notes.manner and (readings := self._enrolled):
            return enrolment_of(self.notes.manner, readings, self.notes.against)
        return self.notes.carried

    @cached_property
    def enrolment_id(self) -> str | None:
        """It is much quicker to work out than the enrolment."""
        if self.notes.carried:
            return self.notes.carried.id
        return id_of(readings, self.notes.against) if (readings := self._enrolled) else None

    @property
    def describes(self) -> str | None:
        """The id of the enrolment that describes the model as this run found it."""
        if self.enrolment_id:
            return self.enrolment_id
        return None if self.notes.cause else self.notes.against


def observed_in(cassette: Cassette, wire: WireFormat) -> Observed:
    readings = defaultdict(list)
    try:
        notes = Notes.model_validate((cassette.metadata.model_extra or {})["behaviour"])
        for role, reply in zip(cassette.metadata.roles, cassette.replies, strict=True):
            if reading := reading_of(role, reply, wire):
                if reading.question not in PROMPTS or not _TRACE.fullmatch(reading.trace):
                    raise ValueError(role)
                readings[role.partition(" ")[0]].append(reading)
    except (KeyError, TypeError, ValueError):
        raise DamagedFile("its interactions are not those of the behaviour probe") from None
    return Observed(notes, dict(readings))
