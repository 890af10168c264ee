"""Detects a paraphrased text and guesses its family. Both models learn from imitated paraphrases."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.linear_model import RidgeClassifier

from tokenprint.authorship.attributor.features import Features, Flags, Floats
from tokenprint.authorship.attributor.ridge import Ridge
from tokenprint.authorship.attributor.similarity import Recipe, Scale, Space

# These views depend least on layout, which a paraphrase loses.
VIEWS: Recipe = {"prose": 1.0, "words": 1.0, "characters": 1.0}
_RECIPES = {"paraphrase": VIEWS}
# The ridge penalty is high, because an imitation only approximates a real paraphrase.
_PENALTY = 1.0
# The detector's penalty grows with the corpus, so that it is equally strong at every size.
_DETECTOR_PENALTY_PER_TEXT = 0.7

# Each bar is set so that this share of the original training texts stays under it. Paraphrasers tend to drop line
# breaks, so a text that has them is flagged only above the strictest bar, "any".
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
        # With a strong penalty, the detector learns the broad effects of paraphrasing and not the imitation's flaws.
        fitted = RidgeClassifier(_DETECTOR_PENALTY_PER_TEXT * len(prose)).fit(scale(prose), imitated)
        weights = fitted.coef_.ravel()
        usual = scale(prose[~imitated]) @ weights
        # A small corpus underestimates how high an original can score, so the strictest bar gets a margin.
        margins = {"any": usual.std() * 10 / len(usual)}
        bars = {bar: float(np.quantile(usual, share) + margins.get(bar, 0)) for bar, share in _BARS.items()}
        return cls(scale, weights, bars)

    def rewritten(self, features: Features) -> Flags:
        """Return whether each text is so likely to be a paraphrase that no family should be named."""
        return self._over("unbroken", features)

    def suspect(self, features: Features) -> Flags:
        """Return whether each text's best guess should come from the paraphrase classifier."""
        return self._over("suspect", features)

    def _over(self, bar_if_unbroken: str, features: Features) -> Flags:
        bars = np.where(features.unbroken, self.bars[bar_if_unbroken], self.bars["any"])
        return np.asarray(self.scale(features.measures["prose"]) @ self.weights > bars)


@dataclass(frozen=True)
class ParaphraseClassifier:
    """Guesses the family of a paraphrased text.

    It is trained on imitations only. Trained on the originals too, it would rely on wording that a paraphrase destroys.
    """

    space: Space
    ridge: Ridge

    @classmethod
    def fit(cls, imitations: Features, targets: Floats) -> Self:
        space, own = Space.fit(imitations, _RECIPES)
        return cls(space, Ridge.fit(own["paraphrase"], targets, _PENALTY)[0])

    def scores(self, features: Features) -> Floats:
        return self.ridge.scores(self.space.compare(features, _RECIPES)["paraphrase"])
