"""Which vocabularies a run's cuts allow, and how likely that is to be chance.

A reply that is cut off at a cap of 30 holds exactly 30 of the model's tokens. Say that a vocabulary needs 25 tokens for
the part of the list that was copied. Then, if it is the model's, the other 5 went on what came before the list. That
number is the offset. The vocabulary is ruled out if one of its tokens spans the cut, if the offset is impossible for
the opening that the reply shows, or if replies with the same opening need different offsets.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tokenprint.method.echo import WORDS
from tokenprint.probes.echo.cuts import Copy, Cut, listed
from tokenprint.references import Reference

Numbers = NDArray[np.int64]
Flags = NDArray[np.bool_]

ITEM_SIZES = np.array([len(listed([word])) for word in range(len(WORDS))])
AFTER_THE_COMMA, AFTER_THE_SPACE = 1, 2
FEWEST_CUTS = 5
WANDER = 4
"""Offsets that differ by no more than this do not rule a vocabulary out, since hidden tokens can come and go."""
_MOST_HIDDEN_TOKENS = 12  # A template can spend a few tokens on a channel's name, or on an empty thought.
_SAME_COUNT_BY_CHANCE = 0.25  # How often two vocabularies that split alike at a cut also agree on the count up to it.
_MOST_CHANCE = 1e-4
"""Chosen so that a vocabulary that is taken out of the library is not mistaken for one that is left."""


@dataclass(frozen=True, eq=False)
class Table:
    """Every candidate's boundaries, as arrays whose first axis is the candidate."""

    references: tuple[Reference, ...]
    is_end: Flags
    """By word, and by the number of characters into its item."""
    tokens_to: Numbers

    @property
    def tokens(self) -> Numbers:
        return self.tokens_to[:, :, -1]


@lru_cache(maxsize=16)
def table_of(references: tuple[Reference, ...]) -> Table:
    masks = np.array([each.boundaries for each in references], dtype=np.int64)
    bits = masks[:, :, None] >> np.arange(ITEM_SIZES.max() + 1) & 1
    return Table(references, bits.astype(bool), bits.cumsum(axis=2))


def possible_offsets(copy: Copy) -> tuple[int, int]:
    """Each word of the opening takes a token, and no text takes more than one for each byte."""
    return copy.opening_words, min(copy.opening_bytes, 3 * copy.opening_words + 4) + _MOST_HIDDEN_TOKENS


@dataclass(frozen=True)
class Evidence:
    table: Table
    cuts: tuple[Cut, ...]
    ends_there: tuple[Flags, ...]
    """For each cut, the candidates that have a boundary there."""
    possible: Flags
    offsets: dict[str, tuple[Numbers, Numbers]] = field(default_factory=dict)
    """For each opening: the least offset that each candidate needs, and the most that it allows."""

    @classmethod
    def of(cls, table: Table, cuts: Sequence[Cut]) -> Self:
        evidence = cls(table, (), (), np.ones(len(table.references), dtype=bool))
        for cut in cuts:
            evidence = evidence if cut.copy.problem else evidence.with_cut(cut)
        return evidence

    def with_cut(self, cut: Cut) -> Self:
        table, copy, ends = self.table, cut.copy, ITEM_SIZES[list(cut.words)].cumsum()
        place = int(np.searchsorted(ends, copy.copied))
        word = cut.words[place]
        into = copy.copied - int(ends[place] - ITEM_SIZES[word])
        most = cut.cap - table.tokens[:, list(cut.words[:place])].sum(axis=1) - table.tokens_to[:, word, into]
        # Trailing spaces are trimmed, so a reply that ends in a comma may have held one more token.
        least = most - (table.is_end[:, word, AFTER_THE_SPACE] & (into == AFTER_THE_COMMA))
        ends_there = table.is_end[:, word, into] | (least < most)
        fewest, longest = possible_offsets(copy)
        possible = self.possible & ends_there & (most >= fewest) & (least <= longest)
        if earlier := self.offsets.get(copy.opening):
            least, most = np.maximum(least, earlier[0]), np.minimum(most, earlier[1])
        return replace(
            self,
            cuts=(*self.cuts, cut),
            ends_there=(*self.ends_there, ends_there),
            possible=possible & (least - most <= WANDER),
            offsets=self.offsets | {copy.opening: (least, most)},
        )

    @property
    def exact(self) -> Flags:
        """The candidates that explain every cut with no wandering."""
        steady: Flags = np.all([least <= most for least, most in self.offsets.values()], axis=0)
        return self.possible & steady

    @property
    def chance(self) -> float:
        """Roughly how often a vocabulary that the library lacks would explain the cuts. The ruled out stand for it."""
        strangers = ~self.possible
        shares = [((ends & strangers).sum() + 0.5) / (strangers.sum() + 0.5) for ends in self.ends_there]
        return float(np.prod(shares)) * _SAME_COUNT_BY_CHANCE ** (len(self.cuts) - len(self.offsets))

    @property
    def is_enough(self) -> bool:
        return len(self.cuts) >= FEWEST_CUTS and bool(self.exact.any()) and self.chance <= _MOST_CHANCE
