"""Markdown that also reads as plain text, and in which text from users and endpoints stays text."""

import re
from collections.abc import Iterable, Sequence

from tokenprint.markdown import escaped
from tokenprint.redaction import printable

_WORD = re.compile(r"(?P<lead>\(|(?<= )\[|)(?P<core>`[^`]+`|\S+?)(?P<trail>[.,:;)\]]*)(?= |$)")
"""Square brackets around words are harmless, since a link needs more straight after them."""
_DOLLARS = re.compile(r"\$[\d.,]+")
_UNSAFE_ANYWHERE = re.compile(r"[`<|\\]|\]\(|://|(?<!\w)@")
"""Such text stays escaped even inside code, as a careless reader of the file could act on it."""
_WIDEST_PADDING = 50


def _word(match: re.Match[str]) -> str:
    core, trail = match["core"], match["trail"]
    if "[" in core and trail.startswith("]"):  # As in a test's name, the bracket belongs to the word.
        core, trail = f"{core}]", trail[1:]
    inner = core[1:-1] if len(core) > 2 and core[0] == core[-1] == "`" else core
    unbracketed = core + trail.replace("]", "")
    if escaped(unbracketed) == unbracketed or _DOLLARS.fullmatch(core):
        return match[0]
    if _UNSAFE_ANYWHERE.search(inner) or not inner.strip():
        return escaped(match[0])
    return f"{match['lead']}`{inner}`{trail}"


def inline(value: object) -> str:
    """One line. A word that Markdown would act on is set as code, which needs no escapes."""
    text = "" if value is None else printable(" ".join(str(value).split()))
    return text if escaped(text) == text else _WORD.sub(_word, text)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {inline(item)}" for item in items)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Columns that are empty in every row are left out."""
    columns = [column for column in zip(header, *([*map(inline, row)] for row in rows), strict=True) if any(column[1:])]
    widths = [min(_WIDEST_PADDING, max(3, *map(len, column))) for column in columns]
    lines = list(zip(*columns, strict=True))
    lines[1:1] = [tuple("-" * width for width in widths)] if lines else []
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
