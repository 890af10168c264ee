"""Pairs of sentences that train and test a relation scorer, labelled in a file or by another scorer."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tokenprint.authorship import metrics
from tokenprint.authorship.corpora.formats import read_rows
from tokenprint.authorship.corpora.segmentation import units
from tokenprint.authorship.graphs.relations import RELATIONS, Scorer, pairs, relation_named
from tokenprint.errors import TokenprintError


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    target: Sequence[float]
    """The probability of each of `RELATIONS`."""
    split: str = "train"


def read_pairs(path: Path) -> list[Pair]:
    """Rows of `text_a`, `text_b`, `label` and, optionally, `split`."""
    found = []
    for line, row in read_rows(path, "text_a"):
        first, second, label, split = (
            str(row.get(field) or "").strip() for field in ("text_a", "text_b", "label", "split")
        )
        relation = relation_named(label)
        if not (first and second and relation):
            raise TokenprintError(
                f'{path}, line {line}: a pair needs "text_a", "text_b" and a "label" out of {", ".join(RELATIONS)}.'
            )
        found.append(Pair(first, second, [float(each == relation) for each in RELATIONS], split.lower() or "train"))
    return found


def distil(texts: Sequence[str], teacher: Scorer, limit: int) -> list[Pair]:
    """A sample of the texts' own pairs, scored by `teacher`. Those of every tenth text are for testing."""
    segmented = list(map(units, texts))
    candidates = [(text, *ends) for text, own in enumerate(segmented) for ends in pairs(len(own)).T.tolist()]
    sample = random.Random(0).sample(candidates, min(limit, len(candidates)))
    asked = [(segmented[text][earlier], segmented[text][later]) for text, earlier, later in sample]
    return [
        Pair(first, second, scores[0].tolist(), "test" if text % 10 == 9 else "train")
        for (text, _, _), (first, second), scores in zip(sample, asked, teacher.score(asked), strict=True)
    ]


def agreement(scorer: Scorer, examples: Sequence[Pair]) -> metrics.Score:
    """The macro-F1 of the scorer's likeliest relations against the pairs' own."""
    guesses = [RELATIONS[scores.argmax()] for scores in scorer.score([(pair.first, pair.second) for pair in examples])]
    return metrics.score([RELATIONS[np.argmax(pair.target)] for pair in examples], [guesses])
