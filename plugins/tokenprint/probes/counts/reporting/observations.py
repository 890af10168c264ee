"""What one model's counts show, before it is compared with any other model."""

from dataclasses import dataclass
from functools import cached_property

from tokenprint.method import Rows
from tokenprint.probes.counts.fingerprint import Fingerprint
from tokenprint.probes.counts.naming.matching import Expected, Match, check_expectation, could_be_a_gateways, match
from tokenprint.probes.counts.naming.sales import (
    GATEWAY_COUNTS,
    Judgement,
    SaleOutcome,
    contradicts_label,
    judge_sale,
    sale_of,
)
from tokenprint.probes.counts.naming.second_opinion import Agreement, SecondOpinion
from tokenprint.probes.counts.proof.measurement import Measurement, rows_hash
from tokenprint.probes.counts.reporting.schema import Expectation, SoldAs
from tokenprint.probes.counts.served_names import is_another_release
from tokenprint.references import Library, Reference, Sale, sold_as
from tokenprint.review import Case, Change, Run, Track
from tokenprint.roster import Target

_SALE_OUTCOMES: dict[str, SaleOutcome] = {"matches": "fits", "contradicted": "contradicts", "undecided": "undecided"}
_EXPECT_OUTCOMES: dict[str, Expected] = {"fits": "matches", "contradicts": "contradicted", "undecided": "undecided"}


def _cannot_both_be(one: Sale, other: Sale) -> bool:
    return bool(one.fitting) and one.fitting <= other.excluded


@dataclass(frozen=True)
class Claimed:
    """How one run stands to what is said of the model: its `expect`, its `family` or its name."""

    library: Library
    target: Target
    expected: Reference | str | None
    """The vocabulary that `expect` names, or why it could not be had."""
    excuse: str | None
    """The model's entry under [controls] exceptions."""
    run: Run[Measurement] | None
    opinion: SecondOpinion | None

    @property
    def exception(self) -> str | None:
        return self.excuse or self.target.unmeasurable

    @property
    def by_echo(self) -> SecondOpinion | None:
        """The echo's opinion, where it is what decides."""
        return self.opinion if self.opinion and self.opinion.overrules else None

    @property
    def is_named_without_counts(self) -> bool:
        return self.opinion is not None and self.opinion.stands_in

    @property
    def _cloud(self) -> str | None:
        """Why counts that fit are not enough."""
        return self.opinion.description if self.opinion and self.opinion.may_be_a_gateways_cut else None

    @cached_property
    def expect(self) -> Expectation | None:
        source, expected, run = self.target.expect, self.expected, self.run
        if not source or expected is None:
            return None
        if self.by_echo and isinstance(expected, Reference):
            judgement = self.by_echo.judge_expectation(expected)
            return Expectation(source=source, outcome=_EXPECT_OUTCOMES[judgement.outcome], detail=judgement.detail)
        if not run or not run.valid:
            status = run.status if run else "unreachable"
            return Expectation(source=source, outcome="undecided", detail=f"the model is {status}")
        if isinstance(expected, str):
            return Expectation(source=source, outcome="undecided", detail=expected)
        outcome, detail = check_expectation(self.library, run.result.rows, expected)
        if outcome == "contradicted" and could_be_a_gateways(self.library, run.result):
            return Expectation(source=source, outcome="undecided", detail=f"it {detail}, but {GATEWAY_COUNTS}")
        if outcome == "matches" and self._cloud:
            outcome, detail = "undecided", self._cloud
        return Expectation(source=source, outcome=outcome, detail=detail)

    @cached_property
    def sold_as(self) -> SoldAs | None:
        run = self.run
        if expect := self.expect:
            detail = expect.detail
            if run and run.valid and expect.outcome != "undecided" and not self.by_echo:
                found = match(self.library, run.result.rows)
                detail = f"it {found.describe()}"
                if expect.outcome == "contradicted":
                    detail += f", and {expect.detail} from {expect.source}"
                elif found.rewriting or found.tokenizer != expect.source:
                    detail += f"; compared with {expect.source}, it is {expect.detail}"
            return SoldAs(label=expect.source, outcome=_SALE_OUTCOMES[expect.outcome], detail=detail)
        if not (sale := sale_of(self.library, self.target)):
            return None
        outcome, detail = self._judge(sale)
        if outcome != "contradicts" and self.other_name:
            outcome, detail = "undecided", f"{detail}, but the endpoint itself names it {self.other_name}"
        # A model that is declared to have bad counts is not excused from writing as what it is sold as.
        if outcome == "contradicts" and (exception := self.excuse if self.by_echo else self.exception):
            outcome, detail = "undecided", f"{detail}; there is a written exception: {exception}"
        return SoldAs(label=sale.label, outcome=outcome, detail=detail)

    @cached_property
    def other_name(self) -> str | None:
        """A known model that the replies name, and that is plainly not the one that was asked for."""
        target = self.target
        if not self.run or target.expect or self.excuse or not (asked := sold_as(self.library, target.model)):
            return None
        for name in sorted({name for names in self.run.metadata.served_as.values() for name in names}):
            served = sold_as(self.library, name)
            if served and (is_another_release(name, target.id) or _cannot_both_be(served, asked)):
                return name
        return None

    def _judge(self, sale: Sale) -> Judgement:
        if self.by_echo:
            return self.by_echo.judge_sale(sale)
        if not self.run or not self.run.valid:
            return Judgement("undecided", f"the model is {self.run.status if self.run else 'unreachable'}")
        judgement = judge_sale(self.library, sale, self.run.result)
        return Judgement("undecided", self._cloud) if self._cloud and judgement.outcome == "fits" else judgement

    @property
    def is_contradicted(self) -> bool:
        return self.sold_as is not None and self.sold_as.outcome == "contradicts"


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
        return rows_hash(self.claimed.library.method, self.rows) if self.measured and None not in self.rows else None

    @property
    def expected(self) -> Reference | None:
        return self.claimed.expected if isinstance(self.claimed.expected, Reference) else None

    @property
    def agreement(self) -> Agreement | None:
        return self.claimed.opinion.agreement if self.claimed.opinion else None

    @property
    def writes_as(self) -> Reference | None:
        """The vocabulary that gives the model its group, where its counts do not."""
        opinion = self.claimed.by_echo
        return opinion.references[0] if opinion and opinion.agreement != "agrees" and opinion.is_one_backend else None

    @cached_property
    def label_is_contradicted(self) -> bool:
        return (
            self.measured
            and not self.writes_as
            and contradicts_label(self.claimed.library, self.target, self.measurement)
        )

    @cached_property
    def is_gateways_count(self) -> bool:
        """The counts look like a gateway's own, and the model is sold as something that they do not confirm."""
        sold_as = self.claimed.sold_as
        unconfirmed = sold_as is not None and sold_as.outcome != "fits" and not self.claimed.by_echo
        return self.measured and unconfirmed and could_be_a_gateways(self.claimed.library, self.measurement)
