"""The term views. Each function lists one kind of term in a text, for `features` to count."""

import re
from functools import lru_cache

from tokenprint.authorship.attributor.document import FUNCTION_WORDS, WORD, Document, ngrams

_TOKEN = re.compile(rf"{WORD.pattern}|\d+|\n+ *|\*+|#+|-{{2,}}| {{2,}}|\S")
_PHRASE = re.compile(r"[^\W\d_][\w'’-]*(?:,? [^\W\d_][\w'’-]*)*")
_SUFFIX = re.compile(r"(?:ing|ed|ly|tion|ment|ity|al|ive|ous|ic|s)$")
_CLAUSE_END = re.compile(r"(?<=[.!?:])[\s*]+|\n")
# About a short paragraph. More tokens would mix the topic into the formulaic opening and closing.
_END_TOKENS = 80


def characters(document: Document) -> list[str]:
    text = document.text
    return [text[start : start + size] for size in (1, 2, 3, 4) for start in range(len(text) - size + 1)]


def words(document: Document) -> list[str]:
    return document.words


def tokens(document: Document) -> list[str]:
    """Words, punctuation and Markdown, alone and in pairs."""
    return ngrams(_TOKEN.findall(document.text), 1, 2)


def grammar(document: Document) -> list[str]:
    """Function words and punctuation around masked content words: syntax with the topic taken out."""
    return ngrams([_masked(token) for token in _TOKEN.findall(document.text)], 1, 3)


def openers(document: Document) -> list[str]:
    """How sentences, headings and list items begin."""
    terms: list[str] = []
    for clause in _CLAUSE_END.split(document.text):
        start = WORD.findall(clause)[:3]
        start[1:] = map(_masked, start[1:])
        terms += (" ".join(start[: size + 1]) for size in range(len(start)))
    return terms


def ends(document: Document) -> list[str]:
    """How the text opens and closes, which is where models are most formulaic."""
    paragraphs = [line for line in document.text.lower().split("\n") if len(line.split()) > 5]
    first, last = (_TOKEN.findall((paragraphs or [document.text])[place]) for place in (0, -1))
    places = {
        "opening": ngrams(first[:_END_TOKENS], 1, 2),
        "closing": ngrams(last[-_END_TOKENS:], 1, 2),
        "first words": ngrams(first[:3], 1, 3),
        "into the body": ngrams(first[-6:], 1, 3),
        "into the close": ngrams(last[:3], 1, 3),
    }
    return [f"{place}: {term}" for place, terms in places.items() for term in terms]


def punctuation(document: Document) -> list[str]:
    return ngrams(["^", *_skeleton(document.text), "$"], 1, 5)


def lines(document: Document) -> list[str]:
    """Which kinds of line follow which. Of all the views, this changes least between releases."""
    shapes = (re.sub(r"w[^*]*w", "w", _skeleton(line)) for line in document.text.split("\n"))
    short = [shape if len(shape) < 16 else f"{shape[:12]}~{shape[-2:]}" for shape in shapes]
    return sorted(set(ngrams(["^", *short, "$"], 1, 3)))


def _skeleton(text: str) -> str:
    """`1. **Cost**: It is high.` becomes `0. **w**: w.`"""
    return re.sub(r"\d+", "0", _PHRASE.sub("w", text))


@lru_cache(maxsize=2**16)
def _masked(token: str) -> str:
    if token[0].isdigit():
        return "0" * min(len(token), 4)
    if not token[0].isalpha() or token.lower() in FUNCTION_WORDS:
        return token
    if token[0].isupper():
        return "X"
    return "x" + "".join(_SUFFIX.findall(token))
