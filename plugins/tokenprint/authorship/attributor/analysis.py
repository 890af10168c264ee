"""Applies the fitted models to a batch of texts. `decision` turns the result into attributions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tokenprint.authorship.attributor.features import Features, Flags, Floats
from tokenprint.authorship.attributor.paraphrases import Detector, ParaphraseClassifier
from tokenprint.authorship.attributor.similarity import Similarities, Space
from tokenprint.authorship.attributor.style import RECIPES, Evidence, Style


@dataclass(frozen=True)
class Analysis:
    """What the fitted models found. Every field has a row for each text."""

    evidence: Evidence
    paraphrase_scores: Floats
    suspect: Flags
    rewritten: Flags

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            Evidence.joined([part.evidence for part in parts]),
            np.concatenate([part.paraphrase_scores for part in parts]),
            np.concatenate([part.suspect for part in parts]),
            np.concatenate([part.rewritten for part in parts]),
        )


@dataclass(frozen=True)
class Analyser:
    space: Space
    style: Style
    detector: Detector
    paraphrases: ParaphraseClassifier

    @classmethod
    def fit(cls, originals: Features, imitations: Features, targets: Floats) -> tuple[Self, dict[str, Similarities]]:
        """Return the analyser, and the similarities among the originals, which calibration reuses."""
        space, own = Space.fit(originals, RECIPES)
        style = Style.fit(own, originals.measures["habits"], targets)
        detector = Detector.fit(originals, imitations)
        return cls(space, style, detector, ParaphraseClassifier.fit(imitations, targets)), own

    def analyse(self, features: Features) -> Analysis:
        return Analysis(
            self.style.evidence(self.space.compare(features, RECIPES), features.measures["habits"]),
            self.paraphrases.scores(features),
            self.detector.suspect(features),
            self.detector.rewritten(features),
        )

    def overlaps(self, features: Features) -> Floats:
        """Return how alike each two texts are in the part that the training texts do not explain."""
        mutual = self.space.among(features, RECIPES["everything"])
        return self.style.overlaps(self.space.compare(features, RECIPES), mutual)
