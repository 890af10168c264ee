"""Decides from an analysis which family to name, or why to name none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tokenprint.authorship.attributor.analysis import Analysis
from tokenprint.authorship.attributor.confidence import Bar
from tokenprint.authorship.attributor.features import Integers

# A pool counts as paraphrased above this share of flagged texts, so that a few false alarms do not block a verdict.
_REWRITTEN_SHARE = 0.75
# The outline's weight in the best guess for an atypical text. It is above the style's 1, as outlines change less
# between releases.
_OUTLINE_WEIGHT = 1.5
# Below this typicality, a single text's best guess starts to use the outline, which is less accurate on typical texts.
_STRANGE_BELOW = -1.5
# The texts of an unseen release tend to drift towards one family, so an atypical text's top score is cut by this.
_TOP_PENALTY = 0.2
# No family is named if the outline favours another by more than this. A new release often takes on another family's
# wording but keeps its own outline.
_MOST_OUTLINE_DISSENT = 0.2
# The limit on shared quirks minus typicality, both in standard errors. About 1 in 200 of a known author's pools exceed
# it.
_MOST_FOREIGN = 5.0


@dataclass(frozen=True)
class Attribution:
    best: str
    """The likeliest known family, which is only a guess when `family` is None. Empty for an unusable text."""
    family: str | None
    """The verdict, or None for an abstention."""
    reason: str


def decide(
    analysis: Analysis, pools: Integers, bar: Bar, families: Sequence[str], shared_quirks: float = 0.0
) -> list[Attribution]:
    """An attribution for each row of `pools`, which holds the positions of one pool's texts."""
    fit, family_of = bar.norms.fit(analysis.evidence, pools), bar.norms.family_of
    nearest = family_of[fit.author]
    scores, outline, paraphrase = (
        each[pools].mean(axis=1) @ np.eye(len(families))[family_of]
        for each in (analysis.evidence.scores, analysis.evidence.outline_scores, analysis.paraphrase_scores)
    )
    # The less a text resembles the training texts, the more the best guess relies on its outline.
    strangeness = np.clip(_STRANGE_BELOW * np.sqrt(pools.shape[1]) - fit.typicality, 0, 1)[:, None]
    cautious = scores + strangeness * (_OUTLINE_WEIGHT * outline - _TOP_PENALTY * np.eye(len(families))[nearest])
    suspect = analysis.suspect[pools].mean(axis=1, keepdims=True) > _REWRITTEN_SHARE
    rewritten = analysis.rewritten[pools].mean(axis=1) > _REWRITTEN_SHARE
    attributions = []
    for row, guess in enumerate(np.where(suspect, paraphrase, cautious).argmax(axis=1)):
        best, likest = families[guess], families[nearest[row]]
        verdict = None
        if rewritten[row]:
            reason = "it looks paraphrased, and a paraphrase keeps too little of its author's style"
        elif bar.lead == np.inf:
            reason = "the attributor cannot tell its families apart on held-out topics; train on more texts"
        elif fit.lead[row] < bar.lead:
            reason = f"{likest} does not stand clear of {families[family_of[fit.rival[row]]]}, and it may be neither"
        elif fit.typicality[row] < bar.typicality:
            reason = f"it is not typical enough of {likest}, and may be another family or release"
        elif shared_quirks - fit.typicality[row] > _MOST_FOREIGN:
            reason = f"they share quirks that {likest} lacks: another family or release, or all on one prompt"
        elif outline[row].max() - outline[row, nearest[row]] > _MOST_OUTLINE_DISSENT:
            other = families[outline[row].argmax()]
            reason = f"the signs disagree: the wording points to {likest}, the outline to {other}"
        elif best != likest:
            reason = f"the signs disagree: some point to {best}, some to {likest}"
        else:
            verdict, reason = best, f"it is typical of {best} and stands clear of the other families"
        attributions.append(Attribution(best, verdict, reason))
    return attributions
