"""Deciding what to ask next. No I/O: a driver sends each batch and appends the readings."""

from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field

import numpy as np

from tokenprint.method import Method, Rows
from tokenprint.probes.counts.asking.packs import (
    PACKS,
    has_a_rewritten_lookalike,
    random_split,
    separating_splits,
    telling_split,
)
from tokenprint.probes.counts.proof.analysis import MOST_CORRUPT_ROWS, Analysis
from tokenprint.probes.counts.proof.confirmation import PACKS_AFTER_AN_ANOMALY, confirm
from tokenprint.probes.counts.proof.measurement import analyse, moved_rows
from tokenprint.probes.counts.proof.overheads import levels_under
from tokenprint.probes.counts.proof.readings import BASELINE, Ask, Key, Reading, pack_cost
from tokenprint.probes.counts.proof.tally import Tally, provider_baselines

Steps = Generator[list[Ask], None, None]
"""Batches of asks. Those in one batch may be sent together; a batch waits for the one before it."""

_MOST_READINGS = 500  # Enough to prove the rows through an overhead that flips on half the requests.
_MOST_READINGS_BY_PACKS = 75  # Past this, reading the rows themselves is no dearer.
_BASELINES_TO_FIND_A_LEVEL = 18  # An overhead on a sixth of the requests is among this many 96 times in 100.
_BASELINES_AT_A_TIME = 4
_BASELINES_A_ROUND = {True: 11, False: 2}  # More while a rare overhead could still explain the odd readings.
_TRIES_FOR_A_COUNT = 9  # Where a third of the counts are missing, one row in 20,000 is then lost.
_TRIES_AFTER_AN_ERROR = 2  # The client has already retried whatever might pass.
_TRIES_FOR_A_CORRUPT_ROW = 5
_TRIES_FOR_A_PROVIDERS_BASELINE = 3
_READINGS_TO_DISMISS_A_STRAY = 220  # A second backend with 2% of the traffic shows again in this many, 99 times in 100.
_BARE_PASSES = 4  # A step can spoil two passes, and two more must then agree.


