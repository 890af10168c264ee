"""What is kept of one reply: short hashes of its first words and tokens, and never the text."""

import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from tokenprint.client.questions import Output

_WORDS_KEPT = 16
_STEPS_KEPT = 12
_FEWEST_ALTERNATIVES = 3  # Some servers give the chosen token 0 and all others a filler, which says nothing.
_LONGEST_ANSWER = 8  # Words, as in "I think I will go with blue".
_OPENING_WORDS, _OPENING_CHARACTERS = 3, 16  # Of a longer reply. No output cap cuts into these.
_END = "0000"
"""It follows the last word of a reply that ended by itself."""
_WORD = re.compile(r"\w+|\S")

_HASH = "[0-9a-f]{4}"
_STEP = rf"/{_HASH}( {_HASH}:[0-9]{{1,4}}\.[0-9]{{2}})*"
TRACE = rf"({_HASH}( {_HASH})*)?({_STEP})*"
"""The pattern of a trace: the words, then for each token a slash, the token, and the likeliest ones with -logprob."""


class Cut(NamedTuple):
    """Where a reply was cut off."""

    cap: int
    tokens: int
    """As reported, or 0."""
    characters: int


class Reading(NamedTuple):
    question: str
    trace: str
    prompt_tokens: int | None = None
    provider: str | None = None
    reply_id: str = ""
    cut: Cut | None = None


Traces = Mapping[str, list[str]]
"""By question."""


def by_question(readings: Iterable[Reading]) -> dict[str, list[str]]:
    traces = defaultdict(list)
    for reading in readings:
        traces[reading.question].append(reading.trace)
    return dict(traces)


def _hash(text: str) -> str:
    return f"{1 + zlib.crc32(text.encode(errors='replace')) % 0xFFFF:04x}"


def _summary(trace: str, output: Output) -> dict[str, Any]:
    reply_id = f"{zlib.crc32(output.reply_id.encode(errors='replace')):x}"
    return {"trace": trace, "id": reply_id, "characters": len(output.text), "cut_off": output.cut_off}


def summarise_text(output: Output) -> dict[str, Any]:
    words = [_hash(word) for word in _WORD.findall(output.text[: 100 * _WORDS_KEPT])]
    words = words[:-1] if output.cut_off else [*words, _END]  # The cap may have cut the last word short.
    steps = (
        " ".join([_hash(step.token), *(f"{_hash(token)}:{abs(value):.2f}" for token, value in step.top.items())])
        for step in output.logprobs[:_STEPS_KEPT]
    )
    return _summary("/".join([" ".join(words[:_WORDS_KEPT]), *steps]), output)


def summarise_choice(output: Output) -> dict[str, Any]:
    """Case, accents and punctuation are dropped, so that "Otter." and "otter" are one answer."""
    letters = unicodedata.normalize("NFKD", output.text[:200].casefold())
    words = re.findall(r"[^\W_]+", "".join(each for each in letters if not unicodedata.combining(each)))
    if output.cut_off or len(words) > _LONGEST_ANSWER:
        words = [" ".join(words[:_OPENING_WORDS])[:_OPENING_CHARACTERS]]
    answer = " ".join(words) or output.text[:1]
    return _summary(_hash(answer) if answer else "", output)


def words_in(trace: str) -> list[str]:
    return trace.partition("/")[0].split()


def steps_in(trace: str) -> list[str]:
    return trace.split("/")[1:]


def has_logprobs(trace: str) -> bool:
    """Whether it has any that are worth comparing."""
    return "/" in trace and trace.split("/", 2)[1].count(":") >= _FEWEST_ALTERNATIVES


def read_step(step: str) -> tuple[str, dict[str, float]]:
    """The token, and the likeliest ones with their negated log-probabilities."""
    token, *top = step.split()
    return token, {each[:4]: float(each[5:]) for each in top}
