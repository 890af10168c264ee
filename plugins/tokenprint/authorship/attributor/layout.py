"""Measures of a text's Markdown, typography and chat manners."""

import re
from math import log, log1p

from tokenprint.authorship.attributor.document import Document

_HEADINGS = (r"^# ", r"^## ", r"^### ", r"^####", r"^#+ .*\*\*", r"^#+ [ *]*\d", r"^#.*\n\S", r"^#.*\n\n")
_BLOCKS = (r"^\*\*.*\*\*:? *$", r"^---", r"^\|", r"  $", r":\n")
_LISTS = (r"^- ", r"^ *\* ", r"^\d+\. ", r"^\d+\. \*\*", r"^ +[-*]", r"^   [-*]", r"^ *- .*\n\n *- ")
_EMPHASIS = (r":\*\*", r"\*\*:", r"[a-z,] \*\*\w", r"(?<!\*)\*\w[^*\n]*\*(?!\*)")
_TYPOGRAPHY = ("—", "–", "’", "'", "“", '"', "&", "%", r"\w/\w", r"\w-\w", r", \w+, and")
_ABBREVIATIONS = (r"e\.g\.", r"\b[A-Z]\.[A-Z]\.", r"\b[A-Z]{2}\b")
_MANNERS = (r"\A(Certainly|Sure|Of course|Absolutely)", "Here[’']s", "Here (is|are)", "Below", r"\?\Z")
_HABITS = [
    re.compile(habit, re.MULTILINE)
    for habit in (*_HEADINGS, *_BLOCKS, *_LISTS, *_EMPHASIS, *_TYPOGRAPHY, *_ABBREVIATIONS, *_MANNERS)
]
# Counts are scaled to a text of this length, about that of an essay, so that long and short texts compare.
_USUAL_WORDS = 600


def measures(document: Document) -> list[float]:
    counts = [len(habit.findall(document.text)) for habit in _HABITS]
    lines = [len(line.split()) for line in document.text.split("\n") if line.strip()]
    return [
        *(log1p(count * _USUAL_WORDS / len(document.words)) for count in counts),
        *(count > 0 for count in counts),
        *map(log, (len(lines), sum(lines) / len(lines), lines[0], lines[-1], max(lines))),
    ]
