"""Proving anchored rows from their packs, even where the overhead steps or flips.

An honest count is the cost of the strings in a message, plus what the server adds to every message. So once the
rows are estimated, each reading has a *level*: its count less the cost of its strings. One vocabulary gives one
level for each overhead, and unrelated messages share it. A second vocabulary, or broken accounting, gives levels that
nothing else shares.

A worked example. The strings A and B cost 7 and 9. The server adds 10 tokens or 15, at random.

    message     counts      estimate                        levels
    baseline    10, 15                                      10, 15
    A           17, 22      17 - 10 = 7                     10, 15
    B           24, 24      24 - 10 = 14, which is wrong    10, 10
    A and B     27          7 + 14 + 1 anchor = 22          5

Each row is estimated from its lowest count, less the lowest baseline. B happened to get the larger overhead both
times, so its estimate is 5 too high. The pack then has a level of 5, below that of any baseline, which proves that one
of its rows is wrong. B is read again, gives 19, and the pack's level becomes 10.

Taking the lowest count means that an estimate can only be too high, so two errors can never cancel in a pack. A vote
would allow that, and would also hide a second backend. The error above stays hidden only if every pack with B in it
gets the larger overhead too, so we ask for enough packs to make that chance negligible. Where the larger overhead is
the commoner one, the same proof is made from the highest counts.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from tokenprint.method import Rows
from tokenprint.probes.counts.proof.analysis import MOST_CORRUPT_ROWS, Analysis, too_many_corrupt
from tokenprint.probes.counts.proof.overheads import with_overheads
from tokenprint.probes.counts.proof.readings import BASELINE, Key, pack_cost
from tokenprint.probes.counts.proof.tally import Count, Tally, is_plausible

Extreme = Callable[[Iterable[int]], int]
"""`min` or `max`."""

_MOST_LEVELS = 3  # With more, noise could pass for overheads.
_ROWS_THAT_SHOW_A_LEVEL = 3  # Two rows of a second vocabulary often differ by the same amount; three seldom do.
_RISK_OF_A_MASKED_ROW = 1e-5  # The chance that we allow for all of one row's packs getting the other overhead.
_FEWEST_PACKS_AFTER_AN_ANOMALY = 3
_VOUCHING = 0.6
"""A right row's packs reach the extreme level as often as other readings do. We ask for this share of that rate."""
_MOST_AMOUNTS_FROM_OVERHEADS = 6  # Four overheads can differ by six amounts; jitter by fewer.
_READINGS_THAT_SHOW_A_STEP = 50  # One whole pass over the rows.
_BASELINES_THAT_EXCLUDE_A_RARE_OVERHEAD = 20


@dataclass
class _Fit:
    """How well one estimate of the rows explains all the readings."""

    rows: Rows
    level: int
    """The lowest or the highest baseline, from which the rows were estimated."""
    beyond: int = 0
    """Readings whose level lies past that extreme. Each proves that some row is wrong."""
    overheads: Counter[int] = field(default_factory=Counter)
    """The number of readings at each level that is shared widely enough to be an overhead."""
    strays: list[tuple[Key, int]] = field(default_factory=list)
    """The other readings, each with its distance from the extreme level."""
    wild: int = 0
    """Implausible readings of rows that otherwise read well."""
    packs_per_row: int = 0
    least_vouched: float = 0
    """Of any row, the smallest share of its packs that were read at the extreme level."""

    @property
    def off_level_share(self) -> float:
        """The chance that a reading misses the extreme level, smoothed so that it is never 0 or 1."""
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
            and len(self.overheads) <= _MOST_LEVELS
            and self.packs_per_row >= (1 if self.steady else max(needed, _FEWEST_PACKS_AFTER_AN_ANOMALY))
        )


def _by_level(counts: Iterable[Count], rows: Rows) -> dict[int, list[Key]]:
    keys_at: dict[int, list[Key]] = defaultdict(list)
    for key, count in counts:
        if (cost := pack_cost(key, rows)) is not None:
            keys_at[count - cost].append(key)
    return keys_at


def _count_packs(fit: _Fit, keys_at: dict[int, list[Key]]) -> None:
    def packs_with_each_row(keys: Iterable[Key]) -> Counter[int]:
        return Counter(row for key in set(keys) if len(key) > 1 for row in set(key))

    packs = packs_with_each_row(key for keys in keys_at.values() for key in keys)
    vouching = packs_with_each_row(keys_at[fit.level])
    clean = [row for row, cost in enumerate(fit.rows) if cost is not None]
    fit.packs_per_row = min((packs[row] for row in clean), default=0)
    fit.least_vouched = min((vouching[row] / (packs[row] or 1) for row in clean), default=0)


