"""Dividing a corpus by topic, so that no topic is both learnt and tested."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from tokenprint.authorship.cache import digest
from tokenprint.authorship.corpus import Skipped, Text
from tokenprint.errors import TokenprintError

_SPLITS = {"train": "train", "dev": "dev", "val": "dev", "valid": "dev", "validation": "dev", "test": "test"}
# A larger test share narrows the intervals, and leaves fewer topics to learn from.
_TEST_SHARE = 0.3
# This is a share of the topics that are not tested, so train, dev and test get 60%, 10% and 30%.
_DEV_SHARE = 1 / 7


def split_by_topic(texts: Sequence[Text]) -> tuple[list[Text], list[Skipped]]:
    """The texts with `split` set, and those set aside. The corpus's own splits are kept, where it has any."""
    if not any(text.split for text in texts):
        tested = held_out_topics(texts, _TEST_SHARE)
        texts = [replace(text, split="test" if text.topic in tested else "train") for text in texts]
    texts = [replace(text, split=_split_of(text)) for text in texts]
    splits_of_topic = defaultdict(set)
    for text in texts:
        splits_of_topic[text.topic].add(str(text.split))
    leaks = {topic: " and ".join(sorted(own)) for topic, own in splits_of_topic.items() if len(own) > 1}
    skipped = [
        Skipped(text.id, f"its topic {text.topic!r} is in {leaks[text.topic]}; keep each topic in one split")
        for text in texts
        if text.topic in leaks
    ]
    kept = [text for text in texts if text.topic not in leaks]
    if not any(text.split == "dev" for text in kept):
        dev = held_out_topics([text for text in kept if text.split == "train"])
        kept = [replace(text, split="dev") if text.topic in dev else text for text in kept]
    return kept, skipped


def held_out_topics(texts: Sequence[Text], share: float = _DEV_SHARE) -> set[str]:
    """Choose `share` of the topics to hold out. The choice does not depend on the order of the texts.

    Every model keeps at least one topic to be learnt from.
    """
    topics_of_author: dict[tuple[str | None, str | None], set[str]] = defaultdict(set)
    for text in texts:
        topics_of_author[text.family, text.model].add(text.topic)
    topics = sorted({text.topic for text in texts}, key=digest)
    held_out: set[str] = set()
    for topic in topics:
        if len(held_out) >= max(1, round(share * len(topics))):
            break
        if not any(own <= held_out | {topic} for own in topics_of_author.values()):
            held_out.add(topic)
    return held_out


def _split_of(text: Text) -> str:
    if (split := _SPLITS.get(text.split or "")) is None:
        raise TokenprintError(
            f"The text {text.id!r} has the split {text.split!r}. Give every text train, dev or test, "
            "or leave the field out of all of them."
        )
    return split
