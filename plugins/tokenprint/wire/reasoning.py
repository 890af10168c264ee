"""Takes out the reasoning that some servers leave in a reply's text."""

import re

# A template may have opened the tag, and the output cap may cut off its end.
_REASONING = re.compile(r"^.*</(think|thinking|reasoning)>|^\s*<(think|thinking|reasoning)>.*", re.S | re.I)


def without_reasoning(text: str) -> str:
    return _REASONING.sub("", text, count=1).strip()
