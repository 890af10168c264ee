"""Turns a pool's check into a verdict, or into the reason why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tokenprint.authorship.attributor.releases import Release
from tokenprint.authorship.attributor.verification.bars import ENOUGH_FAMILIES
from tokenprint.authorship.attributor.verification.sample import FULL_POOL, LARGE_POOL, MIN_FAMILIES, MIN_TOPICS
from tokenprint.authorship.attributor.verification.verifier import Check, Verifier

TOO_FEW = (
    f"the corpus was too small to calibrate verdicts on; train on {MIN_FAMILIES} families or more, "
    f"each with a release that has {MIN_TOPICS} topics"
)
POOL_TOO_SMALL = f"with under {ENOUGH_FAMILIES} families in training, a verdict needs a pool of {FULL_POOL} texts"
UNCALIBRATED = "the attributor was trained by an earlier version, whose verdicts were unsafe; train it again"
INDISTINCT = "it can hardly tell the families apart on held-out topics; check the corpus's labels, or add texts"
PARAPHRASED = "the writing looks paraphrased, and a paraphrase keeps too little of its author's style"
_OWN_PROMPTS = (
    f"a verdict needs a pool of {FULL_POOL} texts, as the other families were not trained on the same prompts"
)
_FAMILIES_ALIKE = f"Few verdicts on under {LARGE_POOL} texts, as some families in the corpus write much alike"

# Verdicts need a held-out accuracy that is this share of the way from chance to perfect.
_LEAST_SKILL = 0.2
# A release whose bar is above this fit loses about a third of its own full pools, or more.
_HIGH_BAR = -2.0


@dataclass(frozen=True)
class Attribution:
    best: str
    """The likeliest known family, which is only a guess when `family` is None. Empty for an unusable text."""
    family: str | None
    """The verdict, or None for an abstention."""
    reason: str
    release: str | None = None
    """With a verdict, the trained release that the texts pass as."""


def is_indistinct(accuracy: float, families: int) -> bool:
    """Calibration lets a few strangers pass. Where all families write alike, most verdicts would be of that kind."""
    return accuracy < 1 / families + _LEAST_SKILL * (1 - 1 / families)


def decide(check: Check, nearest: Release, guess: str, size: int) -> Attribution:
    """Decide on a pool of `size` texts, whose `check` was made against the `nearest` release."""
    name = nearest.name
    if check.fit > check.bar:
        return Attribution(nearest.family, nearest.family, f"the style passes as the trained release {name}", name)
    if not check.is_verifiable:
        reason = f"the style is nearest to {name}, where a verdict needs {MIN_TOPICS} topics of one release in training"
    elif np.isinf(check.bar):
        reason = f"the style is nearest to {name}, where {_OWN_PROMPTS}"
    elif check.fit > check.lowest_bar:
        reason = f"the style resembles {name}, but with this corpus another family's release could come as near"
    else:
        reason = f"the style does not pass as {name}, the nearest trained release, and may be any model's"
    if size < LARGE_POOL and not np.isinf(check.bar):
        reason += f"; for a surer answer, pool {LARGE_POOL} texts or more by the same model"
    return Attribution(guess, None, reason)


def limits(releases: Sequence[Release], verifier: Verifier) -> list[str]:
    """Say which pools and releases will get few verdicts or none."""
    names = np.array([release.name for release in releases])
    for_full_pools, for_smallest_pools = (verifier.unpaired.bars[size] for size in (FULL_POOL, verifier.smallest_pool))
    causes = {
        f"No verdicts, as a release needs {MIN_TOPICS} topics": ~verifier.verifiable,
        _OWN_PROMPTS.capitalize(): verifier.verifiable & np.isinf(for_smallest_pools),
        _FAMILIES_ALIKE: verifier.verifiable & (for_full_pools > _HIGH_BAR),
    }
    found = [f"{cause}: {', '.join(names[affected])}." for cause, affected in causes.items() if affected.any()]
    few_families = f"{POOL_TOO_SMALL.capitalize()}, and fewer pools get one. Add families to get more verdicts."
    return [few_families, *found] if verifier.smallest_pool > 1 else found
