"""Deciding what to ask next. No I/O: a driver sends each batch and appends the readings."""

from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field

import numpy as np

from tokenprint.fingerprint.analysis import MOST_CORRUPT_ROWS, Analysis
from tokenprint.fingerprint.measurement import analyse, confirms
from tokenprint.fingerprint.readings import BASELINE, Ask, Key, Reading
from tokenprint.fingerprint.tally import Tally, provider_baselines
from tokenprint.measuring.packs import PACKS, random_split, separating_splits, telling_split
from tokenprint.method import Method, Rows

Steps = Generator[list[Ask], None, None]
"""Batches of asks. Those in one batch may be sent together; a batch waits for the one before it."""

QUICK_REQUESTS = 2 + PACKS
MOST_READINGS = 500
_TRIES_FOR_A_COUNT = 9
_TRIES_AFTER_AN_ERROR = 2
_TRIES_FOR_A_CORRUPT_ROW = 5
_PACKS_AFTER_AN_ANOMALY = 27  # A backend with a fifth of the traffic escapes all of them once in 400 runs.
_READINGS_TO_DISMISS_A_STRAY = 220
_BARE_PASSES = 4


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
        """Measure in full, unless five requests confirm exactly one of `quick` at one of `overheads`."""
        yield from self._read([BASELINE])
        if not self._tally().baselines:
            return
        if quick and self.method.name == "anchored":
            yield from self._check_quickly(quick, overheads)
            if self.confirmed:
                return
        # The quick check's readings stay in the evidence: they may be all that a second backend served.
        yield from self._read(self._every_row())
        yield from self._prove_anchored() if self.method.name == "anchored" else self._prove_bare()

    def _check_quickly(self, candidates: Sequence[Rows], overheads: Sequence[int] | None) -> Steps:
        yield from self._read(telling_split(candidates, self.known, self.rng))
        yield from self._read([BASELINE])
        tally = self._tally()
        matching = {rows for rows in candidates if confirms(tally, rows)}
        answered = [reading for reading in self.readings if not reading.error]
        plain = len(answered) == QUICK_REQUESTS and len({reading.provider for reading in answered}) == 1
        overhead = tally.baselines[0] - self.method.baseline_tokens
        if plain and len(matching) == 1 and (overheads is None or overhead in overheads):
            self.confirmed = matching.pop()

    def _prove_anchored(self) -> Steps:
        rows = self._estimate()
        odd = any(reading.tokens is None and not reading.error for reading in self.readings) or None in rows
        yield from self._read(self._packs(rows, thorough=odd or rows not in self.known))
        yield from self._read([BASELINE])
        first_round = True
        while len(self.readings) < MOST_READINGS:
            tally = self._tally()
            analysis = analyse(tally)
            if analysis.final or self._is_settled(tally, analysis):
                return
            yield from self._read(self._every_row() if first_round else self._doubtful(tally, analysis))
            searching = analysis.strays or analysis.fault == "corrupt-rows" or tally.implausible
            yield from self._read(self._packs(self._estimate(), thorough=True) + [BASELINE] * (11 if searching else 2))
            yield from self._read([BASELINE])
            first_round = False

    def _is_settled(self, tally: Tally, analysis: Analysis) -> bool:
        if analysis.fault or self._corrupt_rows_to_retry(analysis.rows):
            return False
        if analysis.steady:
            return True
        packs = sum(len(key) > 1 for key, _ in tally.counts)
        strays_dismissed = not analysis.strays or len(tally.counts) >= _READINGS_TO_DISMISS_A_STRAY
        return packs >= _PACKS_AFTER_AN_ANOMALY and strays_dismissed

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
            if finished:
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
        zero = tally.baselines[0] - (self.method.baseline_tokens if self.method.name == "bare" else 0)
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
        if not attempt or (key and self.method.name == "bare"):
            return 0
        return sum(reading.ask.key == key and not reading.error for reading in self.readings)

    def _read_new_providers(self, replies: Sequence[Reading]) -> Steps:
        serving = {reading.provider for reading in replies if reading.tokens is not None and reading.provider}
        for _ in range(3):
            if not (new := sorted(serving - provider_baselines(self.readings).keys())):
                return
            yield [Ask(BASELINE, provider=provider) for provider in new]
