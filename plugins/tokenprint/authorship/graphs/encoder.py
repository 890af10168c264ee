"""Node embeddings: one unit vector for each sentence."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from tokenprint.authorship import defaults, pretrained
from tokenprint.authorship.cache import cached

Vectors = NDArray[np.float32]

_MAX_TOKENS = 384  # all-mpnet-base-v2's own limit.


class Encoder:
    """A mean-pooling sentence-transformers model. It is loaded only when the cache lacks a sentence."""

    def __init__(self, name: str = defaults.ENCODER) -> None:
        self.name = name
        self.identity = pretrained.identity(name)

    def embed(self, sentences: Sequence[str]) -> Vectors:
        """One row for each sentence."""
        if not sentences:
            return np.empty((0, self._loaded[1].config.hidden_size), np.float32)
        rows = cached(
            f"{self.identity} embeddings", sentences, self._compute, chunk=2048, activity="Embedding", unit="sentence"
        )
        return np.frombuffer(b"".join(rows), "<f2").reshape(len(rows), -1).astype(np.float32)

    def embed_each(self, texts: Sequence[Sequence[str]]) -> list[Vectors]:
        """One matrix for each text, given as its units. Much faster than calling `embed` on each."""
        vectors = self.embed(list(chain.from_iterable(texts)))
        return [vectors[start:end] for start, end in pairwise(accumulate(map(len, texts), initial=0))]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return pretrained.load("AutoModel", self.name)

    @torch.inference_mode()
    def _compute(self, sentences: list[str]) -> list[bytes]:
        tokenizer, model = self._loaded
        vectors = np.empty((len(sentences), model.config.hidden_size), "<f2")
        encoded = tokenizer(sentences, truncation=True, max_length=_MAX_TOKENS)
        for rows, batch in pretrained.batches(tokenizer, encoded):
            states = model(**batch).last_hidden_state.float() * batch["attention_mask"].unsqueeze(-1)
            vectors[rows] = torch.nn.functional.normalize(states.sum(dim=1)).cpu().numpy()
        return [vector.tobytes() for vector in vectors]
