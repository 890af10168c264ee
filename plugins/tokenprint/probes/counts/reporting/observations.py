"""What one model's counts show, before it is compared with any other model."""

from dataclasses import dataclass
from functools import cached_property

from tokenprint.method import Rows
from tokenprint.probes.counts.fingerprint import Fingerprint
from tokenprint.probes.counts.naming.expectations import Expectations
from tokenprint.probes.counts.naming.matching import Match, check_expectation, could_be_a_gateways, match
from tokenprint.probes.counts.naming.sales import GATEWAY_COUNTS, SaleOutcome, contradicts_label, judge_sale, sale_of
from tokenprint.probes.counts.proof.measurement import Measurement, rows_hash
from tokenprint.probes.counts.reporting.schema import Expectation, SoldAs
from tokenprint.references import Library, Reference
from tokenprint.review import Case, Change, Run, Track
from tokenprint.roster import Target

_SALE_OUTCOMES: dict[str, SaleOutcome] = {"matches": "fits", "contradicted": "contradicts", "undecided": "undecided"}


@dataclass(frozen=True)
class Claimed:
    """How one run stands to what is said of the model: its `expect`, its `family` or its name."""

    library: Library
    target: Target
    expected: Reference | str | None
    """The vocabulary that `expect` names, or why it could not be had."""
    exception: str | None
    run: Run[Measurement] | None

    @cached_property
    def expect(self) -> Expectation | None:
        source, expected, run = self.target.expect, self.expected, self.run
        if not source or expected is None:
            return None
        if not run or not run.valid:
            status = run.status if run else "unreachable"
            return Expectation(source=source, outcome="undecided", detail=f"the model is {status}")
        if isinstance(expected, str):
            return Expectation(source=source, outcome="undecided", detail=expected)
        outcome, detail = check_expectation(self.library, run.result.rows, expected)
        if outcome == "contradicted" and could_be_a_gateways(self.library, run.result):
            return Expectation(source=source, outcome="undecided", detail=f"it {detail}, but {GATEWAY_COUNTS}")
        return Expectation(source=source, outcome=outcome, detail=detail)

    @cached_property
    def sold_as(self) -> SoldAs | None:
        run = self.run
        if expect := self.expect:
            detail = expect.detail
            if run and run.valid and expect.outcome != "undecided":
                detail = f"it {match(self.library, run.result.rows).describe()}; against {expect.source}: {detail}"
            return SoldAs(label=expect.source, outcome=_SALE_OUTCOMES[expect.outcome], detail=detail)
        if not (sale := sale_of(self.library, self.target)):
            return None
        if not run or not run.valid:
            return SoldAs(
                label=sale.label, outcome="undecided", detail=f"the model is {run.status if run else 'unreachable'}"
            )
        outcome, detail = judge_sale(self.library, sale, run.result)
        if outcome == "contradicts" and self.exception:
            outcome, detail = "undecided", f"{detail}; there is a written exception: {self.exception}"
        return SoldAs(label=sale.label, outcome=outcome, detail=detail)

    @property
    def is_contradicted(self) -> bool:
        return self.sold_as is not None and self.sold_as.outcome == "contradicts"


def claimed_of(
    library: Library,
    expectations: Expectations,
    exceptions: dict[str, str],
    target: Target,
    run: Run[Measurement] | None,
) -> Claimed:
    expected = expectations.get(target.expect) if target.expect else None
    return Claimed(library, target, expected, exceptions.get(target.id) or target.unmeasurable, run)


@dataclass(frozen=True, eq=False)
class Observation:
    case: Case
    track: Track[Measurement, Fingerprint]
    claimed: Claimed
    change: Change | None

    @property
    def target(self) -> Target:
        return self.case.target

    @property
    def run(self) -> Run[Measurement] | None:
        """The run that the verdict shows; None where the evidence is missing or damaged."""
        return self.claimed.run

    @property
    def measured(self) -> bool:
        return self.run is not None and self.run.valid

    @property
    def settled(self) -> bool:
        """Measured, and not a catalogue model's change that awaits confirmation."""
        return self.measured and (self.target.strict or not self.change)

    @property
    def measurement(self) -> Measurement:
        assert self.run
        return self.run.result

    @cached_property
    def match(self) -> Match:
        return match(self.claimed.library, self.measurement.rows)

    @property
    def rows(self) -> Rows:
        return self.match.rows

    @cached_property
    def signature(self) -> str | None:
        return None if None in self.rows else rows_hash(self.claimed.library.method, self.rows)

    @property
    def expected(self) -> Reference | None:
        return self.claimed.expected if isinstance(self.claimed.expected, Reference) else None

    @cached_property
    def label_is_contradicted(self) -> bool:
        return self.measured and contradicts_label(self.claimed.library, self.target, self.measurement)

    @cached_property
    def is_gateways_count(self) -> bool:
        """The counts look like a gateway's own, and the model is sold as something that they do not confirm."""
        sold_as = self.claimed.sold_as
        unconfirmed = sold_as is not None and sold_as.outcome != "fits"
        return self.measured and unconfirmed and could_be_a_gateways(self.claimed.library, self.measurement)
