"""A lab model: a vocabulary behind a template, with any faults."""

import datetime
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random

from tokenprint.errors import TokenprintError
from tokenprint.lab.exchange import Answer, Refusal, Request, Response
from tokenprint.lab.faults import Fault, Turn
from tokenprint.lab.templates import TEMPLATES, Template
from tokenprint.vocabularies import SOURCES, Vocabulary, load_named


def _acknowledge(prompt: str) -> str:
    return "Noted."


@dataclass
class LabModel:
    vocabulary: str | Vocabulary
    template: str | Template = "chatml"
    faults: Sequence[Fault] = ()
    seed: int = 0
    provider: str | None = None
    """The host's display name, reported in Chat replies."""
    tag: str | None = None
    """The host's routing slug; made from `provider` by default."""
    date: datetime.date = datetime.date(2024, 7, 26)
    """What the `dated` template prints. The default is the one in Llama 3.1's template."""
    reply: Callable[[str], str] = field(default=_acknowledge, repr=False)

    def __post_init__(self) -> None:
        _check_name("vocabulary", self.vocabulary, SOURCES)
        _check_name("template", self.template, TEMPLATES)
        self._random = Random(self.seed)
        self._requests = 0
        self._seen: set[str] = set()

    def load(self) -> None:
        """Fetch the vocabulary now, and not during the first request."""
        _loaded(self.vocabulary)

    def count(self, text: str) -> int | None:
        """The count that a request would be given, without HTTP. It counts as one of the model's requests."""
        return self._count(*self._begin(text))

    def respond(self, request: Request, render: Callable[[Answer | Refusal], Response]) -> Response:
        turn, faults = self._begin(request.text or "")
        try:
            for fault in faults:
                fault.admit(request)
        except Refusal as refusal:
            response = render(refusal)
        else:
            text = self.reply(turn.text)
            output_tokens = _honest_count(self.vocabulary, "none", text, self.date)
            capped = min(output_tokens, request.cap or output_tokens)
            answer = Answer(self._count(turn, faults), text, capped, provider=self.provider)
            for fault in faults:
                fault.annotate(answer)
            response = render(answer)
        for fault in faults:
            response = fault.deliver(response)
        return response

    def _begin(self, text: str) -> tuple[Turn, list[Fault]]:
        turn = Turn(text, self.vocabulary, self.template, self._requests, text in self._seen, self._random)
        self._requests += 1
        return turn, [fault for fault in self.faults if fault.strikes(turn)]

    def _count(self, turn: Turn, faults: list[Fault]) -> int | None:
        self._seen.add(turn.text)
        for fault in faults:
            fault.prepare(turn)
        count: int | None = _honest_count(turn.vocabulary, turn.template, turn.text, self.date)
        for fault in faults:
            # No later fault turns a lost count into a plausible one.
            if count:
                count = fault.recount(count, turn)
        return count


def _check_name(kind: str, value: object, known: Collection[str]) -> None:
    if isinstance(value, str) and value not in known:
        raise TokenprintError(f"The lab has no {kind} {value!r}. Use one of: {', '.join(known)}.")


def _loaded(vocabulary: str | Vocabulary) -> Vocabulary:
    return load_named(vocabulary) if isinstance(vocabulary, str) else vocabulary


@lru_cache(maxsize=1 << 15)
def _honest_count(vocabulary: str | Vocabulary, template: str | Template, text: str, date: datetime.date) -> int:
    wrapper = TEMPLATES[template] if isinstance(template, str) else template
    return wrapper.count(_loaded(vocabulary), text, date)
