"""Computes how similar a text is to each training text, in each view."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist

from tokenprint.authorship.attributor.features import Features, Flags, Floats, Integers

Recipe = Mapping[str, float]
"""A weight for each view."""

# A term in fewer training texts says more about a topic than an author, and would enlarge the saved model.
_MIN_TEXTS_PER_TERM = 3
# Measures are clipped at this many standard deviations, which limits outliers and leaves usual values alone.
_MAX_DEVIATIONS = 3
# Terms in over this share of the training texts are multiplied as dense arrays, which is several times faster for them.
_DENSE_SHARE = 0.04


@dataclass(frozen=True)
class TermView:
    """Compares texts by the cosine of their TF-IDF vectors."""

    columns: Integers
    counts: csr_matrix
    """The training texts' term counts. They are saved in place of the vectors, since they compress far better."""

    @classmethod
    def fit(cls, counts: csr_matrix) -> Self:
        texts_with_term = counts.getnnz(axis=0)
        columns = np.flatnonzero(texts_with_term >= _MIN_TEXTS_PER_TERM)
        return cls(columns, counts[:, columns])

    def compare(self, counts: csr_matrix) -> Floats:
        common, rare = self._split(self._unit_vectors(counts[:, self.columns]))
        training_common, training_rare = self._training_vectors
        return np.asarray(common @ training_common.T + (rare @ training_rare).toarray(), float)

    @cached_property
    def _shares(self) -> Floats:
        """The share of the training texts that has each term."""
        return np.asarray(self.counts.getnnz(axis=0) / self.counts.shape[0])

    @cached_property
    def _training_vectors(self) -> tuple[Floats, csr_matrix]:
        common, rare = self._split(self._unit_vectors(self.counts))
        return common, rare.T.tocsr()

    def _split(self, vectors: csr_matrix) -> tuple[Floats, csr_matrix]:
        is_common = self._shares > _DENSE_SHARE
        return vectors[:, is_common].toarray(), vectors[:, ~is_common]

    def _unit_vectors(self, counts: csr_matrix) -> csr_matrix:
        vectors = counts.copy()
        rarity = (1 - np.log(self._shares)).astype(np.float32)
        vectors.data = (1 + np.log(vectors.data)) * rarity[vectors.indices]
        lengths = np.sqrt(np.asarray(vectors.power(2).sum(axis=1)).ravel())
        vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))
        return vectors


@dataclass(frozen=True)
class Scale:
    """Standardises measures. It clips them too, so that one odd measure cannot decide."""

    centre: Floats
    spread: Floats

    @classmethod
    def fit(cls, measures: Floats) -> Self:
        return cls(measures.mean(axis=0), measures.std(axis=0) + 1e-9)

    def __call__(self, measures: Floats) -> Floats:
        return np.clip((measures - self.centre) / self.spread, -_MAX_DEVIATIONS, _MAX_DEVIATIONS)


@dataclass(frozen=True)
class MeasureView:
    """A Gaussian kernel on standardised measures."""

    scale: Scale
    references: Floats

    @classmethod
    def fit(cls, measures: Floats) -> Self:
        scale = Scale.fit(measures)
        return cls(scale, scale(measures))

    def compare(self, measures: Floats) -> Floats:
        width = 4 * max(1.0, self.references.var(axis=0).sum())
        return np.asarray(np.exp(-cdist(self.scale(measures), self.references, "sqeuclidean") / width))


@dataclass(frozen=True)
class Similarities:
    to_training: Floats
    """A row for each text, a column for each training text."""
    to_itself: float

    def to(self, kept: Flags) -> Self:
        return type(self)(self.to_training[:, kept], self.to_itself)

    def among(self, kept: Flags) -> Self:
        """Restrict the training texts' similarities with each other to the `kept` texts."""
        return type(self)(self.to_training[np.ix_(kept, kept)], self.to_itself)


@dataclass(frozen=True)
class Space:
    """The training texts in several views."""

    terms: dict[str, TermView]
    measures: dict[str, MeasureView]
    variances: dict[str, float]
    """How far apart the training texts lie in each view. Dividing by it puts all the views on one scale."""

    @classmethod
    def fit(cls, features: Features, recipes: Mapping[str, Recipe]) -> tuple[Self, dict[str, Similarities]]:
        """The space, and the training texts' own similarities by each recipe."""
        views = {view for recipe in recipes.values() for view in recipe}
        space = cls(
            {view: TermView.fit(counts) for view, counts in features.counts.items() if view in views},
            {view: MeasureView.fit(values) for view, values in features.measures.items() if view in views},
            {},
        )
        by_view = space._compare_by_view(features)
        # The floor keeps a view in which all texts are alike from being blown up into noise.
        space.variances.update({view: max(0.02, 1 - float(each.mean())) for view, each in by_view.items()})
        return space, space._mixed(by_view, recipes)

    def compare(self, features: Features, recipes: Mapping[str, Recipe]) -> dict[str, Similarities]:
        return self._mixed(self._compare_by_view(features), recipes)

    def _compare_by_view(self, features: Features) -> dict[str, Floats]:
        return {
            **{name: view.compare(features.counts[name]) for name, view in self.terms.items()},
            **{name: view.compare(features.measures[name]) for name, view in self.measures.items()},
        }

    def _mixed(self, by_view: dict[str, Floats], recipes: Mapping[str, Recipe]) -> dict[str, Similarities]:
        mixed = {}
        for name, recipe in recipes.items():
            weights = {view: weight / self.variances[view] for view, weight in recipe.items()}
            total = np.asarray(sum(weight * by_view[view] for view, weight in weights.items()))
            mixed[name] = Similarities(total, sum(weights.values()))
        return mixed
