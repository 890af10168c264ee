"""From evidence to a family, or to the reason for naming none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tokenprint.authorship.attributor.confidence import Bar, Fit
from tokenprint.authorship.attributor.features import Floats, Integers
from tokenprint.authorship.attributor.reading import Reading

_REWRITTEN_SHARE = 0.75
_OUTLINE_WEIGHT = 1.5
_STRANGE_BELOW = -1.5
# Another release's texts all drift towards one family, so a strange text's first choice is discounted.
_TOP_PENALTY = 0.2


@dataclass(frozen=True)
class Attribution:
    best: str
    """The likeliest known family, which is only a guess when `family` is None. Empty for an unusable text."""
    family: str | None
    """The verdict, or None for an abstention."""
    reason: str


def decide(reading: Reading, pools: Integers, bar: Bar, families: Sequence[str]) -> list[Attribution]:
    """An attribution for each row of `pools`, which holds the positions of one pool's texts."""
    fit = bar.norms.fit(reading.evidence, pools)
    guesses = _guessing_scores(reading, pools, fit).argmax(axis=1)
    rewritten = reading.rewritten[pools].mean(axis=1) > _REWRITTEN_SHARE
    rivals = np.argsort(reading.evidence.scores[pools].mean(axis=1))
    attributions = []
    for row, guess in enumerate(guesses):
        best, likest = families[guess], families[fit.family[row]]
        verdict = None
        if rewritten[row]:
            reason = "it looks paraphrased, and a paraphrase keeps too little of its author's style"
        elif bar.lead == np.inf:
            reason = "the attributor cannot tell its families apart on held-out topics; train on more texts"
        elif fit.lead[row] < bar.lead:
            reason = f"{likest} does not stand clear of {families[rivals[row, -2]]}, and it may be neither"
        elif fit.typicality[row] < bar.typicality:
            reason = f"it is not typical enough of {likest}, and may be another family or release"
        elif best != likest:
            reason = f"the signs disagree: some point to {best}, some to {likest}"
        else:
            verdict, reason = best, f"it is typical of {best} and stands clear of the other families"
        attributions.append(Attribution(best, verdict, reason))
    return attributions


def _guessing_scores(reading: Reading, pools: Integers, fit: Fit) -> Floats:
    """The less a text resembles the training texts, the more the guess rests on what survives a change."""
    scores, outline, paraphrase = (
        each[pools].mean(axis=1)
        for each in (reading.evidence.scores, reading.evidence.outline_scores, reading.paraphrase_scores)
    )
    strangeness = np.clip(_STRANGE_BELOW * np.sqrt(pools.shape[1]) - fit.typicality, 0, 1)[:, None]
    suspect = reading.suspect[pools].mean(axis=1, keepdims=True) > _REWRITTEN_SHARE
    top = np.eye(scores.shape[1])[fit.family]
    cautious = scores + strangeness * (_OUTLINE_WEIGHT * outline - _TOP_PENALTY * top)
    return np.asarray(np.where(suspect, paraphrase, cautious))
