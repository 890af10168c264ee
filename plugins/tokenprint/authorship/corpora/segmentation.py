"""Cutting a text into argumentative units, which are roughly its sentences."""

from collections.abc import Iterator

import sentencex
from markdown_it import MarkdownIt
from markdown_it.token import Token

# Indented code blocks are disabled, because in essays an indented line is nearly always prose.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("code")
_BREAKS = ("softbreak", "hardbreak")


def units(text: str) -> list[str]:
    """The sentences of `text` in order, without Markdown. A heading or table row is a unit of its own."""
    return [sentence for block in _blocks(text) for sentence in sentences(block)]


def sentences(prose: str) -> list[str]:
    """The sentences of plain prose. Fragments without a letter, such as a stray `1.`, are left out."""
    pieces = (" ".join(piece.split()) for piece in sentencex.segment("en", prose))
    return [piece for piece in pieces if any(character.isalpha() for character in piece)]


def _blocks(text: str) -> Iterator[str]:
    cells: list[str] = []
    in_row = False
    for token in _MARKDOWN.parse(text):
        if token.type == "tr_open":
            cells, in_row = [], True
        elif token.type == "tr_close":
            in_row = False
            yield "; ".join(filter(None, cells))
        elif token.type == "inline" and in_row:
            cells.append(_plain(token))
        elif token.type == "inline":
            yield _plain(token)
        elif token.type == "fence":  # Some models wrap a whole essay in one.
            yield token.content


def _plain(inline: Token) -> str:
    return "".join(" " if child.type in _BREAKS else child.content for child in inline.children or ())
