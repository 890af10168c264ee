"""Learns each release's style from original texts, and scores other texts against those styles."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from tokenprint.authorship.attributor.features import Flags, Floats
from tokenprint.authorship.attributor.ridge import Ridge
from tokenprint.authorship.attributor.similarity import Recipe, Scale, Similarities

# One classifier is fitted for each recipe, which is a weighted mix of views. Broad views weigh more than narrow ones.
RECIPES: dict[str, Recipe] = {
    "everything": {
        **dict.fromkeys(("characters", "tokens", "grammar", "habits"), 1.0),
        **dict.fromkeys(("openers", "ends", "punctuation", "lines"), 0.5),
        "prose": 0.3,
    },
    # Plain prose has no layout that tells families apart, so on such texts the other views only dilute these two.
    "wording": {"characters": 1.0, "tokens": 1.0},
    "outline": {"lines": 1.0, "openers": 0.5},
}
# Ridge penalties. A low one fits the training texts closely; the outline has few distinct terms and needs more damping.
_PENALTIES = {"everything": 0.03, "wording": 0.06, "outline": 0.3}
# The shares of the score. More "wording" helps on plain prose, and less helps on texts with a distinctive layout.
_SHARES = {"everything": 0.5, "wording": 0.5}
# This is added to each variance of the habits, so that a habit that barely varies in training cannot dominate.
_SHRINKAGE = 0.5
# The score of a release left out of training. It is low enough that such a release is not the best guess.
_UNKNOWN_SCORE = -1.0


@dataclass(frozen=True)
class Evidence:
    """What the style model found. Each field has a row for each text, and any columns are the releases."""

    scores: Floats
    outline_scores: Floats
    """Scores from the outline alone. They are less accurate than `scores` on a known release, and more on a new one."""
    familiarity: Floats
    offsets: Floats
    """Where the text's habits lie from each release's mean, in units of a release's own spread."""


@dataclass(frozen=True)
class Style:
    ridges: dict[str, Ridge]
    factor: Floats
    scale: Scale
    centres: Floats
    whitening: Floats
    known: Flags
    """For each release, whether there were texts of it. A fold can hold all of a small one's."""

    @classmethod
    def fit(cls, own: Mapping[str, Similarities], habits: Floats, targets: Floats) -> Self:
        """Fit the style model. `targets` has a row for each text, with a 1 in the column of its release."""
        fitted = {name: Ridge.fit(own[name], targets, penalty) for name, penalty in _PENALTIES.items()}
        scale = Scale.fit(habits)
        centres = targets.T @ scale(habits) / np.maximum(targets.sum(axis=0), 1)[:, None]
        residuals = scale(habits) - targets @ centres
        variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
        whitening = axes / np.sqrt(variances + _SHRINKAGE)
        ridges = {name: ridge for name, (ridge, _) in fitted.items()}
        return cls(ridges, fitted["everything"][1], scale, centres, whitening, targets.sum(axis=0) > 0)

    def evidence(self, similarities: Mapping[str, Similarities], habits: Floats) -> Evidence:
        scores = {name: ridge.scores(similarities[name]) for name, ridge in self.ridges.items()}
        return Evidence(
            _mixed(scores, self.known),
            scores["outline"],
            self.ridges["everything"].familiarity(similarities["everything"], self.factor),
            (self.scale(habits) @ self.whitening)[:, None] - self.centres @ self.whitening,
        )


def scores_without_some(
    own: Mapping[str, Similarities], similarities: Mapping[str, Similarities], targets: Floats, known: Flags
) -> Floats:
    """Score texts as a style model would that was trained only on the `known` releases."""
    scores = {
        name: Ridge.scores_without_some(own[name], similarities[name], targets, known, _PENALTIES[name])
        for name in _SHARES
    }
    return _mixed(scores, known)


def _mixed(scores: Mapping[str, Floats], known: Flags) -> Floats:
    return np.where(known, sum(share * scores[name] for name, share in _SHARES.items()), _UNKNOWN_SCORE)
