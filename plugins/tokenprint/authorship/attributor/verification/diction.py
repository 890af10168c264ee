"""Scores each release on a text's choice of words alone.

A model that was tuned on another's output copies its layout more closely than its words. The style score rests largely
on layout, so it would miss that difference.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_matrix

from tokenprint.authorship.attributor.features import Features, Flags, Floats, Integers
from tokenprint.authorship.attributor.ridge import Ridge
from tokenprint.authorship.attributor.similarity import Space
from tokenprint.authorship.attributor.verification.sample import Sample

_VIEW = "words"
_RECIPES = {_VIEW: {_VIEW: 1.0}}
# The ridge penalty is high, because most words follow the topic.
_PENALTY = 0.3
# A word counts if it was used on this many topics. A topic's own words would lower the scores of texts on that topic.
_MIN_TOPICS_PER_WORD = 4


@dataclass(frozen=True)
class Diction:
    space: Space
    ridge: Ridge

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        space, own = Space.fit(_widely_used_words(sample.features, sample.topics), _RECIPES)
        return cls(space, Ridge.fit(own[_VIEW], sample.targets, _PENALTY)[0])

    def scores(self, features: Features) -> Floats:
        return self.ridge.scores(self.space.compare(features, _RECIPES)[_VIEW])


def scores_by_known_set(sample: Sample, learnt: Flags, tested: Flags) -> list[Floats]:
    """Return the `tested` texts' scores for each of the sample's known sets, after training on the `learnt` texts."""
    space, own = Space.fit(_widely_used_words(sample.features[learnt], sample.topics[learnt]), _RECIPES)
    similarities, targets = space.compare(sample.features[tested], _RECIPES)[_VIEW], sample.targets[learnt]
    return [
        Ridge.scores_without_some(own[_VIEW], similarities, targets, known, _PENALTY) for known in sample.known_sets
    ]


def _widely_used_words(features: Features, topics: Integers) -> Features:
    counts = features.counts[_VIEW]
    texts_by_topic = csr_matrix((np.ones(len(topics)), (topics, np.arange(len(topics)))))
    is_kept = (texts_by_topic @ counts).getnnz(axis=0) >= _MIN_TOPICS_PER_WORD
    kept = counts.multiply(is_kept).tocsr()
    kept.eliminate_zeros()
    return replace(features, counts={_VIEW: kept})
