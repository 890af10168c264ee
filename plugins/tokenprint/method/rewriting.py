"""Rewritings that servers apply to text before counting it. No checksum shows these."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial


@dataclass(frozen=True)
class Rewriting:
    description: str
    apply: Callable[[str], str]


def _replace(pattern: str, replacement: str) -> Callable[[str], str]:
    return partial(re.compile(pattern).sub, replacement)


_ZERO_WIDTH = "\u200b-\u200f\u2060\ufeff"
_STRIPPED = "zero-width characters stripped"
_COLLAPSED = "whitespace collapsed"

REWRITINGS = {
    "nfkc": Rewriting("Unicode normalised (NFKC)", partial(unicodedata.normalize, "NFKC")),
    "zero-width": Rewriting(_STRIPPED, _replace(f"[{_ZERO_WIDTH}]", "")),
    "zero-width-and-selectors": Rewriting(_STRIPPED, _replace(f"[{_ZERO_WIDTH}\ufe00-\ufe0f]", "")),
    "whitespace": Rewriting(_COLLAPSED, _replace(r"\s+", " ")),
    "whitespace-runs": Rewriting(_COLLAPSED, _replace(r"\s{2,}", " ")),
    "spaces-and-tabs": Rewriting(_COLLAPSED, _replace(r"[ \t]+", " ")),
    "spaces": Rewriting(_COLLAPSED, _replace(r" +", " ")),
}

LOOKS_SENSITIVE = re.compile(r"https?://|[A-Za-z0-9+/]{24}")
