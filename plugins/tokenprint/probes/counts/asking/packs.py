"""Splitting the strings at random into three packs."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tokenprint.method import Rows
from tokenprint.probes.counts.proof.readings import Key

PACKS = 3
_SEPARATING_SPLITS = 4  # Three to the power of four is the first to exceed the 50 rows.
_DRAWS = 48  # Splits that are scored at once. The first batch nearly always holds a good one.
_MOST_BATCHES = 8
_CLOSEST_PAIRS = 256  # Pairs that lie further apart than these are parted by almost any split.


def random_split(rows: Rows, rng: np.random.Generator) -> list[Key]:
    """The clean rows, shuffled into packs."""
    order = rng.permutation([row for row, cost in enumerate(rows) if cost is not None]).tolist()
    return [tuple(order[pack::PACKS]) for pack in range(PACKS)]


def separating_splits(rows: Rows, rng: np.random.Generator) -> list[Key]:
    """Four splits in which no two rows always share a pack, so that no two errors can always cancel.

    Each row gets a number, and the digits of that number in base three choose its packs.
    """
    order = rng.permutation([row for row, cost in enumerate(rows) if cost is not None])
    digits = [np.arange(len(order)) // PACKS**place % PACKS for place in range(_SEPARATING_SPLITS)]
    packs_of_rows = (*digits[:-1], np.sum(digits, axis=0) % PACKS)
    return [tuple(rng.permutation(order[split == pack]).tolist()) for split in packs_of_rows for pack in range(PACKS)]


@lru_cache(maxsize=256)
def _closest_gaps(candidates: tuple[Rows, ...], rivals: tuple[Rows, ...]) -> NDArray[np.float32]:
    """For the closest pairs of a candidate and any other vector, the difference on each row."""
    vectors = np.array([*dict.fromkeys([*candidates, *rivals])], dtype=np.float32)
    first, second = np.triu_indices(len(vectors), 1)
    involved = first < len(set(candidates))
    gaps = np.nan_to_num(vectors[first[involved]] - vectors[second[involved]])
    gaps = gaps[gaps.any(axis=1)]
    closest: NDArray[np.float32] = gaps[np.argsort(np.abs(gaps).sum(axis=1))[:_CLOSEST_PAIRS]]
    return closest


def telling_split(candidates: Sequence[Rows], rivals: Sequence[Rows], rng: np.random.Generator) -> list[Key]:
    """A split on which every candidate differs from every other vector in two packs, by different amounts.

    Then no single shift of the overhead can turn one into another. Where two vectors differ on one row only, that
    row is also put twice into a second pack. Among the splits that part the most pairs, this takes the widest
    margin, which also stands up to jitter.
    """
    clean = np.array([row for row, cost in enumerate(candidates[0]) if cost is not None])
    gaps = _closest_gaps(tuple(candidates), tuple(rivals))[:, clean]
    lone_rows = np.unique(gaps[np.count_nonzero(gaps, axis=1) == 1].nonzero()[1])
    best_score, best = (-1.0, -1.0, -1.0), np.zeros((len(clean), PACKS), np.float32)
    for _ in range(_MOST_BATCHES):
        pack_of_row = rng.permuted(np.tile(np.arange(len(clean)) % PACKS, (_DRAWS, 1)), axis=1)
        copies = np.eye(PACKS, dtype=np.float32)[pack_of_row]
        copies[:, lone_rows] += 2 * np.roll(copies[:, lone_rows], 1, axis=2)
        by_pack = gaps @ copies
        sizes = np.sort(np.abs(by_pack), axis=2)
        largest = np.take_along_axis(by_pack, np.abs(by_pack).argmax(axis=2)[..., None], axis=2)
        parted = ((by_pack != 0) & (by_pack != largest)).any(axis=2)
        scores = zip((sizes[..., -1] > 0).sum(1), parted.sum(1), sizes[..., -2].min(1, initial=1e9), strict=True)
        score, draw = max((score, draw) for draw, score in enumerate(scores))
        if score > best_score:
            best_score, best = score, copies[draw]
        if best_score[1] == len(gaps):
            break
    return [tuple(rng.permutation(np.repeat(clean, best[:, pack].astype(int))).tolist()) for pack in range(PACKS)]
