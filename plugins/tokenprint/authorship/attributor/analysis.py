"""Applies the fitted models to a batch of texts."""

from dataclasses import dataclass
from typing import Self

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
