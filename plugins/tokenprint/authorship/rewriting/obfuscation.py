"""Obfuscating texts paragraph by paragraph, and checking that their meaning survived."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from tokenprint.authorship import defaults
from tokenprint.authorship.corpora.segmentation import units
from tokenprint.authorship.corpus import Skipped, Text
from tokenprint.authorship.graphs.encoder import Encoder, Vectors
from tokenprint.authorship.rewriting.rewriters import Rewriter

# This matches a line's heading, quotation or list marks, then its prose. A following line that starts in lower case
# continues the same paragraph.
_PARAGRAPH = re.compile(
    r"^(?P<marks>[ \t]*(?:(?:#+|>|[-*+]|\d+[.)])[ \t]+)*)(?P<prose>.*(?:\n[ \t]*[a-z].*)*)", re.MULTILINE
)
# A rewrite under half or over twice its original's length has probably lost or invented content.
_LENGTH_RATIOS = (0.5, 2.0)


@dataclass(frozen=True)
class Obfuscated:
    text: Text
    similarity: float
    """The cosine between each paragraph's embedding and its original's, averaged by length."""


def paragraphs(text: str) -> list[str]:
    return [match["prose"] for match in _PARAGRAPH.finditer(text) if units(match["prose"])]


def obfuscate(
    texts: Sequence[Text],
    variant: str,
    rewriter: Rewriter,
    encoder: Encoder,
    min_similarity: float = defaults.MIN_SIMILARITY,
) -> tuple[list[Obfuscated], list[Skipped]]:
    """The rewritten texts that still say what their originals said, and why the others were dropped."""
    skipped = [Skipped(text.id, "it is all markup") for text in texts if not paragraphs(text.text)]
    texts = [text for text in texts if paragraphs(text.text)]
    originals = [paragraphs(text.text) for text in texts]
    asked = [paragraph for own in originals for paragraph in own]
    answered = rewriter(asked)
    replies = iter(answered)
    similarities = iter(_similarities(asked, [reply or "" for reply in answered], encoder))
    kept = []
    for text, before in zip(texts, originals, strict=True):
        after = list(islice(replies, len(before)))
        similarity = float(np.average(list(islice(similarities, len(before))), weights=list(map(len, before))))
        if problem := _problem(before, after, similarity, min_similarity):
            skipped.append(Skipped(text.id, problem))
            continue
        rewritten = _reassembled(text.text, [reply or "" for reply in after])
        copy = replace(text, id=f"{text.id}/{variant}", text=rewritten, topic_id=text.topic, variant=variant)
        kept.append(Obfuscated(copy, similarity))
    return kept, skipped


def _problem(before: list[str], after: list[str | None], similarity: float, least: float) -> str | None:
    if None in after:
        return f"{after.count(None)} of its {len(after)} paragraphs got no reply"
    original, rewritten = (" ".join(filter(None, side)) for side in (before, after))
    if similarity < least:
        return f"its meaning was lost: similarity {similarity:.3f}, where {least} is needed"
    ratio = len(rewritten) / len(original)
    if not _LENGTH_RATIOS[0] <= ratio <= _LENGTH_RATIOS[1]:
        return f"it came back at {ratio:.0%} of its length"
    if re.findall(r"\w+", original) == re.findall(r"\w+", rewritten):
        return "it came back unchanged"
    return None


def _similarities(before: list[str], after: list[str], encoder: Encoder) -> list[float]:
    # A paragraph's vector is the sum of its sentences' vectors, which the graphs need too, so the cache is shared.
    meanings = [_meaning(vectors) for vectors in encoder.embed_each(list(map(units, before + after)))]
    return [float(one @ other) for one, other in zip(meanings, meanings[len(before) :], strict=False)]


def _meaning(sentences: Vectors) -> Vectors:
    total: Vectors = sentences.sum(axis=0)
    return total / max(float(np.linalg.norm(total)), 1e-9)


def _reassembled(text: str, replacements: list[str]) -> str:
    remaining = iter(replacements)
    return _PARAGRAPH.sub(lambda match: match["marks"] + next(remaining) if units(match["prose"]) else match[0], text)
