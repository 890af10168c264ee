"""One run: enrol the model or check it. After a change it is enrolled again, so that accepting needs no request."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tokenprint.client.questions import Question
from tokenprint.client.stops import Stopped
from tokenprint.probes import Conclusion, Inquiry
from tokenprint.probes.behaviour.asking import Asker, estimate_of
from tokenprint.probes.behaviour.checking import check, judge
from tokenprint.probes.behaviour.enrolling import USUAL_FOR_TEXT, Enroller
from tokenprint.probes.behaviour.enrolment import Enrolment
from tokenprint.probes.behaviour.evidence import gap_from
from tokenprint.probes.behaviour.readings import by_question
from tokenprint.probes.behaviour.runs import Notes


class BehaviourInquiry(Inquiry):
    def __init__(
        self,
        enroller: Enroller,
        asker: Asker,
        notes: Notes,
        accepted: Enrolment | None = None,
        pending: Enrolment | None = None,
    ) -> None:
        """`pending` was made after a change that has not been accepted yet."""
        self._enroller, self._asker, self.notes = enroller, asker, notes
        self._accepted, self._pending = accepted, pending
        self.estimate = None if accepted else estimate_of(USUAL_FOR_TEXT)

    def hear(self, question: Question, reply: Mapping[str, Any]) -> None:
        self._asker.hear(question, reply)

    def _note(self, **fields: Any) -> None:
        self.notes = self.notes.model_copy(update=fields)

    def batches(self) -> Iterator[Sequence[Question]]:
        for questions in self._check_and_enrol():
            # The budget can then stop an enrolment that it will not cover, before most of that is paid for.
            self.estimate = estimate_of(max(self._asker.asked, self._asker.foreseen))
            yield questions

    def _check_and_enrol(self) -> Iterator[Sequence[Question]]:
        if self._accepted:
            rivals = self.notes.rival_replies
            yield from check(self._asker, self._accepted, rivals)
            cause, gap = judge(self._accepted, self._asker.readings, rivals, self.notes.tolerance)
            self._note(cause=cause, measured=gap and (round(gap.distance, 3), round(gap.threshold, 3)))
            if not cause:
                return
            if self._is_as_pending():
                self._note(carried=self._pending)
                return
        manner, why_not = yield from self._enroller.enrol()
        self._note(manner=manner, why_not=why_not)

    def _is_as_pending(self) -> bool:
        gap = self._pending and gap_from(self._pending, by_question(self._asker.readings["confirm"]))
        return bool(gap and not gap.is_change)

    def conclude(self, stop: Stopped | None) -> Conclusion:
        notes = self.notes
        enrolled = notes.carried or (notes.manner and notes.manner.evidence)
        details = {"behaviour": notes.model_dump(mode="json", exclude_defaults=True)}
        return Conclusion("full" if enrolled else "check", details, usable=notes.cause is not None)
