"""Putting the probe's questions to a model, and keeping what is heard."""

from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence
from random import Random
from typing import Any, Literal, TypeVar

from tokenprint.client.questions import Question
from tokenprint.probes.behaviour.enrolment import Manner
from tokenprint.probes.behaviour.prompts import CHOICES, PROMPTS
from tokenprint.probes.behaviour.readings import Reading, summarise_choice, summarise_text
from tokenprint.wire import WireFormat

Stage = Literal["try", "enrol", "check", "confirm"]
Found = TypeVar("Found")
Asking = Generator[Sequence[Question], None, Found]
"""Yields batches of questions, and returns what they showed."""

LEAST_CAP, CAPS = 20, 16
"""Each repeat of a question gets another output cap, so that a cache of whole requests cannot answer it."""
_ROOM_TO_THINK = 1000


def reading_of(role: str, reply: Mapping[str, Any], wire: WireFormat) -> Reading | None:
    if "error" in reply:
        return None
    return Reading(role.partition(" ")[2], reply["summary"]["trace"], wire.prompt_tokens(reply), reply.get("provider"))


class Asker:
    def __init__(self, wire: WireFormat, random: Random) -> None:
        self.wire, self.random = wire, random
        self.readings: dict[str, list[Reading]] = defaultdict(list)
        """By stage."""
        self.latest: list[tuple[str, Mapping[str, Any]]] = []
        """The last batch's questions, by name, with their replies."""
        self._asked = Counter({name: random.randrange(CAPS) for name in PROMPTS})

    def hear(self, question: Question, reply: Mapping[str, Any]) -> None:
        stage, _, name = question.role.partition(" ")
        self.latest.append((name, reply))
        if reading := reading_of(question.role, reply, self.wire):
            self.readings[stage].append(reading)

    def _question(self, stage: Stage, name: str, manner: Manner) -> Question:
        self._asked[name] += 1
        is_choice = name in CHOICES
        return Question(
            PROMPTS[name],
            f"{stage} {name}",
            LEAST_CAP + self._asked[name] % CAPS,
            temperature=1 if is_choice else 0,
            keeps_text=True,
            summarise=summarise_choice if is_choice else summarise_text,
            options=tuple(filter(None, (manner.reasoning_option, manner.logprob_option))),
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
            yield from self.ask(stage, refused, manner.model_copy(update={"logprob_option": None}))
