"""Markdown in which text from users and endpoints stays text."""

import re
from collections.abc import Iterable, Sequence

from tokenprint.redaction import printable

_MARKUP = re.compile(r"[\\`*\[\]<>|&~#!$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.")
_WIDEST_PADDING = 30


def escaped(value: object) -> str:
    """One line, with no markup, link, mention or emoji code."""
    text = "" if value is None else printable(" ".join(str(value).split()))
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Padded, so that it also reads well in a terminal."""
    cells = [[escaped(cell) for cell in row] for row in (header, *rows)]
    widths = [min(_WIDEST_PADDING, max(3, *map(len, column))) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
