"""Saying which overheads a run saw, once its rows are known."""

from collections import Counter

from tokenprint.method import Rows
from tokenprint.probes.counts.proof.analysis import Analysis
from tokenprint.probes.counts.proof.readings import Key, pack_cost
from tokenprint.probes.counts.proof.tally import Tally


def levels_under(tally: Tally, rows: Rows) -> list[tuple[Key, int | None]]:
    """Each reading's level if these were the rows: its count less the cost of the strings in it.

    The level is None where the message holds a row that is not known.
    """
    return [(key, None if (cost := pack_cost(key, rows)) is None else count - cost) for key, count in tally.counts]


def with_overheads(tally: Tally, rows: Rows, readings_at: Counter[int], window: int) -> Analysis:
    """A first level that the last `window` readings never show was left behind by a step. Otherwise they flip."""
    levels, notes = [level for level, _ in readings_at.most_common()], []
    overhead = {level: level - tally.method.baseline_tokens for level in levels}
    opening = tally.baselines[0]
    if len(levels) == 2 and opening not in (level for _, level in levels_under(tally, rows)[-window:]):
        levels.remove(opening)
        notes.append(f"The overhead stepped from {overhead[opening]} to {overhead[levels[0]]} during the run.")
    elif len(levels) > 1:
        values = " and ".join(str(overhead[level]) for level in sorted(levels))
        notes.append(f"The overhead flips between {values}; requests were repeated to allow for that.")
    total = sum(readings_at[level] for level in levels)
    return Analysis(rows, tuple(levels), notes=tuple(notes), shares=tuple(readings_at[each] / total for each in levels))
