"""Macro-F1 with its uncertainty, and confusion matrices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Guesses = Sequence[str | None]
"""One label for each text. None is an abstention, which counts as a miss."""

# More bootstrap resamples steady the ends of an interval, and cost time and memory.
_RESAMPLES = 2000


@dataclass(frozen=True)
class Score:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f} to {self.high:.2f})"


@dataclass(frozen=True)
class Confusion:
    labels: list[str]
    counts: list[list[int]]
    """A row for each true label, a column for each guess."""


def macro_f1(truth: Sequence[str], guesses: Guesses) -> float:
    """The mean F1 of the labels that occur in `truth`."""
    return float(_weighted_f1(truth, [guesses], np.ones((1, len(truth))))[0])


def score(truth: Sequence[str], runs: Sequence[Guesses], topics: Sequence[str] | None = None) -> Score:
    """Macro-F1 averaged over `runs` (one for each seed), with a bootstrap interval."""
    return _with_interval(_weighted_f1(truth, runs, _resampled(topics, len(truth))))


def difference(
    truth: Sequence[str], runs: Sequence[Guesses], others: Sequence[Guesses], topics: Sequence[str] | None = None
) -> Score:
    """Return how far `runs` beat `others` on the same texts.

    Both are scored on the same resamples, which is more sensitive than comparing two separate intervals.
    """
    weights = _resampled(topics, len(truth))
    return _with_interval(_weighted_f1(truth, runs, weights) - _weighted_f1(truth, others, weights))


def confusion(truth: Sequence[str], guesses: Guesses) -> Confusion:
    """Count the guesses for each true label, leaving abstentions out."""
    labels = sorted({*truth, *filter(None, guesses)})
    counts = [[0] * len(labels) for _ in labels]
    for actual, guess in zip(truth, guesses, strict=True):
        if guess:
            counts[labels.index(actual)][labels.index(guess)] += 1
    return Confusion(labels, counts)


def _resampled(topics: Sequence[str] | None, size: int) -> NDArray[np.float64]:
    """Each text's weight in the sample itself, then in each resample.

    Whole topics are drawn, because texts on one topic are not independent.
    """
    names, topic_of_text = np.unique(range(size) if topics is None else topics, return_inverse=True)
    draws = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), _RESAMPLES)
    return np.vstack([np.ones(size), draws[:, topic_of_text]])


def _weighted_f1(truth: Sequence[str], runs: Sequence[Guesses], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    labels = np.array(sorted(set(truth)), object)
    actual = np.array(truth, object)[:, None] == labels
    support = weights @ actual
    total = np.zeros(len(weights))
    for guesses in runs:
        guessed = np.array(guesses, object)[:, None] == labels
        f1 = 2 * (weights @ (actual & guessed)) / np.maximum(support + weights @ guessed, 1)
        total += f1.sum(axis=1) / (support > 0).sum(axis=1)
    return total / len(runs)


def _with_interval(values: NDArray[np.float64]) -> Score:
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return Score(float(values[0]), float(low), float(high))
