"""Markdown tables whose cells stay text, whatever a corpus calls its families and versions."""

import re
from collections.abc import Iterable, Sequence

from tokenprint.redaction import printable


def escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$@]|(?<=www)\.|:(?=//)", r"\\\g<0>", printable(text))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Padded, so that it also reads well in a terminal."""
    cells = [[escaped(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
