"""What a fault is: when it strikes, and the stages of a request at which it can act."""

from dataclasses import dataclass
from random import Random

from tokenprint.lab.exchange import Answer, Request, Response
from tokenprint.lab.templates import Template
from tokenprint.lab.writing import Draft
from tokenprint.vocabularies import Vocabulary


@dataclass(slots=True)
class Turn:
    """One request to one model."""

    text: str
    vocabulary: str | Vocabulary
    template: str | Template
    number: int
    """How many requests the model had before this one."""
    repeated: bool
    random: Random


@dataclass(frozen=True, kw_only=True)
class Fault:
    """One fault can serve many models. Only the limits keep state, and chance comes from each model's seed."""

    share: float = 1.0
    """The share of requests that it strikes."""
    after: int = 0
    """It spares this many of the model's first requests."""
    until: int | None = None
    """It ends once the model has had this many requests."""

    def strikes(self, turn: Turn) -> bool:
        return self.is_active(turn) and (self.share >= 1 or turn.random.random() < self.share)

    def is_active(self, turn: Turn) -> bool:
        return self.after <= turn.number and (self.until is None or turn.number < self.until)

    def admit(self, request: Request) -> None:
        """Raise a Refusal to turn the request away, or change how it is understood."""

    def prepare(self, turn: Turn) -> None:
        """Change what is counted, or what counts it."""

    def compose(self, draft: Draft, turn: Turn) -> None:
        """Change what the model writes, or how it is cut off."""

    def recount(self, count: int, turn: Turn) -> int | None:
        """Return the count to report, or None to leave it out."""
        return count

    def annotate(self, answer: Answer) -> None:
        """Change what is reported beside the count."""

    def deliver(self, response: Response) -> Response:
        """Return what is sent in place of a finished reply or refusal."""
        return response
