"""Noticing a paraphrase, and guessing its family. Both are learnt from imitations of the training texts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.linear_model import RidgeClassifier

from tokenprint.authorship.attributor.features import Features, Flags, Floats
from tokenprint.authorship.attributor.ridge import Ridge
from tokenprint.authorship.attributor.similarity import Recipe, Scale, Space

VIEWS: Recipe = {"prose": 1.0, "words": 1.0, "characters": 1.0}
_RECIPES = {"paraphrase": VIEWS}
_PENALTY = 1.0
_DETECTOR_PENALTY_PER_TEXT = 0.7

# Shares of the training texts that stay under each bar. Paraphrasers tend to drop line breaks, so a text
# that has them gets the benefit of the doubt.
_BARS = {"suspect": 0.8, "unbroken": 0.87, "any": 0.995}


@dataclass(frozen=True)
class Detector:
    scale: Scale
    weights: Floats
    bars: dict[str, float]

    @classmethod
    def fit(cls, originals: Features, imitations: Features) -> Self:
        prose = np.vstack([originals.measures["prose"], imitations.measures["prose"]])
        scale, imitated = Scale.fit(prose), np.arange(len(prose)) >= len(originals)
        # Heavily damped, it learns the broad drift of a paraphrase and not the flaws of the imitation.
        fitted = RidgeClassifier(_DETECTOR_PENALTY_PER_TEXT * len(prose)).fit(scale(prose), imitated)
        weights = fitted.coef_.ravel()
        usual = scale(prose[~imitated]) @ weights
        # In a small corpus, the highest of a few scores says little about the highest of many.
        margins = {"any": usual.std() * 10 / len(usual)}
        bars = {bar: float(np.quantile(usual, share) + margins.get(bar, 0)) for bar, share in _BARS.items()}
        return cls(scale, weights, bars)

    def rewritten(self, features: Features) -> Flags:
        """Likely enough to withhold a verdict."""
        return self._over("unbroken", features)

    def suspect(self, features: Features) -> Flags:
        """Likely enough to take the best guess from the paraphrase classifier."""
        return self._over("suspect", features)

    def _over(self, bar_if_unbroken: str, features: Features) -> Flags:
        bars = np.where(features.unbroken, self.bars[bar_if_unbroken], self.bars["any"])
        return np.asarray(self.scale(features.measures["prose"]) @ self.weights > bars)


@dataclass(frozen=True)
class ParaphraseClassifier:
    """It sees imitations only. Shown the originals too, it leans on wording that a paraphrase destroys."""

    space: Space
    ridge: Ridge

    @classmethod
    def fit(cls, imitations: Features, targets: Floats) -> Self:
        space, own = Space.fit(imitations, _RECIPES)
        return cls(space, Ridge.fit(own["paraphrase"], targets, _PENALTY)[0])

    def scores(self, features: Features) -> Floats:
        return self.ridge.scores(self.space.compare(features, _RECIPES)["paraphrase"])
