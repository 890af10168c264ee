"""Proving anchored rows from their packs, through overheads that step or flip.

An honest count is a message's cost plus an overhead. Given estimated rows, each reading implies an
overhead, its *level*. One vocabulary behind a few overheads leaves a few levels that unrelated
messages share; a second vocabulary, or broken accounting, leaves levels that nothing else shares.

Rows are estimated from their lowest (or highest) readings, never by a vote, so every error has the
same sign. Errors then cannot cancel inside a pack: a wrong row pushes its packs beyond the extreme
level, unless every one of them was also read at another level, and that chance is bounded. Where the
extreme itself was misjudged, a wrong row shows the other way: its packs seldom reach that level.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from tokenprint.fingerprint.analysis import MOST_CORRUPT_ROWS, Analysis, Fault, too_many_corrupt
from tokenprint.fingerprint.readings import BASELINE, Key, pack_cost
from tokenprint.fingerprint.tally import Tally, is_plausible
from tokenprint.method import Rows

MOST_LEVELS = 3
_ROWS_THAT_SHOW_A_LEVEL = 3
_RISK_OF_A_MASKED_ROW = 1e-5
_FEWEST_PACKS_AFTER_AN_ANOMALY = 3
_VOUCHING = 0.6
_MOST_AMOUNTS_FROM_OVERHEADS = 6  # Four overheads can differ by six amounts; jitter by fewer.
_READINGS_THAT_SHOW_A_STEP = 50


@dataclass
class _Fit:
    """How well one estimate of the rows explains all the readings."""

    rows: Rows
    level: int
    beyond: int = 0
    """Readings past the extreme level, each of which proves a row wrong."""
    overheads: Counter[int] = field(default_factory=Counter)
    strays: list[tuple[Key, int]] = field(default_factory=list)
    wild: int = 0
    """Implausible readings of rows that otherwise read well."""
    packs_per_row: int = 0
    least_vouched: float = 0
    """Of any row, the smallest share of its packs that were read at the extreme level."""

    @property
    def off_level_share(self) -> float:
        total = self.overheads.total() + len(self.strays) + self.wild
        return (total - self.overheads[self.level] + 1) / (total + 2)

    @property
    def steady(self) -> bool:
        return len(self.overheads) == 1 and not (self.beyond or self.strays or self.wild)

    @property
    def proven(self) -> bool:
        needed = math.log(_RISK_OF_A_MASKED_ROW) / math.log(self.off_level_share)
        return (
            not self.beyond
            and self.least_vouched >= _VOUCHING * (1 - self.off_level_share)
            and len(self.strays) <= 1
            and self.wild <= MOST_CORRUPT_ROWS
            and len(self.overheads) <= MOST_LEVELS
            and self.packs_per_row >= (1 if self.steady else max(needed, _FEWEST_PACKS_AFTER_AN_ANOMALY))
        )


def _fit(tally: Tally, pick: Callable[[Iterable[int]], int]) -> _Fit:
    level = pick(tally.baselines)
    rows = tuple(
        pick(counts) - level if (counts := tally.plausible.get((row,))) else None
        for row in range(len(tally.method.strings))
    )
    fit = _Fit(rows, level)
    fit.beyond = sum(cost is not None and not is_plausible(tally.method, row, cost) for row, cost in enumerate(rows))

    at_level: dict[int, list[Key]] = defaultdict(list)
    packs_with: Counter[int] = Counter()
    for key, counts in tally.plausible.items():
        if (cost := pack_cost(key, rows)) is not None:
            for count in counts:
                at_level[count - cost].append(key)
            if len(key) > 1:
                packs_with.update(key)
    clean = [row for row, cost in enumerate(rows) if cost is not None]
    fit.packs_per_row = min((packs_with[row] for row in clean), default=0)
    vouching = Counter(row for key in set(at_level[level]) if len(key) > 1 for row in key)
    fit.least_vouched = min((vouching[row] / (packs_with[row] or 1) for row in clean), default=0)
    wild_at_level: dict[int, list[Key]] = defaultdict(list)
    for key, count in tally.implausible:
        if (cost := pack_cost(key, rows)) is not None:
            wild_at_level[count - cost].append(key)

    for implied in sorted(at_level.keys() | wild_at_level.keys()):
        keys, wild = at_level[implied], wild_at_level[implied]
        single_rows = {key for key in keys + wild if len(key) == 1}
        if keys and pick((implied, level)) != level:
            fit.beyond += len(keys)
        if BASELINE in keys or len(single_rows) >= _ROWS_THAT_SHOW_A_LEVEL:
            fit.overheads[implied] = len(keys) + len(wild)
        else:
            fit.strays += [(key, implied - level) for key in keys]
            fit.wild += len(wild)
    return fit


def analyse_anchored(tally: Tally) -> Analysis:
    fit = _fit(tally, min)
    if not fit.steady:
        fit = min(fit, _fit(tally, max), key=lambda each: (not each.proven, each.beyond, each.off_level_share))
    spreads = tally.spreads()
    reread = sum(len(key) == 1 for key, _ in tally.counts) >= 2 * len({k for k, _ in tally.counts if len(k) == 1})
    if corrupt := too_many_corrupt(fit.rows, final=reread and not spreads and len(tally.baselines) > 20):
        return corrupt
    if fit.proven:
        return _proven(tally, fit)

    packs = sum(len(key) > 1 for key in tally.plausible)
    failed_packs = [(key, gap) for key, gap in fit.strays if len(key) > 1]
    fault: Fault
    if failed_packs and not spreads:
        key, gap = max(failed_packs, key=lambda pack: abs(pack[1]))
        cost = pack_cost(key, fit.rows) or 0
        fault, final = "not-additive", reread and len(dict(failed_packs)) > packs / 2
        detail = (
            f"the counts repeat but do not add up: the checksum failed on {len(dict(failed_packs))} of {packs} "
            f"packs (one cost {cost + gap} tokens where its rows sum to {cost})"
        )
    else:
        amounts = len(set(spreads.values()))
        two_ways = all(len(set(counts)) <= 2 for counts in tally.plausible.values())
        scaled = len({round(max(c) / (min(c) or 1), 1) for key, c in tally.plausible.items() if key in spreads}) == 1
        split = two_ways and amounts > _MOST_AMOUNTS_FROM_OVERHEADS and not scaled
        fault, final = "two-backends" if split else "unstable", amounts > _MOST_AMOUNTS_FROM_OVERHEADS
        detail = (
            f"{len(spreads)} messages were each counted in two ways, by amounts that no overhead explains"
            if split
            else f"repeated readings did not settle: {len(spreads) + fit.wild} messages changed their count, "
            "as with noisy accounting or a second backend"
        )
    return Analysis(fit.rows, (), fault, detail, final, False, bool(fit.beyond), len(fit.strays) + fit.wild)


def _proven(tally: Tally, fit: _Fit) -> Analysis:
    baselines = [level for level, _ in fit.overheads.most_common()]
    notes = []
    if len(baselines) > 1:
        overhead = {level: level - tally.method.baseline_tokens for level in baselines}
        latest = {
            count - cost
            for key, count in tally.counts[-_READINGS_THAT_SHOW_A_STEP:]
            if (cost := pack_cost(key, fit.rows)) is not None
        }
        opening = tally.baselines[0]
        if len(baselines) == 2 and opening not in latest:
            baselines.remove(opening)
            notes.append(
                f"The overhead stepped from {overhead[opening]} to {overhead[baselines[0]]} during the run, "
                "so every row was read again."
            )
        else:
            levels = " and ".join(str(overhead[level]) for level in sorted(baselines))
            notes.append(f"The overhead flips between {levels}; the rows come from repeated readings.")
    if strays := len(fit.strays) + fit.wild:
        notes.append(f"{strays} of {len(tally.counts)} readings fitted nothing else and did not recur.")
    readings = [fit.overheads[level] for level in baselines]
    shares = tuple(number / sum(readings) for number in readings)
    return Analysis(fit.rows, tuple(baselines), steady=fit.steady, strays=strays, notes=tuple(notes), shares=shares)
