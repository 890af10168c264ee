"""Faults in what an endpoint bills."""

from dataclasses import dataclass

from tokenprint.lab.exchange import Answer, CostSpelling, Request
from tokenprint.lab.faults.base import Fault


@dataclass(frozen=True)
class HiddenOutput(Fault):
    """The model bills reasoning that the cap does not cover: `tokens`, and more for each token of the prompt."""

    tokens: int
    per_prompt_token: float = 0.0
    in_total_only: bool = False
    """Whether Chat replies leave it out of `completion_tokens`, as xAI's do."""

    def annotate(self, answer: Answer) -> None:
        answer.hidden_tokens += self.tokens + round(self.per_prompt_token * (answer.count or 0))
        answer.hidden_in_total_only = self.in_total_only


class IgnoresCap(Fault):
    """The model writes and bills its whole reply, whatever the cap."""

    def admit(self, request: Request) -> None:
        request.cap = None


@dataclass(frozen=True)
class StatesCost(Fault):
    """Chat replies say that they cost `usd`: as a number (OpenRouter), in ticks (xAI) or in an object (Perplexity)."""

    usd: float
    spelling: CostSpelling = "number"

    def annotate(self, answer: Answer) -> None:
        answer.cost, answer.cost_spelling = self.usd, self.spelling
