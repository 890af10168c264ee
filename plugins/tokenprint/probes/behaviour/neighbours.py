"""Finding the enrolled models that answer most like a given one, without comparing every pair in full."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from tokenprint.probes.behaviour.enrolment import Enrolment
from tokenprint.probes.behaviour.evidence import Gap, gap_between
from tokenprint.probes.behaviour.prompts import CHOICES, OPENINGS
from tokenprint.probes.behaviour.readings import has_logprobs, read_step, steps_in, words_in


def _marks(enrolment: Enrolment) -> Iterator[object]:
    """A few telling features in a fixed order. None stands for one that the enrolment lacks."""
    for name in OPENINGS:
        trace = enrolment.replies.get(name, [""])[0]
        words = words_in(trace)
        yield from (tuple(words[:length]) or None for length in (1, 3, 6))
        yield tuple(read_step(steps_in(trace)[0])[1])[:3] if has_logprobs(trace) else None
    for name in CHOICES:
        yield Counter(answers).most_common(1)[0][0] if (answers := enrolment.replies.get(name)) else None


class Neighbours:
    def __init__(self, enrolments: Mapping[str, Enrolment]) -> None:
        """`enrolments` are by the model's id."""
        self._enrolments, self._ids = enrolments, list(enrolments)
        self._numbers: dict[object, int] = {None: 0}
        self._sketch_of = {each.id: self._sketch(each) for each in enrolments.values()}
        self._sketches = np.array([self._sketch_of[each.id] for each in enrolments.values()], np.int32)
        self._gaps: dict[tuple[str, str], Gap | None] = {}

    def _sketch(self, enrolment: Enrolment) -> list[int]:
        return [self._numbers.setdefault(mark, len(self._numbers)) for mark in _marks(enrolment)]

    def _gap(self, one: Enrolment, other: Enrolment) -> Gap | None:
        if (pair := (one.id, other.id)) not in self._gaps:
            self._gaps[pair] = gap_between(one, other)
        return self._gaps[pair]

    def nearest(self, enrolment: Enrolment, own_id: str) -> Iterator[tuple[str, Gap]]:
        """The others that can be compared with it, roughly nearest first. Each gap is worked out when it is taken."""
        if not self._ids:
            return
        sketch = np.array(self._sketch_of.get(enrolment.id) or self._sketch(enrolment), np.int32)
        known = np.flatnonzero(sketch)
        theirs = self._sketches[:, known]
        order = np.argsort(-(theirs == sketch[known]).sum(axis=1), kind="stable")
        for id in map(self._ids.__getitem__, order[np.count_nonzero(theirs, axis=1)[order] > 0]):
            if id != own_id and (gap := self._gap(enrolment, self._enrolments[id])):
                yield id, gap
