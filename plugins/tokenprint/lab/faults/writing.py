"""Faults in how a model writes its reply, and in where the reply is cut off."""

from dataclasses import dataclass

from tokenprint.lab.exchange import Request
from tokenprint.lab.faults.base import Fault, Turn
from tokenprint.lab.writing import Draft, first_tokens
from tokenprint.vocabularies import Vocabulary


@dataclass(frozen=True)
class Preamble(Fault):
    """The model puts `before` in front of its reply, and `behind` after it."""

    before: str = "Sure! Here is the text:\n\n"
    behind: str = ""

    def compose(self, draft: Draft, turn: Turn) -> None:
        draft.text = f"{self.before}{draft.text}{self.behind}"


class Declines(Fault):
    """The model politely does not do as it is asked."""

    def compose(self, draft: Draft, turn: Turn) -> None:
        draft.text = "I'm sorry, but I can't help with that."


class IgnoresLogprobs(Fault):
    """The endpoint accepts a request for log-probabilities, and gives none."""

    def admit(self, request: Request) -> None:
        request.top_logprobs = 0


class IgnoresTemperature(Fault):
    """The model samples its words, whatever the temperature."""

    def admit(self, request: Request) -> None:
        request.temperature = 1


class Slips(Fault):
    """The model leaves one character out of its reply."""

    def compose(self, draft: Draft, turn: Turn) -> None:
        at = turn.random.randrange(len(draft.text) or 1)
        draft.text = draft.text[:at] + draft.text[at + 1 :]


@dataclass(frozen=True)
class HiddenOpening(Fault):
    """The model spends `tokens` of the cap, and at random up to `more`, on something that the reply does not show."""

    tokens: int = 3
    more: int = 0

    def compose(self, draft: Draft, turn: Turn) -> None:
        draft.hidden_tokens += self.tokens + turn.random.randint(0, self.more)


@dataclass(frozen=True)
class CutsItself(Fault):
    """A relay takes the model's whole reply and cuts it by its own `vocabulary` or, with none, by its length."""

    vocabulary: str | Vocabulary | None = None
    characters_a_token: float = 3
    bills_the_whole: bool = True

    def compose(self, draft: Draft, turn: Turn) -> None:
        def shorten(text: str, cap: int) -> str:
            if self.vocabulary:
                return first_tokens(self.vocabulary, text, cap)
            return text[: int(cap * self.characters_a_token)]

        draft.shorten, draft.bills_the_whole = shorten, self.bills_the_whole
