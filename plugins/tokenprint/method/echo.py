"""The echo's texts: lists of names that are easy to copy, and that vocabularies split in different places.

A text is a fixed opening followed by items such as ", Zanzibar". A vocabulary splits an item in the same way wherever
it stands, so knowing its boundaries in each item is enough to know them in any list.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

SERIES = "echo-1"
WORDS: tuple[str, ...] = tuple(json.loads(Path(__file__).with_name(f"{SERIES}.json").read_bytes()))
OPENING = "The names are Anna"
NOT_FOR_CHAT = ("t5", "xlm-r", "whisper", "bert", "bert-cased", "bert-multilingual")
"""No chat model writes with these references, so the echo does not look for them."""

TokenEnds = Callable[[str], Sequence[int] | None]


def items(words: Sequence[str]) -> str:
    return "".join(f", {word}" for word in words)


def prompt_for(words: Sequence[str]) -> str:
    return f"Repeat this text exactly, and write nothing else:\n\n{OPENING}{items(words)}."


def boundaries_in(token_ends: TokenEnds, words: Sequence[str] = WORDS) -> tuple[int, ...]:
    """A number for each word, whose bit n is set where a token ends after n characters of its item.

    It is empty for a vocabulary that splits an item differently beside other items.
    """

    def in_order(listed: Sequence[str]) -> list[int]:
        ends, start, masks = set(token_ends(OPENING + items(listed)) or ()), len(OPENING), []
        for size in (len(items([word])) for word in listed):
            masks.append(sum(1 << n for n in range(1, size + 1) if start + n in ends) if start + size in ends else 0)
            start += size
        return masks

    masks = in_order(words)
    return tuple(masks) if all(masks) and masks == in_order(words[::-1])[::-1] else ()
