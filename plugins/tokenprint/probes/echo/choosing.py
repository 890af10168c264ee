"""Choosing the next list and cap, so that the cut falls where the likeliest vocabulary differs most from the rest."""

import numpy as np

from tokenprint.method.echo import WORDS
from tokenprint.probes.echo.cuts import Copy, Cut
from tokenprint.probes.echo.evidence import AFTER_THE_SPACE, ITEM_SIZES, WANDER, Evidence, Numbers, possible_offsets

_WORDS_COPIED = 6  # Few, since every word is a chance to slip. They take at least the 16 tokens that some APIs demand.
_SPARE_WORDS = 4  # The list goes on after the cut, so that a model that is further along is still cut off.
_SMALLEST_CAP = 16
_TRIES = 96
_RAREST_BOUNDARIES = 24


def blind_list(random: np.random.Generator, cap: int) -> tuple[int, ...]:
    """A list that outlasts the cap, since no item takes under two tokens and most take four."""
    return tuple(random.choice(len(WORDS), cap // 3 + _SPARE_WORDS, replace=False).tolist())


def likeliest(evidence: Evidence) -> int:
    """Of the candidates that explain every cut, the one that needs the fewest hidden tokens."""
    _, most = evidence.offsets[evidence.cuts[-1].copy.opening]
    return int(np.where(evidence.exact, most, np.inf).argmin())


def _places_to_cut(evidence: Evidence, leader: int, random: np.random.Generator) -> tuple[Numbers, Numbers]:
    """Words, and characters into them, at which the leader ends a token and few others do."""
    is_end, used = evidence.table.is_end, {word for cut in evidence.cuts for word in cut.words[_WORDS_COPIED:][:1]}
    words, into = np.nonzero(is_end[leader])
    keep = (into > AFTER_THE_SPACE) & ~np.isin(words, list(used))
    words, into = words[keep], into[keep]
    shared = is_end[:, words, into]
    noise = random.random(len(words))
    among_rivals = np.lexsort((noise, shared.sum(axis=0), shared[evidence.possible].sum(axis=0)))
    among_all = np.lexsort((noise, shared.sum(axis=0)))
    chosen = random.choice([*among_rivals[:_RAREST_BOUNDARIES], *among_all[:_RAREST_BOUNDARIES]], _TRIES)
    return words[chosen], into[chosen]


def _words_before(evidence: Evidence, leader: int, last: Numbers, random: np.random.Generator) -> Numbers:
    """For each try, words in random order. Most tries favour words that widen the gap to one rival, or to all."""
    gaps = evidence.table.tokens[evidence.possible] - evidence.table.tokens[leader]
    aims = np.vstack([gaps, *[gaps.clip(-1, 1).mean(axis=0)] * len(gaps)])
    pull = aims[random.integers(len(aims), size=_TRIES)] * random.choice([-1, 0, 1, 1], (_TRIES, 1))
    preference = random.random((_TRIES, len(WORDS))) + pull.clip(-1, 1)
    preference[np.arange(_TRIES), last] = -np.inf
    chosen: Numbers = np.argsort(-preference, axis=1)[:, : _WORDS_COPIED + _SPARE_WORDS]
    return chosen


def next_cut(evidence: Evidence, random: np.random.Generator) -> Cut:
    """The cut that the likeliest candidate would give for the most telling request."""
    table, leader, like = evidence.table, likeliest(evidence), evidence.cuts[-1].copy
    least, most = evidence.offsets[like.opening]
    last, into = _places_to_cut(evidence, leader, random)
    others = _words_before(evidence, leader, last, random)
    tokens = table.tokens[:, others[:, :_WORDS_COPIED]].sum(axis=2) + table.tokens_to[:, last, into]
    caps = tokens[leader] + most[leader]
    offsets, (fewest, longest) = caps - tokens, possible_offsets(like)
    spread = np.maximum(offsets, least[:, None]) - np.minimum(offsets, most[:, None])
    ends_there = table.is_end[:, last, into]
    left = evidence.possible[:, None] & ends_there & (spread <= WANDER) & (offsets >= fewest) & (offsets <= longest)
    best = np.lexsort((ends_there.sum(axis=0), left.sum(axis=0), caps < _SMALLEST_CAP))[0]
    before, after = np.split(others[best], [_WORDS_COPIED])
    copied = int(ITEM_SIZES[before].sum() + into[best])
    words = (*before.tolist(), int(last[best]), *after.tolist())
    return Cut(words, int(caps[best]), Copy(**like.model_dump() | {"copied": copied}))
