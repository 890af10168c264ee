"""Splitting the strings at random into three packs."""

from collections.abc import Sequence

import numpy as np

from tokenprint.fingerprint.readings import Key
from tokenprint.method import Rows

PACKS = 3
_DRAWS = 48
_MOST_BATCHES = 8
_CLOSEST_PAIRS = 256


def random_split(rows: Rows, rng: np.random.Generator) -> list[Key]:
    """The clean rows, shuffled into packs."""
    order = rng.permutation([row for row, cost in enumerate(rows) if cost is not None]).tolist()
    return [tuple(order[pack::PACKS]) for pack in range(PACKS)]


def separating_splits(rows: Rows, rng: np.random.Generator) -> list[Key]:
    """Four splits in which no two rows always share a pack, so that no two errors can always cancel."""
    order = rng.permutation([row for row, cost in enumerate(rows) if cost is not None])
    digits = [np.arange(len(order)) // PACKS**place % PACKS for place in range(4)]
    packs_of_rows = (*digits[:3], np.sum(digits, axis=0) % PACKS)
    return [tuple(rng.permutation(order[split == pack]).tolist()) for split in packs_of_rows for pack in range(PACKS)]


def telling_split(candidates: Sequence[Rows], rivals: Sequence[Rows], rng: np.random.Generator) -> list[Key]:
    """A split on which every candidate differs from every other vector in two packs, by different amounts.

    Then no single shift of the overhead can turn one into another. Among the splits that part the most
    pairs, this takes the widest margin, which also stands up to jitter.
    """
    clean = np.array([row for row, cost in enumerate(candidates[0]) if cost is not None])
    vectors = np.array([*candidates, *rivals], dtype=float)[:, clean]
    gaps = np.nan_to_num(vectors[: len(candidates), None] - vectors[None]).reshape(-1, len(clean))
    gaps = gaps[gaps.any(axis=1)]
    gaps = gaps[np.argsort(np.abs(gaps).sum(axis=1))[:_CLOSEST_PAIRS]]
    best_score, best = (-1.0, -1.0, -1.0), np.arange(len(clean))
    for _ in range(_MOST_BATCHES):
        orders = rng.permuted(np.tile(np.arange(len(clean)), (_DRAWS, 1)), axis=1)
        by_pack = np.stack([gaps[:, orders[:, pack::PACKS]].sum(axis=2) for pack in range(PACKS)], axis=2)
        sizes = np.sort(np.abs(by_pack), axis=2)
        largest = np.abs(by_pack).argmax(axis=2)[..., None]
        uneven = ((by_pack != 0) & (by_pack != np.take_along_axis(by_pack, largest, axis=2))).any(axis=2)
        scores = zip((sizes[..., -1] > 0).sum(0), uneven.sum(0), sizes[..., -2].min(0, initial=1e9), strict=True)
        score, draw = max((score, draw) for draw, score in enumerate(scores))
        if score > best_score:
            best_score, best = score, orders[draw]
        if best_score[1] == len(gaps):
            break
    return [tuple(clean[best[pack::PACKS]].tolist()) for pack in range(PACKS)]
