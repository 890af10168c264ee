"""The behaviour probe, as the rest of tokenprint sees it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from random import Random

from tokenprint.method import Rows
from tokenprint.probes import Assessment, Derived, Explanation, Inquiry, Occasion, Plan, Probe
from tokenprint.probes.behaviour import wording
from tokenprint.probes.behaviour.asking import Asker, estimate_of
from tokenprint.probes.behaviour.assessing import assess
from tokenprint.probes.behaviour.checking import ROUNDS
from tokenprint.probes.behaviour.enrolling import MOST_FOR_SAMPLING, MOST_FOR_TEXT, Enroller
from tokenprint.probes.behaviour.enrolment import Enrolment
from tokenprint.probes.behaviour.inquiry import BehaviourInquiry
from tokenprint.probes.behaviour.peers import Peers, Watched
from tokenprint.probes.behaviour.prompts import SERIES
from tokenprint.probes.behaviour.runs import Notes, Observed, observed_in
from tokenprint.review import Case, Comparison, Run
from tokenprint.review.judge import SAME
from tokenprint.roster import Target
from tokenprint.store.cassettes import Cassette
from tokenprint.suite import Suite


def _comparison(cause: str | None) -> Comparison:
    """Only `behaviour` shows another model. Lost evidence is over as soon as it is given again."""
    return Comparison("changed", cause, lasting=cause != "evidence", swap=cause == "behaviour") if cause else SAME


class Behaviour(Probe[Observed, Enrolment]):
    name = "behaviour"
    series = SERIES
    accepted_type = Enrolment
    required = False  # Some models give nothing to enrol. It raises its own failure for any other.
    has_own_fields = True

    def __init__(self, suite: Suite, rows_of: Callable[[Case], Rows | None]) -> None:
        """`rows_of` gives a model's counts, where they can be taken as its own."""
        super().__init__(suite)
        self._rows_of = rows_of
        self._peers = Peers([])

    def is_on(self, target: Target) -> bool:
        return target.behaviour

    def _watched(self, case: Case) -> Watched:
        return Watched(case, case.track(self), self._rows_of(case))

    def meet(self, cases: Collection[Case]) -> None:
        self._peers = Peers([self._watched(case) for case in cases if case.track(self).accepted])

    def _may_sample(self, case: Case, occasion: Occasion) -> bool:
        allowed = self.suite.config.endpoints[case.target.endpoint].max_requests
        return not occasion.rationed and (allowed is None or allowed >= 2 * MOST_FOR_SAMPLING)

    def plan(self, case: Case, occasion: Occasion) -> Plan | None:
        track, may_sample = case.track(self), self._may_sample(case, occasion)
        start = partial(self._start, case, may_sample=may_sample)
        if track.accepted and track.accepted.evidence:
            return Plan("behaviour", estimate_of(ROUNDS[track.accepted.evidence][0]), start)
        if track.latest_answer and not track.latest_answer.valid and not occasion.in_full:
            return None  # It gave nothing to enrol, and is tried again only with a full measurement.
        return Plan("enrolment", estimate_of(MOST_FOR_SAMPLING if may_sample else MOST_FOR_TEXT), start, can_wait=True)

    def _start(self, case: Case, *, may_sample: bool) -> Inquiry:
        asker, watched = Asker(self.suite.wire(case.target.endpoint), Random()), self._watched(case)
        enroller = Enroller(asker, may_sample=may_sample)
        if not (accepted := watched.accepted):
            return BehaviourInquiry(enroller, asker, Notes(points=watched.points))
        notes = Notes(
            against=accepted.id,
            tolerance=self.suite.config.template_tolerance,
            rivals=self._peers.rivals_of(watched),
            points=watched.points,
        )
        return BehaviourInquiry(enroller, asker, notes, accepted, watched.pending)

    def announce(self, cases: Sequence[Case]) -> Iterable[str]:
        if any(self.is_on(case.target) for case in cases):
            yield wording.ABOUT_THE_PLAN

    def derive(self, cassette: Cassette) -> Derived[Observed]:
        observed = observed_in(cassette, self.wire_of(cassette))
        if observed.notes.against or observed.enrolment_id:
            return Derived("measured", observed)
        return Derived("unmeasurable", observed, observed.notes.why_not or "")

    def to_accept(self, run: Run[Observed], previous: Enrolment | None) -> Enrolment:
        observed = run.result
        if previous and previous.id == observed.describes:
            return previous
        return observed.enrolment or Enrolment(replaces=observed.notes.against)

    def completed(self, accepted: Enrolment, run: Run[Observed]) -> Enrolment:
        observed = run.result
        if not accepted.evidence and observed.enrolment:
            return observed.enrolment.model_copy(update={"replaces": accepted.replaces})
        # A new template that left the answers alone must not be blamed for a later swap.
        shift = accepted.new_shift(observed.readings.get("check", ()), observed.notes.tolerance)
        return accepted if shift is None else accepted.model_copy(update={"shifts": [*accepted.shifts, shift]})

    def compare(self, accepted: Enrolment, run: Run[Observed]) -> Comparison:
        observed = run.result
        if accepted.evidence and observed.notes.against == accepted.id:
            return _comparison(observed.checked_against(accepted).cause)
        if accepted.replaces and observed.describes == accepted.replaces != accepted.id:
            return _comparison("behaviour")
        return SAME if not accepted.evidence or observed.enrolment_id == accepted.id else Comparison("undecided")

    def between(self, earlier: Run[Observed], later: Run[Observed]) -> Comparison:
        """A check is too short to compare with another, so this follows what each found of its enrolment."""
        before, after = earlier.result, later.result
        if before.describes == after.describes or not after.notes.against:
            return SAME
        changed_back = before.notes.against == after.notes.against and not after.notes.cause
        return _comparison(before.notes.cause if changed_back else after.notes.cause)

    def digest(self, run: Run[Observed]) -> str | None:
        return run.result.describes

    def describe(self, run: Run[Observed]) -> str:
        return wording.describe(run.result.describes)

    def explain(self, accepted: Enrolment, run: Run[Observed], comparison: Comparison) -> Explanation:
        return wording.explain(accepted, run.result, comparison.cause or "behaviour")

    def has_expectation(self, target: Target) -> bool:
        return target.same_as is not None

    def assess(self, cases: Sequence[Case]) -> Assessment:
        return assess([self._watched(case) for case in cases])
