"""Asking for a long reply, and telling whether what came back is whole, visible prose."""

from typing import Any, NamedTuple

from tokenprint.client.questions import Question
from tokenprint.wire import dig

ESSAY_TOKENS = 2048  # Three times what 600 words take, which leaves room for some reasoning.
_TIMEOUTS = 5  # An essay takes far longer to write than a count does to read.


class Completion(NamedTuple):
    text: str | None
    problem: str | None = None


def question_for(prompt: str) -> Question:
    return Question(prompt, "essay", ESSAY_TOKENS, temperature=1.0, keeps_text=True, timeouts=_TIMEOUTS)


def completion_in(reply: Any) -> Completion:
    if error := dig(reply, "error.message"):
        return Completion(None, str(error))
    if dig(reply, "cut_off"):
        return Completion(None, "the reply was cut off at the output cap")
    text = dig(reply, "text")
    return Completion(text) if isinstance(text, str) and text else Completion(None, "the reply held no text")
