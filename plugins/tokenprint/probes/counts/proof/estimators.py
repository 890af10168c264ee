"""Recognising counts that add up and repeat, but come from no vocabulary."""

import re
from functools import cache, lru_cache

from tokenprint.method import Method, Rows

_WORD_PATTERNS = (r"\S+", r"[^ ]*(?: |$)", r"\w+|[^\w\s]", r"\w+")
_SHARE_THAT_SHOWS_IT = 0.9  # Splitters differ a little from these patterns, and no vocabulary comes near them.
_MOST_BYTES_A_TOKEN = 10  # The most frugal reference takes under 5.


@cache
def _word_counts(method: Method) -> list[tuple[int, ...]]:
    def rows(pattern: str) -> tuple[int, ...]:
        return method.offline_rows(lambda text: len(re.findall(pattern, text)))

    return [rows(pattern) for pattern in _WORD_PATTERNS]


@lru_cache(maxsize=1024)
def estimator_behind(method: Method, rows: Rows) -> str | None:
    clean = [(row, cost) for row, cost in enumerate(rows) if cost is not None]
    for words in _word_counts(method):
        if sum(cost == words[row] for row, cost in clean) >= _SHARE_THAT_SHOWS_IT * len(clean):
            return "the counts are counts of words, not of any vocabulary's tokens"
    size = sum(len(method.strings[row].text.encode()) for row, _ in clean)
    if sum(cost for _, cost in clean) * _MOST_BYTES_A_TOKEN < size:
        return "the counts hardly grow with the text, as no vocabulary's would"
    return None
