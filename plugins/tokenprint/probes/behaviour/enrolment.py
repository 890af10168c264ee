"""An enrolment: how a model answered when it was first seen. Checks never move it, so drift cannot either."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from statistics import median_low
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from tokenprint.config.schema import InertText
from tokenprint.probes.behaviour.prompts import PROMPTS
from tokenprint.probes.behaviour.readings import TRACE, Reading, Traces, by_question
from tokenprint.probes.behaviour.schema import Evidence


def _known_question(name: str) -> str:
    if name not in PROMPTS:
        raise ValueError("is no question of this series")
    return name


_Question = Annotated[str, AfterValidator(_known_question)]


class Manner(BaseModel):
    """How the model is asked."""

    model_config = ConfigDict(frozen=True, defer_build=True)
    evidence: Evidence | None = None
    """None where it could not be enrolled."""
    logprob_option: InertText | None = None
    reasoning_option: InertText | None = None
    thinks: bool = False
    """Its reasoning cannot be turned off, so it is given room for that."""


class Enrolment(Manner):
    traces: dict[_Question, Annotated[str, Field(pattern=rf"^{TRACE}(;{TRACE})*$")]] = {}
    """Each question's replies, joined by semicolons."""
    prompt_tokens: dict[_Question, int] = {}
    shifts: list[int] = [0]
    """The amounts by which the prompt counts have been seen to differ from `prompt_tokens`, with no change."""
    provider: InertText | None = None
    replaces: InertText | None = None
    """The id of the enrolment before it."""

    @classmethod
    def of(cls, manner: Manner, readings: Sequence[Reading], replaces: str | None) -> "Enrolment":
        counts = {each.question: each.prompt_tokens for each in readings if each.prompt_tokens}
        shifts = {each.prompt_tokens - counts[each.question] for each in readings if each.prompt_tokens}
        return cls(
            **dict(manner),
            traces={name: ";".join(sorted(traces)) for name, traces in sorted(by_question(readings).items())},
            prompt_tokens=dict(sorted(counts.items())),
            shifts=sorted(shifts | {0}),
            provider=provider_of(readings),
            replaces=replaces,
        )

    @cached_property
    def id(self) -> str:
        return hashlib.sha256(repr(sorted(self.traces.items())).encode()).hexdigest()[:12]

    @cached_property
    def replies(self) -> Traces:
        return {name: self.traces[name].split(";") for name in PROMPTS if name in self.traces}

    @property
    def readings(self) -> list[Reading]:
        return [
            Reading(name, trace, self.prompt_tokens.get(name), self.provider)
            for name, traces in self.replies.items()
            for trace in traces
        ]

    def new_shift(self, readings: Sequence[Reading], tolerance: int) -> int | None:
        """How far the prompt counts have moved, where most have moved by more than a date in a template explains."""
        counted = [(each.prompt_tokens, self.prompt_tokens.get(each.question)) for each in readings]
        shifts = [now - before for now, before in counted if now and before]
        new = [shift for shift in shifts if all(abs(shift - known) > tolerance for known in self.shifts)]
        return median_low(new) if 2 * len(new) > len(shifts) else None


def provider_of(readings: Sequence[Reading]) -> str | None:
    """The provider that served most of them."""
    names = [each.provider for each in readings]
    return max(dict.fromkeys(names), key=names.count, default=None)
