"""What a lab model writes, and how an output cap cuts it off."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from tokenprint.lab.exchange import Answer
from tokenprint.vocabularies import Vocabulary, load_named


def loaded(vocabulary: str | Vocabulary) -> Vocabulary:
    return load_named(vocabulary) if isinstance(vocabulary, str) else vocabulary


def obliging_reply(prompt: str) -> str:
    """The text after the first blank line, where the prompt asks for it to be repeated. Otherwise "Noted."."""
    request, _, text = prompt.partition("\n\n")
    return text if text and request.startswith("Repeat") else "Noted."


def first_tokens(vocabulary: str | Vocabulary, text: str, tokens: int) -> str:
    """Exact for ASCII; any other character is split as "?" is. A vocabulary that only counts cuts in proportion."""
    if ends := loaded(vocabulary).token_ends(text.encode("ascii", "replace").decode()):
        return text[: [0, *ends][min(tokens, len(ends))]]
    return text[: len(text) * tokens // max(_tokens_in(vocabulary, text), 1)]


@lru_cache(maxsize=1024)
def _tokens_in(vocabulary: str | Vocabulary, text: str) -> int:
    return loaded(vocabulary).count(text)


@dataclass(slots=True)
class Draft:
    """A reply before the cap is applied."""

    text: str
    hidden_tokens: int = 0
    shorten: Callable[[str, int], str] | None = None
    """A relay's own way to enforce the cap, in place of the model's."""
    bills_the_whole: bool = False

    def write(self, answer: Answer, vocabulary: str | Vocabulary, cap: int | None) -> None:
        answer.text, answer.output_tokens = self.text, self.hidden_tokens + _tokens_in(vocabulary, self.text)
        if not cap or cap < 0:
            return
        if self.shorten:
            answer.text = self.shorten(self.text, cap)
        elif cap < answer.output_tokens:
            answer.text = first_tokens(vocabulary, self.text, max(0, cap - self.hidden_tokens))
        answer.reached_cap = answer.text != self.text
        if answer.reached_cap and not self.bills_the_whole:
            answer.output_tokens = cap
