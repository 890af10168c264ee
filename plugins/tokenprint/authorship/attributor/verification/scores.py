"""Scores the training texts as models would that had learnt only some of the releases."""

from collections.abc import Mapping
from dataclasses import dataclass

from tokenprint.authorship.attributor import style
from tokenprint.authorship.attributor.features import Flags, Floats
from tokenprint.authorship.attributor.similarity import Similarities
from tokenprint.authorship.attributor.verification import diction
from tokenprint.authorship.attributor.verification.sample import Sample


@dataclass(frozen=True)
class Scores:
    """Both have a row for each text and a column for each release."""

    style: Floats
    diction: Floats


def scores_by_known_set(
    sample: Sample,
    learnt: Flags,
    tested: Flags,
    among_learnt: Mapping[str, Similarities],
    tested_to_learnt: Mapping[str, Similarities],
) -> list[Scores]:
    """Return the `tested` texts' scores for each of the sample's known sets, after training on the `learnt` texts."""
    targets, of_diction = sample.targets[learnt], diction.scores_by_known_set(sample, learnt, tested)
    return [
        Scores(style.scores_without_some(among_learnt, tested_to_learnt, targets, known), each)
        for known, each in zip(sample.known_sets, of_diction, strict=True)
    ]
