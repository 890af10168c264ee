"""Decides which texts are learnt together as one release."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tokenprint.authorship.corpus import Text


class Release(NamedTuple):
    family: str
    model: str = ""
    """Empty where the corpus names no model, and for a mixture."""
    is_mixture: bool = False
    """It holds a family's several small releases, so no text can pass as it."""

    @property
    def name(self) -> str:
        return self.model or self.family


def releases_of(texts: Sequence[Text], min_topics: int) -> list[Release]:
    """Return each text's release.

    Releases are learnt apart, because a stranger can resemble the average of two while resembling neither. Those of a
    family that have under `min_topics` topics are learnt together, since each alone would be poorly learnt.
    """
    named = [Release(str(text.family), text.model or "") for text in texts]
    small = defaultdict(set)
    for release, topics in topics_by_release(texts, named).items():
        if len(topics) < min_topics:
            small[release.family].add(release)
    mixed = {release for releases in small.values() if len(releases) > 1 for release in releases}
    return [Release(release.family, is_mixture=True) if release in mixed else release for release in named]


def topics_by_release(texts: Sequence[Text], releases: Sequence[Release]) -> dict[Release, set[str]]:
    topics = defaultdict(set)
    for text, release in zip(texts, releases, strict=True):
        topics[release].add(text.topic)
    return topics
