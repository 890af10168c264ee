"""The method's strings, with nothing in them left invisible."""

import unicodedata

from markupsafe import Markup, escape

_WHITESPACE = {" ": "·", "\t": "→", "\n": "↵"}
_ABBREVIATIONS = {"\u200c": "ZWNJ", "\u200d": "ZWJ", "\ufe0e": "VS15", "\ufe0f": "VS16"}


def _shown(character: str) -> str:
    if character in _WHITESPACE:
        return f'<span class="blank">{_WHITESPACE[character]}</span><wbr>'
    if character in _ABBREVIATIONS or unicodedata.category(character) in ("Cc", "Cf", "Zs", "Zl", "Zp"):
        return f'<span class="control">{_ABBREVIATIONS.get(character, f"U+{ord(character):04X}")}</span>'
    return escape(character)


def visible(text: str) -> Markup:
    """Isolated, so that a right-to-left string cannot reorder the words around it."""
    return Markup(f'<bdi class="string">{"".join(map(_shown, text))}</bdi>')
