"""Splits a text into sentences and words once, for all the features that need them."""

import re
from dataclasses import dataclass
from typing import Self

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from tokenprint.authorship.corpora.segmentation import units

WORD = re.compile(r"[^\W\d_]+")
FUNCTION_WORDS: frozenset[str] = ENGLISH_STOP_WORDS


@dataclass(frozen=True)
class Document:
    text: str
    sentences: list[str]
    """The sentences without Markdown, leaving out headings and labels of a word or two. It is never empty."""
    words: list[str]
    """The words, in lower case."""

    @classmethod
    def of(cls, text: str) -> Self:
        sentences = [unit for unit in units(text) if len(unit.split()) > 2]
        return cls(text, sentences or [text], words_of(text))


def words_of(text: str) -> list[str]:
    return WORD.findall(text.lower())


def ngrams(items: list[str], shortest: int, longest: int) -> list[str]:
    return [
        " ".join(items[start : start + size])
        for size in range(shortest, longest + 1)
        for start in range(len(items) - size + 1)
    ]
