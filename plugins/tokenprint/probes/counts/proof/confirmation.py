"""Confirming rows that are already known, from packs alone.

With one overhead, every reading must have the same level. With two, each level must also be seen on the
baseline, which holds no string and so cannot owe its count to another vocabulary. Every row must then be in a pack
at each common level, since a wrong row would move all of its packs away from one of them.
"""

from collections import Counter

from tokenprint.method import Rows
from tokenprint.probes.counts.proof.analysis import Analysis
from tokenprint.probes.counts.proof.overheads import levels_under, with_overheads
from tokenprint.probes.counts.proof.tally import Tally

PACKS_AFTER_AN_ANOMALY = 27
"""A second backend with a fifth of the traffic escapes this many packs once in 400 runs."""
_READINGS_IN_PLACE_OF_A_CLOSING_BASELINE = 10
_COMMON_SHARE = 0.25  # Nine splits bring a row to a level with this share in more than nine cases of ten.
_READINGS_THAT_SHOW_A_STEP = 25


def confirm(tally: Tally, rows: Rows) -> Analysis | None:
    """The rows with their overheads, if the readings leave no other explanation."""
    readings = levels_under(tally, rows)
    levels = Counter(level for _, level in readings if level is not None)
    clean = {row for row, cost in enumerate(rows) if cost is not None}
    if levels.total() < len(readings) or levels.keys() != set(tally.baselines):
        return None
    if len(levels) == 1:
        enough = len(tally.baselines) >= 2 or len(readings) >= _READINGS_IN_PLACE_OF_A_CLOSING_BASELINE
        covered = {row for key, _ in readings if len(key) > 1 for row in key} == clean
        return Analysis(rows, (tally.baselines[0],)) if enough and covered else None
    packs = [(key, level) for key, level in readings if len(key) > 1]
    if len(levels) != 2 or not _covers_each_common_level(packs, clean):
        return None
    return with_overheads(tally, rows, levels, _READINGS_THAT_SHOW_A_STEP)


def _covers_each_common_level(packs: list[tuple[tuple[int, ...], int | None]], clean: set[int]) -> bool:
    packs_at = Counter(level for _, level in packs)
    common = (level for level, number in packs_at.items() if number >= _COMMON_SHARE * len(packs))
    covered = ({row for key, at in packs if at == level for row in key} for level in common)
    return len(packs) >= PACKS_AFTER_AN_ANOMALY and all(each == clean for each in covered)
