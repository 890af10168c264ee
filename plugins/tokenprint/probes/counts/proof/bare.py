"""Checking bare rows.

Bare costs do not add up, since a template touches each string's edges. So the checksum is weaker:
each pack lies near the sum of its rows, and every split of the strings has the same total. Nothing
here could prove rows through an overhead that flips; one step is survived by reading all again.
"""

from collections import defaultdict
from collections.abc import Sequence

from tokenprint.method import Rows
from tokenprint.probes.counts.proof.analysis import Analysis, Fault, too_many_corrupt
from tokenprint.probes.counts.proof.readings import Key, pack_cost
from tokenprint.probes.counts.proof.tally import Count, Tally, is_plausible

_PACKS_IN_A_SPLIT = 3


def _split_totals(packs: Sequence[Count], rows: Rows) -> set[int]:
    clean = [row for row, cost in enumerate(rows) if cost is not None]
    latest = list(dict(packs).items())
    splits = (latest[at : at + _PACKS_IN_A_SPLIT] for at in range(len(latest)))
    return {
        sum(count for _, count in split) for split in splits if sorted(row for key, _ in split for row in key) == clean
    }


def _changed_counts(tally: Tally, seen: dict[Key, list[int]], step_at: int) -> bool:
    """Whether any message was counted in two ways, beyond what one step of the overhead explains."""
    step = tally.baselines[-1] - tally.baselines[0]
    return (
        any(len(set(counts)) > 1 for counts in seen.values())
        or any(key in seen and seen[key][-1] - count not in (0, step) for key, count in tally.counts[:step_at])
        or any(key in seen for key, _ in tally.implausible)
    )


def _checksum(tally: Tally, seen: dict[Key, list[int]], rows: Rows) -> tuple[bool, bool]:
    """Whether the packs agree with the rows and with each other, and whether any whole split was read."""
    packs = [(key, counts[0]) for key, counts in seen.items() if len(key) > 1 and pack_cost(key, rows)]
    totals, reach = _split_totals(packs, rows), tally.method.template_reach
    near = all(
        abs(count - tally.baselines[-1] - (pack_cost(key, rows) or 0)) <= reach * len(key) for key, count in packs
    )
    return near and len(totals) == 1, bool(totals)


def analyse_bare(tally: Tally) -> Analysis:
    closing = tally.baselines[-1]
    step_at = tally.counts.index(((), closing))
    overhead = closing - tally.method.baseline_tokens
    seen: dict[Key, list[int]] = defaultdict(list)
    for key, count in tally.counts[step_at:]:
        if len(key) != 1 or is_plausible(tally.method, key[0], count - overhead):
            seen[key].append(count)
    rows = tuple(
        counts[-1] - overhead if (counts := seen.get((row,))) else None for row in range(len(tally.method.strings))
    )

    def unsound(fault: Fault, detail: str, *, final: bool = True) -> Analysis:
        return Analysis(rows, fault=fault, detail=detail, final=final, rows_in_doubt=True)

    if _changed_counts(tally, seen, step_at):
        return unsound("unstable", "the same messages were counted differently; the anchored method can say why")
    if corrupt := too_many_corrupt(rows, final=False):
        return corrupt
    if len(seen[()]) < 2:
        return unsound(
            "unstable", "one short message was counted differently at the start and the end of the run", final=False
        )
    agrees, has_a_split = _checksum(tally, seen, rows)
    if not agrees:
        detail = "the counts do not add up: test strings cost another amount together than apart (the checksum)"
        return unsound("not-additive", detail, final=has_a_split)
    notes = ("The overhead stepped during the run, so every string was sent again.",) if step_at else ()
    return Analysis(rows, (closing,), steady=not step_at, notes=notes)
