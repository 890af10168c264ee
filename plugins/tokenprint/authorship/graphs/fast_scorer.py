"""A relation scorer that reads only the two node embeddings, so that a pair costs almost nothing."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

import torch
from pydantic import BaseModel
from torch import nn
from tqdm import trange

from tokenprint.authorship.graphs import checkpoints
from tokenprint.authorship.graphs.encoder import Encoder
from tokenprint.authorship.graphs.relation_pairs import Pair
from tokenprint.authorship.graphs.relations import RELATIONS, Probabilities, Scorer, pairs
from tokenprint.authorship.pretrained import best_device

FILE = "scorer.json"

# A narrow hidden layer keeps each pair cheap to score, at some cost in capacity.
_WIDTH = 128
# Sets of labelled pairs are small, so dropout is fairly strong, to limit overfitting.
_DROPOUT = 0.3
# More epochs fit the training pairs better, and risk overfitting their domain.
_EPOCHS = 10
# A small set gets extra epochs, so that the optimiser still takes about this many steps.
_MIN_STEPS = 400
# Larger batches run faster, and give fewer steps in each epoch.
_BATCH = 128
# The peak of the one-cycle schedule. It is high because the head is small and starts untrained.
_LEARNING_RATE = 2e-3
# This bounds the memory that scoring a long text takes.
_PAIRS_AT_ONCE = 4096


class ScorerDescription(BaseModel):
    kind: Literal["fast-scorer"] = "fast-scorer"
    format: Literal[1] = 1
    encoder: checkpoints.Provenance
    node_size: int
    source: str
    """The data or model that the scorer learnt from, which decides the scorer's licence."""


class _Head(nn.Module):
    def __init__(self, node_size: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(_DROPOUT)
        self.sides = nn.Linear(2 * node_size, _WIDTH, bias=False)
        self.contrast = nn.Linear(2 * node_size, _WIDTH)
        self.cosine = nn.Linear(1, _WIDTH, bias=False)
        self.out = nn.Linear(_WIDTH, len(RELATIONS))

    def forward(self, first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
        cosine = (first * second).sum(dim=1, keepdim=True)
        first, second = (side * side.shape[1] ** 0.5 for side in (first, second))
        sides = self.sides(self.dropout(torch.cat([first, second], dim=1)))
        contrast = self.contrast(self.dropout(torch.cat([first * second, (first - second).abs()], dim=1)))
        # The cosine transfers to other domains best, so it is scaled to outweigh the other inputs when training starts.
        hidden = 0.3 * (sides + contrast) + self.cosine(8 * cosine - 2)
        logits: torch.Tensor = self.out(self.dropout(nn.functional.gelu(hidden)))
        return logits


class FastScorer(Scorer):
    def __init__(self, description: ScorerDescription, encoder: Encoder, head: _Head) -> None:
        self.encoder = encoder
        self.name = f"the fast scorer, {description.source}"
        weights = b"".join(tensor.cpu().numpy().tobytes() for tensor in head.state_dict().values())
        self.identity = hashlib.sha256(weights + encoder.identity.encode()).hexdigest()
        self._description = description
        self._head = head

    @classmethod
    def fit(cls, examples: Sequence[Pair], encoder: Encoder, source: str, *, balance: bool, seed: int = 0) -> Self:
        """Train a scorer on `examples`.

        With `balance`, rare relations weigh more, which suits macro-F1. Without it, the scorer learns to reproduce the
        examples' probabilities.
        """
        device = best_device()
        sides = encoder.embed_each([[pair.first for pair in examples], [pair.second for pair in examples]])
        first, second = (torch.from_numpy(side).to(device) for side in sides)
        targets = torch.tensor([pair.target for pair in examples], device=device)
        weights = targets.sum(dim=0).clamp(min=1) ** -0.5 if balance else None
        torch.manual_seed(seed)
        head = _Head(first.shape[1]).to(device)
        optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
        batches = math.ceil(len(examples) / _BATCH)
        epochs = max(_EPOCHS, _MIN_STEPS // batches)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, total_steps=epochs * batches)
        for _ in trange(epochs, desc="Training the scorer", unit="epoch", leave=False, disable=None):
            for rows in torch.split(torch.randperm(len(examples)), _BATCH):
                optimizer.zero_grad()
                loss = nn.functional.cross_entropy(head(first[rows], second[rows]), targets[rows], weights)
                torch.autograd.backward(loss)
                optimizer.step()
                schedule.step()
        provenance = checkpoints.Provenance.of(encoder.name)
        return cls(ScorerDescription(encoder=provenance, node_size=first.shape[1], source=source), encoder, head.eval())

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = checkpoints.load_description(folder / FILE, ScorerDescription)
        head = _Head(description.node_size)
        checkpoints.load_weights(folder / FILE, head)
        return cls(description, Encoder(description.encoder.checked_name()), head)

    def save(self, folder: Path) -> None:
        checkpoints.save(folder / FILE, self._description, self._head)

    @torch.inference_mode()
    def _compute(self, texts: list[Sequence[str]]) -> list[Probabilities]:
        scores = []
        for vectors in self.encoder.embed_each(texts):
            nodes = torch.from_numpy(vectors).to(best_device())
            chunks = torch.split(torch.from_numpy(pairs(len(nodes))), _PAIRS_AT_ONCE, dim=1)
            logits = torch.cat([self._head(nodes[ends[0]], nodes[ends[1]]) for ends in chunks])
            scores.append(logits.softmax(dim=1).cpu().numpy())
        return scores