@dataclass
class Strategy:
    method: Method
    rng: np.random.Generator
    known: Sequence[Rows] = ()
    """Vectors that one passed split is enough for: the references and the accepted fingerprint."""
    readings: list[Reading] = field(default_factory=list)
    confirmed: Rows | None = None
    """Set when the quick check settled the matter."""

    def steps(self, quick: Sequence[Rows] = (), overheads: Sequence[int] | None = None) -> Steps:
        """Measure in full, unless packs confirm exactly one of `quick`, at one of `overheads` if it is steady."""
        yield from self._read([BASELINE])
        if not self._tally().baselines:
            return
        if not self.method.additive:
            yield from self._prove_bare()
            return
        if quick:
            yield from self._check_quickly(quick, overheads)
        # The quick check's readings stay in the evidence: they may be all that a second backend served.
        if not self.confirmed:
            yield from self._prove_anchored()

    def recognised(self) -> Rows | None:
        """The one known vector that a run which was cut short had already confirmed."""
        if not self.method.additive:
            return None
        tally = self._tally()
        matching = {rows for rows in self.known if confirm(tally, rows)}
        return next((rows for rows in matching if len(matching) == 1 and not self._rows_in_question(tally, rows)), None)

    def _check_quickly(self, candidates: Sequence[Rows], overheads: Sequence[int] | None) -> Steps:
        yield from self._read(split := telling_split(candidates, self.known, self.rng))
        yield from self._read([BASELINE])
        if not self._is_plain():
            return
        tally = self._tally()
        matching = {rows for rows in candidates if confirm(tally, rows)}
        if not matching:
            yield from self._confirm_through_two_overheads(candidates)
        elif len(matching) == 1 and (
            overheads is None or tally.baselines[0] - self.method.baseline_tokens in overheads
        ):
            [rows] = matching
            if len(candidates) > 1 and has_a_rewritten_lookalike(self.method, rows, split):
                yield from self._read(random_split(rows, self.rng))
            if in_question := self._rows_in_question(tally, rows):
                yield from self._read([*in_question, *in_question, BASELINE])
            self.confirmed = rows if self._is_plain() and confirm(self._tally(), rows) else None

    def _is_plain(self) -> bool:
        """Whether every message got a count, and all from one provider."""
        return len({reading.provider for reading in self.readings}) == 1 and all(r.tokens for r in self.readings)

    def _rows_in_question(self, tally: Tally, rows: Rows) -> list[Key]:
        """The rows that part these from any known vector that one shift of the overhead would also explain."""
        keys = [key for key, _ in tally.counts if key]
        costs = [pack_cost(key, rows) or 0 for key in keys]
        in_question: set[int] = set()
        for rival in self.known:
            gaps = {(pack_cost(key, rival) or cost) - cost for key, cost in zip(keys, costs, strict=True)} - {0}
            if len(gaps) < 2 and None not in rival:
                in_question.update([row for row in moved_rows(rows, rival) if (row,) not in keys][:2])
        return [(row,) for row in sorted(in_question)]

    def _confirm_through_two_overheads(self, candidates: Sequence[Rows]) -> Steps:
        while len(self.readings) < _MOST_READINGS_BY_PACKS and self._is_plain():
            tally = self._tally()
            levels = {rows: {level for _, level in levels_under(tally, rows)} for rows in candidates}
            if not (candidates := [rows for rows in levels if len(levels[rows]) == 2]):
                return
            packs_due = PACKS + PACKS_AFTER_AN_ANOMALY - sum(len(key) > 1 for key, _ in tally.counts)
            if len(set(tally.baselines)) < 2:
                if len(tally.baselines) >= _BASELINES_TO_FIND_A_LEVEL:
                    return
                yield from self._read([BASELINE] * _BASELINES_AT_A_TIME)
            elif packs_due <= 0 and len(candidates) == 1 and confirm(tally, candidates[0]):
                self.confirmed = candidates[0]
                return
            else:
                splits = (random_split(candidates[0], self.rng) for _ in range(max(1, packs_due // PACKS)))
                yield from self._read([*(pack for split in splits for pack in split), BASELINE])

    def _prove_anchored(self) -> Steps:
        # One split goes out first, so that a known vector is confirmed even if the allowance ends among the rows.
        splits = separating_splits((0,) * len(self.method.strings), self.rng)
        yield from self._read([*splits[:PACKS], *self._every_row()])
        rows = self._estimate()
        if None in rows:
            yield from self._read(self._packs(rows, thorough=True))
        elif rows not in self.known or not all(reading.tokens for reading in self.readings):
            yield from self._read(splits[PACKS:])
        yield from self._read([BASELINE])
        first_round = True
        while len(self.readings) < _MOST_READINGS:
            tally = self._tally()
            analysis = analyse(tally)
            if analysis.final or self._is_settled(tally, analysis):
                return
            yield from self._read(self._every_row() if first_round else self._doubtful(tally, analysis))
            searching = analysis.strays or analysis.fault == "corrupt-rows" or tally.implausible
            yield from self._read(
                self._packs(self._estimate(), thorough=True) + [BASELINE] * _BASELINES_A_ROUND[bool(searching)]
            )
            yield from self._read([BASELINE])
            first_round = False

    def _is_settled(self, tally: Tally, analysis: Analysis) -> bool:
        if analysis.fault or self._corrupt_rows_to_retry(analysis.rows):
            return False
        if analysis.steady:
            return True
        packs = sum(len(key) > 1 for key, _ in tally.counts)
        strays_dismissed = not analysis.strays or len(tally.counts) >= _READINGS_TO_DISMISS_A_STRAY
        return packs >= PACKS_AFTER_AN_ANOMALY and strays_dismissed

    def _corrupt_rows_to_retry(self, rows: Rows) -> list[Key]:
        asked = Counter(reading.ask.key for reading in self.readings)
        counted = {reading.ask.key for reading in self.readings if reading.tokens is not None}
        corrupt = [(row,) for row, cost in enumerate(rows) if cost is None]
        return [key for key in corrupt if key in counted and asked[key] < _TRIES_FOR_A_CORRUPT_ROW]

    def _doubtful(self, tally: Tally, analysis: Analysis) -> list[Key]:
        """Rows that have not yet been read at both ends of the overhead's range, and packs read only once."""
        if not (analysis.rows_in_doubt or analysis.strays):
            return self._corrupt_rows_to_retry(analysis.rows)
        spreads = tally.spreads()
        widest = max(spreads.values(), default=1)
        counted = {key for key, _ in tally.counts}
        keys = [key for key in self._every_row() if key in counted and spreads.get(key, 0) < widest]
        if analysis.strays > 1 and not analysis.rows_in_doubt:
            keys += [key for key, counts in tally.plausible.items() if len(key) > 1 and len(counts) == 1]
        return keys

    def _prove_bare(self) -> Steps:
        """A vector that is not already known is read twice, since bare packs cannot vouch for single rows."""
        agreed = None
        for finished in range(_BARE_PASSES):
            yield from self._read(self._every_row())
            for _ in range(2 if finished else 1):
                yield from self._read(self._packs(self._estimate(), thorough=finished > 0))
            yield from self._read([BASELINE])
            analysis = analyse(self._tally())
            trusted = analysis.rows == agreed or (analysis.steady and analysis.rows in self.known)
            if analysis.final or (trusted and not analysis.fault):
                return
            agreed = None if analysis.fault else analysis.rows

    def _tally(self) -> Tally:
        return Tally(self.method, self.readings)

    def _every_row(self) -> list[Key]:
        return [(row,) for row in range(len(self.method.strings))]

    def _estimate(self) -> Rows:
        """Good enough to tell which rows belong in packs, and whether the vector is a known one."""
        tally = self._tally()
        zero = tally.baselines[0] - self.method.baseline_surplus
        return tuple(counts[0] - zero if (counts := tally.plausible.get(key)) else None for key in self._every_row())

    def _packs(self, rows: Rows, *, thorough: bool) -> list[Key]:
        if rows.count(None) > MOST_CORRUPT_ROWS:
            return []
        return (separating_splits if thorough else random_split)(rows, self.rng)

    def _read(self, keys: Sequence[Key]) -> Steps:
        """Get a usable count for each key, asking again a bounded number of times."""
        pending = Counter(keys)
        for attempt in range(_TRIES_FOR_A_COUNT):
            if not pending:
                return
            start = len(self.readings)
            yield [Ask(key, self._padding(key, attempt)) for key in pending.elements()]
            replies = self.readings[start:]
            yield from self._read_new_providers(replies)
            usable = provider_baselines(self.readings)
            answered = Counter(r.ask.key for r in replies if r.tokens is not None and r.provider in usable)
            if attempt and not answered and pending.total() > MOST_CORRUPT_ROWS:
                return
            pending -= answered
            if attempt + 1 >= _TRIES_AFTER_AN_ERROR:
                latest = {reading.ask.key: reading for reading in replies}
                pending = Counter({key: n for key, n in pending.items() if not latest[key].error})

    def _padding(self, key: Key, attempt: int) -> int:
        """Some servers give no count for a prompt that they have seen, so a second try is made new."""
        if not attempt or (key and not self.method.additive):
            return 0
        return sum(reading.ask.key == key and not reading.error for reading in self.readings)

    def _read_new_providers(self, replies: Sequence[Reading]) -> Steps:
        serving = {reading.provider for reading in replies if reading.tokens is not None and reading.provider}
        for _ in range(_TRIES_FOR_A_PROVIDERS_BASELINE):
            if not (new := sorted(serving - provider_baselines(self.readings).keys())):
                return
            yield [Ask(BASELINE, provider=provider) for provider in new]
