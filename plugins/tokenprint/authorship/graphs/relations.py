"""Scores the relation between each unit (roughly, each sentence) of a text and the units after it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from tokenprint.authorship import defaults, pretrained
from tokenprint.authorship.cache import cached
from tokenprint.errors import TokenprintError

RELATIONS = ("inference", "conflict", "rephrase", "none")
REACH = 64
"""How many earlier units each unit is paired with. The limit keeps a long text's cost linear in its length."""

Probabilities = NDArray[np.float32]
"""A row for each pair, a column for each of `RELATIONS`."""

_SYNONYMS = {
    "entailment": "inference",
    "support": "inference",
    "contradiction": "conflict",
    "attack": "conflict",
    "neutral": "none",
    "norelation": "none",
}
# This is ample for two sentences, and bounds the cost of an unusually long pair.
_MAX_TOKENS = 256


def pairs(unit_count: int) -> NDArray[np.int64]:
    """Return the pairs to score, with the earlier units' positions in one row and the later units' in the other."""
    found = [(earlier, later) for later in range(unit_count) for earlier in range(max(0, later - REACH), later)]
    return np.array(found, np.int64).reshape(-1, 2).T


def relation_named(label: str) -> str | None:
    """The relation that a data set's or a model's label stands for."""
    name = re.sub("[^a-z]", "", label.lower())
    return name if name in RELATIONS else _SYNONYMS.get(name)


class Scorer(ABC):
    name: str
    identity: str

    def score(self, texts: Sequence[Sequence[str]]) -> list[Probabilities]:
        """For each text, given as its units, the probabilities of its `pairs`."""
        scores = cached(
            f"{self.identity} relations {REACH}",
            texts,
            lambda batch: [scores.astype("<f4").tobytes() for scores in self._compute(batch)],
            chunk=self._texts_at_once(texts),
            activity="Scoring relations",
            unit="text",
        )
        return [np.frombuffer(row, "<f4").reshape(-1, len(RELATIONS)) for row in scores]

    @abstractmethod
    def _compute(self, texts: list[Sequence[str]]) -> list[Probabilities]: ...

    @staticmethod
    def _texts_at_once(texts: Sequence[Sequence[str]]) -> int:
        """Return how many texts hold about 500 units, which fills batches and still shows progress often."""
        return max(1, 500 * len(texts) // max(1, sum(map(len, texts))))


class CrossEncoder(Scorer):
    """Scores each pair with a transformer: the paper's argument model, or any entailment model."""

    def __init__(self, name: str = defaults.CROSS_ENCODER, dtype: torch.dtype | None = None) -> None:
        self.name = name
        self.identity = pretrained.identity(name)
        self._dtype = dtype

    @cached_property
    def _loaded(self) -> tuple[Any, Any, torch.Tensor]:
        tokenizer, model = pretrained.load("AutoModelForSequenceClassification", self.name, dtype=self._dtype)
        labels = [model.config.id2label[index] for index in range(model.config.num_labels)]
        relations = list(map(relation_named, labels))
        if None in relations or len(labels) < 2:
            raise TokenprintError(
                f"The model {self.name!r} does not score relations: its labels are {labels}, "
                f"where {', '.join(RELATIONS)}, or entailment, contradiction and neutral, are needed."
            )
        to_relations = torch.tensor([[float(own == each) for each in RELATIONS] for own in relations])
        return tokenizer, model, to_relations

    @torch.inference_mode()
    def _compute(self, texts: list[Sequence[str]]) -> list[Probabilities]:
        tokenizer, model, to_relations = self._loaded
        each = [[(units[earlier], units[later]) for earlier, later in pairs(len(units)).T] for units in texts]
        asked = [pair for own in each for pair in own]
        scores = np.empty((len(asked), len(RELATIONS)), np.float32)
        if asked:
            encoded = tokenizer(asked, truncation=True, max_length=_MAX_TOKENS)
            for rows, batch in pretrained.batches(tokenizer, encoded):
                scores[rows] = (model(**batch).logits.float().softmax(dim=1).cpu() @ to_relations).numpy()
        return np.split(scores, list(accumulate(map(len, each)))[:-1])
