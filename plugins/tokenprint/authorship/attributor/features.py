"""Turns a batch of texts into numbers. Nothing here is learnt, so each row depends only on its own text.

A view is one way of describing a text: either counts of one kind of term, or a list of numeric measures.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import FeatureHasher

from tokenprint.authorship.attributor import layout, prose, terms
from tokenprint.authorship.attributor.document import Document

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

TERM_VIEWS = {
    "characters": terms.characters,
    "words": terms.words,
    "tokens": terms.tokens,
    "grammar": terms.grammar,
    "openers": terms.openers,
    "ends": terms.ends,
    "punctuation": terms.punctuation,
    "lines": terms.lines,
}
# With a million columns few terms collide, and the matrices are sparse, so unused columns cost little.
_HASHER = FeatureHasher(2**20, input_type="string", dtype=np.float32, alternate_sign=False)


@dataclass(frozen=True)
class Features:
    """The term counts and measures of each view. Every array has a row for each text."""

    counts: dict[str, csr_matrix]
    measures: dict[str, Floats]
    unbroken: Flags
    """Whether each text is free of line breaks."""

    @classmethod
    def of(cls, documents: Sequence[Document], views: Iterable[str] = TERM_VIEWS) -> Self:
        counts = {view: _HASHER.transform(map(TERM_VIEWS[view], documents)) for view in views if view in TERM_VIEWS}
        of_prose = np.array([prose.measures(document) for document in documents], float)
        of_layout = np.array([layout.measures(document) for document in documents], float)
        measures = {"prose": of_prose, "habits": np.hstack([of_prose, of_layout])}
        return cls(counts, measures, np.array(["\n" not in document.text for document in documents]))

    @property
    def log_lengths(self) -> Floats:
        return np.asarray(np.log(self.counts["words"].sum(axis=1)), float).ravel()

    def __len__(self) -> int:
        return len(self.unbroken)

    def __getitem__(self, rows: Flags) -> Self:
        return type(self)(
            {view: counts[rows] for view, counts in self.counts.items()},
            {view: measures[rows] for view, measures in self.measures.items()},
            self.unbroken[rows],
        )
