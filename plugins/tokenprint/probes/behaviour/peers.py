"""One model as this probe sees it, and the suite's other enrolled models."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from tokenprint.method import Rows
from tokenprint.probes.behaviour.enrolment import Enrolment
from tokenprint.probes.behaviour.evidence import Gap
from tokenprint.probes.behaviour.neighbours import Neighbours
from tokenprint.probes.behaviour.runs import Observed
from tokenprint.probes.behaviour.schema import Point
from tokenprint.review import Case, Run, Track

_POINTS_KEPT = 30
_CANDIDATES, _RIVALS = 12, 6
_ROWS_THAT_A_HOST_MAY_CHANGE = 10  # By trimming or normalising text. Different makers' vocabularies differ in more.


@dataclass(frozen=True)
class Watched:
    case: Case
    track: Track[Observed, Enrolment]
    rows: Rows | None

    @property
    def id(self) -> str:
        return self.case.target.id

    @property
    def accepted(self) -> Enrolment | None:
        return self.track.accepted if self.track.accepted and self.track.accepted.evidence else None

    @property
    def latest(self) -> Run[Observed] | None:
        return self.track.latest_answer

    @property
    def pending(self) -> Enrolment | None:
        """The enrolment that was made after a change, until that is accepted."""
        if self.latest and self.accepted and self.latest.result.enrolment_id != self.accepted.id:
            return self.latest.result.enrolment
        return None

    @property
    def gap(self) -> Gap | None:
        """Of the latest run, where that was a check against the accepted enrolment."""
        if self.latest and self.accepted and self.latest.result.notes.against == self.accepted.id:
            return self.latest.result.checked_against(self.accepted).gap
        return None

    @property
    def points(self) -> list[Point]:
        if not self.latest:
            return []
        notes, points = self.latest.result.notes, list(self.latest.result.notes.points)
        if measured := self.gap[:2] if self.gap else notes.measured:
            distance, threshold = (round(each, 3) for each in measured)
            points.append(Point(time=self.latest.metadata.time, distance=distance, threshold=threshold))
        return points[-_POINTS_KEPT:]

    def has_another_vocabulary(self, other: "Watched") -> bool:
        pairs = zip(self.rows or (), other.rows or (), strict=False)
        return sum(None not in pair and pair[0] != pair[1] for pair in pairs) > _ROWS_THAT_A_HOST_MAY_CHANGE


def nearest_apart(near: Iterable[tuple[str, Gap]]) -> list[str]:
    """The few models that a swap would be hardest to see with, leaving out any that may be the same model."""
    return [id for _, id in sorted((gap, id) for id, gap in islice(near, _CANDIDATES) if gap.is_change)[:_RIVALS]]


class Peers:
    def __init__(self, models: Sequence[Watched]) -> None:
        self._enrolments = {each.id: each.accepted for each in models if each.accepted}
        self.by_vocabulary: dict[Rows | None, dict[str, Enrolment]] = defaultdict(dict)
        for each in models:
            if each.accepted:
                self.by_vocabulary[each.rows][each.id] = each.accepted
        self._neighbours: dict[Rows | None, Neighbours] = {}

    @cached_property
    def _everyone(self) -> Neighbours:
        return Neighbours(self._enrolments)

    def with_its_vocabulary(self, model: Watched) -> Iterator[tuple[str, Gap]]:
        """The models that the counts cannot tell from this one, roughly nearest first."""
        if model.rows not in self._neighbours:
            self._neighbours[model.rows] = Neighbours(self.by_vocabulary.get(model.rows, {}))
        return self._neighbours[model.rows].nearest(model.accepted, model.id) if model.accepted else iter(())

    def rivals_of(self, model: Watched) -> list[Enrolment]:
        """Only sampled answers are weak enough to need them."""
        if not model.accepted or model.accepted.evidence != "sampled answers":
            return []
        near = self.with_its_vocabulary(model)
        return [Enrolment(traces=self._enrolments[id].traces) for id in nearest_apart(near)]

    def resembled_by(self, enrolment: Enrolment, own_id: str) -> str | None:
        near = islice(self._everyone.nearest(enrolment, own_id), _CANDIDATES)
        alike = [(gap.distance / gap.threshold, id) for id, gap in near if gap.is_clear]
        return min(alike)[1] if alike else None
