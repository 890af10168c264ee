"""Reading a reply as a cut: how much of the list the model had copied when the cap stopped it."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from tokenprint.client.questions import Output
from tokenprint.method.echo import WORDS, items

PROBLEMS = {
    "refused": "the endpoint refused the request",
    "empty": "the reply was empty, as it is when reasoning uses up the output cap",
    "preamble": "the reply was cut off before the copy began",
    "no-copy": "the model did not copy the text",
    "slip": "the model made mistakes in its copy",
    "uncut": "the output cap was ignored",
    "stopped": "the model stopped before the output cap",
}


class Copy(BaseModel):
    """All that is stored of a reply's text."""

    problem: str | None = None
    copied: int = Field(default=0, ge=0)
    """The characters of the list that were copied."""
    opening: str = ""
    """A hash of whatever came before the list. Replies with one opening spent as many tokens on it."""
    opening_words: int = Field(default=0, ge=0, le=10_000)
    opening_bytes: int = Field(default=0, ge=0, le=100_000)


class Cut(NamedTuple):
    words: tuple[int, ...]
    """The whole list, by each word's place in `WORDS`."""
    cap: int
    copy: Copy
    billed: int = 0
    """The output tokens that the endpoint reported."""


def listed(words: Sequence[int]) -> str:
    return items([WORDS[word] for word in words])


def copy_in(words: Sequence[int], output: Output) -> dict[str, Any]:
    return _read(words, output.text, output.cut_off).model_dump(exclude_defaults=True)


def _read(words: Sequence[int], text: str, cut_off: bool) -> Copy:
    if not text:
        return Copy(problem="empty")
    opening, found, _ = text[:2000].partition(listed(words[:1]))
    if not found:
        return Copy(problem="preamble" if cut_off else "no-copy")
    whole, copy = listed(words), text[len(opening) :]
    if cut_off:  # Some relays mark a reply that was cut off.
        copy = re.sub(r" ?(\.{3}|…)$", "", copy)
    if copy.startswith(whole):
        return Copy(problem="uncut")
    if not whole.startswith(copy):
        return Copy(problem="slip")
    # Some servers never say why they stopped, but no model chooses to stop inside a word.
    if not cut_off and (whole[len(copy)] == "," or copy.endswith(",")):
        return Copy(problem="stopped")
    spelled = opening.encode(errors="replace")
    digest = hashlib.sha256(spelled).hexdigest()[:8]
    return Copy(copied=len(copy), opening=digest, opening_words=len(opening.split()), opening_bytes=len(spelled))


def role_of(words: Sequence[int]) -> str:
    return ",".join(map(str, words))


def cut_of(role: str, reply: Mapping[str, Any], billed: int) -> Cut:
    """Raises `ValueError` where the role or the reply is not one that the echo records."""
    words = tuple(map(int, role.split(",")))
    copy = Copy(problem="refused") if "error" in reply else Copy.model_validate(reply.get("summary"))
    if not all(0 <= word < len(WORDS) for word in words) or copy.problem not in (None, *PROBLEMS):
        raise ValueError(role)
    cap = reply.get("cap", 0)
    if not (copy.problem or (0 < copy.copied < len(listed(words)) and isinstance(cap, int) and 0 <= cap < 1 << 20)):
        raise ValueError(role)
    # A request that had to be sent with no cap shows nothing.
    return Cut(words, cap, copy if cap or copy.problem else Copy(problem="uncut"), billed)
