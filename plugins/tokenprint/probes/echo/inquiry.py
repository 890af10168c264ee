"""One run of the echo: one list at random, then lists that are chosen to test the likeliest vocabulary."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from tokenprint.client.questions import Question
from tokenprint.client.stops import Stopped
from tokenprint.method.echo import WORDS, prompt_for
from tokenprint.probes import Conclusion, Inquiry
from tokenprint.probes.echo.choosing import blind_list, next_cut
from tokenprint.probes.echo.cuts import Cut, copy_in, cut_of, role_of
from tokenprint.probes.echo.evidence import Evidence, Table

MOST_REQUESTS = 12
_FIRST_CAP = 30
_CUTS_BEFORE_TRUSTING_A_GUESS = 3
_ROOM_FOR_A_PREAMBLE = 30
_FAILURES_THAT_END_IT = 6  # A small model slips in one copy of five, so fewer would give up on it too often.
_HOPELESS = ("empty", "uncut", "refused")


def _question(words: Sequence[int], cap: int) -> Question:
    prompt = prompt_for([WORDS[word] for word in words])
    return Question(prompt, role_of(words), cap, temperature=0, keeps_text=True, summarise=partial(copy_in, words))


class EchoInquiry(Inquiry):
    def __init__(self, table: Table, seed: int, details: Mapping[str, Any]) -> None:
        self._table, self._random = table, np.random.default_rng(seed)
        self._details = {"seed": seed, **details}
        self.cuts: list[Cut] = []

    def hear(self, question: Question, reply: Mapping[str, Any]) -> None:
        self.cuts.append(cut_of(question.role, reply, 0))

    def batches(self) -> Iterator[Sequence[Question]]:
        while questions := self._next_questions()[: MOST_REQUESTS - len(self.cuts)]:
            yield questions

    def _next_questions(self) -> list[Question]:
        evidence = Evidence.of(self._table, self.cuts)
        problems = [cut.copy.problem for cut in self.cuts if cut.copy.problem]
        if len(problems) >= _FAILURES_THAT_END_IT or (evidence.cuts and not evidence.exact.any()):
            return []
        if evidence.cuts:
            return [_question(cut.words, cut.cap) for cut in self._telling_cuts(evidence)]
        if len(problems) > 1 and set(problems) <= set(_HOPELESS):
            return []
        cap = _FIRST_CAP + _ROOM_FOR_A_PREAMBLE * ("preamble" in problems)
        return [_question(blind_list(self._random, cap), cap)]

    def _telling_cuts(self, evidence: Evidence) -> list[Cut]:
        """As many as would settle it if the likeliest candidate is right. Early on, it is only a guess."""
        cuts: list[Cut] = []
        doubtful = len(evidence.cuts) < _CUTS_BEFORE_TRUSTING_A_GUESS
        while len(cuts) < (1 if doubtful else MOST_REQUESTS):
            after = evidence.with_cut(cut := next_cut(evidence, self._random))
            if evidence.is_enough and after.possible.sum() == evidence.possible.sum():
                break
            cuts.append(cut)
            evidence = after
        return cuts

    def conclude(self, stop: Stopped | None) -> Conclusion:
        return Conclusion("echo", self._details, usable=Evidence.of(self._table, self.cuts).is_enough)
