"""Plain sentences as HTML in which code looks like code, and names and dates stay on one line."""

import re
from datetime import datetime
from functools import lru_cache

from markupsafe import Markup, escape

from tokenprint.findings import when

_SPECIAL = re.compile(
    r"`(?P<code>[^`\n]+)`|(?P<command>pytest --[a-z-]+ --tokenprint-model=.*)|(?P<date>\d{4}-\d\d-\d\d \d\d:\d\d UTC)"
)
_FITS_ANY_LINE = 16  # Characters.


def _unbroken(word: str) -> str:
    """A browser breaks it only where it is wider than a whole line, and then after a slash if it can."""
    parts = re.split(r"(?<=/)", word) if len(word) > _FITS_ANY_LINE else [word]
    inner = "".join(f"<span>{escape(part)}</span>" for part in parts if part) if parts[1:] else escape(word)
    return f'<bdi class="name">{inner}</bdi>'


def name(text: str) -> Markup:
    """A name exactly as it is given."""
    return Markup(_unbroken(text))


def _words(text: str) -> str:
    words = re.split(r"(\s+)", text)
    return "".join(_unbroken(word) if "-" in word or "/" in word else escape(word) for word in words)


@lru_cache(maxsize=4096)
def prose(text: str) -> Markup:
    parts, done = [], 0
    for found in _SPECIAL.finditer(text):
        code = found["code"] or found["command"]
        special = f"<code>{_words(code)}</code>" if code else f'<span class="date">{found["date"]}</span>'
        parts += [_words(text[done : found.start()]), special]
        done = found.end()
    return Markup("".join([*parts, _words(text[done:])]))


def sentence(text: str) -> str:
    """A clause as a sentence. A first word that may be a name keeps its case."""
    first = text.partition(" ")[0]
    capitalised = text[:1].upper() + text[1:] if first.isalpha() else text
    return capitalised if text.endswith((".", "?", "!")) or not text else f"{capitalised}."


def moment(time: datetime) -> Markup:
    return Markup(f'<time datetime="{time:%Y-%m-%dT%H:%MZ}">{when(time)}</time>')


def period(first: datetime, last: datetime) -> Markup:
    return Markup(" to ").join(dict.fromkeys(map(moment, (first, last))))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
