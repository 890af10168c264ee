"""Reasoning graphs, and the paper's eight ways to turn one's scores into edges."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokenprint.authorship import defaults
from tokenprint.authorship.corpora.segmentation import units
from tokenprint.authorship.graphs.encoder import Encoder, Vectors
from tokenprint.authorship.graphs.relations import RELATIONS, Probabilities, Scorer, pairs


@dataclass(frozen=True)
class Edges:
    ends: NDArray[np.int64]
    """The first row holds each edge's source node, and the second its target."""
    features: NDArray[np.float32]


@dataclass(frozen=True)
class Graph:
    units: list[str]
    vectors: Vectors
    pairs: NDArray[np.int64]
    probabilities: Probabilities

    def edges(self, threshold: str = "none", encoding: str = "probs") -> Edges:
        kept = (self.probabilities[:, :-1] >= np.array(defaults.THRESHOLDS[threshold], np.float32)).any(axis=1)
        features = self.probabilities[kept]
        if encoding == "argmax":  # There is no column for `none`, so a pair where it wins is all zeros.
            features = np.eye(len(RELATIONS), dtype=np.float32)[features.argmax(axis=1), :-1]
        return Edges(self.pairs[:, kept], features)


@dataclass(frozen=True)
class GraphBuilder:
    encoder: Encoder
    scorer: Scorer

    def build(self, texts: Sequence[str]) -> list[Graph]:
        segmented = [units(text) or [text] for text in texts]  # A text may be all markup.
        parts = zip(segmented, self.encoder.embed_each(segmented), self.scorer.score(segmented), strict=True)
        return [Graph(own, vectors, pairs(len(own)), scores) for own, vectors, scores in parts]
