"""Scores each family for the best guess, which is made whether or not a verdict is."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tokenprint.authorship.attributor.analysis import Analysis
from tokenprint.authorship.attributor.features import Floats, Integers
from tokenprint.authorship.attributor.style import Evidence

# The weights in a text's typicality of its lead, the share of it that the training texts explain, and how near its
# habits are to the release's. Each counts for at most one standard deviation.
_WEIGHTS = (1.0, 0.5, 0.3)
# A release with this many texts takes half of its variance from the mean of all releases.
_PRIOR_TEXTS = 10
# Below this typicality, the guess starts to use the outline, which is less accurate on typical texts.
_STRANGE_BELOW = -1.5
# The outline's weight for an atypical text. It is above the style's 1, as outlines change less between releases.
_OUTLINE_WEIGHT = 1.5
# The texts of an unseen release tend to drift towards one family, so an atypical text's top score is cut by this.
_TOP_PENALTY = 0.2
# With this many releases of a family in training, the classifiers have seen what it keeps between releases. Any text
# that is not plainly typical is then scored as perhaps a new release's. With fewer, that only costs accuracy.
_RELEASES_TO_GENERALISE = 3
_NEW_RELEASE_BELOW = 1.0
_NEW_RELEASE_OUTLINE_WEIGHT = 0.3
# A new release is likelier in a family that has many, and its texts otherwise go to a look-alike in a family of one.
_FAMILY_SIZE_WEIGHT = 0.1


@dataclass(frozen=True)
class Guesser:
    """Knows how typical a text is of its nearest release, and trusts its wording less the less typical it is."""

    means: Floats
    spreads: Floats
    family_of: Integers
    combined_mean: float = 0.0
    combined_spread: float = 1.0

    @classmethod
    def fit(cls, held_out: Evidence, labels: Integers, family_of: Integers) -> Self:
        signs, texts = _signs(held_out, labels, family_of), np.bincount(labels)
        means = np.array([signs[labels == release].mean(axis=0) for release in range(len(texts))])
        variances = np.array([signs[labels == release].var(axis=0) for release in range(len(texts))])
        # A lead is compared with all releases' leads, so that a small one is atypical for any release.
        lead_mean, lead_variance = means[:, 0].mean(), variances[:, 0].mean() + means[:, 0].var()
        variances += _PRIOR_TEXTS / (_PRIOR_TEXTS + texts[:, None]) * (variances.mean(axis=0) - variances)
        means[:, 0], variances[:, 0] = lead_mean, lead_variance
        guesser = cls(means, np.sqrt(variances) + 1e-6, family_of)
        combined, weights = guesser._typicality(held_out, labels), 1 / texts[labels]
        mean = float(np.average(combined, weights=weights))
        spread = float(np.sqrt(np.average((combined - mean) ** 2, weights=weights))) + 1e-6
        return replace(guesser, combined_mean=mean, combined_spread=spread)

    def scores(self, analysis: Analysis) -> Floats:
        """Return a score for each text and family."""
        evidence, membership = analysis.evidence, np.eye(self.family_of.max() + 1)[self.family_of]
        nearest = evidence.scores.argmax(axis=1)
        typicality = self._typicality(evidence, nearest)[:, None]
        outline, sizes = evidence.outline_scores @ membership, membership.sum(axis=0)
        if_strange = _OUTLINE_WEIGHT * outline - _TOP_PENALTY * membership[nearest]
        scores = evidence.scores @ membership + np.clip(_STRANGE_BELOW - typicality, 0, 1) * if_strange
        if sizes.max() >= _RELEASES_TO_GENERALISE:
            if_new = _NEW_RELEASE_OUTLINE_WEIGHT * outline + _FAMILY_SIZE_WEIGHT * np.log(sizes)
            scores += np.clip(_NEW_RELEASE_BELOW - typicality, 0, 1) * if_new
        return np.where(analysis.suspect[:, None], analysis.paraphrase_scores @ membership, scores)

    def _typicality(self, evidence: Evidence, release: Integers) -> Floats:
        signs = (_signs(evidence, release, self.family_of) - self.means[release]) / self.spreads[release]
        return np.asarray((np.minimum(signs, 1) @ _WEIGHTS - self.combined_mean) / self.combined_spread)


def _signs(evidence: Evidence, release: Integers, family_of: Integers) -> Floats:
    rows = np.arange(len(release))
    rivals = np.where(family_of == family_of[release, None], -np.inf, evidence.scores)
    distance = (evidence.offsets[rows, release] ** 2).sum(axis=1)
    lead = evidence.scores[rows, release] - rivals.max(axis=1) / 2
    return np.column_stack([lead, evidence.familiarity, -np.log(distance + 1e-9)])
