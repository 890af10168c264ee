"""Splitting the strings at random into three packs."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from tokenprint.method import Method, Rows
from tokenprint.probes.counts.proof.readings import Key
from tokenprint.references import bundled_library

PACKS = 3
_SEPARATING_SPLITS = 4  # Three to the power of four is the first to exceed the 50 rows.
_DRAWS = 48  # Splits that are scored at once. The first batch nearly always holds a good one.
_MOST_BATCHES = 8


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


@lru_cache(maxsize=2)
def _rewritten_references(method: Method) -> NDArray[np.int64]:
    """What each reference costs behind each rewriting of the text."""
    library = bundled_library(method)
    moves = ((each.rows, moved) for each in library for moved in each.rewritten.values())
    return np.array([[moved.get(row, cost) for row, cost in enumerate(rows)] for rows, moved in moves])


def has_a_rewritten_lookalike(method: Method, rows: Rows, packs: Sequence[Key]) -> bool:
    """Whether some reference, behind a server that rewrites text, would give these packs the same costs by chance."""
    gaps = _rewritten_references(method) - np.array([cost or 0 for cost in rows])
    by_pack = np.array([gaps[:, list(pack)].sum(axis=1) for pack in packs])
    return bool((gaps.any(axis=1) & ~by_pack.any(axis=0)).any())


@lru_cache(maxsize=256)
def _gaps(candidates: tuple[Rows, ...], rivals: tuple[Rows, ...]) -> NDArray[np.float32]:
    """For each pair of a candidate and any other vector, the difference on each row."""
    vectors = np.array([*dict.fromkeys([*candidates, *rivals])], dtype=np.float32)
    first, second = np.triu_indices(len(vectors), 1)
    involved = first < len(set(candidates))
    gaps: NDArray[np.float32] = np.nan_to_num(vectors[first[involved]] - vectors[second[involved]])
    return gaps[gaps.any(axis=1)]


def telling_split(candidates: Sequence[Rows], rivals: Sequence[Rows], rng: np.random.Generator) -> list[Key]:
    """A split on which every candidate differs from every other vector in two packs, by different amounts.

    Then no single shift of the overhead can turn one into another. Where two vectors differ on one row only, that
    row is also put twice into a second pack. Among the splits that part the most pairs, this takes the widest
    margin, which also stands up to jitter.
    """
    clean = np.array([row for row, cost in enumerate(candidates[0]) if cost is not None])
    gaps = _gaps(tuple(candidates), tuple(rivals))[:, clean]
    lone_rows = np.unique(gaps[np.count_nonzero(gaps, axis=1) == 1].nonzero()[1])
    best_score, best = (-1.0, -1.0), np.zeros((PACKS, len(clean)), np.float32)
    for _ in range(_MOST_BATCHES):
        pack_of_row = rng.permuted(np.tile(np.arange(len(clean)) % PACKS, (_DRAWS, 1)), axis=1)
        copies = np.array([pack_of_row == pack for pack in range(PACKS)], dtype=np.float32)
        copies[..., lone_rows] += 2 * np.roll(copies[..., lone_rows], 1, axis=0)
        by_pack = copies @ gaps.T
        parted, margin = np.zeros(by_pack.shape[1:], bool), np.zeros(by_pack.shape[1:], np.float32)
        for one, other in combinations(by_pack, 2):
            parted |= (one != other) & (one * other != 0)
            margin = np.maximum(margin, np.minimum(np.abs(one), np.abs(other)))
        scores = zip(parted.sum(axis=1).tolist(), margin.min(axis=1, initial=1e9).tolist(), strict=True)
        score, draw = max((score, draw) for draw, score in enumerate(scores))
        if score > best_score:
            best_score, best = score, copies[:, draw]
        if best_score[0] == len(gaps):
            break
    return [tuple(rng.permutation(np.repeat(clean, best[pack].astype(int))).tolist()) for pack in range(PACKS)]
