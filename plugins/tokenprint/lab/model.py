"""A lab model: a vocabulary behind a template, with any faults."""

import datetime
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random

from tokenprint.errors import TokenprintError
from tokenprint.lab.exchange import Answer, Bill, Json, Refusal, Request, Response
from tokenprint.lab.faults import Fault, Turn
from tokenprint.lab.templates import TEMPLATES, Template
from tokenprint.lab.weights import Weights
from tokenprint.lab.writing import Draft, loaded, obliging_reply
from tokenprint.probes.behaviour.prompts import PROMPTS
from tokenprint.vocabularies import SOURCES, Vocabulary

_WRITTEN_BY_WEIGHTS = frozenset(PROMPTS.values())


@dataclass
class LabModel:
    vocabulary: str | Vocabulary
    template: str | Template = "chatml"
    faults: Sequence[Fault] = ()
    seed: int = 0
    provider: str | None = None
    """The host's display name, which Chat replies report."""
    tag: str | None = None
    """The host's routing slug. The default is made from `provider`."""
    date: datetime.date = datetime.date(2024, 7, 26)
    """What the `dated` template prints. The default is the one in Llama 3.1's template."""
    reply: Callable[[str], str] = field(default=obliging_reply, repr=False)
    weights: str | Weights | None = None
    """A name is enough. They answer the behaviour probe, and `reply` answers everything else."""
    reports_as: str | None = None
    """The name in the reply's `model`. The default is the name that was asked for."""
    embedding: bool = False
    """An embedding model is listed as one, and refuses to generate."""
    listed: Json = field(default_factory=dict)
    """Extra fields for its entry in a model list."""
    opt_in: bool = False
    """Such a host, like a `flex` tier, serves only the requests that name its whole tag."""

    def __post_init__(self) -> None:
        _check_name("vocabulary", self.vocabulary, SOURCES)
        _check_name("template", self.template, TEMPLATES)
        self._random = Random(self.seed)
        self._requests = 0
        self._seen: set[str] = set()

    def load(self) -> None:
        """Fetch the vocabulary now, and not during the first request."""
        loaded(self.vocabulary)

    def count(self, text: str) -> int | None:
        """Return the count that a request would be given, without HTTP. It counts as one of the model's requests."""
        return self._count(*self._begin(text))

    def write(self, text: str, cap: int, temperature: float = 1, top_logprobs: int = 0) -> Answer:
        """Return the reply that a request would be given, without HTTP."""
        turn, faults = self._begin(text)
        request = Request(
            "POST", "", {}, {}, None, text=text, cap=cap, temperature=temperature, top_logprobs=top_logprobs
        )
        for fault in faults:
            fault.admit(request)
        return self._answer(request, turn, faults)

    def respond(
        self, request: Request, render: Callable[[Answer | Refusal], Response], shared: Sequence[Fault] = ()
    ) -> Response:
        """Answer one request. The `shared` faults, which are the whole lab's, apply before the model's own."""
        turn, faults = self._begin(request.text or "", shared)
        try:
            for fault in faults:
                fault.admit(request)
            response = render(self._answer(request, turn, faults))
        except Refusal as refusal:
            response = render(refusal)
        for fault in faults:
            response = fault.deliver(response)
        return response

    def _answer(self, request: Request, turn: Turn, faults: list[Fault]) -> Answer:
        if self.embedding and request.purpose == "generate":
            raise Refusal(400, f"{request.model} is an embedding model, and does not support chat.")
        answer = Answer(None, provider=self.provider, model=self.reports_as or request.model or "")
        if request.purpose == "generate":
            self._write(answer, turn, faults, request)
        answer.count = self._count(turn, faults)
        for fault in faults:
            fault.annotate(answer)
        if request.purpose != "count":
            request.bill = Bill(answer.count or 0, answer.billed_output, answer.cost or 0.0)
        return answer

    def _write(self, answer: Answer, turn: Turn, faults: list[Fault], request: Request) -> None:
        draft, words = Draft(self.reply(turn.text)), []
        if self.weights and turn.text in _WRITTEN_BY_WEIGHTS:
            weights = Weights(self.weights) if isinstance(self.weights, str) else self.weights
            words = weights.write(str(turn.template), turn.text, request.cap, request.temperature, turn.random)
            draft = Draft("".join(word.token for word in words))
        for fault in faults:
            fault.compose(draft, turn)
        draft.write(answer, self.vocabulary, request.cap)
        if request.top_logprobs:
            shown = words[: len(answer.text.split())]
            answer.logprobs = [word._replace(top=word.top[: request.top_logprobs]) for word in shown]

    def _begin(self, text: str, shared: Sequence[Fault] = ()) -> tuple[Turn, list[Fault]]:
        turn = Turn(text, self.vocabulary, self.template, self._requests, text in self._seen, self._random)
        self._requests += 1
        return turn, [fault for fault in (*shared, *self.faults) if fault.strikes(turn)]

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


@lru_cache(maxsize=1 << 15)
def _honest_count(vocabulary: str | Vocabulary, template: str | Template, text: str, date: datetime.date) -> int:
    wrapper = TEMPLATES[template] if isinstance(template, str) else template
    return wrapper.count(loaded(vocabulary), text, date)
