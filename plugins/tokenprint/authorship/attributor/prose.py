"""Measures of a text's sentences, vocabulary and discourse, none of which depends on its layout."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import log, sqrt

import numpy as np

from tokenprint.authorship.attributor.document import FUNCTION_WORDS, Document, ngrams, words_of

_WORD_CLASSES = [
    group.split()
    for group in (
        *("i me my myself", "we us our", "you your", "they their them", "he she his her", "it", "there"),
        *("can could may might", "will would", "must should", "is are", "was were had did"),
        *("the", "a an", "this these", "all every any some many most more", "not no never nothing t cannot"),
        *("of", "to", "in on at by for with from", "as such like", "and", "or", "that which who"),
        *("if when because", "but however although while yet despite"),
        *("also additionally furthermore moreover", "conclusion overall ultimately finally therefore thus"),
    )
]
_SUFFIXES = ("ing", "ed", "ly", "tion", "s")
_MARKS = [re.compile(mark) for mark in (",", r"\?", "!", ";", ":", r"\(", '["“”]', r"\d+", "[a-z,] [A-Z]")]
_SUMMING_UP = re.compile(r"\b(in (conclusion|summary|short)|to (sum|conclude)|overall|ultimately|all in all)")
# Words are cut to this many letters as a cheap stemmer. Fewer merges unrelated words; more separates inflections.
_STEM = 5


def measures(document: Document) -> list[float]:
    return [*_sentences(document), *_vocabulary(document), *_rates(document), *_repetition(document)]


def _sentences(document: Document) -> Iterator[float]:
    lengths = np.array([max(1, len(words_of(sentence))) for sentence in document.sentences])
    yield from map(log, (lengths.sum(), len(lengths), lengths.mean(), lengths.max()))
    yield log(1 + np.quantile(lengths, 0.15))
    yield lengths.std() / lengths.mean()
    yield _trend(np.log(lengths).tolist())
    yield bool(_SUMMING_UP.search(document.text[-len(document.text) // 3 :].lower()))


def _vocabulary(document: Document) -> Iterator[float]:
    lengths = [len(word) for word in document.words]
    functional = [word in FUNCTION_WORDS for word in document.words]
    yield from (_mean(lengths), _trend(lengths), _mean(functional), _trend(functional))
    yield _mean([length > 8 for length in lengths])
    yield _mean([len(word) for word in document.words if word not in FUNCTION_WORDS])


def _rates(document: Document) -> Iterator[float]:
    uses = Counter(document.words)
    counts = [
        *(sum(uses[word] for word in group) for group in _WORD_CLASSES),
        *(sum(n for word, n in uses.items() if len(word) > 4 and word.endswith(end)) for end in _SUFFIXES),
        *(len(mark.findall(document.text)) for mark in _MARKS),
    ]
    # The square root gives rare and common items a similar variance.
    return (sqrt(count / len(document.words)) for count in counts)


def _repetition(document: Document) -> Iterator[float]:
    """Measure how much a text repeats its own words and subjects, which survives rewording fairly well."""
    stems = _stems(document.words)
    for width in (30, 100):
        windows = [stems[start : start + width] for start in range(0, max(1, len(stems) - width), 10)]
        yield _mean([len(set(window)) / max(1, len(window)) for window in windows])
    for size in (2, 3):
        phrases = ngrams(document.words, size, size)
        yield sqrt(1 - len(set(phrases)) / len(phrases))
    first_use = {stem: place for place, stem in reversed(list(enumerate(stems)))}
    fresh = [first_use[stem] == place for place, stem in enumerate(stems)]
    yield from (_mean(quarter.tolist()) for quarter in np.array_split(fresh, 4))
    yield _mean(fresh[-30:])
    yield len(set(stems[:40]) & set(stems[-40:]))
    subjects = [set(_stems(words_of(sentence))) for sentence in document.sentences]
    yield _mean([len(one & other) / max(1, len(one | other)) for one, other in pairwise(subjects)])


def _stems(words: list[str]) -> list[str]:
    return [word[:_STEM] for word in words if word not in FUNCTION_WORDS]


def _trend(values: Sequence[float]) -> float:
    half = len(values) // 2
    return _mean(values[half:]) - _mean(values[:half]) if half else 0.0


def _mean(values: Sequence[float]) -> float:
    return sum(values) / max(1, len(values))
