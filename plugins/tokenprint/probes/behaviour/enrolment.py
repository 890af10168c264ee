"""An enrolment: how a model answered when it was first seen. Checks never move it, so drift cannot either."""

from collections.abc import Sequence
from functools import cached_property
from statistics import median_low
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from tokenprint.config.schema import Amount, InertText
from tokenprint.probes.behaviour.prompts import PROMPTS
from tokenprint.probes.behaviour.readings import TRACE, Reading, Traces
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
    is_marked: bool = False
    """The endpoint takes a random number with each request, which keeps caches from answering it."""
    thinks: bool = False
    """Its reasoning cannot be turned off, so it is given room for that."""


class Enrolment(Manner):
    id: InertText = ""
    """A hash of the replies that it was made from."""
    traces: dict[_Question, Annotated[str, Field(pattern=rf"^{TRACE}(;{TRACE})*$")]] = {}
    """Each question's replies, joined by semicolons. Of texts that are all but equal, one is kept."""
    spread: Amount = 0
    """How far apart the log-probabilities of its repeats were."""
    leaving: Amount | None = None
    """The share of words at which its repeats parted. None where its text is too short or unsteady to go by."""
    prompt_tokens: dict[_Question, int] = {}
    shifts: list[int] = [0]
    """The amounts by which the prompt counts have been seen to differ from `prompt_tokens`, with no change."""
    provider: InertText | None = None
    replaces: InertText | None = None
    """The id of the enrolment before it."""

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
