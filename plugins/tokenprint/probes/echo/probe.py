"""The echo probe, as the rest of tokenprint sees it."""

import hashlib
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BaseModel, Field

from tokenprint.client.meter import Estimate
from tokenprint.config.schema import InertText
from tokenprint.findings import nothing_to_compare
from tokenprint.method import METHODS, get_method
from tokenprint.method.echo import SERIES, WORDS
from tokenprint.probes import Assessment, Derived, Explanation, Inquiry, Naming, Occasion, Plan, Probe, Signal
from tokenprint.probes.echo.cuts import cut_of
from tokenprint.probes.echo.evidence import FEWEST_CUTS, Table, table_of
from tokenprint.probes.echo.naming import name_vocabulary
from tokenprint.references import Reference
from tokenprint.review import Case, Comparison, Doubt, Run, Track
from tokenprint.roster import Target
from tokenprint.store.cassettes import Cassette
from tokenprint.store.documents import DamagedFile
from tokenprint.suite import Suite

_ESTIMATE = Estimate(FEWEST_CUTS, prompt_tokens=FEWEST_CUTS * 70, output_tokens=FEWEST_CUTS * 35)


class Written(BaseModel):
    """The accepted result."""

    writes_as: list[InertText] = Field(min_length=1)


class _Expected(BaseModel):
    """A tokenizer that `expect` names and the library lacks. The cassette holds it, so a replay needs nothing else."""

    name: InertText
    boundaries: list[Annotated[int, Field(gt=0, lt=1 << 32)]] = Field(min_length=len(WORDS), max_length=len(WORDS))


class Echo(Probe[Naming, Written]):
    name = "echo"
    series = SERIES
    accepted_type = Written
    required = False
    has_own_fields = True

    def __init__(self, suite: Suite, expected_of: Callable[[Target], Reference | None]) -> None:
        super().__init__(suite)
        self._expected_of = expected_of

    def is_on(self, target: Target) -> bool:
        return not target.embeds and bool(self.suite.wire(target.endpoint).cap_fields)

    def _table(self, expected: _Expected | None) -> Table:
        known = tuple(each for each in self.suite.library.bundled if each.boundaries)
        if not expected:
            return table_of(known)
        return table_of((*known, Reference(expected.name, (), (), "", "", (), {}, boundaries=(*expected.boundaries,))))

    def _is_due(self, case: Case, occasion: Occasion) -> bool:
        setting, track = self.suite.config.echo, case.track(self)
        if occasion.echo or setting is False:
            return occasion.echo
        if (occasion.in_full and track.accepted) or (setting and (occasion.in_full or not occasion.quick)):
            return True
        # Counting alone is free, and the user who chose that has not agreed to pay for output.
        frugal = occasion.rationed or self.suite.config.endpoints[case.target.endpoint].count_only
        return (occasion.counts_in_doubt and not frugal) or case.standing(self) is not None

    def plan(self, case: Case, occasion: Occasion) -> Plan | None:
        if not self._is_due(case, occasion):
            return None
        wanted, known = self._expected_of(case.target), {each.boundaries for each in self.suite.library}
        is_new = wanted and wanted.boundaries and wanted.boundaries not in known
        expected = _Expected(name=wanted.name, boundaries=list(wanted.boundaries)) if wanted and is_new else None

        def start() -> Inquiry:
            from tokenprint.probes.echo.inquiry import EchoInquiry

            details = {"expected": expected.model_dump()} if expected else {}
            return EchoInquiry(self._table(expected), secrets.randbits(48), details)

        return Plan("echo", _ESTIMATE, start)

    def derive(self, cassette: Cassette) -> Derived[Naming]:
        metadata = cassette.metadata
        wire = self.wire_of(cassette)
        try:
            stored = (metadata.model_extra or {}).get("expected")
            table = self._table(_Expected.model_validate(stored) if stored else None)
            replies = zip(metadata.roles, cassette.replies, strict=True)
            cuts = [cut_of(role, reply, wire.output_tokens(reply)) for role, reply in replies]
        except ValueError:
            raise DamagedFile("its interactions are not those of an echo") from None
        naming = name_vocabulary(table, cuts)
        return Derived("measured" if naming.references else "unmeasurable", naming, naming.reason)

    def _counts(self, case: Case) -> list[Track[Any, Any]]:
        """The counts' tracks, of which there is one for each method that was used."""
        return [case.tracks[series] for name in METHODS if (series := get_method(name).label) in case.tracks]

    def naming(self, case: Case, since: str) -> Naming | None:
        """What the runs from the stamp `since` onwards show. None where the echo was not asked."""
        if not (runs := [run for run in case.track(self).runs if run.stamp >= since]):
            return None
        latest = case.shown(self)
        if latest and latest.valid and latest in runs:
            followed = any(track.answers and track.answers[-1].stamp > latest.stamp for track in self._counts(case))
            return replace(latest.result, asked_at=latest.metadata.time) if followed else latest.result
        if earlier := next((run for run in reversed(runs) if run.valid), None):
            return replace(earlier.result, is_current=False, reason=runs[-1].reason)
        return Naming(reason=runs[-1].reason)

    def to_accept(self, run: Run[Naming], previous: Written | None) -> Written:
        def lasting_name(reference: Reference) -> str:
            digest = hashlib.sha256(repr(reference.boundaries).encode()).hexdigest()[:8]
            return reference.name if reference.rows else f"unknown-{digest}"

        return Written(writes_as=list(map(lasting_name, run.result.references)))

    def compare(self, accepted: Written, run: Run[Naming]) -> Comparison:
        if not run.valid:
            return Comparison("undecided")
        same = set(accepted.writes_as) & set(self.to_accept(run, None).writes_as)
        return Comparison("same") if same else Comparison("changed", "tokenizer")

    def digest(self, run: Run[Naming]) -> str:
        return run.result.label

    def doubt(self, case: Case, run: Run[Naming]) -> Doubt | None:
        target = case.target
        counted = any(each.valid for track in self._counts(case) for each in track.runs)
        if counted or not (self.suite.in_ci and target.strict and run.valid) or target.expect or target.unmeasurable:
            return None
        return Doubt(nothing_to_compare(target.id, "result"))

    def describe(self, run: Run[Naming]) -> str:
        return f"writes as {run.result.label}"

    def explain(self, accepted: Written, run: Run[Naming], comparison: Comparison) -> Explanation:
        before = f"writes as {' or '.join(accepted.writes_as)}"
        return Explanation("its replies ended where another vocabulary's tokens do", before, self.describe(run))

    def assess(self, cases: Sequence[Case]) -> Assessment:
        """What the echo shows is reported beside the counts, which it confirms or overrules."""
        return Assessment(dict.fromkeys((case.target.id for case in cases), Signal()))
