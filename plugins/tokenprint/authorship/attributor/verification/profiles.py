"""Describes a text by a few hundred measures that say little about its topic, and removes its prompt's part in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tokenprint.authorship.attributor.features import Features, Floats, Integers
from tokenprint.authorship.attributor.similarity import Scale
from tokenprint.authorship.cache import digest
from tokenprint.authorship.corpus import canonical

# How much each measure of a view counts. A habit sums up many words, so it is steadier than the count of one term.
_HABIT_WEIGHT = 5.0
_TERM_WEIGHTS = {"tokens": 2.0, "words": 2.0, "punctuation": 1.0, "ends": 1.0, "grammar": 0.5}
# A term is measured if this share of the training texts has it. Rarer ones follow the topic more than the release.
_COMMON_SHARE = 0.3
# At most this many terms of one view are measured, the commonest first. Time grows with the square of their number.
_MOST_TERMS = 300
# Habits are stretched by this, so that they vary about as much as the log of a count.
_HABIT_SCALE = 1.4
# A prompt's effect is averaged as if this many further texts showed none, since a few texts overstate it.
_PRIOR_TEXTS = 2
# Pairing is calibrated only where this share of the training texts can be paired.
_PAIRED_SHARE = 0.9


@dataclass(frozen=True)
class Profiler:
    """Makes a profile of each text: its habits, then how often it uses each of the commonest terms."""

    columns: dict[str, Integers]
    habits: Scale

    @classmethod
    def fit(cls, features: Features) -> Self:
        columns = {}
        for view in _TERM_WEIGHTS:
            used, texts_with_term = np.unique(features.counts[view].indices, return_counts=True)
            common = min((texts_with_term > _COMMON_SHARE * len(features)).sum(), _MOST_TERMS)
            columns[view] = used[np.argsort(-texts_with_term, kind="stable")[:common]].astype(np.int64)
        return cls(columns, Scale.fit(features.measures["habits"]))

    @property
    def importances(self) -> Floats:
        """How much each measure of a profile counts, before its contrast between releases is known."""
        sizes = [len(self.habits.centre), *(len(self.columns[view]) for view in _TERM_WEIGHTS)]
        return np.repeat([_HABIT_WEIGHT, *_TERM_WEIGHTS.values()], sizes)

    def profiles(self, features: Features) -> Floats:
        counts = (features.counts[view][:, self.columns[view]].toarray() for view in _TERM_WEIGHTS)
        return np.hstack([_HABIT_SCALE * self.habits(features.measures["habits"]), *map(np.log1p, counts)], dtype=float)


@dataclass(frozen=True)
class PromptEffects:
    """How each training prompt moves a profile, whoever answers it. A speech has no lists, for example."""

    keys: Integers
    effects: Floats

    @classmethod
    def fit(cls, residuals: Floats, prompts: Sequence[str | None]) -> tuple[Self, Floats] | None:
        """Learn from each training text's departure from its release's mean. Return None if few share a prompt.

        Also return each text's effect as the other texts on its prompt estimate it, which calibration needs.
        """
        given = np.array([bool(prompt) for prompt in prompts])
        keys, prompt_of, counts = np.unique(_keys(prompts), return_inverse=True, return_counts=True)
        pairable = given & (counts[prompt_of] > 1)
        if pairable.mean() < _PAIRED_SHARE:
            return None
        sums = np.zeros((len(keys), residuals.shape[1]))
        np.add.at(sums, prompt_of, residuals)
        by_others = (sums[prompt_of] - residuals) / (counts[prompt_of, None] - 1 + _PRIOR_TEXTS)
        kept = np.unique(prompt_of[pairable])
        return cls(keys[kept], sums[kept] / (counts[kept, None] + _PRIOR_TEXTS)), by_others * pairable[:, None]

    def of(self, prompts: Sequence[str | None]) -> Floats | None:
        """Return each prompt's effect, or None unless all are training prompts."""
        keys = _keys(prompts)
        return self.effects[np.searchsorted(self.keys, keys)] if np.isin(keys, self.keys).all() else None


def _keys(prompts: Sequence[str | None]) -> Integers:
    """Hash the prompts, so that a saved model does not hold them."""
    return np.array([int(digest(canonical(prompt or ""))[:15], 16) for prompt in prompts], np.int64)
