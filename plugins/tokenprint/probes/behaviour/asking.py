"""Putting the probe's questions to a model, and keeping what is heard."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence
from random import Random
from typing import Any, Literal, TypeVar

from tokenprint.client.meter import Estimate
from tokenprint.client.questions import Question
from tokenprint.probes.behaviour.enrolment import Manner
from tokenprint.probes.behaviour.prompts import CHOICES, PROMPTS
from tokenprint.probes.behaviour.readings import Cut, Reading, summarise_choice, summarise_text
from tokenprint.wire import WireFormat

Stage = Literal["try", "enrol", "check", "confirm"]
Found = TypeVar("Found")
Asking = Generator[Sequence[Question], None, Found]
"""Yields batches of questions, and returns what they showed."""

_LEAST_CAP, _CAPS = 21, 16
_CAP_STEP = 7  # Repeats of a question get caps that are far apart, and all the caps before any again.
_ROOM_TO_THINK = 1000
_PROMPT_TOKENS = 30  # About the mean, in the vocabularies that spend most on Arabic and Russian.


def estimate_of(requests: int) -> Estimate:
    return Estimate(requests, requests * _PROMPT_TOKENS, requests * (_LEAST_CAP + _CAPS // 2))


def reading_of(role: str, reply: Mapping[str, Any], wire: WireFormat) -> Reading | None:
    if "error" in reply:
        return None
    summary = reply["summary"]
    cut = Cut(int(reply["cap"]), wire.output_tokens(reply), int(summary["characters"])) if summary["cut_off"] else None
    name, tokens = role.partition(" ")[2], wire.prompt_tokens(reply)
    return Reading(name, summary["trace"], tokens, reply.get("provider"), str(summary["id"]), cut)


class Asker:
    def __init__(self, wire: WireFormat, random: Random) -> None:
        self.wire, self.random = wire, random
        self.readings: dict[str, list[Reading]] = defaultdict(list)
        """By stage."""
        self.latest: list[tuple[str, Mapping[str, Any]]] = []
        """The last batch's questions, by name, with their replies."""
        self.asked = self.foreseen = 0
        """The requests so far, and those that the run is likely to take in all."""
        first = random.randrange(_CAPS)
        self._caps = {name: first + 3 * place for place, name in enumerate(PROMPTS)}

    def foresee(self, more: int) -> None:
        self.foreseen = self.asked + more

    def hear(self, question: Question, reply: Mapping[str, Any]) -> None:
        stage, _, name = question.role.partition(" ")
        self.latest.append((name, reply))
        if reading := reading_of(question.role, reply, self.wire):
            self.readings[stage].append(reading)

    def _question(self, stage: Stage, name: str, manner: Manner) -> Question:
        self.asked += 1
        self._caps[name] += _CAP_STEP
        options = (
            self.wire.reasoning_options.get(manner.reasoning_option or ""),
            self.wire.logprob_options.get(manner.logprob_option or ""),
            self.wire.marked(self.random.randrange(1, 2**31)) if manner.is_marked else None,
        )
        is_choice = name in CHOICES
        return Question(
            PROMPTS[name],
            f"{stage} {name}",
            _LEAST_CAP + self._caps[name] % _CAPS,
            temperature=1 if is_choice else 0,
            keeps_text=True,
            summarise=summarise_choice if is_choice else summarise_text,
            options=tuple(filter(None, options)),
            room_to_think=_ROOM_TO_THINK * manner.thinks,
        )

    def ask(self, stage: Stage, names: Iterable[str], manner: Manner) -> Asking[None]:
        self.latest = []
        yield [self._question(stage, name, manner) for name in names]

    def try_one(self, name: str, manner: Manner) -> Asking[Mapping[str, Any]]:
        yield from self.ask("try", [name], manner)
        return self.latest[0][1]

    def ask_again_if_refused(self, stage: Stage, names: Iterable[str], manner: Manner) -> Asking[None]:
        """Where log-probabilities are refused, the text is still worth having."""
        yield from self.ask(stage, names, manner)
        if refused := [name for name, reply in self.latest if "error" in reply]:
            # With no options, a refusal makes the client look for a cure, or stop the run with the cause.
            yield from self.try_one(refused[0], Manner())
            yield from self.ask(stage, refused, manner.model_copy(update={"logprob_option": None, "is_marked": False}))
