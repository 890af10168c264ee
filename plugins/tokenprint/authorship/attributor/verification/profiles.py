"""Describes a text by a few hundred measures that say little about its topic, and removes its prompt's part in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tokenprint.authorship.attributor.features import Features, Floats, Integers
from tokenprint.authorship.attributor.similarity import Scale
from tokenprint.authorship.cache import digest
from tokenprint.authorship.corpus import canonical

# How many of each view's commonest terms are measured. Rarer ones follow the topic more than the release.
_COMMON_TERMS = {"grammar": 200, "punctuation": 100, "openers": 40, "ends": 60}
# A term's rate is noisier than a habit, so it counts for less.
_TERM_WEIGHT = 0.5
# A prompt's effect is averaged as if this many further texts showed none, since a few texts overstate it.
_PRIOR_TEXTS = 2
# Pairing is calibrated only where this share of the training texts can be paired.
_PAIRED_SHARE = 0.9


@dataclass(frozen=True)
class Profiler:
    """Makes a profile of each text: its habits, prose first, then the rates of the commonest terms."""

    columns: dict[str, Integers]
    habits: Scale
    rates: Scale

    @classmethod
    def fit(cls, features: Features) -> Self:
        columns = {}
        for view, wanted in _COMMON_TERMS.items():
            used, texts_with_term = np.unique(features.counts[view].indices, return_counts=True)
            columns[view] = used[np.argsort(-texts_with_term, kind="stable")[:wanted]].astype(np.int64)
        return cls(columns, Scale.fit(features.measures["habits"]), Scale.fit(_rates(features, columns)))

    def profiles(self, features: Features) -> Floats:
        rates = self.rates(_rates(features, self.columns))
        return np.hstack([self.habits(features.measures["habits"]), _TERM_WEIGHT * rates])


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


def _rates(features: Features, columns: dict[str, Integers]) -> Floats:
    counts = [(features.counts[view], columns[view]) for view in _COMMON_TERMS]
    rates = [each[:, kept].toarray() / np.maximum(np.asarray(each.sum(axis=1)), 1) for each, kept in counts]
    # The square root gives rare and common terms a similar variance.
    return np.asarray(np.sqrt(np.hstack(rates, dtype=float)))


def _keys(prompts: Sequence[str | None]) -> Integers:
    """Hash the prompts, so that a saved model does not hold them."""
    return np.array([int(digest(canonical(prompt or ""))[:15], 16) for prompt in prompts], np.int64)