def _sort_levels(fit: _Fit, tally: Tally, keys_at: dict[int, list[Key]], extreme: Extreme) -> None:
    wild_at = _by_level(tally.implausible, fit.rows)
    # Another provider's rows cannot show an overhead, since a few rows of another vocabulary may differ alike.
    own_at = _by_level(Counter(tally.counts) - tally.from_other_providers, fit.rows)
    for level in sorted(keys_at.keys() | wild_at.keys()):
        keys, wild = keys_at[level], wild_at[level]
        if extreme((level, fit.level)) != fit.level:
            fit.beyond += len(keys)
        if BASELINE in keys or len({key for key in own_at[level] if len(key) == 1}) >= _ROWS_THAT_SHOW_A_LEVEL:
            fit.overheads[level] = len(keys) + len(wild)
        else:
            fit.strays += [(key, level - fit.level) for key in keys]
            fit.wild += len(wild)


def _fit(tally: Tally, extreme: Extreme) -> _Fit:
    method, level = tally.method, extreme(tally.baselines)
    rows = tuple(
        extreme(counts) - level if (counts := tally.plausible.get((row,))) else None
        for row in range(len(method.strings))
    )
    fit = _Fit(rows, level)
    fit.beyond = sum(cost is not None and not is_plausible(method, row, cost) for row, cost in enumerate(rows))
    keys_at = _by_level(((key, count) for key, counts in tally.plausible.items() for count in counts), rows)
    _count_packs(fit, keys_at)
    _sort_levels(fit, tally, keys_at, extreme)
    return fit


def analyse_anchored(tally: Tally) -> Analysis:
    fit = _fit(tally, min)
    if not fit.steady:
        fit = min(fit, _fit(tally, max), key=lambda each: (not each.proven, each.beyond, each.off_level_share))
    if fit.proven and fit.rows.count(None) <= MOST_CORRUPT_ROWS:
        return _proven(tally, fit)
    spreads = tally.spreads()
    single_rows = [key for key, _ in tally.counts if len(key) == 1]
    reread = len(single_rows) >= 2 * len(set(single_rows))
    searched = len(tally.baselines) > _BASELINES_THAT_EXCLUDE_A_RARE_OVERHEAD
    if corrupt := too_many_corrupt(fit.rows, final=reread and not spreads and searched):
        return corrupt
    unproven = Analysis(fit.rows, rows_in_doubt=bool(fit.beyond), strays=len(fit.strays) + fit.wild)
    if not spreads and (failed_packs := {key: gap for key, gap in fit.strays if len(key) > 1}):
        return _not_additive(unproven, tally, failed_packs, reread=reread)
    return _unsettled(unproven, tally, spreads, fit.wild)


def _not_additive(unproven: Analysis, tally: Tally, failed_packs: dict[Key, int], *, reread: bool) -> Analysis:
    packs = sum(len(key) > 1 for key in tally.plausible)
    key, gap = max(failed_packs.items(), key=lambda pack: abs(pack[1]))
    cost = pack_cost(key, unproven.rows) or 0
    detail = (
        f"the counts repeat but do not add up: the checksum failed on {len(failed_packs)} of {packs} "
        f"messages that join several test strings (one cost {cost + gap} tokens where its parts sum to {cost})"
    )
    return replace(unproven, fault="not-additive", detail=detail, final=reread and len(failed_packs) > packs / 2)


def _unsettled(unproven: Analysis, tally: Tally, spreads: dict[Key, int], wild: int) -> Analysis:
    """Two backends count each message in two ways, by amounts that vary and are not one ratio."""
    many_amounts = len(set(spreads.values())) > _MOST_AMOUNTS_FROM_OVERHEADS
    two_ways = all(len(set(counts)) <= 2 for counts in tally.plausible.values())
    ratios = {round(max(counts) / (min(counts) or 1), 1) for key, counts in tally.plausible.items() if key in spreads}
    if many_amounts and two_ways and len(ratios) != 1:
        detail = (
            f"{len(spreads)} messages were each counted in two ways, by amounts that a hidden prompt cannot explain"
        )
        return replace(unproven, fault="two-backends", detail=detail, final=True)
    detail = (
        f"the counts did not settle: {len(spreads) + wild} messages changed theirs when they were sent again, "
        "as with noisy accounting or a second backend"
    )
    return replace(unproven, fault="unstable", detail=detail, final=many_amounts)


def _proven(tally: Tally, fit: _Fit) -> Analysis:
    analysis = with_overheads(tally, fit.rows, fit.overheads, _READINGS_THAT_SHOW_A_STEP)
    notes = analysis.notes
    if strays := len(fit.strays) + fit.wild:
        notes += (f"{strays} of {len(tally.counts)} counts were odd, did not recur, and are ignored.",)
    return replace(analysis, steady=fit.steady, strays=strays, notes=notes)
