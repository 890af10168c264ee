"""Reading the log-probabilities in a reply, in each of the shapes that servers give them."""

import math
from typing import Any, NamedTuple

TOP_TOKENS = 5  # Some hosts allow no more.
_FILLER = -1000.0  # Servers write -9999 for a token whose value they do not give.
_MOST_AFTER_ROUNDING = 1.1


class Step(NamedTuple):
    """One generated token."""

    token: str
    top: dict[str, float]
    """The likeliest tokens in its place, likeliest first, with their log-probabilities."""


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _step(token: Any, pairs: list[tuple[Any, Any]]) -> Step:
    real = [(str(name), value) for name, value in pairs if type(value) in (int, float) and _FILLER < value < 1]
    top: dict[str, float] = {}
    for name, value in sorted(real, key=lambda pair: -pair[1])[:TOP_TOKENS]:  # The sampled token may be listed first.
        top.setdefault(name, min(value, 0.0))
    # Made-up values, such as all zeros, add up to more than certainty.
    return Step(str(token), top if sum(map(math.exp, top.values())) <= _MOST_AFTER_ROUNDING else {})


def _pairs(entries: Any, field: str) -> list[tuple[Any, Any]]:
    return [(each.get("token"), each.get(field)) for each in _listed(entries) if isinstance(each, dict)]


def chat_steps(items: Any) -> list[Step]:
    """OpenAI's shape, which most servers copy."""
    entries = (each for each in _listed(items) if isinstance(each, dict))
    return [_step(each.get("token"), _pairs(each.get("top_logprobs"), "logprob")) for each in entries]


def parallel_steps(tokens: Any, tops: Any) -> list[Step]:
    """The older shape: a list of tokens, beside a list of mappings from tokens to values."""
    pairs = zip(_listed(tokens), _listed(tops), strict=False)
    return [
        _step(token, list(top.items()) if isinstance(top, dict) else _pairs(top, "logprob")) for token, top in pairs
    ]


def gemini_steps(chosen: Any, tops: Any) -> list[Step]:
    pairs = zip(_pairs(chosen, "logProbability"), _listed(tops), strict=False)
    return [
        _step(token, _pairs(top.get("candidates"), "logProbability"))
        for (token, _), top in pairs
        if isinstance(top, dict)
    ]
