"""The errors that users are meant to read."""

import difflib
from collections.abc import Iterable


class TokenprintError(Exception):
    """Bad input or a missing resource. The message names the cause and the cure; no traceback is shown."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest valid spelling, or else the choices."""
    known = sorted(choices)
    if close := difflib.get_close_matches(wrong, known, n=1):
        return f"Did you mean `{close[0]}`?"
    return f"Choose from: {', '.join(known[:30])}." if known else ""
